import { literalPath, matches } from "../contracts/glob.ts";
import { attemptNames, DELIVERY, type Pipeline, type Step, stepsOf } from "../run/pipeline.ts";
import type { Plan, PlannedStep } from "../run/plan.ts";
import { kindOf } from "./kinds.ts";

/** The pipeline as the core sees it: with Delivery appended, the checkpoints numbered, and no word of any kind. */
export function planOf(pipeline: Pipeline, { parallel, rework }: Plan["limits"]): Plan {
  const all = stepsOf(pipeline);
  const delivery = { id: DELIVERY, checkpoint: true, parallel: false, gates: [], steps: [] };
  let checkpoints = 0;
  const phases = [...pipeline.phases, delivery].map(({ id, checkpoint, parallel, gates, steps }) => ({
    id,
    checkpoint: checkpoint ? ++checkpoints : null,
    parallel,
    gated: gates.length > 0,
    steps: steps.map((step, index) => planStep(step, all, steps[index - 1])),
  }));
  return { phases, limits: { parallel, rework } };
}

function planStep(step: Step, all: Step[], before: Step | undefined): PlannedStep {
  const { role, needs, undoable = false, weigh, ladder } = kindOf(step);
  const attempts = ladder ? [] : attemptNames(step);
  const earlier = role === "aside" || needs ? all.slice(0, all.indexOf(step)) : [];
  const needed = earlier.filter((other) => role === "aside" ? mayRead(step, other) : needs?.includes(other.kind));
  return {
    id: step.id,
    role,
    items: step.for_each === null ? null : step.parallel ? "side-by-side" : "in-order",
    attempts,
    contest: attempts.length > 0 && weigh !== undefined,
    onFail: step.on_fail,
    needs: needed.map(({ id }) => id),
    // It has its own checkout, so it need not wait for a step of the person's own unless it reads what that writes.
    early: role === "aside" && step.when === null && before !== undefined && !kindOf(before).keys.includes("uses") &&
      !needed.includes(before),
    undoable,
  };
}

/** Whether the inputs of `reader` may be among the files that `writer` writes. In doubt, they are. */
function mayRead({ inputs }: Step, { contract: { artifacts }, for_each }: Step): boolean {
  if (artifacts.length === 0 || for_each !== null) return inputs.length > 0;
  return inputs.some((input) =>
    artifacts.some(({ path }) =>
      matches(input, path) || matches(path, input) || (literalPath(input) === null && literalPath(path) === null)
    )
  );
}
