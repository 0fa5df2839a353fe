// The plan with which a run starts. One that the first commit does not hold is copied, and never lands.

import { realpathSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { reviewPipeline } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { builderOf, isWrittenEarlier, whyNoTasks, withClosingReview, withPlan } from "../../config/with_plan.ts";
import { UsageError } from "../../errors.ts";
import { RUN_FOLDER } from "../../git/changes.ts";
import { holdsFile } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { readTaskList, splitTag, type TaskList } from "../../plans/task_list.ts";
import { type Pipeline, stepsOf } from "../../run/pipeline.ts";
import { statOf } from "../../system/files.ts";
import { readBytes, UnreadableError } from "../../text/decode.ts";

/** A pipeline that follows a plan, and what is known of that before the run. */
export interface Planned {
  pipeline: Pipeline;
  /** As the person knows it, with its tasks; absent if it is yet to be written. */
  given?: TaskList & { name: string };
  /** Its content, if the run needs a copy. */
  copy?: Uint8Array;
}

/** A plan leaves nothing to do. That is no fault. */
export class PlanIsDone extends Error {
  constructor(name: string) {
    super(`Every task in ${name} is done, so no run was started.`);
  }
}

/**
 * The pipeline as it follows the plan that `--plan` has `named`, or its own, from the commit `base`. Throws `UsageError`
 * if it cannot.
 */
export async function followPlan(
  repository: Repository & { base: string },
  { pipeline, settings }: { pipeline: Pipeline; settings: Settings },
  named: string | undefined,
): Promise<Planned> {
  const { root, base } = repository;
  const builder = builderOf(pipeline);
  const written = named === undefined ? builder?.tasks : splitTag(named);
  if (!written) return { pipeline };
  if (named !== undefined) {
    const isSideBySide = pipeline.phases.some(({ parallel, steps }) => parallel && steps.includes(builder!));
    const problem = builder ? whyNoTasks(builder, [], isSideBySide) : 'it has no step with "uses: build"';
    if (problem) throw new UsageError(`--plan: the ${pipeline.name} pipeline cannot follow a plan: ${problem}.`);
    pipeline = withClosingReview(pipeline, stepsOf(reviewPipeline(settings)).at(-1)!);
  }
  const file = resolve(named === undefined ? root : ".", written.path);
  if (named === undefined && isWrittenEarlier(pipeline, written.path, !statOf(file))) {
    return { pipeline: withPlan(pipeline, { ...written, is_optional: true }) };
  }
  const bytes = bytesOf(file, written.path);
  const given = { ...readTaskList(written.path, bytes, written.tag), name: written.path };
  const path = relative(realpathSync(root), realpathSync(file));
  const isInside = !/^(\.\.|\.git)\//.test(path);
  if (isInside && await holdsFile(repository, base, path)) {
    return { pipeline: withPlan(pipeline, { path, tag: written.tag }), given };
  }
  const copy = { path: `${RUN_FOLDER}/plan/${basename(file)}`, tag: written.tag, ...isInside && { original: path } };
  return { pipeline: withPlan(pipeline, copy), given, copy: bytes };
}

function bytesOf(file: string, name: string): Uint8Array {
  try {
    return readBytes(file);
  } catch (error) {
    throw error instanceof UnreadableError ? new UsageError(`The plan ${name} ${error.reason}`) : error;
  }
}

/** The goal of a run that was given only a plan: the plan's title, if that says anything. */
export function goalOf({ name, context }: TaskList & { name: string }): string {
  const [, heading = ""] = /^(?:#\s+|- description: )(.*)$/m.exec(context.slice(0, 2000)) ?? [];
  const title = heading.replace(/^(?:implementation )?(?:tasks?(?: list)?|plan|todo)\s*(?:[:—–-]\s*|$)/i, "").trim();
  return title || `Build the plan in ${name}`;
}
