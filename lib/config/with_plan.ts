// What a plan changes in a pipeline: who builds its tasks, and what the other agents are told of it.

import { escapeGlob, matches } from "../contracts/glob.ts";
import { type Pipeline, type Step, stepsOf, type TaskSource } from "../run/pipeline.ts";
import { kindOf } from "../steps/kinds.ts";
import { paragraphs } from "../text/format.ts";

const FOR_SEALER =
  `The change is described by the plan among your inputs. Write one suite for all of its open tasks: test \
what can be seen through the public interface once the last is built, and not the steps on the way there. Where the \
plan itself asks for tests, those are the builder's to write. The numbers of its tasks are not criteria.`;

const FOR_REVIEWER = `The change was built from the plan among your inputs. A tick there proves nothing, so go through \
the plan's tasks, and look in the code for what each asks. What is there but wrong is a finding. What is not there at \
all goes in a second list, \`missing\`, which your file must have even if it is empty: \
\`{"findings": [], "missing": ["Task 3: there is no export command."]}\`. Leave out what is marked optional, and what \
only a person can do.`;

const FOR_OTHERS = "The change is described by the plan among your inputs.";

/** Why a step cannot follow a plan; undefined if it can. */
export function whyNoTasks({ agents }: Step, others: Step[], isSideBySide: boolean): string | undefined {
  if (others.some(({ tasks }) => tasks)) return 'a pipeline can have only one step with "tasks"';
  if (agents.length > 0) return "tasks are built by one agent, so builders cannot compete for them";
  if (isSideBySide) return "tasks are built one at a time, so their phase cannot be parallel";
}

/** The step that would follow a plan: the one that has tasks, else the first that can take them. */
export function builderOf(pipeline: Pipeline): Step | undefined {
  const able = stepsOf(pipeline).filter((step) => kindOf(step).keys.includes("tasks"));
  return able.find(({ tasks }) => tasks) ?? able[0];
}

/** Whether a step before the builder declares the file as its artifact, or is a command that may make a missing one. */
export function isWrittenEarlier(pipeline: Pipeline, path: string, isMissing: boolean): boolean {
  const steps = stepsOf(pipeline);
  return steps.slice(0, steps.indexOf(builderOf(pipeline)!))
    .some(({ contract, run }) => (isMissing && run) || contract.artifacts.some((it) => matches(it.path, path)));
}

/**
 * The pipeline with its builder following `tasks`. The agents before it and the reviewers after it are given the plan,
 * unless a step writes it: then it is a design, which a sealer must not see.
 */
export function withPlan(pipeline: Pipeline, tasks: TaskSource): Pipeline {
  const [steps, builder] = [stepsOf(pipeline), builderOf(pipeline)!];
  const list = tasks.tag === undefined ? "" : ` Only its tag "${tasks.tag}" counts.`;
  const told = (step: Step): Step => {
    if (step === builder) return { ...step, tasks };
    const [{ brief, traits }, isLater] = [kindOf(step), steps.indexOf(step) > steps.indexOf(builder)];
    if (!brief || tasks.is_optional || (isLater && !traits.ownCheckout)) return step;
    const advice = traits.seals ? FOR_SEALER : isLater ? FOR_REVIEWER : FOR_OTHERS;
    const inputs = [...new Set([...step.inputs, escapeGlob(tasks.path)])];
    return { ...step, inputs, prompt: paragraphs(step.prompt, advice + list) };
  };
  return { ...pipeline, phases: pipeline.phases.map((phase) => ({ ...phase, steps: phase.steps.map(told) })) };
}

/** The pipeline with a review after its builder: its own, or else `closing`. */
export function withClosingReview(pipeline: Pipeline, closing: Step): Pipeline {
  const steps = stepsOf(pipeline);
  if (steps.slice(steps.indexOf(builderOf(pipeline)!)).some((step) => step.kind === closing.kind)) return pipeline;
  const id = [...steps, ...pipeline.phases].some(({ id }) => id === "review") ? "closing-review" : "review";
  const phase = { id, name: "Review", checkpoint: false, parallel: false, when: null, gates: [] };
  return { ...pipeline, phases: [...pipeline.phases, { ...phase, steps: [{ ...closing, id }] }] };
}
