// Reads RSpec and PHPUnit.
import { asMessage, countsIn, type Reading, sections, sumOf, type TestCase, testCase } from "./reading.ts";

/** Reads RSpec. It names the examples that pass with `--format documentation`. */
export function readRspec(text: string): Reading | null {
  const summaries = text.match(/^\d+ examples?, \d+ failures?\b.*/gm);
  if (!summaries) return null;
  const listed = countsIn(summaries, { passed: "examples?", failed: "failures?", skipped: "pending" });
  const passed = listed.passed - listed.failed - listed.skipped;
  const counts = { ...listed, passed, failed: listed.failed + sumOf(summaries.join(), /(\d+) errors? occurred/g) };
  const failures = sections(text.split(/^Failures:$/m)[1] ?? "", /^ {2}\d+\) (.*)/, /^( +# \S+:\d+|Finished in )/)
    .map(({ title: [name], body }) => {
      // The first paragraph quotes the line that failed.
      const why = body.slice(body.findIndex((line) => line.trim() === "") + 1);
      return testCase(name, "failed", { message: asMessage(why) });
    });
  const examples = documented(text.split(/^(?:Pending:|Failures:$|Finished in )/m)[0], failures);
  // What an example prints looks like another example, so the list is believed only if it agrees with the summary.
  const isWhole = examples.filter(({ status }) => status === "passed").length === passed &&
    examples.length === listed.passed;
  return { cases: isWhole ? examples : failures, counts, namesPasses: isWhole || passed === 0 };
}

/** The examples in RSpec's outline: the indented lines that have none under them. */
function documented(outline: string, failures: TestCase[]): TestCase[] {
  const lines = outline.split("\n").filter((line) => line.trim() !== "");
  const depthOf = (line = ""): number => Math.max(0, line.search(/\S/)) / 2;
  const groups: string[] = [];
  return lines.flatMap((line, index) => {
    const depth = depthOf(line);
    groups.splice(depth, Infinity, line.trim());
    if (depth === 0 || depthOf(lines[index + 1]) > depth) return [];
    const [, name, number, pending] = /^ *(.*?)(?: \((?:FAILED - (\d+)|(PENDING): .*)\))?$/.exec(line) ?? [];
    const status = number ? "failed" : pending ? "skipped" : "passed";
    return [
      testCase(name, status, { groups: groups.slice(0, -1), message: failures[Number(number) - 1]?.message ?? "" }),
    ];
  });
}

/** Reads PHPUnit, which names only failures. It names every test in a report, with `--log-junit`. */
export function readPhpunit(text: string): Reading | null {
  const summary = text.match(/^OK \(\d+ tests?, \d+ assertions?\)$|^Tests: \d+, Assertions: .*|^No tests executed!$/gm);
  if (!summary) return null;
  const sum = (words: string): number => sumOf(summary.join(), new RegExp(`(?:${words}) ?(\\d+)`, "g"));
  // Until version 10, a test with a warning has not passed. Since then, warnings are counted apart from tests.
  const unproved = /^PHPUnit \d\./m.test(text) ? "Skipped:|Incomplete:|Warnings:" : "Skipped:|Incomplete:";
  const [failed, skipped] = [sum("Errors:|Failures:"), sum(unproved)];
  const passed = Math.max(0, sum("OK \\(|Tests:") - failed - skipped);
  const lists = sections(text, /^There (?:was|were) \d+ (?:error|failure)s?:$/, /^(There (was|were) |[A-Z]+!$)/);
  const cases = sections(lists.flatMap(({ body }) => body).join("\n"), /^\d+\) ([\w\\]+)::(.*)/, /^\/.*:\d+$/)
    .map(({ title: [group, name], body }) => testCase(name, "failed", { groups: [group], message: asMessage(body) }));
  return { cases, counts: { passed, failed, skipped }, namesPasses: passed === 0 };
}
