import type { Step } from "../run/pipeline.ts";
import { kindOf } from "./kinds.ts";
import { MOST_FAULTS } from "./validate/measure.ts";

/**
 * How many turns these steps take if all goes well, and if every budget is spent. A person's feedback comes on top.
 * `itemsOf` says how many files a step's `for_each` matches.
 */
export function turnsFor(
  steps: Step[],
  { retries, repairs, rework, hardening }: Record<"retries" | "repairs" | "rework" | "hardening", number>,
  itemsOf: (step: Step) => number,
): { least: number; most: number } {
  const indexOf = (id: string): number => steps.findIndex((step) => step.id === id);
  const agentsOf = ({ agents }: Step): number => Math.max(1, agents.length);
  const sealAt = steps.findIndex(({ kind }) => kind === "seal");
  const measuredAt = steps.findLastIndex((step) => kindOf(step).needs?.includes("seal"));
  const faults = sealAt !== -1 && measuredAt > sealAt ? MOST_FAULTS * agentsOf(steps[sealAt]) : 0;
  let [least, rounds] = [0, 0];
  for (const [index, step] of steps.entries()) {
    const { brief, ladder, weigh, role } = kindOf(step);
    if (!brief) continue;
    const objectors = steps.slice(index).filter(({ on_fail }) => on_fail !== null && indexOf(on_fail) <= index);
    const again = rework * objectors.length + (role === "judge" && index > sealAt && index <= measuredAt ? faults : 0);
    const atOnce = ladder ? 0 : agentsOf(step) * itemsOf(step);
    least += atOnce;
    rounds += ladder ? hardening * (1 + again) : atOnce + again * (weigh ? 1 : atOnce);
    if (index === sealAt) rounds += faults + (steps.some(({ recheck }) => recheck) ? atOnce * (1 + faults) : 0);
  }
  return { least, most: rounds * (1 + retries + repairs) };
}
