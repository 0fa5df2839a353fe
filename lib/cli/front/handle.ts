import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import type { Run } from "../../engine/run.ts";
import { GatehouseError } from "../../errors.ts";
import { Comparison } from "../../git/comparison.ts";
import { shared } from "../../git/repository.ts";
import { revertFile } from "../../git/revert.ts";
import { hasEngine, isFinished, type RunStatus } from "../../run/status.ts";
import { currentPhase } from "../../run/tree.ts";
import { archiveFolder, lockFolder, statePath } from "../../store/folders.ts";
import { JournalReader } from "../../store/journal.ts";
import { storedPrompts } from "../../store/prompts.ts";
import { Bookmarks } from "../../store/review/bookmarks.ts";
import type { Observer } from "../../store/status_file.ts";
import { lockHolder } from "../../system/lock.ts";
import { discards } from "../../ui/status/choices.ts";
import type { RunHandle } from "../../ui/status/run_handle.ts";
import { commentsOf, withComments } from "./comments.ts";
import type { GlobalOptions } from "./options.ts";
import { watchingOutlook } from "./outlook.ts";
import { refuseInsideRun } from "./select.ts";

/** How much of a long journal's end a screen starts with. */
const BACKLOG_BYTES = 512 << 10;

/** A screen's view of a run. The engine is loaded only when the person acts, and always runs detached. */
export function openHandle(runDir: string, observe: Observer, { config }: GlobalOptions): RunHandle {
  const journal = new JournalReader(runDir, BACKLOG_BYTES);
  const state = watchingOutlook(stateWatcher(runDir, observe));
  const comments = commentsOf(state);
  const root = (): string => isFinished(state()) ? archiveFolder(runDir) : state().worktree_path;

  async function act(advancing: boolean, change: (run: Run) => unknown): Promise<void> {
    refuseInsideRun();
    const [{ withClaim }, { detach }] = [await import("../../engine/lifecycle/claim.ts"), await import("./detach.ts")];
    const run = await withClaim(runDir, { advancing, config }, change);
    if (hasEngine({ status: run.state.status.is })) detach(run, config);
  }

  /** Holds the lock of a waiting run while `work` uses its worktree. */
  async function atCheckpoint<Result>(work: (run: Run) => Promise<Result>): Promise<Result> {
    refuseInsideRun();
    const run = await (await import("../../engine/lifecycle/claim.ts")).claimRun(runDir, { advancing: true, config });
    try {
      if (run.state.status.is !== "waiting") throw new GatehouseError("The run no longer waits at a checkpoint.");
      return await work(run);
    } finally {
      run.close();
    }
  }

  return {
    state,
    events: () => journal.read(),
    async decide(decision, presentation): Promise<void> {
      const { decide } = await import("../../engine/lifecycle/decide.ts");
      await act(
        !discards(decision.choice),
        (run) => withComments(run, decision, (full) => decide(run, full, presentation)),
      );
    },
    resume: async () => await act(true, (await import("../../engine/lifecycle/resume.ts")).resume),
    ask: async (question, stop) => await (await import("./talk.ts")).askRun(runDir, question, { config }, stop),
    async steer(text, step): Promise<void> {
      const [{ steerRun }, { detach }] = [await import("./talk.ts"), await import("./detach.ts")];
      const { resumed } = await steerRun(runDir, text, { step, config });
      if (resumed) detach(resumed, config);
    },
    prompts: () =>
      storedPrompts(runDir, process.env.GATEHOUSE_RUN === undefined)
        .map(({ name, path }) => ({ title: name, read: () => readFileSync(path, "utf8") })),
    async update(): Promise<boolean> {
      const { update } = await import("../../engine/delivery/update.ts");
      let merged = false;
      await act(true, async (run) => merged = await update(run));
      return merged;
    },
    async reword(message): Promise<void> {
      const { reword } = await import("../../engine/delivery/order.ts");
      await act(true, (run) => reword(run, message));
    },
    async stop(): Promise<void> {
      refuseInsideRun();
      await (await import("../../engine/lifecycle/stop.ts")).stopRun(runDir);
    },
    async changes(scope): Promise<Comparison> {
      const { from, to, sourceOnly } = typeof scope === "string"
        ? await (await import("../../engine/diff.ts")).diffRange(state(), scope)
        : { ...scope, sourceOnly: false };
      return new Comparison(shared(state().repository), from, to, sourceOnly);
    },
    async revert(file, changes): Promise<() => Promise<void>> {
      const undo = await atCheckpoint(async ({ worktree }) =>
        revertFile(await worktree.ordinaryPlace(), file, changes)
      );
      return () => atCheckpoint(undo);
    },
    test: (stop, onLine) =>
      atCheckpoint(async (run) => {
        const { tryTests } = await import("../../engine/checkpoint/try_tests.ts");
        stop.addEventListener("abort", () => run.stop());
        stop.throwIfAborted();
        return await tryTests(run, onLine);
      }),
    comments,
    bookmarks: new Bookmarks(runDir),
    artifacts: () => artifactsOf(state(), root()),
    read(artifact): string {
      const text = readWorkspaceText(root(), artifact);
      if (typeof text === "string") return text;
      throw new GatehouseError(`${artifact}: ${text.message}`);
    },
    locate: (artifact) => join(root(), artifact),
    exhibits: async () => (await import("./exhibits.ts")).exhibitsOf(state()),
    sealedTests: async () => (await import("./exhibits.ts")).sealedTestsOf(state()),
  };
}

/** Reads the state again only when its file has been replaced, or its engine has died. */
function stateWatcher(runDir: string, observe: Observer): () => RunStatus {
  let seen: { stamp: string; state: RunStatus } | undefined;
  return () => {
    const { ino, mtimeMs, size } = statSync(statePath(runDir));
    const stamp = `${ino} ${mtimeMs} ${size}`;
    const died = seen !== undefined && hasEngine(seen.state) && lockHolder(lockFolder(runDir)) === null;
    if (seen?.stamp !== stamp || died) seen = { stamp, state: observe(runDir) };
    return seen.state;
  };
}

async function artifactsOf(state: RunStatus, root: string): Promise<string[]> {
  if (state.status === "aborted" || state.status === "rejected") return [];
  const { declaredFiles } = await import("../../engine/artifacts.ts");
  const run = (await import("../../store/state_file.ts")).readRun(state.run_dir);
  const first = state.waiting?.panel.artifacts ?? declaredFiles(run, [currentPhase(run.plan, run.state)], root);
  return [...new Set([...first, ...declaredFiles(run, run.plan.phases, root)])];
}
