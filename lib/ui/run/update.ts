import { hasEngine, isHalted, type RunStatus } from "../../run/status.ts";
import { formatPlace, pending } from "../../store/review/comment.ts";
import {
  CLOSE_KEY,
  HELP_KEY,
  type HelpGroup,
  helpReader,
  isAbsorbed,
  pressInReader,
  readerBindings,
  READING,
  type Reading,
} from "../reader/reader.ts";
import { readerViewport } from "../reader/view.ts";
import { ACTING, COMMENTING, pressInReview, reviewKeys, takesEveryKey, WALKING } from "../review/keys.ts";
import { selectedTarget, spansFiles } from "../review/navigate.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, bodyArea, type Described, dispatch } from "../widgets/page.ts";
import { COMPOSING, EDITING, textBox } from "../widgets/text_box.ts";
import { AIMING, dialogKeys, pressInDialog } from "./dialog.ts";
import { attemptLabel, type Opened, powers, type RunModel, type RunUpdate, steerable, withMessage } from "./model.ts";
import * as keys from "./run_keys.ts";
import type { RunBinding } from "./run_keys.ts";
import { showingAnswers } from "./subjects.ts";

const isWaiting = ({ state }: RunModel): boolean => state.waiting !== null;
/** A box that holds no more than this was only opened, and is filled in anew. */
const ONLY_A_PLACE = /^(About .*: )?$/;

/** The tools for deciding. They work in a review too. */
export const TOOLS: readonly RunBinding[] = [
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
    act: (model) => ({ model, effect: { type: "test" } }),
  },
  {
    keys: ["!"],
    help: "open a shell in the worktree; what you change is validated",
    when: (model) => powers(model).edit,
    guarded: true,
    act: (model) => ({ model, effect: { type: "shell" } }),
  },
  {
    keys: ["S"],
    help: "at Delivery: read the sealed tests",
    when: ({ state }) => state.waiting?.delivery === true || state.status === "delivered",
    act: (model) => ({ model, effect: { type: "read", subject: "sealed" } }),
  },
];

/** The key that tells an agent to change course. */
export const STEERING: RunBinding = {
  keys: ["i"],
  help: "steer: end the agent's turn, and tell it what to do instead",
  hint: ["i", "steer"],
  when: ({ state, validating }) => (state.status === "running" && !validating) || isHalted(state),
  act: (model) => ({ model: { ...model, dialog: { type: "steer", step: steerable(model.state)[0] ?? null } } }),
};

/** Modify, from within a review. It only opens the box, under the panel. */
export const MODIFYING: RunBinding = {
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
export const PICKING_ATTEMPT: RunBinding = {
  keys: ["p"],
  help: "on another builder's attempt: pick it, in place of the chosen one",
  hint: ["p", "pick this attempt"],
  when: (model) => pickable(model) !== undefined,
  guarded: true,
  act: (model) => {
    const { agent = "", summary = "" } = pickable(model) ?? {};
    const effect = {
      type: "decide",
      decision: { choice: "pick", agent },
      presentation: model.state.waiting?.presentation ?? 0,
    } as const;
    const detail = `${summary}. It replaces the present work, which is kept under a ref.`;
    return {
      model: { ...model, dialog: { type: "confirm", question: `Pick the attempt by ${agent}?`, detail, effect } },
    };
  },
};

const hasTabs = ({ opened, review }: RunModel): boolean => ((opened ?? review)?.reader.tabs.length ?? 0) > 1;
const unhinted = (binding: keys.RunBinding): keys.RunBinding => ({ ...binding, hint: undefined });

const HELP: keys.RunBinding = {
  ...HELP_KEY,
  when: ({ opened }) => opened?.subject !== "help",
  act: (model) => {
    const opened: Opened = { subject: "help", reader: helpReader(helpGroups(model)), under: model.opened };
    return { model: { ...model, opened } };
  },
};

const ON_THE_RUN = [
  ...keys.DECIDING,
  ...keys.RESUMING,
  STEERING,
  ...keys.WATCHING,
  ...keys.OPENING,
  ...keys.PREPARING,
  ...TOOLS,
  ...keys.REVIEWING,
];

const TURNING: readonly keys.RunBinding[] = [
  {
    keys: ["tab", "right", "l"],
    help: "next artifact or prompt, or the diff's next scope",
    hint: ["Tab", "next"],
    when: hasTabs,
    act: (model) => turnTab(model, 1),
  },
  { keys: ["shift-tab", "left", "h"], help: "the previous one", when: hasTabs, act: (model) => turnTab(model, -1) },
];

const CLOSE: keys.RunBinding = {
  ...CLOSE_KEY,
  act: (model) => ({ model: model.opened ? { ...model, opened: model.opened.under } : { ...model, review: null } }),
};

/** The model after a key, and what is then to be done. */
export function update(model: RunModel, key: Key): RunUpdate {
  const { dialog, opened, review } = model;
  if (dialog) {
    const paged = key.text === "" ? dispatch(keys.PAGING, model, key) : undefined;
    return paged ?? pressInDialog(model, dialog, key);
  }
  if (opened) {
    const reader = pressInReader(reading(model, opened), key);
    if (reader) return { model: { ...model, opened: { ...opened, reader } } };
  } else if (review) {
    const pressed = pressInReview({ ...review, may: powers(model) }, key);
    const notice = pressed?.told ? { level: "info" as const, text: pressed.told } : null;
    if (pressed) return { model: { ...model, review: pressed.review, notice }, effect: pressed.effect };
  }
  return dispatch(bindings(model), model, key) ?? { model };
}

/** The keys that work now, for the footer. */
export function workingKeys(model: RunModel): readonly Described[] {
  const { dialog, opened, review } = model;
  if (dialog) return dialogKeys(model, dialog);
  const own = active(bindings(model), model);
  if (opened) {
    return [...active(readerBindings(opened.reader), reading(model, opened)), ...isAbsorbed(opened.reader) ? [] : own];
  }
  if (!review) return own;
  const reviewing = reviewKeys({ ...review, may: powers(model) });
  if (takesEveryKey(review)) return reviewing;
  const sending = own.filter((it) => it === MODIFYING || it === PICKING_ATTEMPT);
  const rest = own.filter((it) => !sending.includes(it) && (it !== CLOSE || review.reader.anchor === null));
  return reviewing.toSpliced(2, 0, ...sending).concat(rest);
}

/** Every binding of the run's screen, starting with those for what is on it. */
export function helpGroups({ state, review }: Pick<RunModel, "state" | "review">): HelpGroup[] {
  const watching: HelpGroup = ["While it runs", [STEERING, ...keys.WATCHING]];
  const deciding: HelpGroup = ["At a checkpoint", [...keys.DECIDING, ...keys.PREPARING, ...TOOLS, ...keys.REVIEWING]];
  const resuming: HelpGroup = ["After a failure or a stop", [...keys.RESUMING, STEERING]];
  const first = hasEngine(state) ? watching : state.status === "waiting" ? deciding : resuming;
  const run: HelpGroup[] = [
    first,
    ["On any run", [...keys.OPENING, HELP, keys.LEAVING, keys.STOPPING]],
    ...[watching, deciding, resuming].filter((group) => group !== first),
  ];
  const reviewing: HelpGroup[] = [
    ["Comments", [...COMMENTING, MODIFYING]],
    ["In a diff", WALKING],
    ["Changing the work", [...ACTING, PICKING_ATTEMPT]],
    ["Reading", [...READING, ...TURNING, CLOSE]],
  ];
  return [...review ? [...reviewing, ...run] : [...run, ...reviewing], ["Writing", [
    ...COMPOSING,
    ...AIMING,
    ...EDITING,
  ]]];
}

function bindings(model: RunModel): readonly keys.RunBinding[] {
  const { opened, review, state } = model;
  if (opened || review) {
    const tools = TOOLS.map((it) => opened?.subject === "answers" && it.keys[0] === "A" ? it : unhinted(it));
    return [
      ...TURNING,
      ...opened ? [] : [PICKING_ATTEMPT, MODIFYING],
      ...keys.OPENING.map(unhinted),
      ...tools,
      HELP,
      CLOSE,
    ];
  }
  const hint = hasEngine(state) ? ["Ctrl-C", "stop"] as const : undefined;
  return [...ON_THE_RUN, { ...keys.STOPPING, hint }, HELP, keys.LEAVING];
}

function reading({ size }: RunModel, { reader }: Opened): Reading {
  return { reader, viewport: readerViewport(reader, bodyArea(size)) };
}

function turnTab(model: RunModel, by: number): RunUpdate {
  const { opened, review } = model;
  const { tab: current = 0, tabs = [] } = (opened ?? review)?.reader ?? {};
  const tab = (current + by + tabs.length) % tabs.length;
  if (opened?.subject === "prompts" || opened?.subject === "sealed") {
    return { model, effect: { type: "read", subject: opened.subject, tab } };
  }
  return review ? { model, effect: { type: "browse", subject: review.subject.is, tab } } : { model };
}

function pickable({ state, review }: RunModel): RunStatus["candidates"][number] | undefined {
  if (!state.waiting || review?.subject.is !== "diff") return undefined;
  const label = review.reader.tabs[review.reader.tab];
  return state.candidates.find(({ agent, chosen, outdated }) => !chosen && !outdated && attemptLabel(agent) === label);
}

function openQuestion(model: RunModel): RunUpdate {
  const { review, opened, exchanges } = model;
  if (model.unreadAnswer || exchanges.some(({ answer }) => answer === null)) return { model: showingAnswers(model) };
  const target = review && !opened && powers(model).comment && !spansFiles(review)
    ? selectedTarget(review).target
    : null;
  const about = target?.path ? `About ${formatPlace(target)}: ` : "";
  const box = ONLY_A_PLACE.test(model.messages.ask.text) ? textBox(about) : model.messages.ask;
  const shown = exchanges.length > 0 && about === "" ? showingAnswers(model) : model;
  return { model: { ...withMessage(shown, "ask", box), dialog: { type: "ask" } } };
}
