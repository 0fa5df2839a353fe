import { UsageError } from "../../errors.ts";
import type { State } from "../../store/state.ts";

/** Throws if the run's work may already be on the target branch, so that it can only go forward. */
export function refuseWhileMerging({ delivery }: State): void {
  if (delivery.commit === null && !delivery.landed) return;
  throw new UsageError("This run was approved and is being merged. Finish that with: gatehouse resume");
}

/** Says that the work has changed, so what was learnt by merging it with a moved branch no longer holds. */
export function forgetMergedResult({ delivery, repository }: State): void {
  delivery.onto = repository.base;
  delivery.problems = [];
}
