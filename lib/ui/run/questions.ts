// The agents' questions on the run's screen: a pane that tells of them, and a dialog in which they are answered.

import type { QuestionStatus } from "../../run/brief.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { count } from "../../text/format.ts";
import { type Line, span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import type { Key } from "../terminal/keyboard.ts";
import { frame, FRAME_EDGES, type Viewport } from "../widgets/blocks.ts";
import { active, type Binding, dispatch, type KeyHelp } from "../widgets/page.ts";
import { compose, COMPOSER_KEYS, textBox, viewComposer } from "../widgets/text_box.ts";
import { type Dialog, type RunModel, type RunUpdate, withMessage } from "./model.ts";

type Answering = Extract<Dialog, { type: "questions" }>;
type QuestionBinding = Binding<RunModel, RunUpdate>;

const DIGITS = [..."123456789"];

/** The first question without an answer. */
export function firstOpen({ questions }: RunStatus): QuestionStatus | undefined {
  return questions.find(({ answer }) => answer === null);
}

/** "2 of 4 answered". */
function answeredCount({ questions }: RunStatus): string {
  return `${questions.filter(({ answer }) => answer !== null).length} of ${questions.length} answered`;
}

/** The question in the dialog, or else the one in the pane. */
function current({ dialog, state }: RunModel): QuestionStatus | undefined {
  return dialog?.type === "questions" ? state.questions.find(({ id }) => id === dialog.id) : firstOpen(state);
}

function at(model: RunModel, id: number | null, writing: boolean = false): RunModel {
  return { ...model, dialog: { type: "questions", id, writing, top: 0 } };
}

/** The model once that question is answered: at the next open one, or past the last, where a digit does nothing. */
export function afterAnswer(model: RunModel, answered: number): RunModel {
  const next = model.state.questions.find(({ id, answer }) => id > answered && answer === null);
  return at(withMessage(model, "answer", textBox()), next?.id ?? null);
}

function pick(model: RunModel, { name }: Key): RunUpdate {
  const question = current(model);
  const text = question?.options[Number(name) - 1];
  if (!question || text === undefined) return { model };
  return { model: at(model, question.id), effect: { type: "answer", id: question.id, text } };
}

function move(model: RunModel, by: number): RunUpdate {
  const { questions } = model.state;
  const shown = current(model);
  const index = (shown ? questions.indexOf(shown) : questions.length) + by;
  return { model: at(model, questions[Math.max(0, index)]?.id ?? null) };
}

/** The keys that lead to the questions. At a checkpoint the digits are the four choices, so there it takes `Q`. */
export const QUESTION_KEYS: readonly QuestionBinding[] = [
  {
    keys: ["Q"],
    help: "answer the agents' questions, or change an answer",
    hint: ["Q", "questions"],
    when: ({ state }) => state.questions.length > 0 && !isFinished(state),
    act: (model) => ({ model: at(model, (firstOpen(model.state) ?? model.state.questions[0]).id) }),
  },
  {
    keys: DIGITS,
    help: "while it runs: answer the question that is shown",
    when: ({ state, validating }) => state.status === "running" && !validating && firstOpen(state) !== undefined,
    guarded: true,
    act: pick,
  },
];

const isOnQuestion = (model: RunModel): boolean => current(model) !== undefined;

const DIALOG_KEYS: readonly QuestionBinding[] = [
  { keys: DIGITS, help: "pick that option", hint: ["1-9", "pick"], when: isOnQuestion, guarded: true, act: pick },
  {
    keys: ["c"],
    help: "answer in your own words",
    hint: ["c", "write"],
    when: isOnQuestion,
    act: (model) => ({ model: at(model, current(model)?.id ?? null, true) }),
  },
  { keys: ["j", "n", "down", "right", "tab"], help: "next", hint: ["j/k", "move"], act: (model) => move(model, 1) },
  { keys: ["k", "N", "up", "left", "shift-tab"], help: "previous", act: (model) => move(model, -1) },
  {
    keys: ["esc", "q", "ctrl-c"],
    help: "close",
    hint: ["Esc", "close"],
    act: (model) => ({ model: { ...model, dialog: null } }),
  },
];

/** The keys that work in the dialog. */
export function answeringKeys(model: RunModel, { writing }: Answering): readonly KeyHelp[] {
  return writing ? COMPOSER_KEYS : active(DIALOG_KEYS, model);
}

/** A key in the dialog. */
export function pressInQuestions(model: RunModel, { id, writing }: Answering, key: Key): RunUpdate {
  if (!writing || id === null) return dispatch(DIALOG_KEYS, model, key) ?? { model };
  const { box, action } = compose(model.messages.answer, key);
  if (action === "cancel") return { model: at(model, id) };
  if (action === "editor") return { model, effect: { type: "edit-draft" } };
  if (action === "send") return { model, effect: { type: "answer", id, text: box.text.trim() } };
  return { model: withMessage(model, "answer", box) };
}

/** The model with the dialog's question scrolled by so many pages; null if all of it is in sight in `area`. */
export function scrollQuestion(model: RunModel, pages: number, { width, height }: Viewport): RunModel | null {
  const [{ dialog }, question] = [model, current(model)];
  if (dialog?.type !== "questions" || !question) return null;
  const room = height - answerBox(model, dialog, { width, height }).length - 2;
  const most = questionLines(question, width - FRAME_EDGES).length - room;
  if (most <= 0) return null;
  const top = Math.max(0, Math.min(most, Math.min(most, dialog.top) + pages * Math.max(1, room - 1)));
  return { ...model, dialog: { ...dialog, top } };
}

/** The dialog, in as much of `area` as it needs. */
export function viewAnswering(model: RunModel, dialog: Answering, area: Viewport): Line[] {
  const box = answerBox(model, dialog, area);
  return [...viewQuestion(model, { ...area, height: area.height - box.length }, dialog), ...box];
}

function answerBox({ messages }: RunModel, { writing }: Answering, { width, height }: Viewport): Line[] {
  const labels = { title: "Your answer", placeholder: "In your own words", leastRows: 1 };
  return writing ? viewComposer(messages.answer, labels, width, Math.max(3, height >> 1)) : [];
}

/** The pane that tells of open questions; nothing if there are none, or a dialog is open. */
export function viewOpenQuestions(model: RunModel, area: Viewport): Line[] {
  const { state, dialog } = model;
  if (dialog || !firstOpen(state) || isFinished(state)) return [];
  if (state.status === "running") return viewQuestion(model, area, null);
  // Numbered options would invite a digit, which here decides the checkpoint.
  const body = state.questions.filter(({ answer }) => answer === null)
    .flatMap(({ question }) => wrapText(question, area.width - FRAME_EDGES, "plain", [span("? ", "warning")]));
  const status = [...moreLines(body.length + 2 - area.height, ""), span(`${answeredCount(state)} · Q answers`)];
  const pane = { title: [span("Questions", "strong")], body, status };
  return frame({ ...pane, border: "warning" }, area.width, Math.min(area.height, body.length + 2));
}

/** For a lower border: how many lines are out of sight below, and the key that shows them. */
function moreLines(hidden: number, key: string): Line {
  return hidden > 0 ? [span(`↓ ${count(hidden, "more line")}${key && ` (${key})`}`, "warning"), span(" · ")] : [];
}

/** A question in the `dialog`, where it scrolls, or else in the pane. */
function viewQuestion(model: RunModel, { width, height }: Viewport, dialog: Answering | null): Line[] {
  const { state } = model;
  const question = current(model);
  const room = width - FRAME_EDGES;
  const unsent = state.questions.some(({ pending }) => pending) ? " Modify sends your answers." : "";
  const body = question ? questionLines(question, room) : wrapText(`That was the last question.${unsent}`, room);
  const title = [span(question ? `Question ${question.id} · ${question.step}` : "Questions", "heading")];
  const most = Math.max(0, body.length + 2 - height);
  const top = Math.min(dialog?.top ?? 0, most);
  const more = top > 0 && top === most
    ? [span("↑ PgUp", "warning"), span(" · ")]
    : moreLines(most - top, dialog ? "PgDn" : "Q");
  const status = [...more, span(answeredCount(state))];
  const border = dialog ? "accent" : "warning";
  return frame({ title, body: body.slice(top), status, border }, width, Math.min(height, body.length + 2));
}

function questionLines({ question, options, answer, pending }: QuestionStatus, width: number): Line[] {
  const chosen = pending ? " ✓ not sent yet" : " ✓";
  return [
    ...wrapText(question, width, "strong"),
    ...options.flatMap((option, index) => {
      const remark = option === answer ? chosen : index === 0 && answer === null ? " (assumed)" : "";
      return wrapText(option + remark, width, option === answer ? "good" : "plain", [span(`${index + 1} `, "heading")]);
    }),
    ...answer === null || options.includes(answer) ? [] : wrapText(answer + chosen, width, "good", [span("  ")]),
  ];
}
