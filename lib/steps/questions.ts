// What agents are told about asking, the file in which they ask, and the brief as they read it.

import * as z from "zod/mini";
import type { Finding } from "../contracts/contract.ts";
import { RUN_FOLDER } from "../git/changes.ts";
import type { Asked, Brief } from "../run/brief.ts";
import { fenced, paragraphs } from "../text/format.ts";

/** Where an agent lists the choices that it had to make. */
export const QUESTIONS_FILE = `${RUN_FOLDER}/QUESTIONS.json`;

const MOST_QUESTIONS = 5;
/** An option is picked with one digit. */
const MOST_OPTIONS = 9;
const FORM = '[{"question": "…", "options": ["what I assumed", "the other way"]}]';

/** When and how to ask. */
export const HOW_TO_ASK =
  "Where the task leaves a choice open, and a reasonable person might well choose otherwise than you, ask: as soon as " +
  `you have chosen, write \`${QUESTIONS_FILE}\` as \`${FORM}\`, and go on with the first option. Ask at most ` +
  `${MOST_QUESTIONS}, the weightiest first, and none that the task, the repository or the brief settles. Write each ` +
  "question and option as one short sentence about behaviour, which someone who has not seen your work can follow. " +
  "The other agents will work from your first option too, and if the person picks another, you will be told.";

const words = z.string().check(z.regex(/\S/));
const fileSchema = z.array(
  z.object({ question: words, options: z.array(words).check(z.minLength(2), z.maxLength(MOST_OPTIONS)) }),
).check(z.maxLength(MOST_QUESTIONS));

/** The questions in the file's text, or what is wrong with it. The finding quotes nothing, since the text may be secret. */
export function readQuestions(text: string): Asked[] | Finding {
  if (text.trim() === "") return [];
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return malformed("this is not valid JSON");
  }
  const parsed = fileSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [index, key] = parsed.error.issues[0].path;
  if (index === undefined) return malformed(`this must be a list of at most ${MOST_QUESTIONS} questions`);
  const lacks = key === "options" ? `"options", a list of 2 to ${MOST_OPTIONS} texts` : 'a text under "question"';
  return malformed(`entry ${Number(index) + 1} needs ${lacks}`);
}

function malformed(problem: string): Finding {
  return { path: QUESTIONS_FILE, line: null, rule: "questions", message: `${problem}; write it as ${FORM}` };
}

/** The section of a prompt to `step` that has the brief; empty if there is only the goal. */
export function briefSection({ assumptions, directions }: Brief, step: string): string {
  if (assumptions.length + directions.length === 0) return "";
  return paragraphs(
    "## The brief",
    "Every agent on this change is told what follows. It is newer than the task above, and wins where it disagrees " +
      "with that, or with any document or test.",
    assumptions.length > 0 && "These choices have been made. Keep to them, and do not ask about them again:",
    assumptions.map(({ question, in_force, answer }) =>
      `- ${question} ${answer === in_force ? "Confirmed by the person" : "Assumed"}: ${in_force}`
    ).join("\n"),
    directions.length > 0 && "What the person has said, oldest first. All of it still holds:",
    ...directions.map(({ text, steps }) => `${addressOf(steps, step)}\n${fenced(text)}`),
  );
}

function addressOf(steps: string[], reader: string): string {
  if (steps.length === 0) return "To every agent:";
  if (steps.includes(reader)) return "To you:";
  return `To the agent of step ${
    steps.join(", ")
  }, whose job it is. You need only keep your own work consistent with it:`;
}
