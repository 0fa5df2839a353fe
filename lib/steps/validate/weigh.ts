import { applying } from "../../evidence/evidence.ts";
import { describeTally } from "../../evidence/runners/tally.ts";
import type { StepContext } from "../shared/context.ts";
import type { Weight } from "../shared/kind.ts";
import { openTestsClaim } from "../shared/open_tests.ts";
import { measure } from "./measure.ts";
import { failingIn, gapOf, openFailures } from "./measurement.ts";

/** Measures one builder's attempt: the gap counts first, and then the open tests. */
export async function weigh(context: StepContext, commit: string): Promise<Weight> {
  const { measurement } = await measure(context, commit);
  const { open, sealed } = measurement;
  return {
    scores: [gapOf(measurement), openFailures(measurement)],
    figures: applying([
      sealed && `sealed ${sealed.sealed_tests.passed} of ${sealed.sealed_tests.total}`,
      open && `open ${describeTally(open.counts)}`,
    ]),
    failing: failingIn(measurement),
    open: open ? openTestsClaim(open.command, open.counts, { source: commit }) : undefined,
  };
}
