import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describeError, GatehouseError, UsageError } from "../errors.ts";
import { type State, stateSchema } from "../run/state.ts";
import { hasEngine, type RunStatus, statusSchema } from "../run/status.ts";
import { planOf } from "../steps/plan.ts";
import { writeDurably } from "../system/files.ts";
import { lockHolder } from "../system/lock.ts";
import { branchOf, lockFolder } from "./folders.ts";
import { type Format1, migrateFormat1, outlineOf } from "./format_1.ts";
import { parsed, readPlan, refuseNewer } from "./plan_file.ts";
import { placesOf, statusOf, type StoredRun } from "./projection.ts";

// state.json holds the status, for readers, and under "state" the facts that it was made from, for the engine.

/** A run's facts, and when they were stored. */
export interface StoredState {
  state: State;
  updated_at: string;
  /** Set for a run that is stored in format 1: what commands had left in its worktree. */
  format1?: { leftovers: string[] };
}

type Fields = Record<string, unknown>;

/** The path of `state.json` in a run's folder. */
export function statePath(runDir: string): string {
  return join(runDir, "state.json");
}

/** The stored facts. A damaged file, or one from a newer release, is refused and left as it is. */
export function readState(runDir: string): StoredState {
  return read(runDir, (data) => {
    const updated_at = String(data.updated_at);
    if (data.version !== 1) return { state: parsed(stateSchema, data.state), updated_at };
    const old = data as unknown as Format1;
    return { state: parsed(stateSchema, migrateFormat1(old)), updated_at, format1: { leftovers: old.byproducts } };
  });
}

/** A run's facts with its pipeline, for a reader that does not hold the lock. */
export function readRun(dir: string): StoredRun {
  const { pipeline, settings } = readPlan(dir);
  return { dir, pipeline, plan: planOf(pipeline, settings.limits), state: readState(dir).state };
}

/** The status as it was stored, with the places of the folder that it is read from. */
export function readStatus(runDir: string): RunStatus {
  return read(runDir, (data) => {
    if (data.version !== 1) return { ...parsed(statusSchema, data), ...placesOf(runDir) };
    const old = data as unknown as Format1;
    const [pipeline, state] = [outlineOf(old), parsed(stateSchema, migrateFormat1(old))];
    return statusOf(
      { dir: runDir, pipeline, plan: planOf(pipeline, { parallel: 1, rework: 0 }), state },
      old.updated_at,
    );
  });
}

/** The status as it stands for someone who does not hold the lock: a run whose engine is dead is `interrupted`. */
export function observeStatus(runDir: string): RunStatus {
  const status = readStatus(runDir);
  if (!hasEngine(status) || lockHolder(lockFolder(runDir)) !== null) return status;
  // The engine may have stored its last word and left between the two looks.
  const again = readStatus(runDir);
  return hasEngine(again) && again.updated_at === status.updated_at ? { ...again, status: "interrupted" } : again;
}

/** Replaces `state.json` atomically; it is on disk on return. */
export function writeState(status: RunStatus, state: State): void {
  writeDurably(statePath(status.run_dir), JSON.stringify({ ...status, state }) + "\n");
}

/** Keeps a copy of a format-1 file beside it, before it is replaced for the first time. */
export function keepFormat1(runDir: string): void {
  const copy = join(runDir, "state.format-1.json");
  if (!existsSync(copy)) writeDurably(copy, readFileSync(statePath(runDir)));
}

function read<Result>(runDir: string, use: (data: Fields) => Result): Result {
  const path = statePath(runDir);
  const text = readFileSync(path, "utf8");
  try {
    const data = JSON.parse(text) as Fields;
    refuseNewer(path, data?.version);
    return use(data ?? {});
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new GatehouseError(
      `${path} is damaged: ${describeError(error)}\nNothing was changed. Finished steps are on the branch ` +
        `${branchOf(runDir)}. Restore the file, or remove the run with: gatehouse clean ${basename(runDir)}`,
    );
  }
}
