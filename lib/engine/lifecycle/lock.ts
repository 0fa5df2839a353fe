import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { findConfig } from "../../config/layers.ts";
import { loadSettings } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { UsageError } from "../../errors.ts";
import { requireGit } from "../../git/git.ts";
import { followMove, originalOf } from "../../git/git_dirs.ts";
import { requireRepository } from "../../git/repository.ts";
import { hasReviewedConfig } from "../../git/reviewed.ts";
import type { State } from "../../run/state.ts";
import { hasEngine, isFinished } from "../../run/status.ts";
import { lockFolder, recordsFolder, worktreeFolder } from "../../store/folders.ts";
import { type PlanFile, readPlan, readState, readStatus } from "../../store/run_files.ts";
import { remove } from "../../system/files.ts";
import { LEASE_MINUTES, Lock, lockHolder, otherHostHolding } from "../../system/lock.ts";
import { endSurvivors, isRunning, pidOf } from "../../system/processes.ts";
import { type Listener, Run } from "../run.ts";
import { usesSandbox } from "../sandbox.ts";
import { takeAnswers } from "../turns/questions.ts";
import { recover } from "../workspace/checkouts.ts";
import { guardPlanAfterCrash } from "../workspace/plan_file.ts";
import { isCopy, unlockRefs } from "../workspace/refs.ts";
import { needsSetUp, tearDownAll } from "../workspace/setup.ts";
import { copiesFolder } from "../workspace/temporary.ts";

/** How long a process that has come to rest is given to let go of the lock. */
const PATIENCE_MS = 10_000;

/** Why a run is locked. */
interface LockOptions {
  /** The run may advance, so its settings are read again. Otherwise a broken configuration does not matter. */
  advancing: boolean;
  /** This is the engine to which another process hands the running run. */
  handedOver?: boolean;
  listener?: Listener;
  /** A configuration file to read in place of the one that the run started with. */
  config?: string;
}

/** Takes an unfinished run's lock, and clears up after a dead engine. Throws if another process has the run. */
export async function lockRun(dir: string, { advancing, handedOver, listener, config }: LockOptions): Promise<Run> {
  const lock = await takeLock(dir, handedOver === true);
  try {
    const stored = readState(dir);
    const { repository, status } = stored.state;
    refuseFinished(dir, status.is);
    const frozen = readPlan(dir);
    if (advancing) requireOriginal(dir, repository);
    // The person may have checked the reviewed branch out since.
    const isForeign = advancing && (config ?? frozen.overrides.config) === undefined && repository.review &&
      await hasReviewedConfig(repository);
    const current = advancing && !isForeign ? currentSettings(stored.state, frozen, config) : null;
    const run = new Run({ dir, stored, frozen, settings: current ?? frozen.settings, lock, listener });
    await requireGit();
    if (advancing) usesSandbox(run.settings);
    if (advancing && !current && !handedOver) {
      const why = isForeign ? "Your checkout's gatehouse.yaml is under review" : `${frozen.file} is gone`;
      run.log("warning", `${why}, so the run keeps the agents and limits that it started with.`);
    }
    // The clocks of a run whose engine died stop at its last sign of life.
    if (hasEngine({ status: status.is }) && !handedOver) {
      run.apply({ type: "rested", status: { is: "interrupted" } }, stored.updated_at);
    }
    if (!handedOver && !isCopy(dir, repository)) await clearUp(run, hasEngine({ status: status.is }));
    return run;
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Does `change` to a locked run. The lock is kept only if the run is then `running` or `queued`. */
export async function withLock(runDir: string, options: LockOptions, change: (run: Run) => unknown): Promise<Run> {
  const run = await lockRun(runDir, options);
  try {
    await change(run);
  } catch (error) {
    run.close();
    throw error;
  }
  if (!hasEngine({ status: run.state.status.is })) run.close();
  return run;
}

/** Throws unless the run's repository is there, and the run's folder is the one that it knows. */
export function requireOriginal(runDir: string, repository: State["repository"]): void {
  requireRepository(repository);
  const original = originalOf(repository, worktreeFolder(runDir));
  if (original === null) return;
  throw new UsageError(
    `${runDir} is a copy: the repository knows this run by its worktree ${original}. Nothing was changed. Use the ` +
      "original's GATEHOUSE_HOME, or move the original away first.",
  );
}

async function clearUp(run: Run, hasCrashed: boolean): Promise<void> {
  const { state, worktree } = run;
  await endSurvivors(recordsFolder(run.dir));
  await tearDownAll(run, copiesFolder(run));
  remove(copiesFolder(run));
  followMove(state.repository, worktree.dir);
  unlockRefs(run.dir, state.repository, state.status.is !== "waiting");
  const wasDamaged = worktree.exists() && await recover(run, worktree);
  await run.migrate();
  if (hasCrashed) await guardPlanAfterCrash(run);
  takeAnswers(run);
  // What set-up installed is not in git, and may have been damaged too.
  if (wasDamaged && needsSetUp(run) && state.prepared) run.persist({ type: "unprepared" });
}

async function takeLock(runDir: string, handedOver: boolean): Promise<Lock> {
  refuseFinished(runDir, readStatus(runDir).status);
  const deadline = performance.now() + PATIENCE_MS;
  const mayComeFree = (): boolean => performance.now() < deadline && (handedOver || !hasEngine(readStatus(runDir)));
  const lock = await Lock.await(lockFolder(runDir), mayComeFree);
  if (lock) return lock;
  refuseIfOnOtherHost(runDir);
  if (readStatus(runDir).status === "waiting") {
    throw new UsageError(
      `Run ${basename(runDir)} is busy, perhaps with answering a question. Try again when that has ended.`,
    );
  }
  const standing = readStatus(runDir).status === "queued" ? "queued" : "running";
  throw new UsageError(
    `Run ${basename(runDir)} is ${standing}. Watch it with: gatehouse attach, or stop it with: gatehouse stop`,
  );
}

function refuseFinished(runDir: string, status: State["status"]["is"]): void {
  if (!isFinished({ status })) return;
  throw new UsageError(`Run ${basename(runDir)} has ended: it was ${status}. Start another with: gatehouse run`);
}

/** The settings as the files now have them; null if the project's file has gone. */
function currentSettings(
  { repository: { root } }: State,
  { file, overrides }: PlanFile,
  config?: string,
): Settings | null {
  if (config !== undefined) return loadSettings(root, { ...overrides, config: resolve(config) }).settings;
  const present = overrides.config === undefined ? findConfig(root) !== null : existsSync(overrides.config);
  return file === null || present ? loadSettings(root, overrides).settings : null;
}

/** Throws if a process on another host that shares the home folder has the run. It cannot be signalled from here. */
function refuseIfOnOtherHost(runDir: string): void {
  const host = otherHostHolding(lockFolder(runDir));
  if (host === null) return;
  throw new UsageError(
    `Run ${basename(runDir)} is running on ${host}. Watch it with: gatehouse attach, or stop it on that host. If the ` +
      `host is gone, the run counts as interrupted within ${LEASE_MINUTES} minutes, and can then be resumed here.`,
  );
}

/** An engine that has not come to rest in this time is killed. */
const STOP_PATIENCE_MS = 20_000;

/** Stops a run's engine and every process that it started. False if the run was not running. */
export async function stopRun(runDir: string): Promise<boolean> {
  const isAtWork = (): boolean => hasEngine(readStatus(runDir));
  if (!isAtWork()) return false;
  refuseIfOnOtherHost(runDir);
  const folder = lockFolder(runDir);
  const deadline = performance.now() + STOP_PATIENCE_MS;
  // The lock may change hands once, from a command to the engine that it detaches.
  for (let told: string | null = null, holder; (holder = lockHolder(folder)) !== null;) {
    if (performance.now() > deadline) signal(holder, "SIGKILL");
    else if (holder !== told && isAtWork()) signal(told = holder, "SIGTERM");
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  if (isAtWork()) {
    await withLock(runDir, { advancing: false }, (run) => {
      run.save("rested");
      run.tellStatus();
    });
  }
  return true;
}

function signal(identity: string, name: "SIGTERM" | "SIGKILL"): void {
  try {
    if (isRunning(identity)) process.kill(pidOf(identity), name);
  } catch {
    // It has just ended by itself.
  }
}
