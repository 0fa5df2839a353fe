import { consult, invalidate } from "./invalidate.ts";
import type { Plan } from "./plan.ts";
import type { Request } from "./progress.ts";
import { nodeState, type State, withNode } from "./state.ts";
import { leavesOf, type StepNode, stepNode } from "./tree.ts";

/** Whether a step may send work back to its `on_fail`: within the limit, and not after a round that changed nothing. */
export function mayRework(plan: Plan, state: State, { step }: StepNode): boolean {
  if (step.onFail === null) return false;
  const { reworks } = nodeState(state, step.id);
  const authors = leavesOf(state, stepNode(plan, step.onFail)).map(({ id }) => nodeState(state, id))
    .filter(({ progress }) => progress.is === "done");
  const stalled = reworks > 0 && authors.every(({ revised }) => revised === false);
  return authors.length > 0 && reworks < plan.limits.rework && !stalled;
}

/**
 * The step that is given an objection: the objector's `on_fail`. Without one, a cycle of hardening goes to the
 * objector itself, and any other request to the step whose output it needs.
 */
export function recipientOf({ id, step }: StepNode, { reason }: Pick<Request, "reason">): string {
  return step.onFail ?? (reason === "harden" ? undefined : step.needs.at(-1)) ?? id;
}

/** Sends the objections of a step, or of its items, to their recipient. */
export function rework(plan: Plan, before: State, node: StepNode): State {
  const objections = leavesOf(before, node).flatMap(({ id }): Request[] => {
    const { progress } = nodeState(before, id);
    return progress.is === "done" && progress.objection ? [progress.objection] : [];
  });
  const request = { ...objections[0], text: objections.map(({ text }) => text).join("\n\n") };
  const counted = withNode(before, node.id, ({ reworks }) => ({ reworks: reworks + 1 }));
  const recipient = stepNode(plan, recipientOf(node, request));
  if (request.reason === "recheck") return consult(counted, recipient, node, request);
  return invalidate(plan, counted, [recipient], request);
}
