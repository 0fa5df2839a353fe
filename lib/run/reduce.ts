import type { Change } from "./change.ts";
import type { Plan } from "./plan.ts";
import { reduceNode } from "./reduce_nodes.ts";
import { reduceRound } from "./reduce_rounds.ts";
import { reduceRun } from "./reduce_run.ts";
import type { State } from "./state.ts";

/** The state after a change at the time `at`. Nothing else makes a run's state. */
export function reduce(plan: Plan, state: State, change: Change, at: string): State {
  switch (change.type) {
    case "started":
    case "skipped":
    case "closed":
    case "step":
    case "failed":
    case "ranked":
    case "joined":
    case "conflicted":
    case "rework":
    case "remeasured":
      return reduceNode(plan, state, change, at);
    case "round":
    case "move":
    case "turn":
    case "session":
    case "usage":
    case "steered":
    case "wrote":
    case "ending":
    case "concerns":
    case "marked":
      return reduceRound(state, change);
    default:
      return reduceRun(plan, state, change, at);
  }
}
