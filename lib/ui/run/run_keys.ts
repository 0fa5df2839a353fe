import { pendingAnswers } from "../../run/brief.ts";
import { acceptingRisks, WITHOUT_COMMIT } from "../../run/delivery.ts";
import type { Waiting } from "../../run/panel.ts";
import { hasEngine, isHalted, type RunStatus } from "../../run/status.ts";
import { formatPlace, pending } from "../../store/comment.ts";
import { selectedTarget, spansFiles } from "../review/navigate.ts";
import { discards, meansWhenGreen, meetsConflict, offers, questionBefore, whyDisabled } from "../status/choices.ts";
import type { Key } from "../terminal/keyboard.ts";
import { TOP, type Viewport } from "../widgets/blocks.ts";
import { type Binding, bodyArea, dispatch } from "../widgets/page.ts";
import { textBox } from "../widgets/text_box.ts";
import { scrollActivity } from "./activity.ts";
import {
  allowedActions,
  attemptLabel,
  type Effect,
  type RunModel,
  type RunUpdate,
  steerable,
  withMessage,
} from "./model.ts";
import { activityViewport, layOut, panelScroll } from "./panes.ts";
import { scrollQuestion } from "./questions.ts";
import { showingAnswers } from "./subjects.ts";

/** A binding of the run's screen. */
export type RunBinding = Binding<RunModel, RunUpdate>;

const CHOICES = 4;

/** A question box in which nothing has been typed yet. It may be refilled. */
const UNTOUCHED_QUESTION = /^(About .*: )?$/;

const isRunning = ({ state }: RunModel): boolean => hasEngine(state);
const isWaiting = ({ state }: RunModel): boolean => state.status === "waiting";
const mainArea = (model: RunModel): Viewport => layOut(model, bodyArea(model.size)).main;
const causes = (effect: Effect) => (model: RunModel): RunUpdate => ({ model, effect });
const onlyWhen = (when: (model: RunModel) => boolean, bindings: RunBinding[]): RunBinding[] =>
  bindings.map((binding) => ({ ...binding, when }));

/** The keys that answer a checkpoint. */
export const DECISION_KEYS: readonly RunBinding[] = onlyWhen(isWaiting, [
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
export const DELIVERY_KEYS: readonly RunBinding[] = [
  {
    keys: ["m"],
    help: "at Delivery, edit the commit message in $EDITOR",
    hint: ["m", "message"],
    when: ({ state }) => state.waiting?.commit !== undefined,
    guarded: true,
    act: causes({ type: "edit-message" }),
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
      return confirmFirst(model, question, detail, { type: "update" });
    },
  },
];

/** The keys of a run that has failed or was interrupted. */
export const HALTED_KEYS: readonly RunBinding[] = onlyWhen(({ state }) => isHalted(state), [
  {
    keys: ["r"],
    help: "validate the files and go on",
    hint: ["r", "resume"],
    guarded: true,
    act: causes({ type: "resume" }),
  },
]);

/** The keys of a run at work. */
export const ACTIVITY_KEYS: readonly RunBinding[] = onlyWhen(isRunning, [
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
export const OPEN_KEYS: readonly RunBinding[] = [
  {
    keys: ["v"],
    help: "review the artifacts",
    hint: ["v", "view"],
    act: causes({ type: "browse", subject: "artifact" }),
  },
  {
    keys: ["d"],
    help: "review the diff: this phase, the whole run, or since the last look",
    hint: ["d", "diff"],
    act: causes({ type: "browse", subject: "diff" }),
  },
  {
    keys: ["f"],
    help: "read findings and test results",
    hint: ["f", "findings"],
    act: causes({ type: "read", subject: "findings" }),
  },
  { keys: ["a"], help: "read and search the activity", act: causes({ type: "read", subject: "activity" }) },
  { keys: ["P"], help: "read the prompts that were sent", act: causes({ type: "read", subject: "prompts" }) },
];

/** The keys for a panel that does not fit. */
const PANEL_KEYS: readonly RunBinding[] = onlyWhen((model) => !isRunning(model), [
  { keys: ["pagedown", " "], help: "scroll a long panel down", act: (model) => scrollPanel(model, 1) },
  { keys: ["pageup", "b"], help: "scroll it up", act: (model) => scrollPanel(model, -1) },
]);

/** Under a dialog, those keys scroll a long question first, and otherwise the panel. */
export function pageUnderDialog(model: RunModel, key: Key): RunUpdate | undefined {
  const pages = key.name === "pagedown" ? 1 : key.name === "pageup" ? -1 : 0;
  const scrolled = pages !== 0 &&
    scrollQuestion(model, pages, model.opened || model.review ? bodyArea(model.size) : mainArea(model));
  if (scrolled) return { model: scrolled };
  return key.text === "" ? dispatch(PANEL_KEYS, model, key) : undefined;
}

/** The keys of any run at rest. */
export const RESTING_KEYS: readonly RunBinding[] = [
  {
    keys: ["e"],
    help: "edit an artifact in $EDITOR, then validate it again",
    hint: ["e", "edit"],
    when: (model) => allowedActions(model).edit,
    guarded: true,
    act: causes({ type: "pick-artifact" }),
  },
  ...PANEL_KEYS,
];

/** The tools for deciding. They work in a review too. */
export const TOOL_KEYS: readonly RunBinding[] = [
  {
    keys: ["A"],
    help: "ask the agent a question; no file changes",
    hint: ["A", "ask"],
    when: isWaiting,
    act: openQuestion,
  },
  {
    keys: ["T"],
    help: "run the tests",
    when: (model) => isWaiting(model) && model.opened?.reader.tabs[0] !== "Tests · running",
    guarded: true,
    act: causes({ type: "test" }),
  },
  {
    keys: ["!"],
    help: "open a shell in the worktree; what you change is validated",
    when: (model) => allowedActions(model).edit,
    guarded: true,
    act: causes({ type: "shell" }),
  },
  {
    keys: ["S"],
    help: "at Delivery: read the sealed tests",
    when: ({ state }) => state.waiting?.delivery === true || state.status === "delivered",
    act: causes({ type: "read", subject: "sealed" }),
  },
];

/** The key that tells an agent to change course. */
export const STEER_KEY: RunBinding = {
  keys: ["i"],
  help: "steer: end the agent's turn, and tell it what to do instead",
  hint: ["i", "steer"],
  when: ({ state, validating }) => (state.status === "running" && !validating) || isHalted(state),
  act: (model) => ({ model: { ...model, dialog: { type: "steer", step: steerable(model.state)[0] ?? null } } }),
};

/** Modify, from within a review. It only opens the box, under the panel. */
export const MODIFY_KEY: RunBinding = {
  keys: ["2"],
  help: "send the pending comments with Modify",
  hint: ["2", "send"],
  when: ({ state, comments }) => state.waiting?.choices.includes("modify") === true && pending(comments).length > 0,
  guarded: true,
  act: (model) => {
    const dialog = { type: "feedback", presentation: model.state.waiting?.presentation ?? 0, step: null } as const;
    return { model: { ...model, review: null, selected: 1, dialog } };
  },
};

/** Takes the attempt of another builder, while it is being read. */
export const PICK_ATTEMPT_KEY: RunBinding = {
  keys: ["p"],
  help: "on another builder's attempt: pick it, in place of the chosen one",
  hint: ["p", "pick this attempt"],
  when: (model) => pickable(model) !== undefined,
  guarded: true,
  act: (model) => {
    const { agent = "", summary = "" } = pickable(model) ?? {};
    const presentation = model.state.waiting?.presentation ?? 0;
    const effect: Effect = { type: "decide", decision: { choice: "pick", agent }, presentation };
    const detail = `${summary}. It replaces the present work, which is kept under a ref.`;
    return confirmFirst(model, `Pick the attempt by ${agent}?`, detail, effect);
  },
};

/** Ctrl-C. */
export const STOP_KEY: RunBinding = {
  keys: ["ctrl-c"],
  help: "stop the run, after asking; leave if it is not running",
  act: (model) => {
    if (!isRunning(model)) return { model, effect: { type: "leave" } };
    const detail = "Its work is kept, and you can resume it.";
    return confirmFirst({ ...model, opened: null }, "Stop the run?", detail, { type: "stop" });
  },
};

/** The way out. */
export const LEAVE_KEY: RunBinding = {
  keys: ["q"],
  help: "leave; the run goes on or keeps waiting",
  hint: ["q", "leave"],
  act: leave,
};

/** Asks a yes-or-no question, and causes `effect` on a yes. */
function confirmFirst(model: RunModel, question: string, detail: string, effect: Effect): RunUpdate {
  return { model: { ...model, dialog: { type: "confirm", question, detail, effect } } };
}

function leave(model: RunModel): RunUpdate {
  const effect = { type: "leave" } as const;
  if (model.postponed === 0) return { model, effect };
  const detail = "A drop or an undo of yours waits for the validation to end. If you leave, it is not made.";
  return confirmFirst(model, "Leave now?", detail, effect);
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
  const question = questionBefore(
    offer.choice,
    waiting,
    repository.branch,
    pending(model.comments).length,
    pendingAnswers(model.state),
  );
  if (question === null) return { model, effect };
  const detail = discards(offer.choice)
    ? "Its worktree, branch and transcripts are deleted."
    : meetsConflict(model.state)
    ? "As shown, it conflicts and cannot land. Press n, then u, to have the agent resolve that."
    : waiting.delivery
    ? mergeDetail(waiting, whenGreen ? repository.branch : null)
    : `Unsent ${pendingAnswers(model.state) > 0 ? "answers and " : ""}comments are kept for the next Modify.`;
  const withTests: Effect | undefined = offer.choice === "approve" && waiting.delivery && waiting.panel.only_sealed
    ? { ...effect, decision: { ...decision, delivery: { ...delivery, withTests: true } } }
    : undefined;
  const hasTasks = model.state.tasks.some(({ commit }) => commit !== null) && !waiting.commit?.no_commit;
  const asCommits: Effect | undefined = offer.choice === "approve" && waiting.delivery && hasTasks
    ? { ...effect, decision: { ...decision, delivery: { ...delivery, commits: true } } }
    : undefined;
  const offered = (asCommits ? " With c, each task gets a commit of its own." : "") +
    (withTests ? " Only the sealed tests hold this change: t adds them to the commit." : "");
  const dialog = { type: "confirm", question, detail: detail + offered, effect, withTests, asCommits } as const;
  return { model: { ...model, dialog } };
}

function mergeDetail({ commit, panel: { confidence } }: Waiting, moved: string | null): string {
  const condition = moved === null ? "" : `, if the checks and tests are no worse on ${moved} as that is now`;
  const what = commit?.no_commit
    ? `This will ${WITHOUT_COMMIT[commit.no_commit]}`
    : `It lands as one commit${condition}`;
  return `${what}.${confidence.level === "low" ? " Confidence in it is low." : ""}`;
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

function pickable({ state, review }: RunModel): RunStatus["candidates"][number] | undefined {
  if (!state.waiting || review?.subject.is !== "diff") return undefined;
  const label = review.reader.tabs[review.reader.tab];
  return state.candidates.find(({ agent, chosen, outdated }) => !chosen && !outdated && attemptLabel(agent) === label);
}

function openQuestion(model: RunModel): RunUpdate {
  const { review, opened, exchanges } = model;
  if (model.unreadAnswer || exchanges.some(({ answer }) => answer === null)) return { model: showingAnswers(model) };
  const target = review && !opened && allowedActions(model).comment && !spansFiles(review)
    ? selectedTarget(review).target
    : null;
  const about = target?.path ? `About ${formatPlace(target)}: ` : "";
  const box = UNTOUCHED_QUESTION.test(model.messages.ask.text) ? textBox(about) : model.messages.ask;
  const shown = exchanges.length > 0 && about === "" ? showingAnswers(model) : model;
  return { model: { ...withMessage(shown, "ask", box), dialog: { type: "ask", step: null } } };
}
