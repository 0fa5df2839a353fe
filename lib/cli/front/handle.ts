import { statSync } from "node:fs";
import { join } from "node:path";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { declaredFiles } from "../../engine/artifacts.ts";
import { diffRange } from "../../engine/diff.ts";
import type { Run } from "../../engine/run.ts";
import { GatehouseError } from "../../errors.ts";
import { startOfDiff, streamDiff } from "../../git/changes.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { currentPhase } from "../../run/tree.ts";
import { archiveFolder, lockFolder } from "../../store/folders.ts";
import { JournalReader } from "../../store/journal.ts";
import { observeStatus, readRun, statePath } from "../../store/state_file.ts";
import { lockHolder } from "../../system/lock.ts";
import { discards } from "../../ui/status/choices.ts";
import type { RunHandle } from "../../ui/status/run_handle.ts";
import { exhibitsOf } from "./evidence.ts";
import type { GlobalOptions } from "./options.ts";
import { refuseInsideRun } from "./select.ts";

/** How much of a long journal's end a screen starts with. */
const BACKLOG_BYTES = 512 << 10;
const LONGEST_DIFF = 64 << 20;

/** A screen's view of a run. The engine is loaded only when the person acts, and always runs detached. */
export function openHandle(runDir: string, { config }: GlobalOptions): RunHandle {
  const journal = new JournalReader(runDir, BACKLOG_BYTES);
  const state = stateWatcher(runDir);
  const root = (): string => isFinished(state()) ? archiveFolder(runDir) : state().worktree_path;

  async function act(advancing: boolean, change: (run: Run) => unknown): Promise<void> {
    refuseInsideRun();
    const [{ withClaim }, { detach }] = [await import("../../engine/lifecycle/claim.ts"), await import("./detach.ts")];
    const run = await withClaim(runDir, { advancing, config }, change);
    if (run.state.status.is === "running") detach(run, config);
  }

  return {
    state,
    events: () => journal.read(),
    async decide(decision, presentation): Promise<void> {
      const { decide } = await import("../../engine/lifecycle/decide.ts");
      await act(!discards(decision.choice), (run) => decide(run, decision, presentation));
    },
    resume: async () => await act(true, (await import("../../engine/lifecycle/resume.ts")).resume),
    async stop(): Promise<void> {
      refuseInsideRun();
      await (await import("../../engine/lifecycle/stop.ts")).stopRun(runDir);
    },
    async diff(scope): Promise<string> {
      const { from, to, sourceOnly } = await diffRange(state(), scope);
      const { text, cut } = await startOfDiff(streamDiff(state().repository, from, to, { sourceOnly }), LONGEST_DIFF);
      if (!cut) return text;
      throw new GatehouseError("The diff is too long for the screen. Read it with: gatehouse diff PATH");
    },
    artifacts: () => artifactsOf(state(), root()),
    read(artifact): string {
      const text = readWorkspaceText(root(), artifact);
      if (typeof text === "string") return text;
      throw new GatehouseError(`${artifact}: ${text.message}`);
    },
    locate: (artifact) => join(root(), artifact),
    exhibits: () => exhibitsOf(state()),
  };
}

/** Reads the state again only when its file has been replaced, or its engine has died. */
function stateWatcher(runDir: string): () => RunStatus {
  let seen: { stamp: string; state: RunStatus } | undefined;
  return () => {
    const { ino, mtimeMs, size } = statSync(statePath(runDir));
    const stamp = `${ino} ${mtimeMs} ${size}`;
    const died = seen?.state.status === "running" && lockHolder(lockFolder(runDir)) === null;
    if (seen?.stamp !== stamp || died) seen = { stamp, state: observeStatus(runDir) };
    return seen.state;
  };
}

function artifactsOf(state: RunStatus, root: string): string[] {
  if (state.status === "aborted" || state.status === "rejected") return [];
  const run = readRun(state.run_dir);
  const first = state.waiting?.panel.artifacts ?? declaredFiles(run, [currentPhase(run.plan, run.state)], root);
  return [...new Set([...first, ...declaredFiles(run, run.plan.phases, root)])];
}
