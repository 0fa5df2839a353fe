import { HELP_KEY, type HelpGroup, helpReader } from "../reader/help.ts";
import { CLOSE_KEY, isAbsorbed, pressInReader, readerBindings, READING, type Reading } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, type Described, dispatch } from "../widgets/bindings.ts";
import { bodyArea } from "../widgets/chrome.ts";
import { COMPOSING } from "../widgets/composer.ts";
import { EDITING } from "../widgets/text_box.ts";
import { AIMING, dialogKeys, pressInDialog } from "./dialog_keys.ts";
import type { Opened, RunModel, RunUpdate } from "./model.ts";
import * as keys from "./run_keys.ts";

const hasTabs = ({ opened }: RunModel): boolean => (opened?.reader.tabs.length ?? 0) > 1;

const HELP: keys.RunBinding = {
  ...HELP_KEY,
  when: ({ opened }) => opened?.subject !== "help",
  act: (model) => {
    const opened: Opened = { subject: "help", reader: helpReader(helpGroups(model)), under: model.opened };
    return { model: { ...model, opened } };
  },
};

const ON_THE_RUN = [...keys.DECIDING, ...keys.RESUMING, ...keys.WATCHING, ...keys.OPENING, ...keys.REVIEWING];

/** What the run adds to a reader's own keys. */
const IN_A_READER: readonly keys.RunBinding[] = [
  {
    keys: ["tab", "right", "l"],
    help: "next artifact, or the diff's next scope",
    hint: ["Tab", "next"],
    when: hasTabs,
    act: (model) => turnTab(model, 1),
  },
  { keys: ["shift-tab", "left", "h"], help: "the previous one", when: hasTabs, act: (model) => turnTab(model, -1) },
  {
    keys: ["e"],
    help: "edit this artifact",
    hint: ["e", "edit"],
    when: (model) => keys.isEditable(model) && model.opened?.subject === "artifacts",
    guarded: true,
    act: (model) => ({ model, effect: { type: "edit", artifact: model.opened?.reader.tabs[model.opened.reader.tab] } }),
  },
];

const CLOSE: keys.RunBinding = {
  ...CLOSE_KEY,
  act: (model) => ({ model: { ...model, opened: model.opened?.under ?? null } }),
};

/** The model after a key, and what is then to be done. */
export function update(model: RunModel, key: Key): RunUpdate {
  const { dialog, opened } = model;
  if (opened) {
    const reader = pressInReader(reading(model, opened), key);
    if (reader) return { model: { ...model, opened: { ...opened, reader } } };
  } else if (dialog) {
    const paged = key.text === "" ? dispatch(keys.PAGING, model, key) : undefined;
    return paged ?? pressInDialog(model, dialog, key);
  }
  return dispatch(bindings(model), model, key) ?? { model };
}

/** The keys that work now, for the footer. */
export function workingKeys(model: RunModel): readonly Described[] {
  const { dialog, opened } = model;
  if (!opened) return dialog ? dialogKeys(model, dialog) : active(bindings(model), model);
  const own = active(readerBindings(opened.reader), reading(model, opened));
  return isAbsorbed(opened.reader) ? own : [...own, ...active(bindings(model), model)];
}

/** Every binding of the run's screen, starting with those for what the run is doing now. */
export function helpGroups({ state }: Pick<RunModel, "state">): HelpGroup[] {
  const watching: HelpGroup = ["While it runs", keys.WATCHING];
  const deciding: HelpGroup = ["At a checkpoint", [...keys.DECIDING, ...keys.REVIEWING]];
  const resuming: HelpGroup = ["After a failure or a stop", keys.RESUMING];
  const first = state.status === "running" ? watching : state.status === "waiting" ? deciding : resuming;
  return [
    first,
    ["On any run", [...keys.OPENING, HELP, keys.LEAVING, keys.STOPPING]],
    ...[watching, deciding, resuming].filter((group) => group !== first),
    ["Reading", [...READING, ...IN_A_READER, CLOSE]],
    ["Writing feedback", [...COMPOSING, ...AIMING, ...EDITING]],
  ];
}

function bindings({ opened, state }: RunModel): readonly keys.RunBinding[] {
  if (opened) {
    const others = keys.OPENING.map((binding) => ({ ...binding, hint: undefined }));
    return [...IN_A_READER, ...others, HELP, CLOSE];
  }
  const hint = state.status === "running" ? ["Ctrl-C", "stop"] as const : undefined;
  return [...ON_THE_RUN, { ...keys.STOPPING, hint }, HELP, keys.LEAVING];
}

function reading({ size }: RunModel, { reader }: Opened): Reading {
  return { reader, viewport: readerViewport(reader, bodyArea(size)) };
}

function turnTab(model: RunModel, by: number): RunUpdate {
  if (!model.opened || model.opened.subject === "help") return { model };
  const { subject, reader: { tab, tabs } } = model.opened;
  return { model, effect: { type: "read", subject, tab: (tab + by + tabs.length) % tabs.length } };
}
