import { resolve } from "node:path";
import type { Overrides } from "../../config/load.ts";
import { createRun } from "../../engine/lifecycle/create.ts";
import { UsageError } from "../../errors.ts";
import { Front } from "../front/front.ts";
import { readGoalFile } from "../front/goal_file.ts";
import type { FrontOptions } from "../front/options.ts";

/** The options of `gatehouse run`. */
export interface StartOptions extends FrontOptions {
  goalFile?: string;
  pipeline?: string;
  express?: boolean;
  agent?: string;
  model?: string;
  skipAll?: boolean;
  dryRun?: boolean;
}

/** `gatehouse run`. */
export async function runCommand(words: string[], options: StartOptions): Promise<number> {
  if (options.goalFile !== undefined && words.length > 0) throw new UsageError("Give a goal or --goal-file, not both.");
  const overrides = overridesOf(options);
  const goal = options.goalFile === undefined ? words.join(" ") : await readGoalFile(options.goalFile);
  const request = { cwd: process.cwd(), goal, overrides, skipAll: options.skipAll };
  if (options.dryRun) return (await import("../front/dry_run.ts")).dryRun(request, options.json === true);
  const front = new Front(options);
  return await front.follow(createRun(request, front.listener));
}

function overridesOf({ config, pipeline, express, agent, model }: StartOptions): Overrides {
  if (express && pipeline !== undefined && pipeline !== "express") {
    throw new UsageError("Give --express or --pipeline, not both.");
  }
  return {
    config: config === undefined ? undefined : resolve(config),
    pipeline: express ? "express" : pipeline !== undefined && /[./]/.test(pipeline) ? resolve(pipeline) : pipeline,
    agent,
    model,
  };
}
