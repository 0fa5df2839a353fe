import { Parser, type Result } from "tap-parser";
import { listed, type Reading, type TestCase, testCase } from "./reading.ts";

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
