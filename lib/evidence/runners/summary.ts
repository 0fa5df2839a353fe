import { countsIn, type Reading } from "./reading.ts";

const NO_TESTS = /^.{0,40}\bno tests? (to run|ran|(were )?found)\b/im;

/** The last resort, for a script or an unknown runner: a summary such as "12 passed, 1 failed" or "no tests to run". */
export function readSummary(text: string): Reading | null {
  const summaries = text.replace(/^# (pass|fail) (\d+)$/gm, "$2 $1ed").match(
    /^.{0,200}?\b\d+ passed\b.*|^\d+ failed$/gm,
  );
  if (!summaries && !NO_TESTS.test(text)) return null;
  const counts = countsIn(summaries ?? [], { passed: "passed", failed: "failed", skipped: "skipped" });
  return { cases: [], counts, namesPasses: counts.passed + counts.failed === 0 };
}
