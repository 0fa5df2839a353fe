// An agent's questions are a file only while it takes a turn, as its concerns are. The person's answers come through the
// inbox, so that they need no lock.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "../../contracts/contract.ts";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { UsageError } from "../../errors.ts";
import { maskKeys } from "../../evidence/flags/secrets.ts";
import type { Asked } from "../../run/brief.ts";
import { roundOf } from "../../run/progress.ts";
import { questionsIn } from "../../run/questions.ts";
import { nodeState, type State } from "../../run/state.ts";
import { isFinished } from "../../run/status.ts";
import type { StepNode } from "../../run/tree.ts";
import type { Validator } from "../../steps/kind.ts";
import { QUESTIONS_FILE, readQuestions } from "../../steps/questions.ts";
import { type Answer, waitingAnswers } from "../../store/inbox.ts";
import { statOf } from "../../system/files.ts";
import { oneLine, sanitize } from "../../text/sanitize.ts";
import { notifyOfQuestions } from "../notify.ts";
import type { Run } from "../run.ts";

const LONGEST_TEXT = 1000;
const LONGEST_ANSWER = 64_000;

/** Who may ask, and where. */
interface Asker {
  run: Run;
  node: StepNode;
  validator: Validator;
}

/**
 * Moves the questions from the checkout into the state. A malformed file stays, and its finding is returned. With no repair
 * left it becomes a concern instead, since a question never stops a run.
 */
export async function takeQuestions(asker: Asker): Promise<Finding[]> {
  const { run, node, validator: { checkout } } = asker;
  const read = readFile(asker);
  const own = nodeState(run.state, node.id);
  if (read === null || Array.isArray(read)) await record(asker, read ?? [], false);
  else if ((roundOf(own)?.repairs ?? 0) < run.settings.limits.repairs) return [read];
  else {
    const concern = `The agent had questions, but they could not be read: ${read.message.split(";")[0]}.`;
    run.persist({ type: "concerns", node, concerns: [...new Set([...own.concerns, concern])] });
  }
  if (read === null) return [];
  rmSync(join(checkout.dir, QUESTIONS_FILE), { recursive: true });
  checkout.changed();
  return [];
}

/** During a turn: shows the questions that have been written so far. Those that must be screened wait for its end. */
export async function peekAtQuestions(asker: Asker): Promise<void> {
  const read = asker.validator.secretsFolder ? null : readFile(asker);
  if (Array.isArray(read) && read.length > 0) await record(asker, read, true);
}

/** Null if there is no such file. */
function readFile({ validator: { checkout, speaker } }: Asker): Asked[] | Finding | null {
  if (speaker.step.contract.artifacts.some(({ path }) => path === QUESTIONS_FILE)) return null;
  const path = join(checkout.dir, QUESTIONS_FILE);
  if (!statOf(join(path, ".."))?.isDirectory() || !statOf(path)) return null;
  const text = readWorkspaceText(checkout.dir, QUESTIONS_FILE);
  return typeof text === "string" ? readQuestions(text) : text;
}

async function record({ run, node, validator }: Asker, written: Asked[], draft: boolean): Promise<void> {
  const screen = written.length > 0 ? await validator.screen?.() : undefined;
  const fit = async (text: string): Promise<string> =>
    oneLine(await maskKeys(run.clean(screen ? screen(text) : text)), LONGEST_TEXT) || "[…]";
  const questions = await Promise.all(written.map(async ({ question, options }) => (
    { question: await fit(question), options: await Promise.all(options.map(fit)) }
  )));
  const known = run.state.questions;
  if (questions.length === 0 && !known.some((it) => it.draft && it.node === node.id)) return;
  run.persist({ type: "asked", node, questions, draft });
  const fresh = run.state.questions.slice(known.length);
  for (const { id, question, options } of fresh) run.emit({ type: "question", step: node.id, id, question, options });
  if (fresh.length > 0) notifyOfQuestions(run);
}

/** What the person means by `said`: a number is that option, and anything else is their own words. Throws `UsageError`. */
export function readAnswer(state: State, id: string, said: string | { text: string }): Answer {
  const { run_id, status, delivery } = state;
  if (isFinished({ status: status.is })) throw new UsageError(`Run ${run_id} has ended: it was ${status.is}.`);
  if (delivery.is !== "unapproved") {
    throw new UsageError(`Run ${run_id} has been approved, so it is too late to answer.`);
  }
  const all = questionsIn(state);
  const asked = all.find((it) => String(it.id) === id);
  if (!asked) {
    const advice = all.length > 0 ? `Choose ${all.map((it) => it.id).join(", ")}.` : "Its agents have asked none.";
    throw new UsageError(`Run ${run_id} has no question "${id}". ${advice}`);
  }
  const text = sanitize(typeof said === "string" ? said : said.text).trim();
  if (text === "") throw new UsageError("The answer is empty. Give an option's number, or your own words.");
  if (text.length > LONGEST_ANSWER) throw new UsageError(`An answer can have at most ${LONGEST_ANSWER} characters.`);
  if (typeof said !== "string" || !/^\d+$/.test(text)) return { question: asked.id, text };
  const option = asked.options[Number(text) - 1];
  if (option !== undefined) return { question: asked.id, text: option };
  throw new UsageError(
    `Question ${id} has no option ${text}. Choose 1 to ${asked.options.length}, or answer in words, as in "use ${text}".`,
  );
}

/** Moves the answers from the inbox into the state. To take one again after a crash changes nothing. */
export function takeAnswers(run: Run): void {
  for (const { question, text, taken } of waitingAnswers(run.dir)) {
    run.persist({ type: "answered", question, text });
    taken();
    run.emit({ type: "answer", id: question, answer: run.clean(text) });
  }
}
