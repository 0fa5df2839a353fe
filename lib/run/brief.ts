// The brief that every agent works from: after the goal, what has been assumed and what the person has said.

import * as z from "zod/mini";
import { count } from "../text/format.ts";
import type { Panel } from "./panel.ts";

const text = z.string();
const texts = z.array(text);

/** A choice that an agent had to make. It went on with the first option. */
export interface Asked {
  question: string;
  options: string[];
}

const shown = { id: z.number(), step: text, question: text, options: texts, answer: z.nullable(text) };

/** A question as the status has it. It is `pending` while its answer waits for a Modify. */
export const questionStatusSchema = z.object({ ...shown, pending: z.boolean() });

/** A question as the state has it. */
export const questionSchema = z.object({
  ...shown,
  /** The step, item or attempt that asked. */
  node: text,
  attempt: z.optional(text),
  /** The answer that agents are told to work from: the first option, until another has been sent. */
  in_force: text,
  /** The nodes that have worked with the question in their brief, and those of them that have yet to hear `in_force`. */
  relied: texts,
  untold: texts,
  /** Its agent's turn has not ended, so the agent may still take it back. */
  draft: z.boolean(),
  withdrawn: z.boolean(),
});

/** Something that the person has said: feedback, a steer, or an answer that overrules an assumption. */
export const directionSchema = z.object({
  id: z.number(),
  text,
  /** The steps that it was said to; none for an answer. */
  steps: texts,
  /** The sealed tests that were known to fail before it. */
  failing: texts,
  /** The run has been rewound to before it. */
  withdrawn: z.boolean(),
});

export type Question = z.infer<typeof questionSchema>;
export type QuestionStatus = z.infer<typeof questionStatusSchema>;
export type Direction = z.infer<typeof directionSchema>;

/** What holds besides the goal. Directions come oldest first, and win over assumptions. */
export interface Brief {
  assumptions: Question[];
  directions: Direction[];
}

/** Whether the person has given an answer that the agents have not been sent. */
export function isPending({ answer, in_force }: Question): boolean {
  return answer !== null && answer !== in_force;
}

/** A question as others see it. */
export function questionStatus(stored: Question): QuestionStatus {
  const { id, step, question, options, answer } = stored;
  return { id, step, question, options, answer, pending: isPending(stored) };
}

/** How many answers a Modify would send. */
export function pendingAnswers({ questions }: { questions: QuestionStatus[] }): number {
  return questions.filter(({ pending }) => pending).length;
}

/** An answer that overrules an assumption, as agents are told it. */
export function describeAnswer({ question, in_force }: Question): string {
  return `Question: ${question}\nThe person's answer, in place of what was assumed: ${in_force}`;
}

/** The confidence in work that has earned `confidence`, and still rests on these questions. */
export function confidenceWith(confidence: Panel["confidence"], questions: Question[]): Panel["confidence"] {
  const open = questions.filter(({ answer }) => answer === null).length;
  const unsent = questions.filter(isPending).length;
  const reasons = [
    ...open > 0 ? [count(open, "unanswered question")] : [],
    ...unsent > 0 ? [`${count(unsent, "answer")} not sent`] : [],
  ];
  if (reasons.length === 0) return confidence;
  if (confidence.level === "high") return { level: "medium", reasons };
  return { ...confidence, reasons: [...confidence.reasons, ...reasons] };
}
