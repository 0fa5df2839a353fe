import { basename } from "node:path";
import { applying } from "../../evidence/evidence.ts";
import type { Mergeability } from "../../run/delivery.ts";
import type { Clock } from "../../run/progress.ts";
import type { PhaseStatus, RunStatus, StepStatus } from "../../run/status.ts";
import type { RunningCommand } from "../../store/running_commands.ts";
import { count, formatCost, formatDuration, formatTokens, listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { clip, columns, gap, type Line, type Span, span, spread, type Style, widest } from "../lines/line.ts";
import type { ListedRun } from "./run_handle.ts";

/** Where a run, a phase or a step stands. */
type DisplayStatus = RunStatus["status"] | StepStatus["status"];

const LOOKS: Record<DisplayStatus, [mark: string, style: Style]> = {
  pending: ["○", "faint"],
  queued: ["○", "accent"],
  running: ["●", "accent"],
  waiting: ["◆", "warning"],
  interrupted: ["!", "warning"],
  failed: ["✗", "bad"],
  done: ["✓", "good"],
  skipped: ["-", "faint"],
  delivered: ["✓", "good"],
  aborted: ["✗", "faint"],
  rejected: ["✗", "faint"],
};

/** The glyph that tells a status without colour, followed by `words` if there are any. */
export function statusMark(status: DisplayStatus, words: string = ""): Span {
  const [mark, style] = LOOKS[status];
  return span(words === "" ? mark : `${mark} ${words}`, style);
}

/** The run's status with its mark: "◆ waiting at checkpoint 2". */
export function runBadge({ status, waiting }: RunStatus): Span {
  if (status !== "waiting" || !waiting) return statusMark(status, status);
  return statusMark(status, waiting.delivery ? "waiting at Delivery" : `waiting at checkpoint ${waiting.checkpoint}`);
}

/** The current phase has the run's status. */
export function phaseDisplayStatus(state: RunStatus, phase: PhaseStatus): DisplayStatus {
  if (phase.status === "done" || phase.status === "skipped") return phase.status;
  return phase.id === state.current_phase ? state.status : "pending";
}

/** A step is only running while its run is. */
export function stepDisplayStatus(state: RunStatus, step: Pick<StepStatus, "status">): DisplayStatus {
  return step.status === "running" && state.status !== "running" ? "interrupted" : step.status;
}

/** The time that the run, a phase or a step has worked, up to `now`. */
export function workedMs(state: RunStatus, { elapsed_ms, running_since }: Clock, now: number): number {
  const end = state.status === "running" ? now : Date.parse(state.updated_at);
  return elapsed_ms + (running_since === null ? 0 : Math.max(0, end - Date.parse(running_since)));
}

/** A step's id, or for an item of `for_each` its file's name. */
export function shortName(id: string): string {
  return id.split(/:(?!\d+$)|\//).at(-1) ?? "";
}

/** A command that is at work, in at most `rows` rows: what it is and how long it has taken, then the end of its output. */
export function commandLines(running: RunningCommand, now: number, width: number, rows: number): Line[] {
  const { step, command, since, lines } = running;
  const title = [span(`${shortName(step)} `, "faint"), span(command, "strong")];
  const output = lines?.length ? lines.map((text) => span(text)) : [
    span(lines ? "no output yet" : "its output is hidden", "faint"),
  ];
  return [
    spread(title, [gap(1), span(formatDuration(now - Date.parse(since)), "accent")], width),
    ...output.slice(Math.max(0, output.length - rows + 1)).map((text) => clip([span("│ ", "faint"), text], width)),
  ];
}

/** "3/8, 4 at work" for a step that runs once for each file, "task 3 of 7", and "rework 1/2" for one that has sent work back. */
export function stepProgress({ items, task, rework }: StepStatus): string {
  return applying([
    task && `task ${task.number} of ${task.of}`,
    items && `${items.done}/${items.total}`,
    items && items.running > 1 && `${items.running} at work`,
    rework && `rework ${rework.attempt}/${rework.of}`,
  ]).join(", ");
}

/** A row for each task of a step: its mark, its number and its title. */
export function taskRows(state: RunStatus, step: StepStatus): Line[] {
  return state.tasks.filter(({ id }) => id.startsWith(`${step.id}:`)).map((task) => {
    const style = task.status === "pending" || task.status === "skipped" ? "faint" : "plain";
    return [gap(4), statusMark(stepDisplayStatus(state, task)), span(` ${task.number} ${task.title}`, style)];
  });
}

/** The run's tokens and cost. Once an agent has worked without reporting a cost, it says "cost unknown". */
export function spending({ usage }: RunStatus): string[] {
  return usage.turns > 0 && usage.cost_usd === null ? [...spent(usage), "cost unknown"] : spent(usage);
}

/** Tokens and cost, as far as agents reported them. */
export function spent(usage: StepStatus["usage"] & { unpriced_turns: number }): string[] {
  const tokens = usage.input_tokens + usage.output_tokens;
  return applying([
    tokens > 0 && (tokens < 1000 ? count(tokens, "token") : `${formatTokens(tokens)} tokens`),
    usage.cost_usd !== null && formatCost(usage),
  ]);
}

/** What a queued run waits for. */
export function queueNote({ queue }: RunStatus): string {
  return `It starts when ${queue?.after ? `run ${queue.after} has been delivered and ` : ""}a place is free.`;
}

/** Where a table is shown. Without a `width` nothing is left out. */
interface TableOptions {
  withRepositories?: boolean;
  width?: number;
  /** Ids are never cut, so that they can be copied. */
  wholeIds?: boolean;
}

/** A run's row, by the title of each column. */
type Cells = Record<string, Line>;

const PHASE_COLUMNS = 14;
const MIN_ID_COLUMNS = 12;
const GOAL_COLUMNS = 16;
const MIN_GOAL_COLUMNS = 6;
const BETWEEN_COLUMNS = 2;

/** The columns that a narrow screen does without, the first to go first. */
const DISPENSABLE = ["AGE", "PHASE"];

const CONFIDENCE_STYLES: Record<string, Style> = { high: "good", medium: "warning", low: "bad" };
const MERGES: Record<Mergeability["is"], [word: string, style: Style]> = {
  current: ["clean", "good"],
  clean: ["clean", "good"],
  moved: ["moved", "warning"],
  conflicts: ["conflicts", "bad"],
  gone: ["no branch", "bad"],
};
const RUN_CONFLICT: [word: string, style: Style] = ["run conflict", "warning"];

/** A sentence for each waiting run that this one conflicts with. */
export function describeRunConflicts({ conflicts_with = [] }: ListedRun): string[] {
  return conflicts_with.map(({ run_id, paths }) => `conflicts with run ${run_id} in ${listSome(paths, 3)}`);
}

/** What to do about such a conflict. */
export const RUN_CONFLICT_ADVICE = "Whichever is delivered second needs an update.";

/** A heading, then a row for each run. A column that no run fills is left out. The goal comes last, and is cut first. */
export function runTable(runs: readonly ListedRun[], now: number, options: TableOptions = {}): Line[] {
  const rows = runs.map((run) => cellsOf(run, now, options.withRepositories === true));
  const filled = Object.keys(rows[0] ?? {}).filter((title) => rows.some((row) => row[title].length > 0));
  const { titles, idColumns } = options.width === undefined
    ? { titles: filled, idColumns: Infinity }
    : narrowed(rows, filled, options.width);
  const cells = rows.map((row) =>
    titles.map((title) => title === "RUN" && !options.wholeIds ? clip(row.RUN, idColumns) : row[title])
  );
  return columns([titles.map((title) => [span(title, "faint")]), ...cells]);
}

/** The columns that `width` has room for, and how much of it is left for the id. */
function narrowed(rows: Cells[], all: string[], width: number): { titles: string[]; idColumns: number } {
  const widthOf = (title: string): number => Math.max(title.length, widest(rows.map((row) => row[title])));
  let titles = all;
  const roomForGoal = (): number =>
    titles.slice(0, -1).reduce((room, title) => room - widthOf(title) - BETWEEN_COLUMNS, width);
  for (const title of DISPENSABLE) if (roomForGoal() < GOAL_COLUMNS) titles = titles.filter((it) => it !== title);
  const room = roomForGoal();
  if (room >= MIN_GOAL_COLUMNS) return { titles, idColumns: Infinity };
  // The id starts with the goal's first words, so the goal gives way to it.
  return {
    titles: titles.slice(0, -1),
    idColumns: Math.max(MIN_ID_COLUMNS, widthOf("RUN") + room + BETWEEN_COLUMNS),
  };
}

function cellsOf(run: ListedRun, now: number, withRepository: boolean): Cells {
  const { run_id, status, waiting, usage, size, delivery: { outlook }, queue } = run;
  const [level, flags] = [waiting?.panel.confidence.level, waiting?.panel.flags.length];
  const isClean = !outlook || MERGES[outlook.is][1] === "good";
  const merge = isClean && run.conflicts_with?.length ? RUN_CONFLICT : outlook && MERGES[outlook.is];
  const phase = status === "queued" && queue?.after ? `after ${queue.after}` : run.current_phase;
  return {
    RUN: [span(run_id)],
    STATUS: [statusMark(status, status)],
    PHASE: clip([span(phase)], PHASE_COLUMNS),
    AGE: [span(formatDuration(now - Date.parse(run.created_at)).split(" ")[0], "faint")],
    CONFIDENCE: level ? [span(level, CONFIDENCE_STYLES[level])] : [],
    FLAGS: flags === undefined ? [] : [span(`${flags}`, flags > 0 ? "warning" : "faint")],
    SIZE: size ? [span(`+${size.added} -${size.removed}`)] : [],
    COST: usage.cost_usd === null ? [] : [span(formatCost(usage).replace(" + unknown", "+"))],
    MERGE: merge ? [span(...merge)] : [],
    REPOSITORY: withRepository ? [span(basename(run.repository.root))] : [],
    GOAL: [span(oneLine(run.goal))],
  };
}
