import { isFinished } from "../../run/status.ts";
import { count } from "../../text/format.ts";
import { foldLong } from "../lines/copyable.ts";
import { gap, joinLines, type Line, span } from "../lines/line.ts";
import { wrap } from "../lines/wrap.ts";
import { choiceLines, offers, whyDisabled } from "../status/choices.ts";
import { outcomeBody, outcomeTitle } from "../status/outcome.ts";
import { doubleBox, PANEL_EDGES, panelBody, panelTitle } from "../status/panel.ts";
import { standingMark } from "../status/progress.ts";
import { isAtEnd, TOP, type Viewport, visibleRows } from "../widgets/blocks.ts";
import { frame, FRAME_EDGES } from "../widgets/frame.ts";
import { viewActivity } from "./activity_view.ts";
import { viewDialog } from "./dialog_view.ts";
import type { Preview, RunModel } from "./model.ts";

/** The rows that a double box draws itself. */
const RULES = 3;
const LEAST_PANE = 4;
const LISTED_FINDINGS = 20;

/** How far the panel can be scrolled in `area`, and how many of its rows are in sight meanwhile. */
export function panelScroll(model: RunModel, area: Viewport): { most: number; page: number } {
  const { body, room } = measure(model, area);
  return scrollOf(body, room);
}

/** A run at rest: its checkpoint, failure or end in a double box; what can be done; and in any room left, the work. */
export function viewPanel(model: RunModel, area: Viewport): Line[] {
  const { title, body, below, room } = measure(model, area);
  if (room < 1) return [...title.slice(0, Math.max(0, area.height - below.length)), ...below];
  const top = Math.min(model.panelTop, scrollOf(body, room).most);
  const shown = body.length > room ? scrolledBody(body, top, room) : body;
  const lines = [...doubleBox(title, shown, area.width, model.state.status === "failed" ? "bad" : "accent"), ...below];
  const rest = { width: area.width, height: area.height - lines.length };
  if (rest.height < LEAST_PANE) return lines;
  if (model.preview) return [...lines, ...viewPreview(model.preview, rest, model.dialog === null)];
  // A checkpoint's preview is on its way, and the activity would only flash by in its place.
  return model.state.waiting || model.activity.blocks.length === 0 ? lines : [...lines, ...viewActivity(model, rest)];
}

function measure(model: RunModel, area: Viewport): { title: Line[]; body: Line[]; below: Line[]; room: number } {
  const { state, ascii } = model;
  const width = area.width - PANEL_EDGES;
  const { waiting } = state;
  const title = waiting
    ? panelTitle(waiting, width, ascii)
    : wrap([span(outcomeTitle(state), "strong")], width, [standingMark(state.status), gap(1)]);
  const below = model.dialog ? viewDialog(model, model.dialog, area) : menu(model, area.width);
  const room = area.height - below.length - title.length - RULES;
  const body = waiting ? panelBody(waiting.panel, width, ascii) : outcomeBody(state, width, LISTED_FINDINGS);
  return { title, body: foldLong(body, width, area.width), below, room };
}

function scrollOf(body: Line[], room: number): { most: number; page: number } {
  const page = Math.max(1, room - 1);
  return { most: body.length > room ? body.length - page : 0, page };
}

function scrolledBody(body: Line[], top: number, room: number): Line[] {
  if (room === 1) return [body[top]];
  const hidden = body.length - top - (room - 1);
  const more = hidden > 0 ? `↓ ${count(hidden, "more line")} · PgDn` : "↑ PgUp";
  return [...body.slice(top, top + room - 1), [span(more, "warning")]];
}

function menu({ state, ascii, selected }: RunModel, width: number): Line[] {
  if (state.waiting) {
    const offer = offers(state.waiting)[selected];
    const meaning = offer.enabled ? `Enter: ${offer.meaning}` : whyDisabled(offer, state.waiting);
    return [...choiceLines(state.waiting, width, ascii, selected), [gap(2), span(meaning, "faint")]];
  }
  if (isFinished(state)) return [];
  const ways = [["r", "Resume"], ["e", "Edit an artifact"], ["q", "Leave"]];
  return [
    [gap(2), ...joinLines(ways.map(([key, label]) => [span(key, "heading"), span(` ${label}`)]), gap(3))],
    [gap(2), span("Resume validates the files as they are, then goes on", "faint")],
  ];
}

function viewPreview({ name, key, document: { blocks } }: Preview, area: Viewport, keyWorks: boolean): Line[] {
  const viewport = { width: area.width - FRAME_EDGES, height: area.height - 2 };
  const status = !keyWorks || isAtEnd(blocks, TOP, viewport) ? [] : [span(key, "heading"), span(" reads on", "faint")];
  const pane = { title: [span(name, "strong")], body: visibleRows(blocks, TOP, viewport), status };
  return frame(pane, area.width, area.height);
}
