import { outcomeOf } from "../../evidence/runners/tally.ts";
import { gapWith } from "../seal/gap.ts";
import { failingIn, type Measurement } from "./measurement.ts";

/** Whether a sealed test that failed in `before` passes in `after`. */
export function seemsMended(before: Measurement, after: Measurement): boolean {
  return failingIn(before).some((test) => !failingIn(after).includes(test));
}

/** Two measurements of one commit as one, in which what passed only once has failed and is named in `flaky`. */
export function reconcile(first: Measurement, second: Measurement): Measurement {
  const failed = ({ open }: Measurement): boolean => open !== null && outcomeOf(open.counts) === "failed";
  const failures = [...first.sealed?.failures ?? [], ...second.sealed?.failures ?? []];
  const unsteady = failures.filter(({ test_name }) =>
    [first, second].some((run) => !failingIn(run).includes(test_name))
  );
  const steady = first.sealed?.failures.filter((failure) => !unsteady.includes(failure)) ?? [];
  const told = unsteady.map(({ test_name, message }) => ({
    test_name,
    message: `passed once and failed once on the same code:\n${message}`,
  }));
  const { sealed } = first;
  return {
    ...first,
    sealed: sealed && { ...sealed, ...gapWith([...steady, ...told], sealed.sealed_tests.total, sealed.problem) },
    flaky: [
      ...unsteady.map(({ test_name }) => `the sealed test ${test_name}`),
      ...failed(first) === failed(second) ? [] : ["the open tests"],
    ],
  };
}
