import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../../errors.ts";
import { branchTip, isAncestor, type Repository } from "../../git/repository.ts";
import { Failure } from "../../run/failure.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { findRun, queuedRuns } from "../../store/catalog.ts";
import { homeOf, lockFolder, queueLockFolder, statePath } from "../../store/folders.ts";
import { observeStatus, readStatus } from "../../store/run_files.ts";
import { statOf } from "../../system/files.ts";
import { Lock, lockHolder } from "../../system/lock.ts";
import type { Run } from "../run.ts";

// There is no daemon. The engine of each queued run holds that run's lock, and looks now and then whether it may start.
// It reads the whole queue only when one of the few runs that hold it up has changed.

const POLL_MS = 500;

/** The id of the run that `--after` names. Throws `UsageError` unless a new run in `repository` can follow it. */
export function runToFollow(name: string, repository: Repository): string {
  const earlier = readStatus(findRun(name, repository.git_dir));
  const { run_id, status } = earlier;
  if (earlier.repository.git_dir !== repository.git_dir) {
    throw new UsageError(`--after: run ${run_id} belongs to another repository, ${earlier.repository.root}.`);
  }
  if (!isFinished(earlier) || status === "delivered") return run_id;
  throw new UsageError(`--after: run ${run_id} was ${status}, so it will never be delivered.`);
}

/** Waits until a queued run's turn has come, and makes it `running`. */
export async function awaitTurn(run: Run): Promise<void> {
  const home = homeOf(run.dir);
  for (let told = "";;) {
    run.checkStopped();
    const earlier = earlierRun(run);
    const isEarly = earlier !== null && earlier.status !== "delivered";
    const blockers = isEarly ? [earlier] : runsInTheWay(run);
    if (blockers.length > 0) {
      const what = isEarly
        ? `run ${earlier.run_id} to be delivered`
        : `a place: limits.runs is ${run.settings.limits.runs}`;
      if (what !== told) run.log("info", `Waiting for ${told = what}.`);
      await untilOneChanges(run, blockers);
      continue;
    }
    const start = await startOf(run, earlier);
    // Under this lock, two runs cannot both take the last place.
    const lock = await Lock.await(queueLockFolder(home), () => !run.signal.aborted);
    try {
      if (lock === null || runsInTheWay(run).length > 0) continue;
      if (start.base !== run.state.repository.base) run.apply({ type: "rebased", ...start });
      return run.persist({ type: "admitted" });
    } finally {
      lock?.release();
    }
  }
}

/**
 * None if the runs at work, and those that came first and could start, leave a place free. Otherwise the last of those,
 * as many as there are places: none can be free until one of them has gone.
 */
function runsInTheWay({ dir, settings: { limits }, state }: Run): RunStatus[] {
  const runs = queuedRuns(homeOf(dir));
  const own = runs.findIndex(({ run_id }) => run_id === state.run_id);
  const before = runs.filter((other, index) => other.status === "running" || (index < own && couldStart(other)));
  return before.length < limits.runs ? [] : before.slice(-limits.runs);
}

/** Sleeps until one of these runs has another status than it had, or is gone. */
async function untilOneChanges(run: Run, others: RunStatus[]): Promise<void> {
  const versions = new Map<string, string>();
  const hasChanged = ({ run_dir, status }: RunStatus): boolean => {
    const file = statOf(statePath(run_dir));
    const version = `${file?.ino} ${file?.mtimeMs} ${lockHolder(lockFolder(run_dir))}`;
    if (versions.get(run_dir) === version) return false;
    versions.set(run_dir, version);
    try {
      const now = observeStatus(run_dir);
      return now.status !== status || !now.queue;
    } catch {
      return true;
    }
  };
  do {
    await sleep(POLL_MS);
    run.checkStopped();
  } while (!others.some(hasChanged));
}

function couldStart({ run_dir, queue }: RunStatus): boolean {
  try {
    return !queue?.after || statusBeside(run_dir, queue.after)?.status === "delivered";
  } catch {
    return false;
  }
}

/** The run that this one follows; null if there is none. Throws if that will never be delivered. */
function earlierRun({ dir, state: { queue, repository } }: Run): RunStatus | null {
  if (!queue?.after) return null;
  const earlier = statusBeside(dir, queue.after);
  if (earlier !== null && (!isFinished(earlier) || earlier.status === "delivered")) return earlier;
  throw new Failure(
    `This run was to follow run ${queue.after}, which was ${earlier ? `discarded (${earlier.status})` : "removed"}. ` +
      `Nothing has been done. Resume it to start from ${repository.branch} as that is now, or abort it.`,
  );
}

/** The first time that it gets a place, a run starts from its branch, or from what the earlier run delivered elsewhere. */
async function startOf({ state }: Run, earlier: RunStatus | null): Promise<{ base: string; stacked?: true }> {
  const { repository, queue } = state;
  if (queue?.admitted) return { base: repository.base };
  const tip = await branchTip(repository, repository.branch) ?? repository.base;
  const result = earlier?.delivery.commit ?? null;
  return result === null || await isAncestor(repository, result, tip) ? { base: tip } : { base: result, stacked: true };
}

/** The runs of one repository are in one folder. */
function statusBeside(runDir: string, id: string): RunStatus | null {
  const other = join(dirname(runDir), basename(id));
  return existsSync(statePath(other)) ? readStatus(other) : null;
}
