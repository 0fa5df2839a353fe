import * as z from "zod/mini";
import type { Counts } from "./reading.ts";

/** What is stored of one run of the open tests. `total` leaves out skipped tests. */
export const tallySchema = z.object({
  total: z.number(),
  passed: z.number(),
  failed: z.number(),
  /**
   * "empty": the command exited 0, but its runner says that no test passed. "uncounted": it exited 0, and its output
   * does not say what ran. A run that was stored before this field existed has none.
   */
  outcome: z.optional(z.enum(["passed", "failed", "empty", "uncounted"])),
});

/** One run of the open tests, in numbers. */
export type Tally = z.infer<typeof tallySchema>;

/** The tally of a command that did or did not exit 0. A failure that its runner reports counts whatever the exit code. */
export function tallyOf(counts: Counts | null, succeeded: boolean): Tally {
  const { passed, failed } = counts ?? { passed: 0, failed: 0 };
  const outcome = !succeeded || failed > 0 ? "failed" : !counts ? "uncounted" : passed === 0 ? "empty" : "passed";
  return { total: passed + failed, passed, failed, outcome };
}

/** How the open tests went. */
export function outcomeOf({ outcome, total, failed }: Tally): NonNullable<Tally["outcome"]> {
  return outcome ?? (failed > 0 ? "failed" : total === 0 ? "empty" : "passed");
}

/** A tally in a few words, to follow "open": "262 of 262", "exited 0", "ran no test" or "failed". */
export function describeTally(tally: Tally): string {
  const { total, passed, failed } = tally, outcome = outcomeOf(tally);
  if (outcome === "uncounted") return "exited 0";
  if (outcome === "empty") return "ran no test";
  if (total === 0) return "failed";
  return `${passed} of ${total}${outcome === "failed" && failed === 0 ? ", but the command failed" : ""}`;
}
