import type { StepKind } from "../config/pipeline.ts";
import { fill, itemValues, placeholdersIn } from "../config/template.ts";
import { expand, matches } from "../contracts/glob.ts";
import { describeError } from "../errors.ts";
import type { StepState, Task } from "../store/state.ts";
import { Failure, Interrupted, isInterruption } from "./failure.ts";
import { agentStep } from "./kinds/agent.ts";
import { buildStep } from "./kinds/build.ts";
import { commandStep } from "./kinds/command.ts";
import { hardenStep } from "./kinds/harden.ts";
import { sealStep } from "./kinds/seal.ts";
import { validateStep } from "./kinds/validate.ts";
import { copyOf } from "./places.ts";
import { type Assignment, assignmentsOf, newTask, specOf, wholeStep } from "./progress.ts";
import type { Run } from "./run.ts";

/** Each leaves its result in the state, which is stored together with the news that it is done. */
const KINDS: Record<StepKind, (run: Run, assignment: Assignment) => Promise<void>> = {
  agent: agentStep,
  run: commandStep,
  seal: sealStep,
  build: buildStep,
  validate: validateStep,
  harden: hardenStep,
};

/** Runs the steps side by side. If one fails, the others still come to their own end first. */
export async function work(run: Run, steps: StepState[]): Promise<void> {
  const results = await Promise.allSettled(steps.map((step) => runStep(run, step)));
  const errors = results.flatMap((result) => result.status === "rejected" ? [result.reason as unknown] : []);
  if (errors.length > 0) throw errors.find((error) => !isInterruption(error)) ?? errors[0];
}

async function runStep(run: Run, step: StepState): Promise<void> {
  const whole = wholeStep(run.pipeline, step);
  const started = Date.now();
  const unlisted = step.status === "pending" || step.items === null;
  step.running_since = new Date(started).toISOString();
  try {
    await attempt(run, whole, () => {
      const { for_each } = whole.spec;
      return for_each === null ? KINDS[step.kind](run, whole) : runItems(run, step, unlisted ? for_each : null);
    });
  } finally {
    step.elapsed_ms += Date.now() - started;
    step.running_since = null;
  }
  run.save("step");
  if (step.kind === "seal") copyOf(run.state, "seal").remove();
  else run.worktree.publish();
  run.emit({ type: "step", step: step.id, status: "done" });
}

/** Runs the items that are not done, after listing them anew if a `glob` is given. */
async function runItems(run: Run, step: StepState, glob: string | null): Promise<void> {
  if (glob !== null) listItems(run, step, glob);
  for (const assignment of assignmentsOf(run.pipeline, step)) {
    if (assignment.task.status === "done") continue;
    await attempt(run, assignment, () => KINDS[step.kind](run, assignment));
    run.save("item");
    run.worktree.publish();
    run.emit({ type: "step", step: assignment.label, status: "done" });
  }
}

/** Items that are still there keep their sessions, and what the step itself wrote never becomes an item. */
function listItems(run: Run, step: StepState, glob: string): void {
  const known = new Map((step.items ?? []).map((item) => [item.path, item]));
  const own = assignmentsOf(run.pipeline, step).flatMap(({ spec }) => spec.contract.artifacts);
  const paths = expand(run.worktree.dir, glob)
    .filter((path) => known.has(path) || !own.some((artifact) => matches(artifact.path, path)));
  refuseCollisions(run, step, paths);
  step.items = paths.map((path) => known.get(path) ?? { path, ...newTask() });
  if (step.items.length === 0) run.notice("info", `No file matches ${glob}, so step ${step.id} has nothing to do.`);
}

/** An artifact that is named after its item is that item's own, so another item must not overwrite it. */
function refuseCollisions({ pipeline, worktree }: Run, step: StepState, items: string[]): void {
  for (const { path } of specOf(pipeline, step).contract.artifacts) {
    if (placeholdersIn(path).length === 0) continue;
    const owners = new Map<string, string>();
    for (const item of items) {
      const file = fill(path, itemValues(item));
      if (owners.has(file)) {
        throw new Failure(
          `${owners.get(file)} and ${item} would both write ${file}. Rename one in ${worktree.dir} and resume, or ` +
            "start again with {{item}} in the artifact's path.",
        );
      }
      owners.set(file, item);
    }
  }
}

async function attempt(run: Run, { task, label }: Assignment, body: () => Promise<void>): Promise<void> {
  task.status = "running";
  run.emit({ type: "step", step: label, status: "running" });
  try {
    await body();
  } catch (error) {
    if (isInterruption(error) || run.signal.aborted) throw new Interrupted();
    task.status = "failed";
    run.emit({ type: "step", step: label, status: "failed" });
    const failure = error instanceof Failure ? error : new Failure(describeError(error));
    failure.evidence.step ??= label;
    throw failure;
  }
  Object.assign(task, { status: "done", round: null } satisfies Partial<Task>);
}
