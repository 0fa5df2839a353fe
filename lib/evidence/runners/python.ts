import {
  asMessage,
  type Counts,
  countsIn,
  type Reading,
  sections,
  sumOf,
  type TestCase,
  testCase,
  type TestStatus,
} from "./reading.ts";

const PYTEST_SUMMARY = /^(?:=+ )?(?:\d+ [a-z ]+(?:, \d+ [a-z ]+)*|no tests ran) in [\d.]+(?:s| seconds)\b.*/gm;
const PYTEST_STATUS = {
  PASSED: "passed",
  XPASS: "passed",
  FAILED: "failed",
  SUBFAILED: "failed",
  ERROR: "failed",
  SKIPPED: "skipped",
  XFAIL: "skipped",
} as const;
const PYTEST_WORD = Object.keys(PYTEST_STATUS).join("|");
/**
 * A line of the short summary or of a worker of pytest-xdist, and a line of `-v`. The path may hold spaces, and the
 * name's parameters spaces and dashes.
 */
const PYTEST_LINES = [
  new RegExp(
    `^(?:\\[gw\\d+\\] \\[.{1,20}?\\] )?(?<word>${PYTEST_WORD})(?:[[(].*?[)\\]])? ` +
      "(?<id>(?:[^\\s[:][^[:]*?\\.py|[^\\s[:]+\\.\\w+)(?:::[^\\s[]+(?:\\[.*?\\])?)?)(?: - (?<why>.*))? *$",
  ),
  new RegExp(`^(?!(?:${PYTEST_WORD}) )(?<id>(?:[^\\s:][^:]*\\.py|[^\\s:]+)::.+?) (?<word>${PYTEST_WORD})(?: |$)`),
];
/** With `-qq` there is no summary, and these lines are all that counts the tests. */
const PYTEST_PROGRESS = /^([.sxXFE]+) +\[ *(\d+)%\]$/gm;

/** Reads pytest. It names the tests that pass with `-v` or `-rp`. */
export function readPytest(text: string): Reading | null {
  const summaries = text.match(PYTEST_SUMMARY);
  const progress = summaries ? [] : [...text.matchAll(PYTEST_PROGRESS)];
  if (!summaries && progress.length === 0 && !/^=+ short test summary info =+$/m.test(text)) return null;
  const causes = new Map(
    sections(text, /^_+ (?:ERROR (?:collecting|at \w+ of) )?(.*[^_ ].*) _+$/, /^(=|-){3,} /).map(({ title, body }) => [
      title[0],
      asMessage(body.filter((line) => /^E /.test(line)).map((line) => line.slice(1))),
    ]),
  );
  const cases = new Map<string, TestCase>();
  for (const line of text.split("\n")) {
    const { id, word, why = "" } = PYTEST_LINES.map((form) => form.exec(line)?.groups).find(Boolean) ?? {};
    // A test that passes and then fails in its teardown is listed twice.
    if (id === undefined || cases.get(id)?.status === "failed") continue;
    const [file, ...inner] = id.split(/(?<!\[.*)::/);
    const status = PYTEST_STATUS[word as keyof typeof PYTEST_STATUS];
    const message = status === "failed" ? causes.get(inner.join(".") || file) || why : "";
    cases.set(id, testCase(inner.at(-1) ?? file, status, { file, groups: inner.slice(0, -1), message }));
  }
  const counts = summaries
    ? countsIn(summaries, { passed: "passed|xpassed", failed: "failed|errors?", skipped: "skipped|xfailed" })
    : countMarks(progress);
  const namesPasses = counts?.passed === 0 || [...cases.values()].some(({ status }) => status === "passed");
  return { cases: [...cases.values()], counts, namesPasses };
}

/** Counts the marks in pytest's lines of progress; null unless they reach the end. */
function countMarks(progress: RegExpExecArray[]): Counts | null {
  if (progress.at(-1)?.[2] !== "100") return null;
  const marks = [...progress.map(([, line]) => line).join("")];
  const count = (wanted: string): number => marks.filter((mark) => wanted.includes(mark)).length;
  return { passed: count(".X"), failed: count("FE"), skipped: count("sx") };
}

const UNITTEST_RESULT = /(ok|FAIL|ERROR|skipped|expected failure|unexpected success)(?: ['"].*)?$/;

/** Reads unittest. It names the tests that pass with `-v`. */
export function readUnittest(text: string): Reading | null {
  const summary = /^Ran (\d+) tests? in /gm;
  if (!text.match(summary)) return null;
  const tests = new Map<string, TestCase>();
  const add = ([name, place]: string[], status: TestStatus, message = ""): void => {
    // Since Python 3.11 the place ends in the test's own name.
    const path = place.split(".").filter((part, at, all) => at < all.length - 1 || part !== name);
    const file = path.slice(0, -1).join(".");
    tests.set(`${place} ${name}`, testCase(name, status, { file, groups: path.slice(-1), message }));
  };
  // A docstring, or what the test logs, comes between its name and its result.
  for (const { title, body } of sections(text, /^(\w+) \(([\w.]+)\)( \.\.\. .*|)$/, /^[=-]{70}$/)) {
    const word = [title[2], ...body].map((line) => UNITTEST_RESULT.exec(line)?.[1]).findLast(Boolean) ?? "";
    add(title, word === "ok" ? "passed" : /skipped|expected failure/.test(word) ? "skipped" : "failed");
  }
  const isVerbose = tests.size > 0;
  const failures = sections(text, /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.]+)\)/, /^(={70}|Ran \d+ .*)$/);
  for (const { title, body } of failures) add(title, "failed", exceptionIn(body));

  // The summary counts each failed subtest as a failure, and a failed fixture as a failure but not as a test.
  const cases = [...tests.values()], failed = cases.filter(({ status }) => status === "failed");
  const fixtures = failed.filter(({ name }) => /^(setUp|tearDown)(Class|Module)$/.test(name)).length;
  const skipped = sumOf(text.match(/^(OK|FAILED) \(.*/gm)?.join() ?? "", /(?:skipped|expected failures)=(\d+)/g);
  const passed = Math.max(0, sumOf(text, summary) + fixtures - failed.length - skipped);
  const namesPasses = isVerbose || passed + failed.length === 0;
  return { cases, counts: { passed, failed: failed.length, skipped }, namesPasses };
}

/** What follows the last frame of a traceback. */
function exceptionIn(lines: string[]): string {
  const afterFrame = lines.slice(lines.findLastIndex((line) => line.startsWith('  File "')) + 1);
  const exception = afterFrame.slice(Math.max(0, afterFrame.findIndex((line) => /^\S/.test(line))));
  return asMessage(exception.filter((line) => !/^-{70}$/.test(line)));
}
