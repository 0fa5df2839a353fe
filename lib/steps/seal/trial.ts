import { parse } from "node:path";
import { count } from "../../text/format.ts";
import { lastLines } from "../../text/sanitize.ts";
import { isSyntaxError, NAMES_NO_PASSES } from "./faults.ts";
import { describeErrors, names, scoreGap, type SuiteOutcome, testsOf } from "./gap.ts";
import type { Suite } from "./suite.ts";
import { sourcesOf } from "./suite_files.ts";
import type { SealedFile } from "./vault.ts";

const LISTED = 50;

/**
 * Why a suite cannot be sealed, judged from its run on the untouched code; null if it can. Only the first line leaves
 * the vault, so what may quote a test comes after it.
 */
export function trialProblem(
  { tests: entries, expect }: Pick<Suite, "tests" | "expect">,
  outcome: SuiteOutcome,
  files: SealedFile[],
): string | null {
  const problem = runProblem(outcome) ?? unknownEntries(entries, outcome, files);
  if (problem !== null || expect !== "pass") return problem;
  const { failures } = scoreGap(entries, outcome, files);
  if (failures.length === 0) return null;
  return [
    `with \`expect: pass\` every test must pass on the untouched code, and ${failures.length} did not`,
    ...failures.slice(0, LISTED).map(({ test_name, message }) => `${test_name}: ${message}`),
  ].join("\n");
}

/** A test of something that does not exist yet cannot compile. That counts as failing, unless its syntax is wrong. */
function runProblem({ problem, compileErrors, counts, cases, namesPasses, output }: SuiteOutcome): string | null {
  const malformed = compileErrors.filter(isSyntaxError);
  if (malformed.length > 0) return `the sealed tests have a syntax error\n${describeErrors(malformed)}`;
  if (compileErrors.length > 0) return null;
  if (!namesPasses && (counts !== null || cases.length > 0)) return NAMES_NO_PASSES;
  if (problem === null) return null;
  const advice = "it must name each test with its result, even though the change is missing";
  return `on the untouched code ${problem}; ${advice}\n${lastLines(output)}`;
}

function unknownEntries(entries: string[], outcome: SuiteOutcome, files: SealedFile[]): string | null {
  const sources = stoppedEarly(entries, outcome, files) ? sourcesOf(files) : [];
  const unknown = entries.filter((entry) =>
    testsOf(entry, entries, outcome.cases, []).length === 0 && !sources.some((text) => names(text, entry, entries))
  );
  if (unknown.length === 0) return null;
  const reported = [...new Set(outcome.cases.map(({ name }) => name))];
  return [
    `${count(unknown.length, "entry", "entries")} of \`tests\` in the name of no test`,
    ...unknown.slice(0, LISTED),
    ...reported.length > 0 ? ["The command reported these names:", ...reported.slice(0, LISTED)] : [],
  ].join("\n");
}

/** Whether a failure, such as importing the missing code or a crash, may have kept some tests out of the report. */
function stoppedEarly(entries: string[], { cases, compileErrors }: SuiteOutcome, files: SealedFile[]): boolean {
  const namesFile = (name: string): boolean => files.some(({ path }) => name.includes(parse(path).name));
  return compileErrors.length > 0 ||
    cases.some(({ name, status }) => status !== "passed" && (cases.length < entries.length || namesFile(name)));
}
