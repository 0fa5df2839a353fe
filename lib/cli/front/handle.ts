import { statSync } from "node:fs";
import { join } from "node:path";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { declaredFiles } from "../../engine/artifacts.ts";
import { diffOf } from "../../engine/diff.ts";
import { archiveFolder } from "../../engine/places.ts";
import { currentPhase } from "../../engine/progress.ts";
import type { Run } from "../../engine/run.ts";
import { GatehouseError } from "../../errors.ts";
import { disputedSources } from "../../seal/dispute.ts";
import { runLockFolder } from "../../store/home.ts";
import { JournalReader } from "../../store/journal.ts";
import { readPlan } from "../../store/plan.ts";
import { isFinished, type State } from "../../store/state.ts";
import { observeState, statePath } from "../../store/state_file.ts";
import { lockHolder } from "../../system/lock.ts";
import { discards } from "../../ui/status/choices.ts";
import type { RunHandle } from "../../ui/status/run_handle.ts";
import type { GlobalOptions } from "./options.ts";
import { refuseInsideRun } from "./select.ts";

/** How much of a long journal's end a screen starts with. */
const BACKLOG_BYTES = 512 << 10;

/** A screen's view of a run. The engine is loaded only when the person acts, and always runs detached. */
export function openHandle(runDir: string, { config }: GlobalOptions): RunHandle {
  const journal = new JournalReader(runDir, BACKLOG_BYTES);
  const state = stateWatcher(runDir);
  const root = (): string => isFinished(state()) ? archiveFolder(runDir) : state().worktree_path;

  async function act(advancing: boolean, change: (run: Run) => unknown): Promise<void> {
    refuseInsideRun();
    const [{ withClaim }, { detach }] = [await import("../../engine/lifecycle/claim.ts"), await import("./detach.ts")];
    const run = await withClaim(runDir, { advancing, config }, change);
    if (run.state.status === "running") detach(run, config);
  }

  return {
    state,
    events: () => journal.read(),
    async decide(decision, presentation): Promise<void> {
      const { decide } = await import("../../engine/checkpoint/decide.ts");
      await act(!discards(decision.choice), (run) => decide(run, decision, presentation));
    },
    resume: async () => await act(true, (await import("../../engine/lifecycle/resume.ts")).resume),
    async stop(): Promise<void> {
      refuseInsideRun();
      await (await import("../../engine/lifecycle/stop.ts")).stopRun(runDir);
    },
    diff: (scope) => diffOf(state(), scope),
    artifacts: () => artifactsOf(state(), root()),
    read(artifact): string {
      const text = readWorkspaceText(root(), artifact);
      if (typeof text === "string") return text;
      throw new GatehouseError(`${artifact}: ${text.message}`);
    },
    locate: (artifact) => join(root(), artifact),
    disputed: () => state().waiting && process.env.GATEHOUSE_RUN === undefined ? disputedSources(state()) : [],
  };
}

/** Reads the state again only when its file has been replaced, or its engine has died. */
function stateWatcher(runDir: string): () => State {
  let seen: { stamp: string; state: State } | undefined;
  return () => {
    const { ino, mtimeMs, size } = statSync(statePath(runDir));
    const stamp = `${ino} ${mtimeMs} ${size}`;
    const died = seen?.state.status === "running" && lockHolder(runLockFolder(seen.state.run_id)) === null;
    if (seen?.stamp !== stamp || died) seen = { stamp, state: observeState(runDir) };
    return seen.state;
  };
}

function artifactsOf(state: State, root: string): string[] {
  if (state.status === "aborted" || state.status === "rejected") return [];
  const run = { state, pipeline: readPlan(state.run_dir).pipeline };
  const first = state.waiting?.panel.artifacts ?? declaredFiles(run, [currentPhase(state)], root);
  return [...new Set([...first, ...declaredFiles(run, state.phases, root)])];
}
