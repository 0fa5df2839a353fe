import { isFinished } from "../run/status.ts";
import { count, formatDuration } from "../text/format.ts";
import { oneLine } from "../text/sanitize.ts";
import { gap, type Line, span, spread } from "./lines/line.ts";
import { wrap, wrapText } from "./lines/wrap.ts";
import {
  capturesKeys,
  CLOSE_KEY,
  HELP_KEY,
  type HelpGroup,
  helpReader,
  pressInReader,
  type Reader,
  readerBindings,
} from "./reader/reader.ts";
import { fullPage, viewReader } from "./reader/view.ts";
import { phaseStrip } from "./run/panes.ts";
import { outcomeBody, outcomeTitle, panelBody } from "./status/panel.ts";
import {
  describeRunConflicts,
  queueNote,
  RUN_CONFLICT_ADVICE,
  runBadge,
  runTable,
  spending,
  statusMark,
  workedMs,
} from "./status/progress.ts";
import type { ListedRun, RunHandle, RunList, RunRequest } from "./status/run_handle.ts";
import type { Display } from "./terminal/display.ts";
import { editText } from "./terminal/editor.ts";
import type { Key } from "./terminal/keyboard.ts";
import type { Size } from "./terminal/terminal.ts";
import { around, frame, FRAME_EDGES, listRow, type Viewport } from "./widgets/blocks.ts";
import {
  active,
  type Binding,
  dispatch,
  type KeyHelp,
  type KeyResult,
  ModelPage,
  type PageModel,
  viewPage,
} from "./widgets/page.ts";
import { compose, COMPOSER_KEYS, EDIT_KEYS, type TextBox, textBox, viewComposer } from "./widgets/text_box.ts";

/** All that the list of runs shows. */
interface ListModel extends PageModel {
  readonly runs: readonly ListedRun[];
  readonly now: number;
  readonly selected: number;
  readonly goal: TextBox;
  /** The box for a new goal has the keys. */
  readonly writing: boolean;
  /** The pipelines that a new run can have, and the one chosen; null stands for the configuration's. */
  readonly pipelines: readonly string[];
  readonly pipeline: string | null;
  /** A new run waits for a place in the queue. */
  readonly queue: boolean;
  readonly help: Reader | null;
}

/** What a key on the list asks the page to do. */
type ListEffect =
  | { type: "open"; runId: string }
  | { type: "start"; request: RunRequest }
  | { type: "edit-goal" }
  | { type: "leave" };

/** The result of a key on the list. */
type ListUpdate = KeyResult<ListModel, ListEffect>;

const hasRuns = ({ runs }: ListModel): boolean => runs.length > 0;

const LIST_KEYS: readonly Binding<ListModel, ListUpdate>[] = [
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

const NEW_RUN_KEYS: readonly Binding<ListModel, ListUpdate>[] = [
  { keys: ["tab"], help: "next pipeline", hint: ["Tab", "pipeline"], act: (model) => choosePipeline(model, 1) },
  { keys: ["shift-tab"], help: "previous pipeline", act: (model) => choosePipeline(model, -1) },
  {
    keys: ["ctrl-t"],
    help: "start it now, or put it in the queue",
    hint: ["Ctrl-T", "queue"],
    act: (model) => ({ model: { ...model, queue: !model.queue } }),
  },
];

const LIST_HELP: HelpGroup[] = [
  ["The list of runs", LIST_KEYS],
  ["Writing a goal", [...NEW_RUN_KEYS, ...COMPOSER_KEYS, ...EDIT_KEYS]],
];

/** The list as it opens. With no run to choose, it asks for a goal. */
export function listModel(runs: readonly ListedRun[], size: Size, now: number, pipelines: string[] = []): ListModel {
  const writing = runs.length === 0;
  const unsent = { goal: textBox(), pipelines, pipeline: null, queue: false };
  return { runs, size, now, writing, ...unsent, selected: 0, help: null, notice: null, busy: null };
}

/** The list with newer runs. The run `marked` is selected; by default the same run as before. */
function withRuns(
  model: ListModel,
  runs: readonly ListedRun[],
  now: number,
  marked: string | undefined = model.runs[model.selected]?.run_id,
): ListModel {
  return { ...model, runs, now, selected: Math.max(0, runs.findIndex(({ run_id }) => run_id === marked)) };
}

/** The list with newer runs. If the selected one has ended meanwhile, the next that waits is selected. */
function refreshed(model: ListModel, runs: readonly ListedRun[], now: number): ListModel {
  const before = model.runs.at(model.selected);
  const after = runs.find(({ run_id }) => run_id === before?.run_id);
  if (!before || !after || isFinished(before) || !isFinished(after)) return withRuns(model, runs, now);
  const waiting = new Set(runs.filter((run) => run.waiting).map(({ run_id }) => run_id));
  const next = [...model.runs.slice(model.selected), ...runs].find(({ run_id }) => waiting.has(run_id));
  const text = `${outcomeTitle(after)}.${next ? "" : " No other run waits."}`;
  return { ...withRuns(model, runs, now, next?.run_id), notice: { level: "info", text } };
}

/** The model after a key, and what is then to be done. */
export function updateList(model: ListModel, key: Key): ListUpdate {
  if (model.help) {
    const help = pressInReader(fullPage(model.help, model.size), key);
    return { model: { ...model, help: help ?? (CLOSE_KEY.keys.includes(key.name) ? null : model.help) } };
  }
  if (!model.writing) return dispatch(LIST_KEYS, model, key) ?? { model };
  const chosen = dispatch(NEW_RUN_KEYS, model, key);
  if (chosen) return chosen;
  const { box, action } = compose(model.goal, key);
  const request = { goal: box.text.trim(), pipeline: model.pipeline, queue: model.queue };
  if (action === "send") return { model, effect: { type: "start", request } };
  if (action === "editor") return { model, effect: { type: "edit-goal" } };
  return { model: { ...model, goal: box, writing: action !== "cancel" } };
}

/** The keys that work now, for the footer. */
function listKeys(model: ListModel): readonly KeyHelp[] {
  const { help, writing } = model;
  if (!help) {
    return writing ? [COMPOSER_KEYS[0], ...NEW_RUN_KEYS, ...COMPOSER_KEYS.slice(1)] : active(LIST_KEYS, model);
  }
  return [...active(readerBindings(help), fullPage(help, model.size)), ...(capturesKeys(help) ? [] : [CLOSE_KEY])];
}

function choosePipeline(model: ListModel, by: number): ListUpdate {
  const all = [null, ...model.pipelines];
  return { model: { ...model, pipeline: all[(all.indexOf(model.pipeline) + by + all.length) % all.length] } };
}

function move(model: ListModel, by: number): ListUpdate {
  return { model: { ...model, selected: Math.max(0, Math.min(model.runs.length - 1, model.selected + by)) } };
}

const MIN_HEIGHT_WITH_DETAILS = 14;
const GOAL_ROWS = 3;
const MARK_COLUMNS = 2;

/** The whole screen of the list of runs. */
export function viewList(model: ListModel, ascii: boolean): Line[] {
  const { runs, size, help } = model;
  const counts = (["waiting", "running", "queued", "failed"] as const).flatMap((status) => {
    const amount = runs.filter((run) => run.status === status).length;
    return amount === 0 ? [] : [gap(1), statusMark(status, `${amount} ${status}`), gap(1)];
  });
  const header = [
    spread([span(" Gatehouse", "strong")], counts, size.columns),
    [span(` ${runs[0]?.repository.root ?? "Say what you want built, and review it at each checkpoint."}`, "faint")],
  ];
  const body = (area: Viewport): Line[] => help ? viewReader(help, area) : viewRuns(model, area, ascii);
  return viewPage(model, header, body, listKeys(model));
}

function viewRuns(model: ListModel, area: Viewport, ascii: boolean): Line[] {
  const { runs, selected, now, writing, goal, pipeline, queue } = model;
  const { width, height } = area;
  const status = [
    span("Pipeline: ", "faint"),
    span(pipeline ?? "as configured", "strong"),
    span(" · Start: ", "faint"),
    span(queue ? "from the queue" : "now", "strong"),
  ];
  const labels = { title: "Goal of a new run", placeholder: "What should be built?", status };
  let lower: Line[] = [];
  if (writing) lower = viewComposer(goal, labels, width, Math.min(height, Math.max(3, height >> 1)));
  else if (runs.length > 0 && height >= MIN_HEIGHT_WITH_DETAILS) {
    const rows = Math.max(height >> 1, height - runs.length - 3);
    lower = details(runs[selected], now, { width, height: rows }, ascii);
  }
  const own = height - lower.length;
  const [heading, ...rows] = runTable(runs, now, { width: width - FRAME_EDGES - MARK_COLUMNS });
  const listed = rows.map((row, index) => listRow(row, index === selected && !writing, width - FRAME_EDGES));
  const pane = {
    title: [span("Runs", writing ? "strong" : "heading")],
    body: runs.length === 0
      ? [[span("This repository has no runs yet.", "faint")]]
      : [[gap(MARK_COLUMNS), ...heading], ...around(listed, selected, own - 3)],
    status: runs.length === 0 ? [] : [span(`${selected + 1} of ${count(runs.length, "run")}`, "faint")],
    border: writing ? "faint" as const : "accent" as const,
  };
  return [...frame(pane, width, own), ...lower];
}

function details(state: ListedRun, now: number, { width, height }: Viewport, ascii: boolean): Line[] {
  const room = width - FRAME_EDGES;
  const facts = [state.mode, state.agent, formatDuration(workedMs(state, state, now)), ...spending(state)];
  const conflicts = describeRunConflicts(state);
  const summary = state.waiting
    ? panelBody(state.waiting.panel, room, ascii)
    : state.status === "queued"
    ? wrap([span(queueNote(state))], room)
    : outcomeBody(state, room, height);
  const body = [
    ...wrap([span(oneLine(state.goal, 600), "strong")], room).slice(0, GOAL_ROWS),
    [span(facts.filter(Boolean).join(" · "), "faint")],
    phaseStrip(state, room),
    ...conflicts.length > 0
      ? wrapText(`It ${conflicts.join("; it ")}. ${RUN_CONFLICT_ADVICE}`, room, "warning", [span("! ", "warning")])
      : [],
    ...(state.status === "running" ? [] : [[], ...summary]),
  ];
  return frame({ title: [span(state.run_id, "strong"), gap(2), runBadge(state)], body }, width, height);
}

/** Listing reads every run's state, so it is done less often than the display polls. */
const REFRESH_MS = 1000;

/** The list of a repository's runs. It leaves the display when a run is chosen, or the person quits. */
export class ListPage extends ModelPage<ListModel, ListEffect> {
  readonly #list: RunList;
  #chosen: RunHandle | null = null;
  /** The first refresh comes early, to show the sizes that git has worked out by then. */
  #refreshAt = Date.now() + REFRESH_MS / 4;

  constructor(display: Display, list: RunList) {
    super(display, listModel(list.runs(), display.size(), Date.now(), list.pipelines));
    this.#list = list;
  }

  /** Shows the list until a run is opened or started; null if the person quits. */
  async choose(): Promise<RunHandle | null> {
    this.#chosen = null;
    await this.display.show(this);
    // The list is out of date by the time that it is shown again.
    this.#refreshAt = 0;
    return this.#chosen;
  }

  poll(): void {
    const now = Date.now();
    if (now < this.#refreshAt) return;
    this.#refreshAt = now + REFRESH_MS;
    this.model = refreshed(this.model, this.#list.runs(), now);
  }

  question(): string {
    return "list";
  }

  protected update(model: ListModel, key: Key): ListUpdate {
    return updateList(model, key);
  }

  protected render(model: ListModel): Line[] {
    return viewList(model, this.display.theme.ascii);
  }

  protected async perform(effect: ListEffect): Promise<void> {
    if (effect.type === "edit-goal") {
      const text = await this.display.lend((env) => editText(this.model.goal.text, env));
      this.model = { ...this.model, goal: textBox(text) };
      return;
    }
    if (effect.type === "open") this.#chosen = this.#list.open(effect.runId);
    if (effect.type === "start") {
      const started = await this.whileBusy("Starting the run", () => this.#list.start(effect.request));
      const listed = withRuns(this.model, this.#list.runs(), Date.now(), started.state().run_id);
      this.model = { ...listed, goal: textBox(), writing: false };
      // Whoever queues one run may well have another.
      if (effect.request.queue) return;
      this.#chosen = started;
    }
    this.display.leave();
  }
}
