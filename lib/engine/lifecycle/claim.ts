import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { loadSettings } from "../../config/load.ts";
import { findConfig } from "../../config/project_file.ts";
import type { Settings } from "../../config/settings.ts";
import { UsageError } from "../../errors.ts";
import { requireRepository } from "../../git/repository.ts";
import { runLockFolder } from "../../store/home.ts";
import { type Plan, readPlan } from "../../store/plan.ts";
import { isFinished, type State } from "../../store/state.ts";
import { markInterrupted, readState } from "../../store/state_file.ts";
import { Lock } from "../../system/lock.ts";
import { endSurvivors } from "../../system/survivors.ts";
import { usesSandbox } from "../confinement.ts";
import { recordsFolder } from "../places.ts";
import { type Listener, Run } from "../run.ts";
import { recoverByproducts } from "../setup.ts";

/** How long a process that has come to rest is given to let go of the lock. */
const PATIENCE_MS = 10_000;

/** Why a run is claimed. */
export interface Purpose {
  /** The run may advance, so its settings are read again. Otherwise a broken configuration does not matter. */
  advancing: boolean;
  /** This is the engine to which another process hands the running run. */
  handedOver?: boolean;
  listener?: Listener;
  /** A configuration file to read in place of the one that the run started with. */
  config?: string;
}

/** Takes an unfinished run's lock, and ends whatever a dead engine left running. Throws if another process has it. */
export async function claimRun(runDir: string, { advancing, handedOver, listener, config }: Purpose): Promise<Run> {
  const lock = await takeLock(runDir, handedOver === true);
  try {
    const state = refuseFinished(readState(runDir));
    const crashed = state.status === "running" && !handedOver;
    if (crashed) markInterrupted(state);
    await endSurvivors(recordsFolder(state));
    if (advancing) requireRepository(state.repository);
    const plan = readPlan(runDir);
    const current = advancing ? currentSettings(state, plan, config) : null;
    const run = new Run(state, plan, current ?? plan.settings, lock, listener);
    if (advancing) usesSandbox(run.settings);
    if (advancing && !current && !handedOver) {
      run.notice("warning", `${plan.file} is gone, so the run keeps the agents and limits that it started with.`);
    }
    if (state.status !== "waiting") run.worktree.clearStaleLocks();
    if (crashed) recoverByproducts(run);
    return run;
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Does `change` to a claimed run. The lock is kept only if the run is then `running`. */
export async function withClaim(runDir: string, purpose: Purpose, change: (run: Run) => unknown): Promise<Run> {
  const run = await claimRun(runDir, purpose);
  try {
    await change(run);
  } catch (error) {
    run.close();
    throw error;
  }
  if (run.state.status !== "running") run.close();
  return run;
}

async function takeLock(runDir: string, handedOver: boolean): Promise<Lock> {
  const id = basename(runDir);
  refuseFinished(readState(runDir));
  const deadline = Date.now() + PATIENCE_MS;
  const mayComeFree = (): boolean => Date.now() < deadline && (handedOver || readState(runDir).status !== "running");
  const lock = await Lock.await(runLockFolder(id), mayComeFree);
  if (lock) return lock;
  throw new UsageError(`Run ${id} is running. Watch it with: gatehouse attach, or stop it with: gatehouse stop`);
}

function refuseFinished(state: State): State {
  if (!isFinished(state)) return state;
  throw new UsageError(`Run ${state.run_id} has ended: it was ${state.status}. Start another with: gatehouse run`);
}

/** The settings as the files now have them; null if the project's file has gone. */
function currentSettings({ repository: { root } }: State, { file, overrides }: Plan, config?: string): Settings | null {
  if (config !== undefined) return loadSettings(root, { ...overrides, config: resolve(config) }).settings;
  const present = overrides.config === undefined ? findConfig(root) !== null : existsSync(overrides.config);
  return file === null || present ? loadSettings(root, overrides).settings : null;
}
