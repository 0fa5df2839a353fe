import type { RunStatus } from "../../run/status.ts";
import { count, formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { gap, type Line, span, spread } from "../lines/line.ts";
import { wrap } from "../lines/wrap.ts";
import { viewReader } from "../reader/reader_view.ts";
import { phaseStrip } from "../run/rail.ts";
import { outcomeBody } from "../status/outcome.ts";
import { panelBody } from "../status/panel.ts";
import { elapsedMs, queueNote, runStanding, spending, standingMark } from "../status/progress.ts";
import { runTable } from "../status/run_table.ts";
import type { Viewport } from "../widgets/blocks.ts";
import { viewPage } from "../widgets/chrome.ts";
import { viewComposer } from "../widgets/composer.ts";
import { around, frame, FRAME_EDGES, listRow } from "../widgets/frame.ts";
import { listKeys, type ListModel } from "./model.ts";

const LEAST_HEIGHT_WITH_DETAILS = 14;
const GOAL_ROWS = 3;
const MARK_COLUMNS = 2;

/** The whole screen of the list of runs. */
export function viewList(model: ListModel, ascii: boolean): Line[] {
  const { runs, size, help } = model;
  const tally = (["waiting", "running", "queued", "failed"] as const).flatMap((status) => {
    const amount = runs.filter((run) => run.status === status).length;
    return amount === 0 ? [] : [gap(1), standingMark(status, `${amount} ${status}`), gap(1)];
  });
  const header = [
    spread([span(" Gatehouse", "strong")], tally, size.columns),
    [span(` ${runs[0]?.repository.root ?? "Say what you want built, and review it at each checkpoint."}`, "faint")],
  ];
  const body = (area: Viewport): Line[] => help ? viewReader(help, area) : viewRuns(model, area, ascii);
  return viewPage(model, header, body, listKeys(model));
}

function viewRuns(model: ListModel, area: Viewport, ascii: boolean): Line[] {
  const { runs, selected, now, writing, goal, pipeline } = model;
  const { width, height } = area;
  const status = [span("Pipeline: ", "faint"), span(pipeline ?? "as configured", "strong")];
  const labels = { title: "Goal of a new run", placeholder: "What should be built?", status };
  let lower: Line[] = [];
  if (writing) lower = viewComposer(goal, labels, width, Math.min(height, Math.max(3, height >> 1)));
  else if (runs.length > 0 && height >= LEAST_HEIGHT_WITH_DETAILS) {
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

function details(state: RunStatus, now: number, { width, height }: Viewport, ascii: boolean): Line[] {
  const room = width - FRAME_EDGES;
  const facts = [state.mode, state.agent, formatDuration(elapsedMs(state, now)), ...spending(state)];
  const standing = state.waiting
    ? panelBody(state.waiting.panel, room, ascii)
    : state.status === "queued"
    ? wrap([span(queueNote(state))], room)
    : outcomeBody(state, room, height);
  const body = [
    ...wrap([span(oneLine(state.goal, 600), "strong")], room).slice(0, GOAL_ROWS),
    [span(facts.filter(Boolean).join(" · "), "faint")],
    phaseStrip(state, room),
    ...(state.status === "running" ? [] : [[], ...standing]),
  ];
  return frame({ title: [span(state.run_id, "strong"), gap(2), runStanding(state)], body }, width, height);
}
