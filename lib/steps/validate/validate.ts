import { outcomeOf } from "../../evidence/runners/tally.ts";
import type { Result } from "../shared/context.ts";
import type { Remeasured, StepKind } from "../shared/kind.ts";
import { disputedSources } from "./dispute.ts";
import { measurementEvidence } from "./evidence.ts";
import { GAP_REPORT_JSON, GAP_REPORT_MARKDOWN, gapReports } from "./gap_report.ts";
import { measure } from "./measure.ts";
import { type Measurement, measurementSchema } from "./measurement.ts";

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
  async remeasure(context, before, { commit }): Promise<Remeasured<Measurement>> {
    const { measurement, findings } = await measure(context, commit);
    const failedBefore = before.open !== null && outcomeOf(before.open.counts) === "failed";
    return { output: measurement, findings: failedBefore ? [] : findings, files: gapReports(measurement) };
  },
  evidence: measurementEvidence,
  exhibits: disputedSources,
};
