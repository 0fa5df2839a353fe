import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import type { Overrides } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import type { Artifact } from "../contracts/contract.ts";
import { describeError, GatehouseError, UsageError } from "../errors.ts";
import type { Checkout } from "../git/checkout.ts";
import type { Pipeline, TaskSource } from "../run/pipeline.ts";
import { type State, stateSchema } from "../run/state.ts";
import { FORMAT_VERSION, hasEngine, type RunStatus, statusSchema } from "../run/status.ts";
import { KINDS, type StoredRun } from "../steps/kinds.ts";
import { planOf } from "../steps/plan.ts";
import { writeDurably } from "../system/files.ts";
import { lockHolder } from "../system/lock.ts";
import { branchOf, lockFolder, placesOf, statePath } from "./folders.ts";
import { finishMigration, migratePlan, migrateState, migrateStatus } from "./migration.ts";

// state.json holds the status, for readers, and under "state" the facts that it was made from, for the engine.

/** A run's facts, and when they were stored. */
export interface StoredState {
  state: State;
  updated_at: string;
  /** Set for a run that is stored in an older format. Whoever locks the run calls it before anything is stored. */
  migrate?(state: State, worktree: Checkout): Promise<State>;
}

type Fields = Record<string, unknown>;

/** The stored facts. */
export function readState(runDir: string): StoredState {
  return readStateFile(runDir, (data) => {
    const updated_at = String(data.updated_at);
    if (data.version === FORMAT_VERSION) return { state: parsed(stateSchema, data.state), updated_at };
    const migrate: StoredState["migrate"] = (state, worktree) => finishMigration(runDir, data, state, worktree);
    return { state: parsed(stateSchema, migrateState(data)), updated_at, migrate };
  });
}

/** A run's facts with its pipeline, for a reader that does not hold the lock. */
export function readRun(dir: string): StoredRun {
  const { pipeline, settings } = readPlan(dir);
  return { dir, pipeline, plan: planOf(pipeline, settings.limits), state: readState(dir).state };
}

/** The status as it was stored, with the places of the folder that it is read from. */
export function readStatus(runDir: string): RunStatus {
  return readStateFile(runDir, (data) => ({
    ...parsed(statusSchema, data.version === FORMAT_VERSION ? data : migrateStatus(runDir, data)),
    ...placesOf(runDir),
  }));
}

/** The status for someone who does not hold the lock: a run whose engine is dead is `interrupted`. */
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

/** What `use` makes of `state.json`. A damaged file, or one from a newer release, is refused and left as it is. */
function readStateFile<Result>(runDir: string, use: (data: Fields) => Result): Result {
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

/** What a run freezes when it starts. */
export interface PlanFile {
  pipeline: Pipeline;
  overrides: Overrides;
  /** The project's configuration file, if there was one. */
  file: string | null;
  /** The settings without their keys. They stand in while that file is gone, as it may be on another branch. */
  settings: Settings;
}

const text = z.string();
const texts = z.array(text);
const bound = z.nullable(z.number());
const maybeText = z.nullable(text);
const flag = z.boolean();

/** A value that another module owns, of which only these fields are checked. */
function having<Value>(fields: z.core.$ZodLooseShape): z.ZodMiniType<Value> {
  return z.looseObject(fields) as unknown as z.ZodMiniType<Value>;
}

const step = z.object({
  id: text,
  kind: z.enum(KINDS.map(({ name }) => name)),
  agent: maybeText,
  agents: texts,
  options: z.record(text, z.unknown()),
  prompt: text,
  run: maybeText,
  inputs: texts,
  contract: z.object({
    artifacts: z.array(having<Artifact>({ path: text, min_count: z.number(), headings: z.array(z.unknown()) })),
    writes: z.optional(texts),
    checks: texts,
  }),
  metrics: z.array(z.object({ label: text, path: text, items_under: z.optional(text) })),
  autofix: flag,
  for_each: maybeText,
  parallel: flag,
  tasks: z.optional(having<TaskSource>({ path: text })),
  when: maybeText,
  on_fail: maybeText,
});

const phase = z.object({
  id: text,
  name: text,
  checkpoint: z.boolean(),
  steps: z.array(step),
  parallel: flag,
  when: maybeText,
  gates: z.array(z.object({ metric: text, min: bound, max: bound })),
});

const planSchema = z.object({
  pipeline: z.object({ name: text, phases: z.array(phase), params: z.record(text, text) }),
  overrides: having<Overrides>({}),
  file: maybeText,
  settings: having<Settings>({
    agents: z.record(text, z.unknown()),
    limits: z.looseObject({ parallel: z.number(), rework: z.number() }),
    workspace: z.looseObject({ copy: texts }),
  }),
});

/** Stores a new run's plan. It is never written again. */
export function writePlan(runDir: string, plan: PlanFile): void {
  writeDurably(planPath(runDir), JSON.stringify({ version: FORMAT_VERSION, ...plan }) + "\n");
}

/** A run's stored plan. */
export function readPlan(runDir: string): PlanFile {
  try {
    const data = JSON.parse(readFileSync(planPath(runDir), "utf8")) as Record<string, unknown>;
    refuseNewer(planPath(runDir), data?.version);
    return parsed(planSchema, data.version === FORMAT_VERSION ? data : migratePlan(data));
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new GatehouseError(
      `${planPath(runDir)} cannot be read: ${describeError(error)}\nNothing was changed. Restore the file, or remove ` +
        `the run with: gatehouse clean ${basename(runDir)}`,
    );
  }
}

function planPath(runDir: string): string {
  return join(runDir, "plan.json");
}

/** Throws if the file at `path` has a version that this release does not know. */
export function refuseNewer(path: string, version: unknown): void {
  if (typeof version !== "number" || version <= FORMAT_VERSION) return;
  throw new UsageError(
    `${path} has format version ${version}, from a newer Gatehouse; this one reads up to version ${FORMAT_VERSION}. ` +
      "Upgrade Gatehouse to open that run.",
  );
}

/** Stored data as `schema` reads it. Throws an error that names the first field which is wrong. */
export function parsed<Value>(schema: z.ZodMiniType<Value>, data: unknown): Value {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  throw new Error(`"${result.error.issues[0].path.join(".")}" is missing or of the wrong type.`);
}
