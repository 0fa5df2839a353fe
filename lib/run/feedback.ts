import { UsageError } from "../errors.ts";
import { didYouMean } from "../text/format.ts";
import type { Plan, PlannedPhase } from "./plan.ts";
import { nodeState, type State } from "./state.ts";
import { currentPhase, leavesOf, type StepNode, stepNodes } from "./tree.ts";

/** The steps up to the current phase whose agents have worked, and so can take feedback. */
export function feedbackTakers(plan: Plan, state: State): StepNode[] {
  const phases = plan.phases.slice(0, plan.phases.indexOf(currentPhase(plan, state)) + 1);
  const isDone = ({ id }: StepNode): boolean => nodeState(state, id).progress.is === "done";
  return stepNodes(phases).filter((node) =>
    (node.step.role === "author" || node.step.role === "aside") && isDone(node) && leavesOf(state, node).some(isDone)
  );
}

/** The nearest phase, up to and including `phase`, in which an agent has worked on the run's own files. */
export function nearestAuthoredPhase(plan: Plan, state: State, phase: PlannedPhase): PlannedPhase | undefined {
  const upTo = plan.phases.slice(0, plan.phases.indexOf(phase) + 1);
  return feedbackTakers(plan, state).findLast((node) => node.step.role === "author" && upTo.includes(node.phase))
    ?.phase;
}

/** The steps that a Modify at the end of `phase` gives its feedback to. Throws `UsageError` if there are none. */
export function modifyTargets(plan: Plan, state: State, phase: PlannedPhase, named: string | undefined): StepNode[] {
  const takers = feedbackTakers(plan, state);
  const authored = nearestAuthoredPhase(plan, state, phase);
  const targets = named !== undefined
    ? takers.filter(({ id }) => id === named)
    : authored
    ? takers.filter((node) => node.phase === authored && node.step.role === "author")
    : takers.slice(-1);
  if (targets.length > 0) return targets;
  const ids = takers.map(({ id }) => id);
  if (named === undefined || ids.length === 0) {
    throw new UsageError("No agent has worked in this run. Edit the files in its worktree instead.");
  }
  throw new UsageError(`--step: "${named}" cannot take feedback${didYouMean(named, ids)}; choose ${ids.join(", ")}`);
}

/** Whether the last Modify left everything as it was. */
export function feedbackChangedNothing({ nodes }: State): boolean {
  const answers = Object.values(nodes).filter(({ request, revised }) =>
    request?.reason === "modify" && revised !== null
  );
  return answers.length > 0 && answers.every(({ revised }) => !revised);
}
