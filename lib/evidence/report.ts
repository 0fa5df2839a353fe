// What the verifier finds out about a change, as facts. The wording is in lib/panel.

import * as z from "zod/mini";
import type { Finding } from "../contracts/contract.ts";

const text = z.string();
const texts = z.array(text);

/** One way in which a contract is not met. */
export const findingSchema = z.object({ path: text, line: z.nullable(z.number()), rule: text, message: text });

/** Something that the person must know though no contract is broken. `path` is empty if it concerns no one file. */
export const flagSchema = z.object({ kind: text, path: text, line: z.optional(z.number()), message: text });

/** A line that was changed without any test failing. `mutant` says how, as in "the condition is always false". */
export const survivorSchema = z.object({ path: text, line: z.number(), mutant: text });

const changeSchema = z.object({
  /** The commit that the work builds on. */
  base: text,
  /** The tree that would land. */
  tree: text,
  /** That tree with what stays behind: the run's own documents, and artifacts that git ignores. */
  working: text,
});

const testRunSchema = z.object({
  /** "empty": the command exited 0, but no test passed. "uncounted": it exited 0, and did not say what ran. */
  outcome: z.enum(["passed", "failed", "empty", "uncounted"]),
  /** The runner's counts. Skipped tests are in neither. */
  passed: z.number(),
  failed: z.number(),
  /** The failing tests that the runner names. Tests in different groups or files may share a `name`, but not an `id`. */
  failures: z.array(z.object({ id: text, name: text, message: text })),
  /** The tests that gave two different results on this tree. The empty name stands for the command as a whole. */
  flaky: texts,
  /** Why the tests did not run to their end, if they did not. */
  problem: z.nullable(text),
  compiles: z.boolean(),
  exit_code: z.optional(z.number()),
});

const namedTestSchema = z.object({ name: text, groups: texts, isSkipped: z.boolean() });

const suiteIdSchema = z.object({
  /** The name of its sealer, where there are several. */
  by: z.optional(text),
  hash: text,
  /** It is the second suite, which a sealer writes after hardening. */
  isRecheck: z.optional(z.boolean()),
});

export const checkResultSchema = z.object({
  check: text,
  is: z.enum(["contract", "command", "tests", "sealed", "scan"]),
  /** Its command as a person would recognise it; empty if it has none, or that is secret. */
  label: text,
  /** What the change must answer for. A test that fails on the base too is no finding. */
  findings: z.array(findingSchema),
  flags: z.array(flagSchema),
  tests: z.optional(testRunSchema),
  /** How the same tests went on the base; null if they could not be run there. */
  before: z.optional(z.nullable(testRunSchema)),
  suite: z.optional(suiteIdSchema),
  /** What to ask of the sealer, if its suite could not judge the code. */
  fault: z.optional(text),
  /** How long the project's tests took, and the ones that the runner named, if it names those that pass. */
  took_ms: z.optional(z.number()),
  named: z.optional(z.array(namedTestSchema)),
  /** The tests that failed on the base, and have now passed. */
  fixed: z.optional(texts),
  /**
   * Whether a test fails once the code that the change wrote is disabled; absent if it wrote none. "sealed": only a sealed
   * test does. "unknown": that could not be found out. "doubtful": nor does the change touch a test.
   */
  held: z.optional(z.enum(["yes", "sealed", "no", "unknown", "doubtful"])),
  survivors: z.optional(z.array(survivorSchema)),
});

export const reportSchema = z.object({ change: changeSchema, results: z.array(checkResultSchema) });

export type Flag = z.infer<typeof flagSchema>;
export type Survivor = z.infer<typeof survivorSchema>;
/** What is verified, shown, approved and landed. */
export type Change = z.infer<typeof changeSchema>;
/** One run of a test command, the project's or a sealed one. */
export type TestRun = z.infer<typeof testRunSchema>;
export type TestFailure = TestRun["failures"][number];
/** A test that a runner has named. */
export type NamedTest = z.infer<typeof namedTestSchema>;
/** Names a sealed suite. */
export type SuiteId = z.infer<typeof suiteIdSchema>;
export type CheckResult = z.infer<typeof checkResultSchema>;
export type Report = z.infer<typeof reportSchema>;

/** Something that is wrong in one report and was not in an earlier one. */
export type Regression =
  & { result: CheckResult }
  & ({ is: "test"; name: string } | { is: "finding"; finding: Finding } | { is: "flag"; flag: Flag });

/** How a `tests-weakened` flag begins if the old tests fail on the new code. That may be what the goal asked for. */
export const OLD_TESTS = { failing: "tested behaviour changed", broken: "the old tests no longer compile" };

/** A run in which no test has a result. */
export const NO_TESTS: TestRun = {
  outcome: "empty",
  passed: 0,
  failed: 0,
  failures: [],
  flaky: [],
  problem: null,
  compiles: true,
};

/** The one meaning of "worse". A check that `before` lacks counts as having had nothing wrong. */
export function regressions(before: Pick<Report, "results">, after: Pick<Report, "results">): Regression[] {
  const earlier = new Map(before.results.map((result) => [result.check, result]));
  const flagId = ({ kind, path }: Flag): string => `${kind} ${path}`;
  const knownFlags = new Set(before.results.flatMap(({ flags }) => flags.map(flagId)));
  return after.results.flatMap((result): Regression[] => {
    const was = earlier.get(result.check);
    const flags = result.flags.filter((flag) => !knownFlags.has(flagId(flag)))
      .map((flag) => ({ result, is: "flag" as const, flag }));
    if (result.tests) {
      const names = newFailures(was?.tests, result.tests);
      if (result.tests.outcome === "empty" && was?.tests?.outcome !== "empty") names.push("");
      return [...names.map((name) => ({ result, is: "test" as const, name })), ...flags];
    }
    // A command's output differs from run to run, and an edit moves the lines below it.
    const findingId = ({ path, rule, message }: Finding): string =>
      rule === "check" ? "" : `${path} ${rule} ${message}`;
    const known = new Set(was?.findings.map(findingId));
    const findings = result.findings.filter((finding) => !known.has(findingId(finding)));
    return [...findings.map((finding) => ({ result, is: "finding" as const, finding })), ...flags];
  });
}

/** The tests that fail in `after` and did not in `before`. The empty name stands for failures that have no name. */
export function newFailures(before: TestRun | null | undefined, after: TestRun): string[] {
  if (after.outcome !== "failed") return [];
  const known = new Set(before?.failures.map(({ id }) => id));
  const named = after.failures.filter(({ id }) => !known.has(id)).map(({ name }) => name);
  if (named.length > 0) return [...new Set(named)];
  const isAsBefore = before?.outcome === "failed" && after.failed <= before.failed &&
    // The command may do more than run tests. Some runners exit with the number of failures.
    (after.failed < before.failed || (after.exit_code ?? before.exit_code) === (before.exit_code ?? after.exit_code)) &&
    (after.failures.length > 0 || before.failures.length === 0) &&
    (after.compiles || !before.compiles) && (after.problem === null || before.problem !== null);
  return isAsBefore ? [] : [""];
}

/** The result of the project's own tests, if they were among the checks. */
export function projectTestsIn({ results }: Pick<Report, "results">): CheckResult & { tests: TestRun } | undefined {
  return results.find((result): result is CheckResult & { tests: TestRun } => result.is === "tests");
}

/** The results of the first sealed suites, or of the rechecks. */
export function suitesIn({ results }: Pick<Report, "results">, isRecheck: boolean = false): CheckResult[] {
  return results.filter(({ suite }) => suite && (suite.isRecheck ?? false) === isRecheck);
}

/** The name of a suite's test or file, which no other sealer's has. */
export function nameIn({ by }: Pick<SuiteId, "by">, name: string): string {
  return by === undefined ? name : `${by}/${name}`;
}

/** Those of `names` that are of this sealer's suite, as the sealer named them. */
export function namesOf(suite: Pick<SuiteId, "by">, names: string[]): string[] {
  const prefix = nameIn(suite, "");
  return names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
}

/** Several sealed suites as if they were one. */
export function combined(results: CheckResult[]): TestRun {
  const runs = results.map(({ tests = NO_TESTS }) => tests);
  const failures = runs.flatMap(({ failures }) => failures);
  const problems = results.flatMap(({ tests, suite }) =>
    tests?.problem ? tests.problem + (suite?.by ? ` (${suite.by})` : "") : []
  );
  return {
    outcome: failures.length > 0 ? "failed" : "passed",
    passed: runs.reduce((sum, { passed }) => sum + passed, 0),
    failed: failures.length,
    failures,
    flaky: runs.flatMap(({ flaky }) => flaky),
    problem: problems.join("; ") || null,
    compiles: runs.every(({ compiles }) => compiles),
  };
}

/** The share of sealed tests that did not pass, in per cent. One failure in thousands is never rounded to 0. */
export function gapScore({ passed, failed }: Pick<TestRun, "passed" | "failed">): number {
  return failed === 0 ? 0 : Math.max(0.1, Math.round(failed / (passed + failed) * 1000) / 10);
}

/** The flag on a change that only sealed tests hold, by what becomes of them. */
export const ONLY_SEALED = {
  left: "only sealed tests hold the change; --with-tests keeps them",
  kept: "only sealed tests hold the change; the commit has them",
};

/** Whether a flag makes confidence Low. Any other makes it at most Medium. */
export function isLowFlag({ kind }: Flag): boolean {
  return ["tests-weakened", "secret", "outside", "unresolved", "overfit", "conflict", "unfinished"].includes(kind);
}

/** The report without what only says "nothing is wrong". It is as good for `regressions` and a panel. */
export function condensed({ change, results }: Report): Report {
  const command = results.find(({ is }) => is === "command");
  const telling = results.filter((it) =>
    it === command || it.tests || it.held || it.survivors || it.findings.length + it.flags.length > 0
  );
  return { change, results: telling.map(({ named: _, ...rest }) => rest) };
}
