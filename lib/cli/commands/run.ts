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
  quick?: boolean;
  set?: string[];
  agent?: string;
  model?: string;
  skipAll?: boolean;
  queue?: boolean;
  after?: string;
  dryRun?: boolean;
}

/** `gatehouse run`. */
export async function runCommand(words: string[], options: StartOptions): Promise<number> {
  if (options.goalFile !== undefined && words.length > 0) throw new UsageError("Give a goal or --goal-file, not both.");
  const overrides = overridesOf(options);
  const goal = options.goalFile === undefined ? words.join(" ") : await readGoalFile(options.goalFile);
  const queue = options.queue || options.after !== undefined ? { after: options.after } : undefined;
  const request = { cwd: process.cwd(), goal, overrides, skipAll: options.skipAll, queue };
  if (options.dryRun) return await (await import("../front/dry_run.ts")).dryRun(request, options.json === true);
  const front = new Front(queue ? { ...options, detach: true } : options);
  return await front.follow(await createRun(request, front.listener));
}

function overridesOf({ config, pipeline, express, quick, agent, model, set = [] }: StartOptions): Overrides {
  const [name, another] = new Set(
    [express && "express", quick && "quick", pipeline].filter((it) => typeof it === "string"),
  );
  if (another !== undefined) throw new UsageError("Give only one of --express, --quick and --pipeline.");
  return {
    config: config === undefined ? undefined : resolve(config),
    pipeline: name !== undefined && /[./]/.test(name) ? resolve(name) : name,
    agent,
    model,
    set: Object.fromEntries(set.map(readSetting)),
  };
}

function readSetting(setting: string): [name: string, value: string] {
  const equals = setting.indexOf("=");
  if (equals < 1) throw new UsageError(`--set takes NAME=VALUE, as in --set ticket=42, not "${setting}".`);
  return [setting.slice(0, equals), setting.slice(equals + 1)];
}
