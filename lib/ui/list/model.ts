import { HELP_KEY, type HelpGroup, helpReader } from "../reader/help.ts";
import { CLOSE_KEY, isAbsorbed, pressInReader, type Reader, readerBindings, type Reading } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import type { ListedRun } from "../status/listed_run.ts";
import type { Key } from "../terminal/keyboard.ts";
import type { Size } from "../terminal/terminal.ts";
import { active, type Binding, type Described, dispatch } from "../widgets/bindings.ts";
import { bodyArea, type PageModel, type Update } from "../widgets/chrome.ts";
import { compose, COMPOSING } from "../widgets/composer.ts";
import { EDITING, type TextBox, textBox } from "../widgets/text_box.ts";

/** All that the list of runs shows. */
export interface ListModel extends PageModel {
  readonly runs: readonly ListedRun[];
  readonly now: number;
  readonly selected: number;
  readonly goal: TextBox;
  /** The box for a new goal has the keys. */
  readonly writing: boolean;
  /** The pipelines that a new run can have, and the one chosen; null stands for the configuration's. */
  readonly pipelines: readonly string[];
  readonly pipeline: string | null;
  readonly help: Reader | null;
}

/** What the list asks of the world. */
export type ListEffect =
  | { type: "open"; runId: string }
  | { type: "start"; goal: string; pipeline: string | null }
  | { type: "edit-goal" }
  | { type: "leave" };

/** The result of a key on the list. */
export type ListUpdate = Update<ListModel, ListEffect>;

const hasRuns = ({ runs }: ListModel): boolean => runs.length > 0;

const LISTING: readonly Binding<ListModel, ListUpdate>[] = [
  {
    keys: ["enter", "right", "l"],
    help: "open the run",
    hint: ["Enter", "open"],
    when: hasRuns,
    act: (model) => ({ model, effect: { type: "open", runId: model.runs[model.selected].run_id } }),
  },
  { keys: ["down", "j"], help: "next run", hint: ["j/k", "move"], when: hasRuns, act: (model) => move(model, 1) },
  { keys: ["up", "k"], help: "previous run", act: (model) => move(model, -1) },
  { keys: ["home", "g"], help: "first run", act: (model) => move(model, -Infinity) },
  { keys: ["end", "G"], help: "last run", act: (model) => move(model, Infinity) },
  {
    keys: ["n"],
    help: "type the goal of a new run",
    hint: ["n", "new run"],
    act: (model) => ({ model: { ...model, writing: true } }),
  },
  { ...HELP_KEY, act: (model) => ({ model: { ...model, help: helpReader(LIST_HELP) } }) },
  {
    keys: ["q", "ctrl-c"],
    help: "quit; runs go on or keep waiting",
    hint: ["q", "quit"],
    act: (model) => ({ model, effect: { type: "leave" } }),
  },
];

const CHOOSING: readonly Binding<ListModel, ListUpdate>[] = [
  { keys: ["tab"], help: "next pipeline", hint: ["Tab", "pipeline"], act: (model) => choosePipeline(model, 1) },
  { keys: ["shift-tab"], help: "previous pipeline", act: (model) => choosePipeline(model, -1) },
];

const LIST_HELP: HelpGroup[] = [
  ["The list of runs", LISTING],
  ["Writing a goal", [...CHOOSING, ...COMPOSING, ...EDITING]],
];

/** The list as it opens. With no run to choose, it asks for a goal. */
export function listModel(runs: readonly ListedRun[], size: Size, now: number, pipelines: string[] = []): ListModel {
  const writing = runs.length === 0;
  const unsent = { goal: textBox(), pipelines, pipeline: null };
  return { runs, size, now, writing, ...unsent, selected: 0, help: null, notice: null, busy: null };
}

/** The list with newer runs. The mark goes to the run `marked`, or stays on its own when the order changes. */
export function withRuns(
  model: ListModel,
  runs: readonly ListedRun[],
  now: number,
  marked: string | undefined = model.runs[model.selected]?.run_id,
): ListModel {
  return { ...model, runs, now, selected: Math.max(0, runs.findIndex(({ run_id }) => run_id === marked)) };
}

/** The model after a key, and what is then to be done. */
export function updateList(model: ListModel, key: Key): ListUpdate {
  if (model.help) {
    const help = pressInReader(reading(model, model.help), key);
    return { model: { ...model, help: help ?? (CLOSE_KEY.keys.includes(key.name) ? null : model.help) } };
  }
  if (!model.writing) return dispatch(LISTING, model, key) ?? { model };
  const chosen = dispatch(CHOOSING, model, key);
  if (chosen) return chosen;
  const { box, wish } = compose(model.goal, key);
  if (wish === "send") return { model, effect: { type: "start", goal: box.text.trim(), pipeline: model.pipeline } };
  if (wish === "editor") return { model, effect: { type: "edit-goal" } };
  return { model: { ...model, goal: box, writing: wish !== "cancel" } };
}

/** The keys that work now, for the footer. */
export function listKeys(model: ListModel): readonly Described[] {
  const { help, writing } = model;
  if (!help) return writing ? [COMPOSING[0], ...CHOOSING, ...COMPOSING.slice(1)] : active(LISTING, model);
  return [...active(readerBindings(help), reading(model, help)), ...(isAbsorbed(help) ? [] : [CLOSE_KEY])];
}

function reading({ size }: ListModel, reader: Reader): Reading {
  return { reader, viewport: readerViewport(reader, bodyArea(size)) };
}

function choosePipeline(model: ListModel, by: number): ListUpdate {
  const all = [null, ...model.pipelines];
  return { model: { ...model, pipeline: all[(all.indexOf(model.pipeline) + by + all.length) % all.length] } };
}

function move(model: ListModel, by: number): ListUpdate {
  return { model: { ...model, selected: Math.max(0, Math.min(model.runs.length - 1, model.selected + by)) } };
}
