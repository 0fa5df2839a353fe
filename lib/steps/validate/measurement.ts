import * as z from "zod/mini";
import { tallySchema } from "../../evidence/runners/tally.ts";
import { gapSchema } from "../seal/gap.ts";

const text = z.string();
const families = z.array(z.nullable(text));

const hardening = z.object({
  initial_gap: z.number(),
  cycles: z.array(z.object({ tried: z.array(text), gap_score: z.nullable(z.number()), worse: z.boolean() })),
  /** The builder's objection, and the sealed tests that it concerns. */
  dispute: z.nullable(z.object({ text, tests: z.array(text) })),
});

/** Both suites' results on one commit, and the hardening that led there. Messages hold no sealed source. */
export const measurementSchema = z.object({
  commit: text,
  /** Null where there is no test command. */
  open: z.nullable(z.object({ command: text, counts: tallySchema })),
  /** Null in a pipeline without a seal. */
  sealed: z.nullable(z.extend(gapSchema, { hash: text, vacuous: z.boolean(), failed_before: z.optional(z.number()) })),
  /** What has given two results on one commit, here or in an earlier cycle of hardening. */
  flaky: z.optional(z.array(text)),
  /** The model families of those who wrote the sealed tests and the code; null where one is not known. */
  sealers: families,
  builders: families,
  hardening: z.nullable(hardening),
});

export type Measurement = z.infer<typeof measurementSchema>;
export type Hardening = z.infer<typeof hardening>;

/** The kinds of step whose output is a measurement. */
export const MEASURING = ["validate", "harden"].map((name) => ({ name, output: measurementSchema }));
