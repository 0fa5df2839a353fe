import { literalPath, matches } from "../contracts/glob.ts";
import { attemptNames, type Pipeline, type Step, stepsOf } from "../run/pipeline.ts";
import { DELIVERY, type Plan, type PlannedStep } from "../run/tree.ts";
import { kindOf, traitsOf } from "./kinds.ts";
import { MOST_FAULTS } from "./validate.ts";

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
  const { role, measures, undoable = false, agents } = traitsOf(step);
  const attempts = agents === "take-turns" ? [] : attemptNames(step);
  const earlier = role === "aside" || measures ? all.slice(0, all.indexOf(step)) : [];
  const needed = earlier.filter((other) => role === "aside" ? mayRead(step, other) : traitsOf(other).seals);
  return {
    id: step.id,
    role,
    items: step.for_each === null ? null : step.parallel ? "side-by-side" : "in-order",
    hasTasks: step.tasks !== undefined,
    attempts,
    contest: attempts.length > 0 && agents === "compete",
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

/**
 * How many turns these steps take if all goes well, and if every budget is spent. A person's feedback comes on top.
 * `itemsOf` says how many files a step's `for_each` matches, or how many tasks it has.
 */
export function turnsFor(
  steps: Step[],
  { retries, repairs, rework, hardening }: Record<"retries" | "repairs" | "rework" | "hardening", number>,
  itemsOf: (step: Step) => number,
): { least: number; most: number } {
  const indexOf = (id: string): number => steps.findIndex((step) => step.id === id);
  const agentsOf = ({ agents }: Step): number => Math.max(1, agents.length);
  const sealAt = steps.findIndex((step) => traitsOf(step).seals);
  const measuredAt = steps.findLastIndex((step) => traitsOf(step).measures);
  const faults = sealAt !== -1 && measuredAt > sealAt ? MOST_FAULTS * agentsOf(steps[sealAt]) : 0;
  let [least, rounds] = [0, 0];
  for (const [index, step] of steps.entries()) {
    const { brief, traits: { agents, role } } = kindOf(step);
    const ladder = agents === "take-turns";
    if (!brief) continue;
    const objectors = steps.slice(index).filter(({ on_fail }) => on_fail !== null && indexOf(on_fail) <= index);
    const again = rework * objectors.length + (role === "judge" && index > sealAt && index <= measuredAt ? faults : 0);
    const atOnce = ladder ? 0 : agentsOf(step) * itemsOf(step);
    least += atOnce;
    rounds += ladder ? hardening * (1 + again) : atOnce + again * (agents === "compete" ? 1 : atOnce);
    // After its tasks a step takes no turn, unless their work as a whole needs repair.
    if (step.tasks && atOnce > 1) rounds++;
    if (index === sealAt) rounds += faults + (steps.some(({ options }) => options.recheck) ? atOnce * (1 + faults) : 0);
  }
  return { least, most: rounds * (1 + retries + repairs) };
}
