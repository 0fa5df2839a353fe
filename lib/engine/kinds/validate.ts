import { accept } from "../history.ts";
import { adopt, measure, writeReports } from "../measure.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";

/** A `validate` step: measures the last accepted commit and writes the gap reports. Failing tests do not fail it. */
export async function validateStep(run: Run, { label }: Assignment): Promise<void> {
  adopt(run, await measure(run, run.state.head, label));
  accept(run, writeReports(run), `Step ${label}`);
}
