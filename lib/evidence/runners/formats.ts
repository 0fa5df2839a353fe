// Reads the formats that any runner can produce: JUnit XML, TAP, and a plain summary line.
import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { Parser, type Result } from "tap-parser";
import { sanitize } from "../../text/sanitize.ts";
import { countsIn, listed, type Reading, type TestCase, testCase } from "./reading.ts";

const ROOTS = ["testsuites", "testsuite", "testcase"];

/** The tests of a JUnit XML report; null if the text is no such report. */
export function parseJunit(xml: string): TestCase[] | null {
  try {
    // Runners copy colour codes into their reports, which XML does not allow.
    const plain = sanitize(xml).replace(/&#(x1[bB]|27);(\[[\d;]*m)?/g, "");
    const { root } = parseXml(plain, { ignoreUndefinedEntities: true });
    const cases = root ? casesUnder(root, []) : [];
    return cases.length > 0 || ROOTS.includes(root?.name ?? "") ? cases : null;
  } catch {
    return null;
  }
}

function casesUnder(element: XmlElement, groups: string[]): TestCase[] {
  const { name = "", classname = "", status } = element.attributes;
  const children = element.children.filter((child) => child instanceof XmlElement);
  if (element.name !== "testcase") {
    return children.flatMap((child) => casesUnder(child, element.name === "testsuite" ? [...groups, name] : groups));
  }
  const child = (...names: string[]): XmlElement | undefined => children.find(({ name }) => names.includes(name));
  const [, className] = /(?:^|\.)([A-Z]\w*)$/.exec(classname) ?? [];
  const place = { file: classname, groups: className && !groups.includes(className) ? [...groups, className] : groups };
  const failure = child("failure", "error");
  if (failure) return [testCase(name, "failed", { ...place, message: failureText(failure, child("system-out")) })];
  // PHPUnit reports a class that has no tests as a test with a warning.
  const skip = child("skipped", "warning");
  if (!skip && !["notrun", "disabled", "skipped"].includes(status)) return [testCase(name, "passed", place)];
  return [testCase(name, "skipped", { ...place, message: skip?.attributes.message ?? "" })];
}

function failureText(failure: XmlElement, printed: XmlElement | undefined): string {
  const message = failure.attributes.message ?? "";
  // pytest says only "collection failure" and marks the cause with "E" among the source in the body.
  const cause = failure.text.split("\n").filter((line) => /^E\s/.test(line)).map((line) => line.slice(1).trim());
  if (message === "collection failure") return cause.join("\n") || message;
  // ctest's message is empty or a bare "Failed": the reason is in what the test printed.
  return (message !== "Failed" && message) || failure.text.trim() || printed?.text.trim() || message;
}

/** The comments that the TAP parser itself adds at the end. */
const PARSER_SUMMARY = /^# (test count\(|failed \d+ (of \d+ )?tests?$|(todo|skip): \d+$)/m;

/** Lines of Go, Deno and unittest that begin with "ok" and are not TAP. */
const LOOKALIKES = /^ok( {2}\t.*| \| .*|)$/gm;

/** Reads TAP. A bare "ok something" names a test, but is too common in other output to be counted as one. */
export function readTap(stdout: string): Reading | null {
  const text = stdout.replace(LOOKALIKES, "");
  if (!/^((not )?ok |1\.\.\d)/m.test(text)) return null;
  const reading = listed(parseTap(text));
  return /^(ok (\d|- )|not ok |1\.\.\d)/m.test(text) ? reading : { ...reading, counts: null };
}

/** The tests of TAP output, with the lines that follow a failure as its message where it has no other. */
function parseTap(output: string): TestCase[] {
  const cases: TestCase[] = [];
  const parser = new Parser();
  listen(parser, cases);
  // Plans count for nothing here, and the parser would ignore a second script's results after the first one's plan.
  parser.end(output.replace(/^(1\.\.\d+|TAP version \d+)\b.*$/gm, "") + "\n");
  return cases;
}

function listen(parser: Parser, cases: TestCase[]): void {
  let firstChild: number | null = null;
  let unexplained: TestCase | null = null;
  parser.on("child", (child: Parser) => {
    firstChild = cases.length;
    listen(child, cases);
  });
  parser.on("assert", ({ name, ok, skip, todo, diag }: Result) => {
    const children = firstChild === null ? [] : cases.slice(firstChild);
    firstChild = unexplained = null;
    for (const child of children) child.groups.unshift(name);
    const status = skip || todo ? "skipped" : ok ? "passed" : "failed";
    const isGroup = children.length > 0 || diag?.type === "suite";
    // A group is a test of its own only when it went wrong in a way that none of its tests shows.
    if (isGroup && (status === "passed" || children.some((child) => child.status === status))) return;
    const test = testCase(name ?? "", status, { message: status === "failed" ? diagnosis(diag) : "" });
    cases.push(test);
    if (status === "failed" && test.message === "") unexplained = test;
  });
  const explain = (line: string): void => {
    if (!unexplained || unexplained.message.length > 10_000 || PARSER_SUMMARY.test(line)) return;
    unexplained.message += line.replace(/^#\s?/, "");
  };
  parser.on("comment", explain);
  parser.on("extra", explain);
}

function diagnosis(diagnostics: Record<string, unknown> | null): string {
  const show = (value: unknown): string => typeof value === "string" ? value : JSON.stringify(value);
  if (diagnostics?.error !== undefined) return show(diagnostics.error);
  return ["message", "expected", "wanted", "actual", "found", "got"].filter((key) => diagnostics?.[key] !== undefined)
    .map((key) => (key === "message" ? "" : `${key}: `) + show(diagnostics?.[key])).join("\n");
}

const NO_TESTS = /^.{0,40}\bno tests? (to run|ran|(were )?found)\b/im;

/** The last resort, for a script or an unknown runner: a summary such as "12 passed, 1 failed" or "no tests to run". */
export function readSummary(text: string): Reading | null {
  // A line that counts files or suites would count their tests a second time.
  const lines = text.replace(/^.{0,200}?\b(files|suites|snapshots):? +\d+ (passed|failed)\b.*/gim, "");
  const summaries = lines.replace(/^# (pass|fail) (\d+)$/gm, "$2 $1ed").match(
    /^.{0,200}?\b\d+ passed\b.*|^\d+ failed$/gm,
  );
  if (!summaries && !NO_TESTS.test(text)) return null;
  const counts = countsIn(summaries ?? [], { passed: "passed", failed: "failed", skipped: "skipped" });
  return { cases: [], counts, namesPasses: counts.passed + counts.failed === 0 };
}
