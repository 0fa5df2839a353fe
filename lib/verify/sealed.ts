// Runs a sealed suite, scores it, and tells its own faults, which its sealer must fix, from those of the code.

import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { escapeRegExp, literalPath } from "../contracts/glob.ts";
import { GatehouseError } from "../errors.ts";
import { nameIn, NO_TESTS, type SuiteId, type TestFailure, type TestRun } from "../evidence/report.ts";
import type { TestCase } from "../evidence/runners/reading.ts";
import { type CompileError, type TestResults, withoutCache } from "../evidence/runners/results.ts";
import { clearPath } from "../system/files.ts";
import { fenced, paragraphs } from "../text/format.ts";
import type { Owner, SealedCheck, ShellJob, Workspace } from "./check.ts";
import { runTests } from "./run_tests.ts";
import { finder, scrubber } from "./scrub.ts";
import { belongsToTests, isSuiteFile, placeFiles, readSuite, type SealedFile, sourcesOf, type Suite } from "./suite.ts";

/** What came of running a sealed suite once. */
export interface SuiteOutcome extends TestResults {
  /** Why there are no tests to count; then `cases` is empty. */
  problem: string | null;
  /** The end of the command's output. It may hold sealed source. */
  output: string;
}

/** What the sealer is told of a command that names only the tests that fail. */
export const NAMES_NO_PASSES =
  "the command does not name the tests that pass; call the runner itself, with its verbose option";

const ERROR_LINE = /(Error|Exception)\b.{0,40}: |^error: |\[ERROR\]|not found$|No such file/;

/** How the compilers of Go, Rust, C, C++, Java and TypeScript say that a name does not exist. */
const MISSING_NAME = [
  /^undefined: (?:\w+\.)?(\w+)|has no field or method (\w+)|^unknown field '?(\w+)/,
  /^(?:cannot find|no|unresolved import|failed to resolve|could not find)[^`]*`(?:\w+::)*(\w+)`/,
  /[‘'](\w+)[’'] (?:was not declared|has not been declared|undeclared|is not a member)|no member named [‘'](\w+)/,
  /undefined reference to `(?:\w+::)*(\w+)|symbol: \w+ (\w+)|no exported member '(\w+)|Property '(\w+)' does not exist/,
];

/** Runs a suite on the code in a checkout. `fault` is what to ask of its sealer, if it could not judge that code. */
export async function judgeWithSuite(
  workspace: Workspace,
  { suite: id, owner }: SealedCheck & { owner: Owner },
  files: SealedFile[],
  job: Pick<ShellJob, "checkout" | "alone" | "timeoutMs">,
): Promise<{ tests: TestRun; fault?: string }> {
  const suite = describedSuite(files);
  const { dir } = job.checkout;
  const shared = files.map(({ path }) => path).filter((path) => !isSuiteFile(path) && existsSync(join(dir, path)));
  const covered = shared.filter((path) => belongsToTests(path, suite.command));
  if (covered.length > 0) {
    const message = `The sealed suite runs with its own files in place of the builder's: ${covered.join(", ")}`;
    workspace.log("warning", message);
  }
  // Laid over the builder's code, a stub that the sealer left would be measured in its place.
  const laid = files.filter(({ path }) => !shared.includes(path) || covered.includes(path));
  const outcome = await runSuite(workspace, owner, suite, laid, job);
  for (const { path } of laid) clearPath(dir, path);
  return { tests: scoreSuite(id, suite.tests, outcome, laid), fault: suiteFault(suite, outcome, laid) ?? undefined };
}

/** The result of a suite that could not be started: no test ran, and each one says why. */
export function notRun(id: Pick<SuiteId, "by">, files: SealedFile[], problem: string, message: string): TestRun {
  const { tests } = describedSuite(files);
  return sealedRun(id, tests.length, tests.map((name) => ({ name, message })), problem);
}

/** Lays the sealed files over a checkout, runs them, and reads what this very run reported. */
export async function runSuite(
  workspace: Workspace,
  owner: Owner,
  { command, report }: Suite,
  files: SealedFile[],
  { checkout, ...more }: Pick<ShellJob, "checkout" | "alone" | "timeoutMs">,
): Promise<SuiteOutcome> {
  placeFiles(files, checkout.dir);
  if (report) makeRoomFor(report, checkout.dir);
  const job = { command: withoutCache(command), checkout, ...more, report, secret: "the sealed tests" };
  const { problem, code, output, results, reports } = await runTests(workspace, owner, job);
  const none = (why: string): SuiteOutcome => ({ ...results, cases: [], problem: `the sealed suite ${why}`, output });
  if (code === null) return { ...none(problem ?? "did not end"), compileErrors: [] };
  const hasReport = !report || reports > 0;
  if (results.cases.length > 0 && hasReport) return { ...results, problem: null, output };
  if (results.compileErrors.length > 0) return none("does not compile");
  const lack = !hasReport ? "wrote no report" : report ? "wrote no JUnit XML with a test in it" : "named no test";
  return none(`${problem ?? "exited with 0"} and ${lack}`);
}

/**
 * The `entries` that were and were not reported as passed. The runner's own totals are never used: an import error
 * shows there as one failure, and an early exit as one pass.
 */
export function scoreSuite(
  id: Pick<SuiteId, "by">,
  entries: string[],
  outcome: SuiteOutcome,
  files: SealedFile[],
): TestRun {
  const scrub = scrubber(sourcesOf(files));
  const entriesIn = entryFinder(entries);
  const stray = outcome.cases.find(({ name, status }) => status === "failed" && entriesIn(name).length === 0);
  const causes = outcome.compileErrors.length > 0
    ? [describeErrors(outcome.compileErrors)]
    : [stray?.message ?? "", errorLines(outcome.output)];
  const absence = [outcome.problem ?? "not in the report", ...causes.map(scrub)].filter(Boolean).join("\n");
  const byEntry = testsByEntry(entries, outcome.cases, files);
  const failures = entries.flatMap((name) => {
    const tests = byEntry.get(name);
    if (!tests) return [{ name, message: absence }];
    const failed = tests.find(({ status }) => status === "failed") ?? tests.find(({ status }) => status === "skipped");
    return failed ? [{ name, message: reasonFor(failed, name, scrub) }] : [];
  });
  return sealedRun(id, entries.length, failures, outcome.problem);
}

/** The tests that each entry stands for: those with it in their name or, if there are none, in the name of their group. */
export function testsByEntry(entries: string[], cases: TestCase[], files: SealedFile[]): Map<string, TestCase[]> {
  const entriesIn = entryFinder(entries);
  // A runner reports a file that never got to its tests as a test named after the file.
  const fileNames = new Set(files.map(({ path }) => basename(path)));
  const matching = (namesOf: (test: TestCase) => string[]): [string, TestCase[]][] => {
    const pairs = cases.flatMap((test) =>
      namesOf(test).filter((name) => !fileNames.has(basename(name))).flatMap(entriesIn).map((entry) => ({
        entry,
        test,
      }))
    );
    return [...Map.groupBy(pairs, ({ entry }) => entry)].map(([entry, same]) => [entry, same.map(({ test }) => test)]);
  };
  return new Map([...matching(({ groups }) => groups), ...matching(({ name }) => [name])]);
}

/** A function that gives the entries which stand in a text as words of their own, and not merely within a longer entry. */
export function entryFinder(entries: string[]): (text: string) => string[] {
  const find = finder(entries);
  return (text) => {
    const found = find(text);
    return found.filter((entry) => {
      const rest = found.filter((other) => other !== entry && other.includes(entry))
        .reduce((rest, longer) => rest.replaceAll(longer, " "), text);
      for (let at = rest.indexOf(entry); at !== -1; at = rest.indexOf(entry, at + 1)) {
        if (isBoundary(rest, at) && isBoundary(rest, at + entry.length)) return true;
      }
      return false;
    });
  };
}

/** A compiler's errors, one to a line, without the folders of the checkout in which it ran. */
export function describeErrors(errors: CompileError[]): string {
  return errors.map(({ file, line, message }) => `${basename(file)}${line ? `:${line}` : ""}: ${message}`).join("\n");
}

/**
 * What to ask of the sealer, if its suite could not judge code that itself compiles; else null. While something that
 * the interface promises is missing, the builder is at fault.
 */
export function suiteFault(
  { tests, interface: promised }: Pick<Suite, "tests" | "interface">,
  { cases, counts, compileErrors, namesPasses }: SuiteOutcome,
  files: SealedFile[],
): string | null {
  if (testsByEntry(tests, cases, files).size === tests.length) return null;
  if (compileErrors.length === 0) {
    const ran = counts !== null || cases.length > 0;
    return ran && !namesPasses ? `Your tests now run, but ${NAMES_NO_PASSES}. Change only the command.` : null;
  }
  if (compileErrors.some((error) => isPromised(missingName(error), promised))) return null;
  return paragraphs(
    "The change has been built and compiles, but your tests do not compile against it:",
    fenced(scrubber(sourcesOf(files))(describeErrors(compileErrors))),
    "Your folder still holds the code as it was before the change. If the fault is in your tests, such as a wrong call, " +
      "a missing import, or a name that one of the builder's tests also has, fix it, and keep every test and what it " +
      "checks. If your tests need something that `interface` does not mention, add it there. If the builder has not " +
      "kept to the interface, change nothing, and the builder will be told.",
  );
}

function describedSuite(files: SealedFile[]): Suite {
  const suite = readSuite(files);
  if (Array.isArray(suite)) throw new GatehouseError(`The vault's suite.yaml cannot be read: ${suite[0].message}`);
  return suite;
}

function sealedRun(
  id: Pick<SuiteId, "by">,
  total: number,
  failing: Omit<TestFailure, "id">[],
  problem: string | null,
): TestRun {
  const failures = failing.map(({ name, message }) => ({ id: nameIn(id, name), name: nameIn(id, name), message }));
  const failed = failures.length;
  return { ...NO_TESTS, outcome: failed > 0 ? "failed" : "passed", passed: total - failed, failed, failures, problem };
}

/** Some runners do not create the folder of their report, and a link that was left there must not be followed. */
function makeRoomFor(report: string, dir: string): void {
  const isFile = literalPath(report) !== null && !report.endsWith("/") &&
    !statSync(join(dir, report), { throwIfNoEntry: false })?.isDirectory();
  if (isFile) clearPath(dir, report);
}

function isBoundary(text: string, at: number): boolean {
  return at === 0 || !/^([\p{L}\p{N}][\p{Ll}\p{N}]|\p{Lu}\p{Lu})/u.test(text.slice(at - 1, at + 1));
}

function reasonFor({ name, status, message }: TestCase, entry: string, scrub: (text: string) => string): string {
  if (status === "skipped") return `skipped ${scrub(message)}`.trim();
  // A script often gives the reason on the result's own line, after the name.
  const remark = name.includes(entry) ? name.slice(name.indexOf(entry) + entry.length).replace(/^[\s:#-]+/, "") : "";
  return scrub(message) || scrub(remark) || "failed";
}

/** The lines of a runner's output that name an error, which is all that explains a test that never ran. */
function errorLines(output: string): string {
  const lines = output.split("\n").filter((line) => ERROR_LINE.test(line));
  return [...new Set(lines)].slice(0, 3).join("\n");
}

function missingName({ message }: CompileError): string | undefined {
  return MISSING_NAME.flatMap((form) => form.exec(message)?.slice(1) ?? []).find(Boolean);
}

/** A name in lower case must be followed by its parameters, or a forgotten import of `strings` would fit any prose. */
function isPromised(name: string | undefined, promised: string): boolean {
  return name !== undefined &&
    new RegExp(`\\b${escapeRegExp(name)}${/^[A-Z]/.test(name) ? "\\b" : "[(<]"}`).test(promised);
}
