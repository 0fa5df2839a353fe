import * as z from "zod/mini";
import { applying, type Evidence, failureEntries, type Topics } from "../evidence/evidence.ts";
import { combined, gapScore, projectTestsIn, type Report, suitesIn } from "../evidence/report.ts";
import { treeOf } from "../git/commits.ts";
import { count, listSome } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import { projectTests } from "../verify/check.ts";
import type { VerifyOptions } from "../verify/verify.ts";
import { build, testCommand } from "./build.ts";
import {
  describeCycle,
  describeSuites,
  GAP_REPORT_JSON,
  GAP_REPORT_MARKDOWN,
  type GapFacts,
  gapLevel,
  gapReports,
  type Hardening,
  hardeningSchema,
  MINOR_GAP,
  weakIndependence,
} from "./gap_report.ts";
import {
  type ChangeRequest,
  type Files,
  NO_OPTIONS,
  type Result,
  type StepContext,
  type StepKind,
  type StepView,
} from "./kind.ts";
import { realignment } from "./realign.ts";
import {
  describeTrial,
  failedBeforeIn,
  fingerprint,
  type Seal,
  seal,
  suitesOf,
  trialEntries,
  VACUOUS,
} from "./seal.ts";
import { suiteCheck } from "./seal_trial.ts";

const output = z.object({
  /** The model families of those who wrote the code; null where one is not known. */
  builders: z.array(z.nullable(z.string())),
  /** The last hardening, which may be an earlier step's. */
  hardening: z.nullable(hardeningSchema),
});

/** What a step that measures the sealed tests knows beyond their results. */
export type Measurement = z.infer<typeof output>;

/** How many faults a sealer is sent in one run. */
export const MOST_FAULTS = 2;

const LISTED = 8;
const WEAK = "Independence is weak: the sealer and the builder are not known to be different model families.";

/** A step that runs all the tests on the last accepted commit, and writes the gap reports. Failing tests do not fail it. */
export const validate: StepKind<Measurement> = {
  name: "validate",
  keys: ["uses"],
  options: NO_OPTIONS,
  output,
  traits: { role: "judge", measures: true },
  misplaced: (earlier, { hasTests }) =>
    earlier.includes("seal") || earlier.includes("build") || hasTests
      ? undefined
      : '"uses: validate" has no tests to run; put a "seal" or "build" step before it, or set workspace.test',

  async run(context): Promise<Result<Measurement>> {
    const report = await measure(context, await treeOf(context.repository, context.head()));
    for (const { message } of projectTestsIn(report)?.findings ?? []) {
      context.workspace.log("warning", `The project tests fail: ${message}`);
    }
    const output = measurementSoFar(context);
    return {
      output,
      report,
      files: writeGapReports(context, output, report),
      change_request: realignment(context, report) ?? newFault(context, report),
    };
  },

  checks: () => [],
  reports: { paths: [GAP_REPORT_MARKDOWN, GAP_REPORT_JSON], write: writeGapReports },

  evidence(view, { builders, hardening }): Topics {
    const { report } = view;
    if (suitesIn(report).length === 0) return {};
    return {
      "sealed tests": sealedEvidence({ seals: view.outputsOf(seal), builders, hardening, report }),
      ...hardening &&
        { "hardening": hardeningEvidence(hardening, gapScore(combined(suitesIn(report))), view.outputsOf(seal)) },
    };
  },
};

/** Verifies `tree` with the project's tests and each sealer's first suite, and `withRechecks` their second ones too. */
export function measure(
  context: StepContext,
  tree: string,
  { withRechecks, ...options }: VerifyOptions & { withRechecks?: boolean } = {},
): Promise<Report> {
  const command = testCommand(context);
  const suites = context.outputsOf(seal).flatMap(suitesOf).filter(({ isRecheck }) => withRechecks || !isRecheck);
  const checks = suites.map((suite) => suiteCheck(context, suite));
  return context.verify(
    tree,
    command === undefined ? checks : [projectTests(command, context.owner), ...checks],
    options,
  );
}

/** Who has built the code, and what hardening has done, before this step. */
export function measurementSoFar(context: StepContext): Measurement {
  const earlier = context.outputsOf({ name: "validate", output }, { name: "harden", output });
  const builders = [
    ...[...context.outputsOf(build), ...context.rivalsOf(build)].flatMap(({ families }) => families),
    ...earlier.flatMap(({ builders }) => builders),
  ];
  return { builders: [...new Set(builders)], hardening: earlier.at(-1)?.hardening ?? null };
}

/** The first fault of a suite that its sealer has not been sent yet. It goes back before the builder is blamed. */
export function newFault(context: StepContext, report: Report): ChangeRequest | undefined {
  // Code that does not compile with its own tests is at fault itself.
  if (projectTestsIn(report)?.tests.compiles === false) return;
  for (const { by, faults: sent } of context.outputsOf(seal)) {
    const fault = suitesIn(report).find(({ suite }) => suite?.by === by)?.fault;
    if (fault === undefined || sent.length >= MOST_FAULTS || sent.includes(fingerprint(fault))) continue;
    context.workspace.log("warning", "The sealed tests cannot run on the built code. Their sealer is told first.");
    return { reason: "rework", text: fault, only: by };
  }
}

/** The text of the gap reports, by path. */
export function writeGapReports(view: StepView, measurement: Measurement, report: Report): Files {
  return gapReports({ ...measurement, seals: view.outputsOf(seal), report });
}

function sealedEvidence(facts: GapFacts): Evidence {
  const { seals, hardening, report } = facts;
  const sealed = combined(suitesIn(report));
  const { passed, failures, problem } = sealed;
  const [total, score, failedBefore] = [passed + sealed.failed, gapScore(sealed), failedBeforeIn(seals)];
  const [gap, is] = [`gap score ${score}%`, score === 0 ? "good" : "bad"] as const;
  const isWeak = weakIndependence(facts) !== null;
  return {
    figures: applying([
      `sealed ${passed} of ${total}${describeTrial(failedBefore, "failed before")}`,
      score > 0 && `${gap} (${gapLevel(score)})`,
    ]),
    rows: { "Suites": describeSuites(report).join(", ") },
    metrics: { gap_score: score },
    high: seals.some(({ criteria }) => criteria?.length)
      ? undefined
      : `${passed} of ${count(total, "sealed test")} pass${total === 1 ? "es" : ""}`,
    low: applying([
      seals.some(({ vacuous }) => vacuous) && VACUOUS,
      problem ? "the sealed tests did not run" : score > MINOR_GAP && gap,
    ]),
    medium: applying([score > 0 && score <= MINOR_GAP && gap]),
    notes: applying([
      problem ? `No sealed test${seals.length > 1 ? " of that suite" : ""} counts as passed: ${problem}.` : score > 0 &&
        `Sealed tests that ${hardening ? "still " : ""}fail: ${listSome(failures.map(({ name }) => name), LISTED)}.`,
      // Several sealers suggest an independence that one model cannot give.
      seals.length > 1 && isWeak && WEAK,
    ]),
    // A later step may break them.
    lasting: true,
    details: [
      {
        title: "Tests",
        entries: [
          { text: `Sealed tests: ${passed} of ${total} passed`, is },
          ...trialEntries(total, failedBefore),
          { text: `Gap score: ${score}%`, is },
          { text: problem ?? "", is: "quote" },
        ],
      },
      { title: "Seal", entries: [{ text: isWeak ? WEAK : "", is: "plain" }] },
      { title: "Failing sealed tests", entries: failureEntries(failures) },
    ],
  };
}

function hardeningEvidence({ initial_gap, cycles, dispute, flaky }: Hardening, gap: number, seals: Seal[]): Evidence {
  const undone = cycles.filter(({ worse }) => worse).length;
  const story = cycles.map((cycle, index) => `Hardening cycle ${index + 1}: ${describeCycle(cycle)}`);
  return {
    rows: cycles.length === 0
      ? {}
      : { "Hardening": `gap ${initial_gap}% before, ${gap}% after ${count(cycles.length, "cycle")}` },
    low: applying([dispute && "a sealed test is disputed"]),
    medium: applying([
      undone > 0 && `${count(undone, "hardening cycle")} undone`,
      // The builder was shown the values that the tests expect.
      gap < initial_gap && !seals.some(({ recheck }) => recheck) && "hardened without a recheck",
    ]),
    lasting: true,
    notes: applying([
      ...story.filter((_, index) => cycles[index].worse),
      dispute &&
      `The builder disputes ${listSome(dispute.tests, LISTED)}: "${oneLine(dispute.text, 400)}" ` +
        "If it is right, send the sealer your feedback with Modify (--step seal).",
    ]),
    details: [
      {
        title: "Hardening",
        entries: [`Before: gap score ${initial_gap}%`, ...story].map((text) => ({ text, is: "plain" })),
      },
      { title: "The builder's dispute", entries: [{ text: dispute?.text ?? "", is: "quote" }] },
    ],
    flags: flaky,
    disputed: dispute?.tests,
  };
}
