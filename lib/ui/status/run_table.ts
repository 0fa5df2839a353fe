import { basename } from "node:path";
import type { Outlook } from "../../run/outlook.ts";
import { formatCost, formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { clip, columns, type Line, span, type Style, widest } from "../lines/line.ts";
import type { ListedRun } from "./listed_run.ts";
import { standingMark } from "./progress.ts";

/** Where a table is shown. Without a `width` nothing is left out. */
export interface TableOptions {
  withRepositories?: boolean;
  width?: number;
  /** Ids are never cut, so that they can be copied. */
  wholeIds?: boolean;
}

/** A run's row, by the title of each column. */
type Cells = Record<string, Line>;

const PHASE_COLUMNS = 14;
const LEAST_ID_COLUMNS = 12;
const GOAL_COLUMNS = 16;
const LEAST_GOAL_COLUMNS = 6;
const BETWEEN_COLUMNS = 2;

/** The columns that a narrow screen does without, the first to go first. */
const DISPENSABLE = ["AGE", "PHASE"];

const CONFIDENCE_STYLES: Record<string, Style> = { high: "good", medium: "warning", low: "bad" };
const MERGES: Record<Outlook["is"], [word: string, style: Style]> = {
  current: ["clean", "good"],
  clean: ["clean", "good"],
  moved: ["moved", "warning"],
  conflicts: ["conflicts", "bad"],
  gone: ["no branch", "bad"],
};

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
  if (room >= LEAST_GOAL_COLUMNS) return { titles, idColumns: Infinity };
  // The id starts with the goal's first words, so the goal gives way to it.
  return {
    titles: titles.slice(0, -1),
    idColumns: Math.max(LEAST_ID_COLUMNS, widthOf("RUN") + room + BETWEEN_COLUMNS),
  };
}

function cellsOf(run: ListedRun, now: number, withRepository: boolean): Cells {
  const { run_id, status, waiting, usage, size, delivery: { outlook }, queue } = run;
  const [level, flags] = [waiting?.panel.confidence.level, waiting?.panel.flags.length];
  const phase = status === "queued" && queue?.after ? `after ${queue.after}` : run.current_phase;
  return {
    RUN: [span(run_id)],
    STATUS: [standingMark(status, status)],
    PHASE: clip([span(phase)], PHASE_COLUMNS),
    AGE: [span(formatDuration(now - Date.parse(run.created_at)).split(" ")[0], "faint")],
    CONFIDENCE: level ? [span(level, CONFIDENCE_STYLES[level])] : [],
    FLAGS: flags === undefined ? [] : [span(`${flags}`, flags > 0 ? "warning" : "faint")],
    SIZE: size ? [span(`+${size.added} -${size.removed}`)] : [],
    COST: usage.cost_usd === null ? [] : [span(formatCost(usage).replace(" + unknown", "+"))],
    MERGE: outlook ? [span(...MERGES[outlook.is])] : [],
    REPOSITORY: withRepository ? [span(basename(run.repository.root))] : [],
    GOAL: [span(oneLine(run.goal))],
  };
}
