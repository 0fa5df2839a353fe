import * as z from "zod/mini";
import { criterionSchema } from "../evidence/evidence.ts";
import { findingSchema, flagSchema, survivorSchema } from "../evidence/report.ts";
import { type DeliveryOptions, plannedCommitSchema, pushRiskSchema } from "./delivery.ts";

const text = z.string();
const texts = z.array(text);
const maybeNumber = z.nullable(z.number());

const confidence = z.object({ level: z.enum(["high", "medium", "low"]), reasons: texts });

const panel = z.object({
  /** What follows "CHECKPOINT 1 — ". */
  title: text,
  /** Paths in the worktree. */
  artifacts: texts,
  /** The files that the work has changed, where those say more than its artifacts: after a build, and at Delivery. */
  changed: z.optional(texts),
  /** "Key metrics", then any other rows, in order. */
  rows: z.array(z.object({ label: text, value: text })),
  confidence,
  /** Where agents have asked questions: the confidence apart from those. */
  confidence_if_answered: z.optional(confidence),
  /** The time worked on what the checkpoint answers for, and by the whole run so far. */
  duration_ms: z.number(),
  total_ms: z.optional(z.number()),
  flags: z.array(flagSchema),
  /** At Delivery, the lines that no test holds. They never lower confidence. */
  survivors: z.optional(z.array(survivorSchema)),
  criteria: z.optional(z.array(criterionSchema)),
  /** Only the sealed tests hold the change, and Approve would leave them behind. */
  only_sealed: z.optional(z.boolean()),
  /** The phase's gates. `value` is null for a figure that is not known, which breaches its gate. */
  gates: z.array(
    z.object({ metric: text, value: maybeNumber, min: maybeNumber, max: maybeNumber, breached: z.boolean() }),
  ),
  /** Sentences that the person should read before deciding. */
  notes: texts,
  /** Contract violations in the worktree as it stands. Until they are fixed, Approve presents the panel again. */
  findings: z.array(findingSchema),
  /** What each step's agent said at the end of its last turn. */
  last_words: z.optional(z.array(z.object({ step: text, text }))),
  /** The last approval could not be carried out, and another will only try again. */
  blocked: z.optional(z.boolean()),
});

const choice = z.enum(["approve", "modify", "skip", "abort", "reject"]);

/** A checkpoint as it was presented. */
export const waitingSchema = z.object({
  checkpoint: z.number(),
  delivery: z.boolean(),
  /** The decisions that would be accepted. */
  choices: z.array(choice),
  /** Counts the run's presentations. A decision answers exactly one. */
  presentation: z.number(),
  presented_at: text,
  /** The git tree shown. */
  tree: text,
  /** At Delivery, the commit that Approve would make. */
  commit: z.optional(plannedCommitSchema),
  /** What the push of that commit would publish, and Approve must accept. */
  push_risks: z.optional(z.array(pushRiskSchema)),
  panel,
});

const answer = z.object({
  status: z.enum(["approved", "modified", "skipped", "aborted", "rejected"]),
  feedback: z.nullable(text),
  decided_at: text,
});

/** By its number, the last decision at each checkpoint, the panel if that approved it, and the decisions before. */
export const checkpointsSchema = z.record(
  text,
  z.extend(answer, { panel: z.optional(panel), history: z.array(answer) }),
);

/** What a checkpoint shows. */
export type Panel = z.infer<typeof panel>;
export type Waiting = z.infer<typeof waitingSchema>;
export type Choice = z.infer<typeof choice>;

/** A person's answer to a checkpoint. */
export type Decision =
  | { choice: Exclude<Choice, "modify">; delivery?: DeliveryOptions }
  /** `parts` has what each step is told, once comments have been added to the feedback. */
  | { choice: "modify"; feedback: string; step?: string; parts?: Record<string, string> }
  /** Takes another attempt of a contest, which is then presented. */
  | { choice: "pick"; agent: string };
