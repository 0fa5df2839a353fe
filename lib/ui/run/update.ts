import { hasEngine } from "../../run/status.ts";
import {
  capturesKeys,
  CLOSE_KEY,
  HELP_KEY,
  type HelpGroup,
  helpReader,
  pressInReader,
  READER_KEYS,
  readerBindings,
} from "../reader/reader.ts";
import { fullPage } from "../reader/view.ts";
import { CHANGE_KEYS, COMMENT_KEYS, DIFF_KEYS, pressInReview, reviewKeys, takesEveryKey } from "../review/keys.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, dispatch, type KeyHelp } from "../widgets/page.ts";
import { COMPOSER_KEYS, EDIT_KEYS } from "../widgets/text_box.ts";
import { dialogKeys, pressInDialog, STEP_KEYS } from "./dialog.ts";
import { allowedActions, type OpenReader, type RunModel, type RunUpdate } from "./model.ts";
import { QUESTION_KEYS } from "./questions.ts";
import {
  ACTIVITY_KEYS,
  DECISION_KEYS,
  DELIVERY_KEYS,
  HALTED_KEYS,
  LEAVE_KEY,
  MODIFY_KEY,
  OPEN_KEYS,
  pageUnderDialog,
  PICK_ATTEMPT_KEY,
  RESTING_KEYS,
  type RunBinding,
  STEER_KEY,
  STOP_KEY,
  TOOL_KEYS,
} from "./run_keys.ts";

const hasTabs = ({ opened, review }: RunModel): boolean => ((opened ?? review)?.reader.tabs.length ?? 0) > 1;
const unhinted = (binding: RunBinding): RunBinding => ({ ...binding, hint: undefined });

const HELP: RunBinding = {
  ...HELP_KEY,
  when: ({ opened }) => opened?.subject !== "help",
  act: (model) => {
    const opened: OpenReader = { subject: "help", reader: helpReader(helpGroups(model)), under: model.opened };
    return { model: { ...model, opened } };
  },
};

const RUN_KEYS = [
  ...DECISION_KEYS,
  ...HALTED_KEYS,
  ...QUESTION_KEYS,
  STEER_KEY,
  ...ACTIVITY_KEYS,
  ...OPEN_KEYS,
  ...DELIVERY_KEYS,
  ...TOOL_KEYS,
  ...RESTING_KEYS,
];

const TAB_KEYS: readonly RunBinding[] = [
  {
    keys: ["tab", "right", "l"],
    help: "next artifact or prompt, or the diff's next scope",
    hint: ["Tab", "next"],
    when: hasTabs,
    act: (model) => turnTab(model, 1),
  },
  { keys: ["shift-tab", "left", "h"], help: "the previous one", when: hasTabs, act: (model) => turnTab(model, -1) },
];

const CLOSE: RunBinding = {
  ...CLOSE_KEY,
  act: (model) => ({ model: model.opened ? { ...model, opened: model.opened.under } : { ...model, review: null } }),
};

/** The model after a key, and what is then to be done. */
export function update(model: RunModel, key: Key): RunUpdate {
  const { dialog, opened, review } = model;
  if (dialog) return pageUnderDialog(model, key) ?? pressInDialog(model, dialog, key);
  if (opened) {
    const reader = pressInReader(fullPage(opened.reader, model.size), key);
    if (reader) return { model: { ...model, opened: { ...opened, reader } } };
  } else if (review) {
    const pressed = pressInReview({ ...review, may: allowedActions(model) }, key);
    const notice = pressed?.message ? { level: "info" as const, text: pressed.message } : null;
    if (pressed) return { model: { ...model, review: pressed.review, notice }, effect: pressed.effect };
  }
  return dispatch(bindings(model), model, key) ?? { model };
}

/** The keys that work now, for the footer. */
export function workingKeys(model: RunModel): readonly KeyHelp[] {
  const { dialog, opened, review } = model;
  if (dialog) return dialogKeys(model, dialog);
  const own = active(bindings(model), model);
  if (opened) {
    return [
      ...active(readerBindings(opened.reader), fullPage(opened.reader, model.size)),
      ...capturesKeys(opened.reader) ? [] : own,
    ];
  }
  if (!review) return own;
  const reviewing = reviewKeys({ ...review, may: allowedActions(model) });
  if (takesEveryKey(review)) return reviewing;
  const sending = own.filter((it) => it === MODIFY_KEY || it === PICK_ATTEMPT_KEY);
  const rest = own.filter((it) => !sending.includes(it) && (it !== CLOSE || review.reader.anchor === null));
  return reviewing.toSpliced(2, 0, ...sending).concat(rest);
}

/** Every binding of the run's screen, starting with those for what is on it. */
export function helpGroups({ state, review }: Pick<RunModel, "state" | "review">): HelpGroup[] {
  const watching: HelpGroup = ["While it runs", [STEER_KEY, ...ACTIVITY_KEYS]];
  const deciding: HelpGroup = ["At a checkpoint", [...DECISION_KEYS, ...DELIVERY_KEYS, ...TOOL_KEYS, ...RESTING_KEYS]];
  const resuming: HelpGroup = ["After a failure or a stop", [...HALTED_KEYS, STEER_KEY]];
  const first = hasEngine(state) ? watching : state.status === "waiting" ? deciding : resuming;
  const run: HelpGroup[] = [
    first,
    ["On any run", [...OPEN_KEYS, ...QUESTION_KEYS, HELP, LEAVE_KEY, STOP_KEY]],
    ...[watching, deciding, resuming].filter((group) => group !== first),
  ];
  const reviewing: HelpGroup[] = [
    ["Comments", [...COMMENT_KEYS, MODIFY_KEY]],
    ["In a diff", DIFF_KEYS],
    ["Changing the work", [...CHANGE_KEYS, PICK_ATTEMPT_KEY]],
    ["Reading", [...READER_KEYS, ...TAB_KEYS, CLOSE]],
  ];
  const writing: HelpGroup = ["Writing", [...COMPOSER_KEYS, ...STEP_KEYS, ...EDIT_KEYS]];
  return review ? [...reviewing, ...run, writing] : [...run, ...reviewing, writing];
}

function bindings(model: RunModel): readonly RunBinding[] {
  const { opened, review, state } = model;
  if (opened || review) {
    const tools = TOOL_KEYS.map((it) => opened?.subject === "answers" && it.keys[0] === "A" ? it : unhinted(it));
    const inReview = opened ? [] : [PICK_ATTEMPT_KEY, MODIFY_KEY];
    return [...TAB_KEYS, ...inReview, ...OPEN_KEYS.map(unhinted), ...tools, HELP, CLOSE];
  }
  const hint = hasEngine(state) ? ["Ctrl-C", "stop"] as const : undefined;
  return [...RUN_KEYS, { ...STOP_KEY, hint }, HELP, LEAVE_KEY];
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
