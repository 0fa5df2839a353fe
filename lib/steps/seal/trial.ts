import { parse } from "node:path";
import type { TestCase } from "../../evidence/reports.ts";
import { count } from "../../text/format.ts";
import { lastLines } from "../../text/sanitize.ts";
import { names, type SuiteOutcome } from "./gap.ts";
import { sourcesOf } from "./suite_files.ts";
import type { SealedFile } from "./vault.ts";

const LISTED = 50;

/**
 * Why no build could pass a suite, judged from its run on the untouched code; null if one could. Only the first line
 * leaves the vault, so what may quote a test comes after it.
 */
export function trialProblem(entries: string[], outcome: SuiteOutcome, files: SealedFile[]): string | null {
  const { cases, output } = outcome;
  const problem = outcome.problem ?? (cases.length === 0 ? "the sealed suite reported no test" : null);
  if (problem !== null) {
    const advice = "it must report failing tests even though the change is missing";
    return `on the untouched code ${problem}; ${advice}\n${lastLines(output)}`;
  }
  const reported = cases.map(({ name }) => name);
  const texts = stoppedEarly(entries, cases, files) ? [...reported, ...sourcesOf(files)] : reported;
  const unknown = entries.filter((entry) => !texts.some((text) => names(text, entry, entries)));
  if (unknown.length === 0) return null;
  return [
    `${count(unknown.length, "entry", "entries")} of \`tests\` in the name of no test`,
    ...unknown.slice(0, LISTED),
    "The command reported these names:",
    ...[...new Set(reported)].slice(0, LISTED),
  ].join("\n");
}

/** Whether a failure, such as importing the missing code, may have kept some tests out of the report. */
function stoppedEarly(entries: string[], cases: TestCase[], files: SealedFile[]): boolean {
  const tests = cases.filter(({ group }) => !group);
  const namesFile = (name: string): boolean => files.some(({ path }) => name.includes(parse(path).name));
  return tests.some(({ name, passed }) => !passed && (tests.length < entries.length || namesFile(name)));
}
