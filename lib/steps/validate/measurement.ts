import * as z from "zod/mini";
import { outcomeOf, tallySchema } from "../../evidence/runners/tally.ts";
import { gapSchema } from "../seal/gap.ts";

const text = z.string();
const families = z.array(z.nullable(text));

const hardening = z.object({
  initial_gap: z.number(),
  /** `agent` is that of a ladder's rung. */
  cycles: z.array(
    z.object({ tried: z.array(text), gap_score: z.nullable(z.number()), worse: z.boolean(), agent: z.optional(text) }),
  ),
  /** The builder's objection, and the sealed tests that it concerns. */
  dispute: z.nullable(z.object({ text, tests: z.array(text) })),
});

/** The results of all the sealed suites. `suites` names each, where there are several. */
const sealed = z.extend(gapSchema, {
  hash: text,
  vacuous: z.boolean(),
  failed_before: z.optional(z.number()),
  suites: z.optional(z.array(z.object({ by: text, hash: text, tests: z.number() }))),
});

/** Both suites' results on one commit, and the hardening that led there. Messages hold no sealed source. */
export const measurementSchema = z.object({
  commit: text,
  /** Null where there is no test command. */
  open: z.nullable(z.object({ command: text, counts: tallySchema })),
  /** Null in a pipeline without a seal. */
  sealed: z.nullable(sealed),
  /** What has given two results on one commit, here or in an earlier cycle of hardening. */
  flaky: z.optional(z.array(text)),
  /** The model families of those who wrote the sealed tests and the code; null where one is not known. */
  sealers: families,
  builders: families,
  hardening: z.nullable(hardening),
  /** The results of the second suites, which the builder is never told. */
  recheck: z.optional(gapSchema),
});

export type Measurement = z.infer<typeof measurementSchema>;
export type Hardening = z.infer<typeof hardening>;

/** The kinds of step whose output is a measurement. */
export const MEASURING = ["validate", "harden"].map((name) => ({ name, output: measurementSchema }));

/** The gap score; 0 without a seal. */
export function gapOf({ sealed }: Measurement): number {
  return sealed?.gap_score ?? 0;
}

/** How many open tests fail. A command that fails without naming one counts as one. */
export function openFailures({ open }: Measurement): number {
  return open && outcomeOf(open.counts) === "failed" ? Math.max(1, open.counts.failed) : 0;
}

/** The names of the sealed tests that fail. */
export function failingIn({ sealed }: Measurement): string[] {
  return sealed?.failures.map(({ test_name }) => test_name) ?? [];
}
