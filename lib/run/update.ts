import type { RunChange } from "./change.ts";
import { invalidate } from "./invalidate.ts";
import type { Plan } from "./plan.ts";
import { type State, withEachNode, withNode } from "./state.ts";
import { leavesOf } from "./tree.ts";

/**
 * The state once the target branch has been merged into the run. A clean merge is validated like a person's edits.
 * Conflicts are a request to one step.
 */
export function updated(plan: Plan, before: State, change: Extract<RunChange, { type: "updated" }>): State {
  const { head, update, resolution, setUp } = change;
  const state: State = {
    ...withEachNode(before, () => ({ revised: null, reworks: 0 })),
    head,
    update,
    merged: null,
    reset: "edits",
    prepared: !setUp,
    delivery: { is: "unapproved", obstacle: null },
  };
  if (resolution === null) return { ...state, unvalidated_since: before.unvalidated_since ?? before.head };
  const { step, text } = resolution;
  const asked = invalidate(plan, state, [step], { reason: "resolve", text, follows: null });
  // Of a step's items, one resolves the conflicts. The others are only validated again.
  return leavesOf(asked, step).filter(({ id }) => id !== update.resolver)
    .reduce((state, { id }) => withNode(state, id, () => ({ request: null })), asked);
}
