import { diffText } from "../git/changes.ts";
import { workBase } from "../git/deliver.ts";
import { Worktree } from "../git/worktree.ts";
import type { DiffScope, State } from "../store/state.ts";
import { currentPhase, phasesUnderReview } from "./progress.ts";

/**
 * A run's changes, up to what its checkpoint shows or else to its files as they are. From Delivery on, the whole run is
 * what would be merged, or what was. It needs no lock.
 */
export function diffOf(state: State, scope: DiffScope, stat: boolean = false): string {
  const { repository, delivery, waiting } = state;
  if (delivery.landed) {
    return delivery.commit === null ? "" : diffText(repository, `${delivery.commit}^`, delivery.commit, { stat });
  }
  const to = state.last_commit ?? waiting?.tree ?? new Worktree(state, []).peek() ?? state.head;
  const atDelivery = waiting?.delivery === true;
  if (scope === "since" && state.last_seen_tree !== null) {
    return diffText(repository, state.last_seen_tree, to, { stat });
  }
  if (scope === "phase" && !atDelivery) {
    return diffText(repository, phasesUnderReview(state, currentPhase(state))[0].start ?? state.head, to, { stat });
  }
  return diffText(repository, workBase(state), to, { stat, sourceOnly: atDelivery });
}
