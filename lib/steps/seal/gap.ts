import { basename } from "node:path";
import * as z from "zod/mini";
import type { TestCase } from "../../evidence/runners/reading.ts";
import type { CompileError, TestResults } from "../../evidence/runners/results.ts";
import { scrubber } from "./scrub.ts";
import { sourcesOf } from "./suite_files.ts";
import type { SealedFile } from "./vault.ts";

/** What came of running a sealed suite once. */
export interface SuiteOutcome extends TestResults {
  /** Why there are no tests to count; then `cases` is empty. */
  problem: string | null;
  /** The end of the command's output. It may hold sealed source. */
  output: string;
}

/** The sealed half of a measurement. */
export const gapSchema = z.object({
  gap_score: z.number(),
  sealed_tests: z.object({ total: z.number(), passed: z.number(), failed: z.number() }),
  failures: z.array(z.object({ test_name: z.string(), message: z.string() })),
  /** Why the suite gave no report, if it gave none. */
  problem: z.nullable(z.string()),
});
export type Gap = z.infer<typeof gapSchema>;

/** Gap scores up to this are minor, and leave confidence Medium. */
export const MINOR_GAP = 15;

const ERROR_LINE = /(Error|Exception)\b.{0,40}: |^error: |\[ERROR\]|not found$|No such file/;

/** The Shadow Score level of a gap score. */
export function gapLevel(score: number): string {
  if (score === 0) return "perfect";
  return score <= MINOR_GAP ? "minor" : score <= 30 ? "moderate" : score <= 50 ? "significant" : "critical";
}

/**
 * The share of `entries` that were not reported as passed. The runner's own totals are never used: an import error
 * shows there as one failure, and an early exit as one pass.
 */
export function scoreGap(entries: string[], outcome: SuiteOutcome, files: SealedFile[]): Gap {
  const scrub = scrubber(sourcesOf(files));
  const stray = outcome.cases.find(({ name, status }) =>
    status === "failed" && !entries.some((entry) => names(name, entry, entries))
  );
  const causes = outcome.compileErrors.length > 0
    ? [describeErrors(outcome.compileErrors)]
    : [stray?.message ?? "", errorLines(outcome.output)];
  const absence = [outcome.problem ?? "not in the report", ...causes.map(scrub)].filter(Boolean).join("\n");
  const failures = entries.flatMap((entry) => {
    const tests = testsOf(entry, entries, outcome.cases, files);
    if (tests.length === 0) return [{ test_name: entry, message: absence }];
    const failed = tests.find(({ status }) => status === "failed") ?? tests.find(({ status }) => status === "skipped");
    return failed ? [{ test_name: entry, message: reasonFor(failed, entry, scrub) }] : [];
  });
  return gapWith(failures, entries.length, outcome.problem);
}

/** The gap of a suite of `total` entries, of which these failed. */
export function gapWith(failures: Gap["failures"], total: number, problem: string | null): Gap {
  return {
    // Rounding must not turn one failure in thousands into a perfect score.
    gap_score: failures.length === 0 ? 0 : Math.max(0.1, Math.round(failures.length / total * 1000) / 10),
    sealed_tests: { total, passed: total - failures.length, failed: failures.length },
    failures,
    problem,
  };
}

/** The tests that an entry stands for: those with it in their name or, if there are none, in the name of their group. */
export function testsOf(entry: string, entries: string[], cases: TestCase[], files: SealedFile[]): TestCase[] {
  // A runner reports a file that never got to its tests as a test named after the file.
  const fits = (name: string): boolean =>
    names(name, entry, entries) && !files.some(({ path }) => basename(name) === basename(path));
  const named = cases.filter(({ name }) => fits(name));
  return named.length > 0 ? named : cases.filter(({ groups }) => groups.some(fits));
}

/** Whether `entry` stands in `name` as a word of its own, and not merely as part of a longer entry. */
export function names(name: string, entry: string, entries: string[]): boolean {
  if (!name.includes(entry)) return false;
  const rest = entries.filter((other) => other !== entry && other.includes(entry))
    .reduce((text, longer) => text.replaceAll(longer, " "), name);
  for (let at = rest.indexOf(entry); at !== -1; at = rest.indexOf(entry, at + 1)) {
    if (isBoundary(rest, at) && isBoundary(rest, at + entry.length)) return true;
  }
  return false;
}

/** A compiler's errors, one to a line, without the folders of the checkout in which it ran. */
export function describeErrors(errors: CompileError[]): string {
  return errors.map(({ file, line, message }) => `${basename(file)}${line ? `:${line}` : ""}: ${message}`).join("\n");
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
