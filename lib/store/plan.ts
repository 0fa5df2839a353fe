import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Overrides } from "../config/load.ts";
import type { Pipeline } from "../config/pipeline.ts";
import type { Settings } from "../config/settings.ts";
import { describeError, GatehouseError } from "../errors.ts";
import { writeDurably } from "../system/files.ts";

/** What a run freezes when it starts. */
export interface Plan {
  pipeline: Pipeline;
  overrides: Overrides;
  /** The project's configuration file, if there was one. */
  file: string | null;
  /** The settings without their keys. They stand in while that file is gone, as it may be on another branch. */
  settings: Settings;
}

/** Stores a new run's plan. It is never written again. */
export function writePlan(runDir: string, plan: Plan): void {
  writeDurably(planPath(runDir), JSON.stringify(plan) + "\n");
}

/** A run's stored plan. */
export function readPlan(runDir: string): Plan {
  try {
    const plan = JSON.parse(readFileSync(planPath(runDir), "utf8")) as Plan;
    if (!Array.isArray(plan.pipeline.phases) || !plan.settings.limits) throw new Error("it holds no pipeline");
    return plan;
  } catch (error) {
    throw new GatehouseError(
      `${planPath(runDir)} cannot be read: ${describeError(error)}\nNothing was changed. Restore the file, or remove ` +
        "the run with: gatehouse clean ID",
    );
  }
}

function planPath(runDir: string): string {
  return join(runDir, "plan.json");
}
