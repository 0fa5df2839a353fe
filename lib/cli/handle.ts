import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { reword } from "../engine/delivery/options.ts";
import { update, withMergeability } from "../engine/delivery/update.ts";
import { diffRange } from "../engine/diff.ts";
import { ask, tryTests } from "../engine/lifecycle/ask.ts";
import { decide } from "../engine/lifecycle/decide.ts";
import { lockRun, stopRun, withLock } from "../engine/lifecycle/lock.ts";
import { resume } from "../engine/lifecycle/resume.ts";
import type { Listener, Run } from "../engine/run.ts";
import { steer } from "../engine/turns/steering.ts";
import { declaredFiles } from "../engine/workspace/worktree.ts";
import { GatehouseError, UsageError } from "../errors.ts";
import { branchStamp } from "../git/branches.ts";
import { Comparison, revertFile } from "../git/comparison.ts";
import { shared } from "../git/repository.ts";
import { hasEngine, isFinished, isHalted, type RunStatus } from "../run/status.ts";
import { currentPhase } from "../run/tree.ts";
import { Bookmarks } from "../store/bookmarks.ts";
import { archiveFolder, homeOf, lockFolder, statePath } from "../store/folders.ts";
import { JournalReader, storedPrompts } from "../store/journal.ts";
import { observeStatus, readRun } from "../store/run_files.ts";
import { runningCommands } from "../store/running_commands.ts";
import { inheritedEnvironment } from "../system/environment.ts";
import { lockHolder } from "../system/lock.ts";
import { ownCommand } from "../system/programs.ts";
import { discards } from "../ui/status/choices.ts";
import type { RunHandle } from "../ui/status/run_handle.ts";
import { answerRun } from "./answer.ts";
import { commentsOf, withComments } from "./comments.ts";
import { exhibitsOf, sealedTestsOf } from "./evidence.ts";
import { type GlobalOptions, refuseInsideRun } from "./output.ts";

/** How much of a long journal's end a screen starts with. */
const BACKLOG_BYTES = 512 << 10;

/** What a screen may read of a run and do to it. An action that sets the run going hands it to a detached engine. */
export function openHandle(runDir: string, { config }: GlobalOptions): RunHandle {
  const journal = new JournalReader(runDir, BACKLOG_BYTES);
  const state = watchingOutlook(stateWatcher(runDir));
  const comments = commentsOf(state);
  const root = (): string => isFinished(state()) ? archiveFolder(runDir) : state().worktree_path;

  async function act(advancing: boolean, change: (run: Run) => unknown): Promise<void> {
    refuseInsideRun();
    const run = await withLock(runDir, { advancing, config }, change);
    if (hasEngine({ status: run.state.status.is })) detach(run, config);
  }

  /** Holds the lock of a waiting run while `work` uses its worktree. */
  async function atCheckpoint<Result>(work: (run: Run) => Promise<Result>): Promise<Result> {
    refuseInsideRun();
    const run = await lockRun(runDir, { advancing: true, config });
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
    commands: () => runningCommands(runDir),
    async decide(decision, presentation): Promise<void> {
      await act(
        !discards(decision.choice),
        (run) => withComments(run, decision, (full) => decide(run, full, presentation)),
      );
    },
    resume: async () => await act(true, resume),
    ask: async (question, stop, step) => await askRun(runDir, question, { config, step }, stop),
    answer: async (id, text) => void await answerRun(runDir, String(id), { text }),
    async steer(text, step): Promise<void> {
      const { resumed } = await steerRun(runDir, text, { step, config });
      if (resumed) detach(resumed, config);
    },
    prompts: () =>
      storedPrompts(runDir, process.env.GATEHOUSE_RUN === undefined)
        .map(({ name, path }) => ({ title: name, read: () => readFileSync(path, "utf8") })),
    async update(): Promise<boolean> {
      let merged = false;
      await act(true, async (run) => merged = await update(run));
      return merged;
    },
    async reword(message): Promise<void> {
      await act(true, (run) => reword(run, message));
    },
    async stop(): Promise<void> {
      refuseInsideRun();
      await stopRun(runDir);
    },
    async changes(scope): Promise<Comparison> {
      const { from, to, sourceOnly } = typeof scope === "string"
        ? await diffRange(state(), scope)
        : { sourceOnly: false, ...scope };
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
    exhibits: () => exhibitsOf(state()),
    sealedTests: () => sealedTestsOf(state()),
  };
}

/** Reads the state again only when its file has been replaced, or its engine has died. */
function stateWatcher(runDir: string): () => RunStatus {
  let seen: { stamp: string; state: RunStatus } | undefined;
  return () => {
    const { ino, mtimeMs, size } = statSync(statePath(runDir));
    const stamp = `${ino} ${mtimeMs} ${size}`;
    const died = seen !== undefined && hasEngine(seen.state) && lockHolder(lockFolder(runDir)) === null;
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

/** Wraps `stored`, adding whether the run merges cleanly once git has answered. It asks again when the target moves. */
function watchingOutlook(stored: () => RunStatus): () => RunStatus {
  let seen: { status: RunStatus; stamp: string; shown: RunStatus } | undefined;
  return () => {
    const status = stored();
    if (!status.waiting?.delivery) return status;
    const stamp = branchStamp(status.repository, status.repository.branch);
    if (seen?.status === status && seen.stamp === stamp) return seen.shown;
    const asked = seen = { status, stamp, shown: seen?.status === status ? seen.shown : status };
    // The outlook is only advice: an approval finds out for itself.
    withMergeability(status).then((shown) => asked.shown = shown, () => {});
    return asked.shown;
  };
}

/** What `ask` and `steer` may be given. */
interface TalkOptions {
  step?: string;
  config?: string;
  listener?: Listener;
}

/** Puts a question to the agent of a run that waits, and gives the answer. `signal` ends the turn. */
export async function askRun(
  runDir: string,
  question: string,
  options: TalkOptions,
  signal: AbortSignal,
): Promise<string> {
  refuseInsideRun();
  let answer = "";
  await withLock(runDir, { advancing: true, ...options }, async (run) => {
    if (signal.aborted) run.stop();
    signal.addEventListener("abort", () => run.stop());
    answer = await ask(run, question, options.step);
  });
  return answer;
}

/**
 * Tells a run's agent something, and gives the ids of the steps told. A run that had failed or been interrupted is
 * `resumed`: the caller must then advance it, or hand it to a detached engine.
 */
export async function steerRun(
  runDir: string,
  text: string,
  options: TalkOptions,
): Promise<{ told: string[]; resumed?: Run }> {
  refuseInsideRun();
  const status = observeStatus(runDir);
  if (status.status === "running") return { told: steer(readRun(runDir), text, options.step) };
  if (!isHalted(status)) {
    const advice = status.waiting ? " Send feedback with: gatehouse modify TEXT" : "";
    throw new UsageError(`Run ${status.run_id} has no agent at work: its status is ${status.status}.${advice}`);
  }
  let told: string[] = [];
  const resumed = await withLock(runDir, { advancing: true, ...options }, async (run) => {
    told = steer(run, text, options.step);
    await resume(run);
  });
  return { told, resumed };
}

/** Hands a running run to an engine in a session of its own, which outlives this process and its terminal. */
export function detach(run: Run, config: string | undefined): void {
  const { dir } = run;
  try {
    const log = openSync(join(dir, "engine.log"), "a", 0o600);
    const [program, ...args] = [...ownCommand(), "engine", dir, ...(config ? ["--config", resolve(config)] : [])];
    const env = { ...inheritedEnvironment(), GATEHOUSE_HOME: homeOf(dir) };
    const child = spawn(program, args, { cwd: "/", env, detached: true, stdio: ["ignore", log, log] });
    child.on("error", () => {}).unref();
    closeSync(log);
    if (child.pid === undefined) {
      throw new GatehouseError(`${program} did not start. Go on with: gatehouse resume --plain`);
    }
    run.lock.handTo(child.pid);
  } finally {
    run.close();
  }
}
