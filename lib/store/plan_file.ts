import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import type { Overrides } from "../config/load.ts";
import type { Settings } from "../config/settings.ts";
import type { Artifact } from "../contracts/contract.ts";
import { describeError, GatehouseError, UsageError } from "../errors.ts";
import type { Pipeline } from "../run/pipeline.ts";
import { FORMAT_VERSION } from "../run/status.ts";
import { KINDS } from "../steps/kinds.ts";
import { writeDurably } from "../system/files.ts";
import { parsed, refuseNewer } from "./parsing.ts";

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
/** The fields that have a default are those that format 1, which had no `version`, lacks. */
const maybeText = z._default(z.nullable(text), null);
const flag = z._default(z.boolean(), false);

/** A value that another module owns, of which only these fields are checked. */
function having<Value>(fields: z.core.$ZodLooseShape): z.ZodMiniType<Value> {
  return z.looseObject(fields) as unknown as z.ZodMiniType<Value>;
}

const step = z.object({
  id: text,
  kind: z.enum(KINDS.map(({ name }) => name)),
  agent: maybeText,
  agents: z._default(texts, []),
  recheck: flag,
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
  gates: z._default(z.array(z.object({ metric: text, min: bound, max: bound })), []),
});

const planSchema = z.object({
  pipeline: z.object({ name: text, phases: z.array(phase), params: z._default(z.record(text, text), {}) }),
  overrides: having<Overrides>({}),
  file: maybeText,
  settings: having<Settings>({
    agents: z.record(text, z.unknown()),
    limits: z.looseObject({ parallel: z.number(), rework: z._default(z.number(), 2) }),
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
    const data = JSON.parse(readFileSync(planPath(runDir), "utf8")) as { version?: number } | null;
    refuseNewer(planPath(runDir), data?.version);
    return parsed(planSchema, data);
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
