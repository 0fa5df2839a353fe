import type { RunStatus } from "../../run/status.ts";
import { pending } from "../../store/review/comment.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, type Binding, type Described, dispatch } from "../widgets/bindings.ts";
import { compose, COMPOSING } from "../widgets/composer.ts";
import { type Dialog, type Effect, type RunModel, type RunUpdate, steerable, withMessage } from "./model.ts";

type Asked<Type> = { model: RunModel; dialog: Extract<Dialog, { type: Type }> };

const close = ({ model }: { model: RunModel }): RunUpdate => ({ model: { ...model, dialog: null } });
const agree = (asked: Asked<"confirm">): RunUpdate => ({ ...close(asked), effect: asked.dialog.effect });

const CONFIRMING: readonly Binding<Asked<"confirm">, RunUpdate>[] = [
  { keys: ["y", "Y"], help: "yes", hint: ["y", "yes"], guarded: true, act: agree },
  { keys: ["ctrl-c"], help: "yes", when: ({ dialog }) => dialog.effect.type === "stop", act: agree },
  { keys: ["n", "N", "esc", "q", "ctrl-c"], help: "no", hint: ["n", "no"], act: close },
];

const PICKING: readonly Binding<Asked<"pick">, RunUpdate>[] = [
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

/** What the boxes of Modify and of a steer have beyond any other. */
export const AIMING: readonly Binding<Asked<"feedback" | "steer">, RunUpdate>[] = [{
  keys: ["tab"],
  help: "send it to one step only, where there is a choice",
  hint: ["Tab", "step"],
  when: (asked) => aims(asked).length > 1,
  act: (asked) => {
    const { model, dialog } = asked;
    const steps = aims(asked);
    return { model: { ...model, dialog: { ...dialog, step: steps[(steps.indexOf(dialog.step) + 1) % steps.length] } } };
  },
}];

/** Whether the checkpoint that feedback is being written for is no longer the one that waits. */
export function isAnswered({ dialog, state, busy }: RunModel): boolean {
  return busy === null && dialog?.type === "feedback" && dialog.presentation !== state.waiting?.presentation;
}

/** The keys that work in the dialog. */
export function dialogKeys(model: RunModel, dialog: Dialog): readonly Described[] {
  if (dialog.type === "ask") return COMPOSING;
  if (dialog.type === "feedback" || dialog.type === "steer") {
    return [...COMPOSING, ...active(AIMING, { model, dialog })];
  }
  return dialog.type === "pick" ? PICKING : CONFIRMING;
}

/** A dialog takes every key. */
export function pressInDialog(model: RunModel, dialog: Dialog, key: Key): RunUpdate {
  if (dialog.type === "confirm") return dispatch(CONFIRMING, { model, dialog }, key) ?? { model };
  if (dialog.type === "pick") return dispatch(PICKING, { model, dialog }, key) ?? { model };
  if (dialog.type === "ask") return say(model, "ask", key, (question) => ({ type: "ask", question }));
  return dispatch(AIMING, { model, dialog }, key) ??
    (dialog.type === "steer"
      ? say(model, "steer", key, (text) => ({ type: "steer", text, step: dialog.step }))
      : write({ model, dialog }, key));
}

function say(model: RunModel, kind: "ask" | "steer", key: Key, sending: (text: string) => Effect): RunUpdate {
  const { box, wish } = compose(model.messages[kind], key);
  if (wish === "cancel") return close({ model });
  if (wish === "editor") return { model, effect: { type: "edit-draft" } };
  return wish === "send" ? { model, effect: sending(box.text.trim()) } : { model: withMessage(model, kind, box) };
}

/** The steps that Tab goes through. Null stands for the whole phase. */
function aims({ model: { state }, dialog }: Asked<"feedback" | "steer">): (string | null)[] {
  return dialog.type === "steer" ? steerable(state) : [null, ...targets(state)];
}

function write({ model, dialog: { presentation, step } }: Asked<"feedback">, key: Key): RunUpdate {
  const { box, wish } = compose(model.draft, key, pending(model.comments).length > 0);
  if (wish === "cancel") return close({ model });
  if (wish === "editor") return { model, effect: { type: "edit-draft" } };
  if (wish !== "send") return { model: { ...model, draft: box } };
  if (isAnswered(model)) {
    const text = "Not sent: this checkpoint was answered elsewhere. Esc closes the box and keeps your text.";
    return { model: { ...model, notice: { level: "error", text } } };
  }
  const decision = { choice: "modify" as const, feedback: box.text.trim(), ...(step === null ? {} : { step }) };
  return { model, effect: { type: "decide", decision, presentation } };
}

function movePick({ model, dialog }: Asked<"pick">, by: number): RunUpdate {
  const selected = Math.max(0, Math.min(dialog.artifacts.length - 1, dialog.selected + by));
  return { model: { ...model, dialog: { ...dialog, selected } } };
}

/** The steps that feedback can single out: the phase's own if it has several, and the seal once it is disputed. */
function targets({ phases, current_phase, has_exhibits }: RunStatus): string[] {
  const own = (phases.find(({ id }) => id === current_phase)?.steps ?? []).filter(({ feedback }) => feedback !== null);
  const named = phases.flatMap(({ steps }) => steps).filter(({ feedback }) => feedback === "named" && has_exhibits);
  return [...new Set([...(own.length > 1 ? own : []), ...named].map(({ id }) => id))];
}
