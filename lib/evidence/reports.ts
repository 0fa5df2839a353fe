import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { Parser, type Result } from "tap-parser";
import { sanitize } from "../text/sanitize.ts";

/** One test, or one named group of tests, in a runner's report. A skipped test has not passed. */
export interface TestCase {
  name: string;
  passed: boolean;
  message: string;
  group: boolean;
}

/** The comments that the TAP parser itself adds at the end. */
const PARSER_SUMMARY = /^# (test count\(|failed \d+ (of \d+ )?tests?$|(todo|skip): \d+$)/m;

/** The cases of a JUnit XML report; null if it is not well-formed. */
export function parseJunit(xml: string): TestCase[] | null {
  try {
    // Runners copy colour codes into their reports, which XML does not allow.
    const { root } = parseXml(sanitize(xml).replace(/&#(x1[bB]|27);(\[[\d;]*m)?/g, ""), {
      ignoreUndefinedEntities: true,
    });
    return root ? junitCases(root) : null;
  } catch {
    return null;
  }
}

/** The cases of TAP output, with the lines that follow a failure as its message where it has no other. */
export function parseTap(output: string): TestCase[] {
  const cases: TestCase[] = [];
  const parser = new Parser();
  listen(parser, cases);
  // Plans count for nothing here, and the parser would ignore a second script's results after the first one's plan.
  parser.end(output.replace(/^(1\.\.\d+|TAP version \d+)\b.*$/gm, "") + "\n");
  return cases;
}

/** How many tests an ordinary test command ran, from its summary. Where it printed none, the command is one test. */
export function countTests(output: string, succeeded: boolean): Record<"total" | "passed" | "failed", number> {
  const counts = summaryCounts(output) ?? { passed: succeeded ? 1 : 0, failed: 0 };
  const failed = succeeded ? 0 : Math.max(1, counts.failed);
  return { total: counts.passed + failed, passed: counts.passed, failed };
}

function junitCases(element: XmlElement): TestCase[] {
  const name = element.attributes.name ?? "";
  const children = element.children.filter((child) => child instanceof XmlElement);
  if (element.name === "testcase") {
    const problem = children.find((child) => ["failure", "error", "skipped"].includes(child.name));
    const ran = !["notrun", "disabled", "skipped"].includes(element.attributes.status);
    const test = { name, passed: ran && !problem, message: problem ? junitMessage(problem) : "", group: false };
    const [, className] = /(?:^|\.)([A-Z]\w*)$/.exec(element.attributes.classname ?? "") ?? [];
    return className ? [test, { ...test, name: className, group: true }] : [test];
  }
  const cases = children.flatMap(junitCases);
  if (element.name !== "testsuite" || cases.length === 0) return cases;
  const failed = cases.find(({ passed }) => !passed);
  return [...cases, { name, passed: !failed, message: failed?.message ?? "", group: true }];
}

function junitMessage(problem: XmlElement): string {
  const message = problem.attributes.message ?? "";
  if (problem.name === "skipped") return `skipped ${message}`.trim();
  // pytest says only "collection failure" and marks the cause with "E" among the source in the body.
  const cause = problem.text.split("\n").filter((line) => /^E\s/.test(line)).map((line) => line.slice(1).trim());
  if (message === "collection failure") return cause.join("\n") || message;
  return message || problem.text;
}

function listen(parser: Parser, cases: TestCase[]): void {
  let firstChild: number | null = null;
  let unexplained: TestCase | null = null;
  parser.on("child", (child: Parser) => {
    firstChild = cases.length;
    listen(child, cases);
  });
  parser.on("assert", (result: Result) => {
    const children = firstChild === null ? [] : cases.slice(firstChild);
    const failedChild = children.find(({ passed }) => !passed);
    const passed = result.ok && !result.skip && !result.todo && !failedChild;
    const message = result.skip || result.todo ? "skipped" : failedChild?.message ?? tapMessage(result.diag);
    const testCase = { name: result.name ?? "", passed, message, group: children.length > 0 };
    cases.push(testCase);
    unexplained = !passed && message === "" ? testCase : null;
    firstChild = null;
  });
  const explain = (line: string): void => {
    if (!unexplained || unexplained.message.length > 10_000 || PARSER_SUMMARY.test(line)) return;
    unexplained.message += line.replace(/^#\s?/, "");
  };
  parser.on("comment", explain);
  parser.on("extra", explain);
}

function tapMessage(diagnostics: Record<string, unknown> | null): string {
  const show = (value: unknown): string => typeof value === "string" ? value : JSON.stringify(value);
  if (diagnostics?.error !== undefined) return show(diagnostics.error);
  return ["message", "expected", "wanted", "actual", "found", "got"].filter((key) => diagnostics?.[key] !== undefined)
    .map((key) => (key === "message" ? "" : `${key}: `) + show(diagnostics?.[key])).join("\n");
}

function summaryCounts(output: string): { passed: number; failed: number } | null {
  const sum = (pattern: RegExp): number => [...output.matchAll(pattern)].reduce((total, [, n]) => total + Number(n), 0);
  const lines = (pattern: RegExp): number => output.match(pattern)?.length ?? 0;
  const node = /^[#ℹ] pass (\d+)$/gm;
  if (lines(node) > 0) return { passed: sum(node), failed: sum(/^[#ℹ] fail (\d+)$/gm) };
  const unittest = /^Ran (\d+) tests? in/gm;
  if (lines(unittest) > 0) {
    const failed = sum(/\b(?:failures|errors)=(\d+)/g);
    return { passed: Math.max(0, sum(unittest) - failed - sum(/\bskipped=(\d+)/g)), failed };
  }
  const tap = { passed: lines(/^ok (?:\d|- )/gm), failed: lines(/^not ok\b/gm) };
  if (tap.passed + tap.failed > 0) return tap;
  // pytest, deno, cargo, vitest and jest; the last two count files too, on a line of their own.
  const summary = {
    passed: sum(/^(?![ \t]*Test (?:Files|Suites)).{0,200}?\b(\d+) passed\b/gm),
    failed: sum(/^(?![ \t]*Test (?:Files|Suites)).{0,200}?\b(\d+) failed\b/gm),
  };
  return summary.passed + summary.failed > 0 ? summary : null;
}
