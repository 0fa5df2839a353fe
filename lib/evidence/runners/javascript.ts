import {
  asMessage,
  countsIn,
  type Reading,
  sections,
  sumOf,
  type TestCase,
  testCase,
  type TestStatus,
} from "./reading.ts";

const DURATION = / \(?[\d.]+ ?(ms|µs|s)\)?$/;

/** Where the reason for a failure ends: at a stack trace, or at an excerpt of the source. */
const TRACE = /^ *(at .*:\d+|❯ |(> )?\d+ ?\|)/;

/** The line that opens a group, or the result of a test or a group. */
const NODE_LINE = /^( *)(?:▶ (.*)(?<!ms\))|([▶✔✖﹣⚠]) (.*?) \([\d.]+ms\)( # .*)?)$/gm;

/** Reads the `spec` reporter of `node --test`, its default since Node 23. Earlier versions print TAP. */
export function readNode(text: string): Reading | null {
  if (!/^ℹ pass \d+$/m.test(text)) return null;
  const sum = (words: string): number => sumOf(text, new RegExp(`^ℹ (?:${words}) (\\d+)$`, "gm"));
  const counts = { passed: sum("pass"), failed: sum("fail|cancelled"), skipped: sum("skipped|todo") };
  const cases: TestCase[] = [];
  const open: { name: string; indent: string; from: number }[] = [];
  // The failures are listed again at the end, each after its place, and newer versions explain them only there.
  const recap = /^test at .*\n[✖⚠] (.*)\n((?: .*\n|\n)*)/gm;
  const reasons = new Map(
    [...text.matchAll(recap)].map(([, title, body]) => [untimed(title), reason(body.split("\n"))]),
  );
  for (const [, indent, group, mark, name, directive] of text.replace(recap, "").matchAll(NODE_LINE)) {
    if (group !== undefined) {
      open.push({ name: group, indent, from: cases.length });
      continue;
    }
    const status = directive || mark === "﹣" ? "skipped" : mark === "✖" ? "failed" : "passed";
    // A group's line comes again after its tests, with its own result.
    const inner = open.at(-1)?.indent === indent && cases.slice(open.pop()?.from);
    if (inner && (status !== "failed" || inner.some((test) => test.status === "failed"))) continue;
    cases.push(testCase(name, status, { groups: open.map((group) => group.name), message: reasons.get(name) ?? "" }));
  }
  return { cases, counts, namesPasses: true };
}

/** Reads jest. It names the tests that pass with `--verbose`, or when it runs one file. */
export function readJest(text: string): Reading | null {
  const summaries = text.match(/^Tests: .*\d+ total$|^No tests found\b/gm);
  if (!summaries) return null;
  const counts = countsIn(summaries, { passed: "passed", failed: "failed", skipped: "skipped|todo" });
  const files = sections(
    text,
    /^ ?(?:PASS|FAIL) +(\S.*?)(?: \([\d.]+ s\))?$/,
    /^(Test Suites:|Summary of all failing)/,
  );
  // A long run repeats its failures under a second line for the same file.
  const firstOfEach = [...Map.groupBy(files, ({ title }) => title[0]).values()].map(([first]) => first);
  let namesPasses = counts.passed + counts.failed === 0;
  const cases = firstOfEach.flatMap(({ title: [file], body }) => {
    const text = body.join("\n");
    const tests = outline(text.split(/^ {2}● /m)[0], /^([✓√✕×○✎]) (?:(?:skipped|todo) )?(.*)/);
    namesPasses ||= tests.length > 0;
    const failures = sections(text, /^ {2}● (?!Console$)(.*)/, /^ {2}● /).map(({ title: [path], body }) =>
      failure(path === "Test suite failed to run" ? [file] : path.split(" › "), body)
    );
    return withFailures(tests, failures).map((test) => ({ ...test, file }));
  });
  return { cases, counts, namesPasses };
}

/** Reads mocha. Its default reporter names every test; `dot` and the like name only failures. */
export function readMocha(text: string): Reading | null {
  const summary = /^ {2}\d+ passing \(.*\)\n(?: {2}\d+ (?:pending|failing)\n)*/gm;
  const summaries = (text + "\n").match(summary);
  if (!summaries) return null;
  const counts = countsIn(summaries, { passed: "passing", failed: "failing", skipped: "pending" });
  const [list, ...details] = text.split(summary);
  const tests = outline(list, /^([✔✓√-]|\d+\)) (.*)/);
  const failures = sections(details.join("\n"), /^ {2}\d+\) (.*)/, /^ {2}\d+\) /).map(({ title, body }) => {
    // The title has a line for each group, and ends in a colon.
    const lines = [...title, ...body], last = lines.findIndex((line) => line.endsWith(":"));
    return failure(lines.slice(0, last + 1).map((line) => line.trim().replace(/:$/, "")), lines.slice(last + 1));
  });
  const namesPasses = tests.length > 0 || counts.passed + counts.failed === 0;
  return { cases: withFailures(tests, failures), counts, namesPasses };
}

/** The name of a vitest project before a file: between bars, or between spaces where it is in colour. */
const PROJECT = /^( [✓×↓] | FAIL {2})(?:\|[^|\n]+\|| \S.*? ) /gm;

/** Reads vitest. It names the tests that pass with `--reporter=verbose`. */
export function readVitest(output: string): Reading | null {
  const text = output.replace(PROJECT, "$1");
  const summaries = text.match(/^ +Tests {2}(\d+ \w+.* \(\d+\)|no tests)$|^No test files found\b/gm);
  if (!summaries) return null;
  const counts = countsIn(summaries, { passed: "passed", failed: "failed", skipped: "skipped|todo" });
  const tests = [...text.matchAll(/^ ([✓×↓]) (\S.*?) > (.*)/gm)].map(([, mark, file, rest]) => {
    const path = untimed(rest).split(" > ");
    return testCase(path[path.length - 1], statusOf(mark), { file, groups: path.slice(0, -1) });
  });
  const failures = sections(text, /^ FAIL {2}(\S.*?)(?: > (.*)| \[ .*)?$/, /^⎯/)
    .map(({ title: [file, path], body }) => ({ ...failure(path?.split(" > ") ?? [file], body), file }));
  const namesPasses = tests.length > 0 || counts.passed + counts.failed === 0;
  return { cases: withFailures(tests, failures), counts, namesPasses };
}

const BUN_RESULT = /^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \[[\d.]+m?s\])?$/;

/** Reads `bun test`, which explains a failure before it names the test. With `--dots` it names only failures. */
export function readBun(text: string): Reading | null {
  const summaries = text.match(/^ ?\d+ pass\n(?: ?\d+ .*\n)+Ran \d+ tests? across /gm);
  if (!summaries) return null;
  const counts = countsIn(summaries, { passed: "pass", failed: "fail", skipped: "skip|todo" });
  const cases: TestCase[] = [];
  let [file, above, isRecap] = ["", [] as string[], false];
  for (const line of text.split("\n")) {
    // A long run lists its skipped and failed tests again before its summary.
    isRecap = /^\d+ tests? (skipped|todo|failed):$/.test(line) || (isRecap && !/^Ran \d+ tests? /.test(line));
    file = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/.exec(line)?.[1] ?? file;
    const [, mark, title] = BUN_RESULT.exec(line) ?? [];
    if (!mark) above.push(line);
    if (/^-{31}$/.test(line) && above.filter((it) => it === line).length === 2) {
      // An error outside any test, such as a failed import, stands between two rules.
      cases.push(testCase(file, "failed", { file, message: bunReason(above.slice(above.indexOf(line) + 1, -1)) }));
      above = [];
    }
    if (!mark || isRecap) continue;
    const [path, status] = [title.split(" > "), statusOf(mark)];
    const message = status === "failed" ? bunReason(above) : "";
    cases.push(testCase(path[path.length - 1], status, { file, groups: path.slice(0, -1), message }));
    above = [];
  }
  return { cases, counts, namesPasses: counts.passed === 0 || cases.some(({ status }) => status === "passed") };
}

/** Bun quotes the source first, and marks the place with a caret. */
function bunReason(lines: string[]): string {
  return reason(lines.slice(lines.findLastIndex((line) => /^ *\^$/.test(line)) + 1));
}

/** Reads `deno test`. Steps are left out: a test fails if one of its steps does. */
export function readDeno(text: string): Reading | null {
  const summaries = text.match(/^(ok|FAILED) \| \d+ passed.*/gm);
  if (!summaries) return null;
  const counts = countsIn(summaries, { passed: "passed", failed: "failed", skipped: "ignored" });
  const tests = [...text.matchAll(/^(?:(\S+) => )?(\S.*) \.\.\. (ok|FAILED|ignored)\b.*\)$/gm)]
    .map(([, file = "", name, word]) => testCase(name, statusOf(word), { file }));
  const failures = sections(text, /^(\S.*?)(?: \.\.\. .*)?(?: => \S+:\d+:\d+| \(uncaught error\))$/, /^ FAILURES/)
    .filter(({ body }) => body[0]?.startsWith("error: ")).map(({ title, body }) => failure(title, body));
  const namesPasses = tests.length > 0 || counts.passed === 0;
  return { cases: withFailures(tests, failures), counts, namesPasses };
}

function statusOf(mark: string): TestStatus {
  if (/^([✓✔√]|ok|\(pass\))$/.test(mark)) return "passed";
  return /^([○✎↓»-]|ignored|\((skip|todo)\))$/.test(mark) ? "skipped" : "failed";
}

function untimed(title: string): string {
  return title.replace(DURATION, "");
}

function reason(lines: string[]): string {
  const end = lines.findIndex((line) => TRACE.test(line));
  return asMessage(end === -1 ? lines : lines.slice(0, end));
}

function failure(path: string[], body: string[]): TestCase {
  return testCase(path.at(-1) ?? "", "failed", { groups: path.slice(0, -1), message: reason(body) });
}

/** The tests of an indented list, in which `test` matches a mark and a name, and any other line opens a group. */
function outline(list: string, test: RegExp): TestCase[] {
  const cases: TestCase[] = [];
  let open: { depth: number; name: string }[] = [];
  for (const line of list.split("\n")) {
    const depth = line.search(/\S/);
    if (depth < 2) continue;
    open = open.filter((group) => group.depth < depth);
    const [, mark, title] = test.exec(line.trim()) ?? [];
    if (mark) cases.push(testCase(untimed(title), statusOf(mark), { groups: open.map(({ name }) => name) }));
    else open.push({ depth, name: line.trim() });
  }
  return cases;
}

/** `tests`, in which the failures that the runner explained at the end replace their bare lines. */
function withFailures(tests: TestCase[], failures: TestCase[]): TestCase[] {
  const explained = new Set(failures.map(({ name }) => name));
  return [...tests.filter(({ name, status }) => status !== "failed" || !explained.has(name)), ...failures];
}
