import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type State, stateSchema } from "../run/state.ts";
import type { RunStatus } from "../run/status.ts";
import { planOf } from "../steps/plan.ts";
import { writeDurably } from "../system/files.ts";
import { statePath } from "./folders.ts";
import { type Format1, migrateFormat1, statusOfFormat1 } from "./format_1.ts";
import { parsed } from "./parsing.ts";
import { readPlan } from "./plan_file.ts";
import type { StoredRun } from "./projection.ts";
import { observe, readStateFile, statusIn } from "./status_file.ts";

// state.json holds the status, for readers, and under "state" the facts that it was made from, for the engine.

/** A run's facts, and when they were stored. */
export interface StoredState {
  state: State;
  updated_at: string;
  /** Set for a run that is stored in format 1: what commands had left in its worktree. */
  format1?: { leftovers: string[] };
}

/** The stored facts. */
export function readState(runDir: string): StoredState {
  return readStateFile(runDir, (data) => {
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

/** The status as it was stored, in any format. */
export function readStatus(runDir: string): RunStatus {
  return statusIn(runDir, statusOfFormat1);
}

/** The same for someone who does not hold the lock. */
export function observeStatus(runDir: string): RunStatus {
  return observe(() => readStatus(runDir));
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
