import type { Result, StepContext } from "../shared/context.ts";
import type { Remeasured, Revision, StepKind } from "../shared/kind.ts";
import { disputedSources } from "./dispute.ts";
import { measurementEvidence } from "./evidence.ts";
import { GAP_REPORT_JSON, GAP_REPORT_MARKDOWN, gapReports } from "./gap_report.ts";
import { measure } from "./measure.ts";
import { type Measurement, measurementSchema, openFailures } from "./measurement.ts";

/** A step that measures the last accepted commit and writes the gap reports. Failing tests do not fail it. */
export const validate: StepKind<Measurement> = {
  name: "validate",
  output: measurementSchema,
  role: "judge",
  keys: ["uses"],
  needs: ["seal"],
  reports: [GAP_REPORT_MARKDOWN, GAP_REPORT_JSON],
  misplaced: (earlier, { hasTests }) =>
    earlier.includes("seal") || earlier.includes("build") || hasTests
      ? undefined
      : '"uses: validate" has no tests to run; put a "seal" or "build" step before it, or set workspace.test',
  async run(context): Promise<Result<Measurement>> {
    const { measurement, objection } = await measure(context, context.head());
    return { output: measurement, files: gapReports(measurement), objection };
  },
  remeasure: measureAgain,
  evidence: measurementEvidence,
  exhibits: disputedSources,
};

/** Measures changed files. Open tests that failed before are no finding against them. */
export async function measureAgain(
  context: StepContext,
  before: Measurement,
  { commit }: Revision,
): Promise<Remeasured<Measurement>> {
  const { measurement, findings } = await measure(context, commit);
  return { output: measurement, findings: openFailures(before) > 0 ? [] : findings, files: gapReports(measurement) };
}
