import { pendingAnswers } from "../../run/brief.ts";
import type { RunStatus } from "../../run/status.ts";
import { formatPlace, pending } from "../../store/comment.ts";
import { count } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { columns, gap, type Line, span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import type { Key } from "../terminal/keyboard.ts";
import { around, frame, FRAME_EDGES, listRow, shortPath, type Viewport } from "../widgets/blocks.ts";
import { active, type Binding, dispatch, type KeyHelp } from "../widgets/page.ts";
import { compose, COMPOSER_KEYS, viewComposer } from "../widgets/text_box.ts";
import { type Dialog, type Effect, type RunModel, type RunUpdate, steerable, withMessage } from "./model.ts";
import { answeringKeys, pressInQuestions, viewAnswering } from "./questions.ts";

type OpenDialog<Type> = { model: RunModel; dialog: Extract<Dialog, { type: Type }> };

const close = ({ model }: { model: RunModel }): RunUpdate => ({ model: { ...model, dialog: null } });
const agree = (asked: OpenDialog<"confirm">): RunUpdate => ({ ...close(asked), effect: asked.dialog.effect });

const CONFIRM_KEYS: readonly Binding<OpenDialog<"confirm">, RunUpdate>[] = [
  { keys: ["y", "Y"], help: "yes", hint: ["y", "yes"], guarded: true, act: agree },
  {
    keys: ["t", "T"],
    help: "yes, with the sealed tests",
    hint: ["t", "with the sealed tests"],
    guarded: true,
    when: ({ dialog }) => dialog.withTests !== undefined,
    act: (asked) => ({ ...close(asked), effect: asked.dialog.withTests }),
  },
  {
    keys: ["c", "C"],
    help: "yes, with a commit for each task",
    hint: ["c", "a commit for each task"],
    guarded: true,
    when: ({ dialog }) => dialog.asCommits !== undefined,
    act: (asked) => ({ ...close(asked), effect: asked.dialog.asCommits }),
  },
  { keys: ["ctrl-c"], help: "yes", when: ({ dialog }) => dialog.effect.type === "stop", act: agree },
  { keys: ["n", "N", "esc", "q", "ctrl-c"], help: "no", hint: ["n", "no"], act: close },
];

const PICK_KEYS: readonly Binding<OpenDialog<"pick">, RunUpdate>[] = [
  { keys: ["down", "j"], help: "next", hint: ["j/k", "move"], act: (asked) => movePick(asked, 1) },
  { keys: ["up", "k"], help: "previous", act: (asked) => movePick(asked, -1) },
  {
    keys: ["enter", "e"],
    help: "edit it",
    hint: ["Enter", "edit"],
    guarded: true,
    act: ({ model, dialog }) => ({
      ...close({ model }),
      effect: { type: "edit-file", path: dialog.artifacts[dialog.selected], line: 1 },
    }),
  },
  { keys: ["esc", "q", "ctrl-c"], help: "cancel", hint: ["Esc", "cancel"], act: close },
];

/** The extra key in the boxes of Modify, Ask and Steer. */
export const STEP_KEYS: readonly Binding<OpenDialog<"feedback" | "ask" | "steer">, RunUpdate>[] = [{
  keys: ["tab"],
  help: "send it to one step only, where there is a choice",
  hint: ["Tab", "step"],
  when: (asked) => stepChoices(asked).length > 1,
  act: (asked) => {
    const { model, dialog } = asked;
    const steps = stepChoices(asked);
    return { model: { ...model, dialog: { ...dialog, step: steps[(steps.indexOf(dialog.step) + 1) % steps.length] } } };
  },
}];

/** Whether someone else has answered the checkpoint while feedback was being typed for it. */
function isAnswered({ dialog, state, busy }: RunModel): boolean {
  return busy === null && dialog?.type === "feedback" && dialog.presentation !== state.waiting?.presentation;
}

/** The keys that work in the dialog. */
export function dialogKeys(model: RunModel, dialog: Dialog): readonly KeyHelp[] {
  if (dialog.type === "questions") return answeringKeys(model, dialog);
  if (dialog.type === "feedback" || dialog.type === "ask" || dialog.type === "steer") {
    return [...COMPOSER_KEYS, ...active(STEP_KEYS, { model, dialog })];
  }
  return dialog.type === "pick"
    ? PICK_KEYS
    : CONFIRM_KEYS.filter(({ keys: [key] }) => key === "t" ? dialog.withTests : key !== "c" || dialog.asCommits);
}

/** A dialog takes every key. */
export function pressInDialog(model: RunModel, dialog: Dialog, key: Key): RunUpdate {
  if (dialog.type === "confirm") return dispatch(CONFIRM_KEYS, { model, dialog }, key) ?? { model };
  if (dialog.type === "pick") return dispatch(PICK_KEYS, { model, dialog }, key) ?? { model };
  if (dialog.type === "questions") return pressInQuestions(model, dialog, key);
  return dispatch(STEP_KEYS, { model, dialog }, key) ??
    (dialog.type === "steer"
      ? say(model, "steer", key, (text) => ({ type: "steer", text, step: dialog.step }))
      : dialog.type === "ask"
      ? say(model, "ask", key, (question) => ({ type: "ask", question, step: dialog.step }))
      : write({ model, dialog }, key));
}

function say(model: RunModel, kind: "ask" | "steer", key: Key, sending: (text: string) => Effect): RunUpdate {
  const { box, action } = compose(model.messages[kind], key);
  if (action === "cancel") return close({ model });
  if (action === "editor") return { model, effect: { type: "edit-draft" } };
  return action === "send" ? { model, effect: sending(box.text.trim()) } : { model: withMessage(model, kind, box) };
}

/** The steps that Tab goes through. Null stands for the whole phase. */
function stepChoices({ model: { state }, dialog }: OpenDialog<"feedback" | "ask" | "steer">): (string | null)[] {
  if (dialog.type === "ask") {
    const spoken = state.phases.flatMap(({ steps }) => steps).filter(({ feedback }) => feedback !== null);
    return [null, ...spoken.length > 1 ? spoken.map(({ id }) => id) : []];
  }
  return dialog.type === "steer" ? steerable(state) : [null, ...targets(state)];
}

function write({ model, dialog: { presentation, step } }: OpenDialog<"feedback">, key: Key): RunUpdate {
  const { box, action } = compose(model.draft, key, pending(model.comments).length + pendingAnswers(model.state) > 0);
  if (action === "cancel") return close({ model });
  if (action === "editor") return { model, effect: { type: "edit-draft" } };
  if (action !== "send") return { model: { ...model, draft: box } };
  if (isAnswered(model)) {
    const text = "Not sent: this checkpoint was answered elsewhere. Esc closes the box and keeps your text.";
    return { model: { ...model, notice: { level: "error", text } } };
  }
  const decision = { choice: "modify" as const, feedback: box.text.trim(), ...(step === null ? {} : { step }) };
  return { model, effect: { type: "decide", decision, presentation } };
}

function movePick({ model, dialog }: OpenDialog<"pick">, by: number): RunUpdate {
  const selected = Math.max(0, Math.min(dialog.artifacts.length - 1, dialog.selected + by));
  return { model: { ...model, dialog: { ...dialog, selected } } };
}

/** The steps that feedback can single out: the phase's own if it has several, and the seal once it is disputed. */
function targets({ phases, current_phase, has_exhibits }: RunStatus): string[] {
  const own = (phases.find(({ id }) => id === current_phase)?.steps ?? []).filter(({ feedback }) => feedback !== null);
  const named = phases.flatMap(({ steps }) => steps).filter(({ feedback }) => feedback === "named" && has_exhibits);
  return [...new Set([...(own.length > 1 ? own : []), ...named].map(({ id }) => id))];
}

const MIN_ROWS = 4;

/** The dialog, across `area` and in at most half of its height. */
export function viewDialog(model: RunModel, dialog: Dialog, area: Viewport): Line[] {
  const { width } = area;
  const height = Math.min(area.height, Math.max(MIN_ROWS, area.height >> 1));
  const room = width - FRAME_EDGES;
  if (dialog.type === "questions") return viewAnswering(model, dialog, area);
  if (dialog.type === "feedback") return viewFeedback(model, dialog.step, { width, height });
  if (dialog.type === "ask") {
    const placeholder = "What would you like to know? No file changes.";
    return viewComposer(
      model.messages.ask,
      { title: dialog.step === null ? "Ask" : `Ask step ${dialog.step}`, placeholder },
      width,
      height,
    );
  }
  if (dialog.type === "steer") {
    const title = dialog.step === null ? "Steer" : `Steer step ${dialog.step}`;
    const placeholder = "What should the agent do instead?";
    return viewComposer(model.messages.steer, { title, placeholder }, width, height);
  }
  if (dialog.type === "pick") {
    const rows = dialog.artifacts.map((name, index) => listRow([span(name)], index === dialog.selected, room));
    const body = around(rows, dialog.selected, height - 2);
    return frame({ title: [span("Edit which artifact?", "heading")], body, border: "accent" }, width, body.length + 2);
  }
  const status = [span("y", "heading"), span(" Yes"), gap(3), span("n", "heading"), span(" No")];
  const body = [...wrapText(dialog.question, room, "strong"), ...wrapText(dialog.detail, room)];
  const title = [span("Confirm", "warning")];
  return frame({ title, body, status, border: "warning" }, width, Math.min(area.height, body.length + 2));
}

/** The box of Modify, under the comments that it will send. */
function viewFeedback(model: RunModel, step: string | null, { width, height }: Viewport): Line[] {
  const comments = pending(model.comments);
  const labels = {
    title: step === null ? "Feedback" : `Feedback for step ${step}`,
    placeholder: comments.length > 0
      ? "Anything else? Enter sends your comments."
      : pendingAnswers(model.state) > 0
      ? "Anything else? Enter sends your answers."
      : "What should change?",
    status: isAnswered(model) ? [span("this checkpoint was answered elsewhere", "warning")] : [],
    leastRows: comments.length > 0 ? 1 : undefined,
  };
  const box = viewComposer(model.draft, labels, width, comments.length > 0 ? Math.max(3, height - 3) : height);
  const room = height - box.length - 2;
  if (comments.length === 0 || room < 1) return box;
  const rows = columns(
    comments.slice(0, room).map((comment) => [
      [span(formatPlace({ ...comment, path: comment.path && shortPath(comment.path, width >> 2) }), "accent")],
      [span(oneLine(comment.text))],
    ]),
  );
  const status = comments.length > room ? [span(`and ${comments.length - room} more`, "faint")] : [];
  const title = [span(`${count(comments.length, "comment")} to send`, "strong")];
  return [...frame({ title, body: rows, status }, width, rows.length + 2), ...box];
}
