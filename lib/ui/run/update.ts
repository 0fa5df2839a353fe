import { hasEngine } from "../../run/status.ts";
import { HELP_KEY, type HelpGroup, helpReader } from "../reader/help.ts";
import { CLOSE_KEY, isAbsorbed, pressInReader, readerBindings, READING, type Reading } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import { COMMENTING } from "../review/comment_keys.ts";
import { ACTING, WALKING } from "../review/diff_keys.ts";
import { pressInReview, reviewKeys, takesEveryKey } from "../review/update.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, type Described, dispatch } from "../widgets/bindings.ts";
import { bodyArea } from "../widgets/chrome.ts";
import { COMPOSING } from "../widgets/composer.ts";
import { EDITING } from "../widgets/text_box.ts";
import { AIMING, dialogKeys, pressInDialog } from "./dialog_keys.ts";
import { type Opened, powers, type RunModel, type RunUpdate } from "./model.ts";
import * as keys from "./run_keys.ts";
import { MODIFYING, PICKING_ATTEMPT, STEERING, TOOLS } from "./tool_keys.ts";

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
