// Hardening is told what the sealed tests expect, so passing them no longer proves much. New cases do.
import { applying, type Detail, type Evidence } from "../../evidence/evidence.ts";
import { SetupFailure } from "../../run/failure.ts";
import { listSome } from "../../text/format.ts";
import { gapWith } from "../seal/gap.ts";
import { seal } from "../seal/seal.ts";
import { SUITE_FILE } from "../seal/suite.ts";
import type { Result, StepContext } from "../shared/context.ts";
import { paragraphs } from "../shared/prompts.ts";
import { failingIn, type Measurement } from "../validate/measurement.ts";
import { gapOver, namesOf, notRun, runSuite, type SuiteResult } from "../validate/suites.ts";

const LISTED = 8;

/** The request to the next sealer of whose tests hardening has turned some green. Each is asked once. */
export function recheckRequest(context: StepContext, measurement: Measurement): Result<unknown>["objection"] {
  if (!context.step.recheck) return;
  const failing = failingIn(measurement);
  const mended = measurement.hardening?.cycles.flatMap(({ tried }) => tried).filter((test) => !failing.includes(test));
  for (const sealed of context.outputsOf(seal)) {
    const tests = namesOf(sealed, [...new Set(mended)]);
    if (sealed.recheck || tests.length === 0) continue;
    const text = paragraphs(
      "## A second suite",
      "The builder failed these tests of yours, was shown their names and messages, and now passes them:",
      tests.map((test) => `- ${test}`).join("\n"),
      "It may have mended the behaviour, or only the values that it was shown. To tell which, write two or three new " +
        "cases for each of these tests, named after it: the same behaviour, with other inputs and other expected values. " +
        "Ask for nothing that your first tests did not, so that every correct implementation passes.",
      "Your folder holds the code as it was before the change. Your first suite is saved, so overwrite the copy that is " +
        `here with the new cases. In \`${SUITE_FILE}\`, list those alone, and leave \`interface\` as it is.`,
    );
    return { reason: "recheck", text, only: sealed.by };
  }
}

/** The measurement with the results of the second suites, if any has been asked for. */
export async function withRecheck(context: StepContext, measurement: Measurement): Promise<Measurement> {
  const asked = context.outputsOf(seal).flatMap(({ by, recheck }) => recheck ? [{ by, ...recheck }] : []);
  if (asked.length === 0) return measurement;
  const results: SuiteResult[] = [];
  for (const { by, hash } of asked) results.push(await resultOf(context, by, hash, measurement.commit));
  const { failures, sealed_tests: { total }, problem } = gapOver(results);
  // A sealer may leave an old test in its second suite. One that never passed says nothing of overfitting.
  const fresh = failures.filter(({ test_name }) => !failingIn(measurement).includes(test_name));
  return { ...measurement, recheck: gapWith(fresh, total - (failures.length - fresh.length), problem) };
}

/** What the second suites show. */
export function recheckEvidence({ recheck, commit }: Measurement): Evidence {
  if (!recheck) return {};
  const { failures, sealed_tests: { passed, total }, problem } = recheck;
  const failing = listSome(failures.map(({ test_name }) => test_name), LISTED);
  const message = `hardening made the sealed tests pass, but new cases of the same behaviour fail: ${failing}`;
  return {
    "recheck": {
      figures: applying([total > 0 && `recheck ${passed} of ${total}`]),
      flags: applying([failures.length > 0 && { kind: "overfit", path: "", message }]),
      failing: failures.map(({ test_name }) => `the recheck's case ${test_name} fails`),
      medium: applying([problem && "the recheck is incomplete"]),
      notes: applying([problem && `The recheck is incomplete: ${problem}.`]),
      details: [{
        title: "Failing cases of the recheck",
        entries: failures.flatMap(({ test_name, message }): Detail["entries"] => [
          { text: test_name, is: "bad" },
          { text: message, is: "quote" },
        ]),
      }],
      measured: { source: commit },
    },
  };
}

/** A second suite that cannot run at all is its sealer's failure, and counts neither for the code nor against it. */
async function resultOf(
  context: StepContext,
  by: string | undefined,
  hash: string | null,
  commit: string,
): Promise<SuiteResult> {
  const none = (problem: string): SuiteResult => ({ by, gap: gapWith([], 0, problem), fault: null });
  if (hash === null) return none("the sealer wrote no valid second suite");
  const stored = { by, hash, isRecheck: true };
  const result = await context.inCopy(commit, (copy) => runSuite(context, stored, copy)).catch((error: unknown) => {
    if (error instanceof SetupFailure) return notRun(context, stored, error.message);
    throw error;
  });
  return result.gap.problem === null ? result : none(result.gap.problem);
}
