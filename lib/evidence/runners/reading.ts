/** How one test ended. A skipped test has not passed. */
export type TestStatus = "passed" | "failed" | "skipped";

/** One test in a runner's output or report. */
export interface TestCase {
  name: string;
  status: TestStatus;
  /** Why it did not pass, where the runner says. It may quote the test's source. */
  message: string;
  /** Its file, module or package; empty where the runner does not say. */
  file: string;
  /** The classes, `describe` blocks or parent tests around it, outermost first. */
  groups: string[];
}

/** How many tests ended in each way. */
export type Counts = Record<TestStatus, number>;

/** What one runner's output or report says. */
export interface Reading {
  cases: TestCase[];
  /** Null if the runner does not say how many tests it ran. */
  counts: Counts | null;
  /** Whether a test that passes is named in `cases`. Many runners name only failures unless asked. */
  namesPasses: boolean;
}

/** A test case, with nothing in the fields that are not given. */
export function testCase(name: string, status: TestStatus, more: Partial<TestCase> = {}): TestCase {
  return { name, status, message: "", file: "", groups: [], ...more };
}

/** The reading of a runner that lists every test. */
export function listed(cases: TestCase[]): Reading {
  const count = (wanted: TestStatus): number => cases.filter(({ status }) => status === wanted).length;
  const counts = { passed: count("passed"), failed: count("failed"), skipped: count("skipped") };
  return { cases, counts, namesPasses: true };
}

/** Adds up summaries such as "2 passed, 1 failed". `words` gives the runner's words for each status, joined by `|`. */
export function countsIn(summaries: string[], words: Record<TestStatus, string>): Counts {
  const text = summaries.join("\n");
  const sum = (word: string): number => sumOf(text, new RegExp(`\\b(\\d+) (?:${word})\\b`, "g"));
  return { passed: sum(words.passed), failed: sum(words.failed), skipped: sum(words.skipped) };
}

/** The sum of the numbers that the first group of `pattern` captures. */
export function sumOf(text: string, pattern: RegExp): number {
  return [...text.matchAll(pattern)].reduce((total, [, number]) => total + Number(number), 0);
}

/** Each line that matches `heading`, with the lines below it up to the next heading or a line that matches `end`. */
export function sections(text: string, heading: RegExp, end: RegExp): { title: string[]; body: string[] }[] {
  const found: { title: string[]; body: string[] }[] = [];
  let open = false;
  for (const line of text.split("\n")) {
    const match = heading.exec(line);
    if (match) found.push({ title: match.slice(1), body: [] });
    open = match !== null || (open && !end.test(line));
    if (open && !match) found[found.length - 1].body.push(line);
  }
  return found;
}

/** Lines as one message, without their indentation or blank lines. */
export function asMessage(lines: string[]): string {
  return lines.map((line) => line.trim()).filter((line) => line !== "").join("\n");
}
