import { acceptingRisks } from "../../run/delivery.ts";
import type { Waiting } from "../../run/panel.ts";
import { hasEngine, isHalted } from "../../run/status.ts";
import { pending } from "../../store/review/comment.ts";
import { discards, meansWhenGreen, meetsConflict, offers, questionBefore, whyDisabled } from "../status/choices.ts";
import { TOP, type Viewport } from "../widgets/blocks.ts";
import { type Binding, bodyArea } from "../widgets/page.ts";
import { scrollActivity } from "./activity.ts";
import { type Effect, powers, type RunModel, type RunUpdate } from "./model.ts";
import { activityViewport, layOut, panelScroll } from "./panes.ts";

/** A binding of the run's screen. */
export type RunBinding = Binding<RunModel, RunUpdate>;

const CHOICES = 4;

const isRunning = ({ state }: RunModel): boolean => hasEngine(state);
const isWaiting = ({ state }: RunModel): boolean => state.status === "waiting";
const mainArea = (model: RunModel): Viewport => layOut(model, bodyArea(model.size)).main;
const asks = (effect: Effect) => (model: RunModel): RunUpdate => ({ model, effect });
const onlyWhen = (when: (model: RunModel) => boolean, bindings: RunBinding[]): RunBinding[] =>
  bindings.map((binding) => ({ ...binding, when }));

/** The keys that answer a checkpoint. */
export const DECIDING: readonly RunBinding[] = onlyWhen(isWaiting, [
  {
    keys: ["1", "2", "3", "4"],
    help: "Approve, Modify, Skip remaining, Abort (Reject at Delivery)",
    hint: ["1-4", "choose"],
    guarded: true,
    act: (model, key) => choose(model, Number(key.name) - 1),
  },
  { keys: ["right", "down", "j", "l", "tab"], help: "mark the next choice", act: (model) => mark(model, 1) },
  { keys: ["left", "up", "k", "h", "shift-tab"], help: "mark the previous choice", act: (model) => mark(model, -1) },
  { keys: ["enter"], help: "make the marked choice", guarded: true, act: (model) => choose(model, model.selected) },
]);

/** The keys that get the work ready to land. */
export const PREPARING: readonly RunBinding[] = [
  {
    keys: ["m"],
    help: "at Delivery, edit the commit message in $EDITOR",
    hint: ["m", "message"],
    when: ({ state }) => state.waiting?.commit !== undefined,
    guarded: true,
    act: asks({ type: "edit-message" }),
  },
  {
    keys: ["u"],
    help: "merge the target branch into the run, after asking",
    hint: ["u", "update"],
    when: isWaiting,
    guarded: true,
    act: (model) => {
      const question = `Merge ${model.state.repository.branch} into this run?`;
      const detail = "The agent resolves any conflicts, and you review the result.";
      return { model: { ...model, dialog: { type: "confirm", question, detail, effect: { type: "update" } } } };
    },
  },
];

/** The keys of a run that has failed or was interrupted. */
export const RESUMING: readonly RunBinding[] = onlyWhen(({ state }) => isHalted(state), [
  {
    keys: ["r"],
    help: "validate the files and go on",
    hint: ["r", "resume"],
    guarded: true,
    act: asks({ type: "resume" }),
  },
]);

/** The keys of a run at work. */
export const WATCHING: readonly RunBinding[] = onlyWhen(isRunning, [
  { keys: ["up", "k"], help: "scroll the activity back", hint: ["j/k", "scroll"], act: (it) => scroll(it, () => -1) },
  { keys: ["down", "j"], help: "scroll it forward", act: (model) => scroll(model, () => 1) },
  { keys: ["pageup", "b"], help: "back a page", act: (model) => scroll(model, (page) => 1 - page) },
  { keys: ["pagedown", " "], help: "forward a page", act: (model) => scroll(model, (page) => page - 1) },
  {
    keys: ["home", "g"],
    help: "to the oldest line that is kept",
    act: (model) => scroll({ ...model, activity: { ...model.activity, top: TOP } }, () => 0),
  },
  {
    keys: ["end", "G"],
    help: "follow the end",
    act: (model) => ({ model: { ...model, activity: { ...model.activity, top: null } } }),
  },
]);

/** The keys that open something to read. They work in a reader too. */
export const OPENING: readonly RunBinding[] = [
  {
    keys: ["v"],
    help: "review the artifacts",
    hint: ["v", "view"],
    act: asks({ type: "browse", subject: "artifact" }),
  },
  {
    keys: ["d"],
    help: "review the diff: this phase, the whole run, or since the last look",
    hint: ["d", "diff"],
    act: asks({ type: "browse", subject: "diff" }),
  },
  {
    keys: ["f"],
    help: "read findings and test results",
    hint: ["f", "findings"],
    act: asks({ type: "read", subject: "findings" }),
  },
  { keys: ["a"], help: "read and search the activity", act: asks({ type: "read", subject: "activity" }) },
  { keys: ["P"], help: "read the prompts that were sent", act: asks({ type: "read", subject: "prompts" }) },
];

/** The keys for a panel that does not fit. They work under a dialog too. */
export const PAGING: readonly RunBinding[] = onlyWhen((model) => !isRunning(model), [
  { keys: ["pagedown", " "], help: "scroll a long panel down", act: (model) => scrollPanel(model, 1) },
  { keys: ["pageup", "b"], help: "scroll it up", act: (model) => scrollPanel(model, -1) },
]);

/** The keys of any run at rest. */
export const REVIEWING: readonly RunBinding[] = [
  {
    keys: ["e"],
    help: "edit an artifact in $EDITOR, then validate it again",
    hint: ["e", "edit"],
    when: (model) => powers(model).edit,
    guarded: true,
    act: asks({ type: "pick-artifact" }),
  },
  ...PAGING,
];

/** Ctrl-C. */
export const STOPPING: RunBinding = {
  keys: ["ctrl-c"],
  help: "stop the run, after asking; leave if it is not running",
  act: (model) => {
    if (!isRunning(model)) return { model, effect: { type: "leave" } };
    const detail = "Its work is kept, and you can resume it.";
    const dialog = { type: "confirm", question: "Stop the run?", detail, effect: { type: "stop" } } as const;
    return { model: { ...model, dialog, opened: null } };
  },
};

/** The way out. */
export const LEAVING: RunBinding = {
  keys: ["q"],
  help: "leave; the run goes on or keeps waiting",
  hint: ["q", "leave"],
  act: leave,
};

function leave(model: RunModel): RunUpdate {
  const effect = { type: "leave" } as const;
  if (model.postponed === 0) return { model, effect };
  const detail = "A drop or an undo of yours waits for the validation to end. If you leave, it is not made.";
  return { model: { ...model, dialog: { type: "confirm", question: "Leave now?", detail, effect } } };
}

function choose(before: RunModel, selected: number): RunUpdate {
  const model = { ...before, selected };
  const { waiting, repository } = model.state;
  if (!waiting) return { model };
  const offer = offers(waiting)[selected];
  const { presentation } = waiting;
  if (!offer.enabled) return { model: { ...before, notice: { level: "info", text: whyDisabled(offer, waiting) } } };
  if (offer.choice === "modify") return { model: { ...model, dialog: { type: "feedback", presentation, step: null } } };
  const whenGreen = offer.choice === "approve" && meansWhenGreen(model.state);
  const delivery = whenGreen ? { whenGreen } : acceptingRisks(waiting);
  const decision = { choice: offer.choice, ...delivery && { delivery } };
  const effect: Effect = { type: "decide", decision, presentation };
  const question = questionBefore(offer.choice, waiting, repository.branch, pending(model.comments).length);
  if (question === null) return { model, effect };
  const detail = discards(offer.choice)
    ? "Its worktree, branch and transcripts are deleted."
    : meetsConflict(model.state)
    ? "As shown, it conflicts and cannot land. Press n, then u, to have the agent resolve that."
    : waiting.delivery
    ? mergeDetail(waiting, whenGreen ? repository.branch : null)
    : "Unsent comments are kept for the next Modify.";
  return { model: { ...model, dialog: { type: "confirm", question, detail, effect } } };
}

function mergeDetail({ panel: { confidence } }: Waiting, moved: string | null): string {
  const condition = moved === null ? "" : `, if the checks and tests are no worse on ${moved} as that is now`;
  return `It lands as one commit${condition}.${confidence.level === "low" ? " Confidence in it is low." : ""}`;
}

function mark(model: RunModel, by: number): RunUpdate {
  return { model: { ...model, selected: (model.selected + by + CHOICES) % CHOICES } };
}

function scroll(model: RunModel, rows: (page: number) => number): RunUpdate {
  const viewport = activityViewport(model, mainArea(model));
  return { model: { ...model, activity: scrollActivity(model.activity, rows(viewport.height), viewport) } };
}

function scrollPanel(model: RunModel, direction: number): RunUpdate {
  const { most, page } = panelScroll(model, mainArea(model));
  const moved = Math.min(model.panelTop, most) + direction * page;
  return { model: { ...model, panelTop: Math.max(0, Math.min(most, moved)) } };
}
