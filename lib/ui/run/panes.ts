import { isFinished, type PhaseStatus, type RunStatus, type StepStatus } from "../../run/status.ts";
import { count, formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { clip, gap, joinLines, type Line, lineWidth, rule, span, spread } from "../lines/line.ts";
import { foldLong, wrap } from "../lines/wrap.ts";
import { choiceLines, offers, whyDisabled } from "../status/choices.ts";
import { doubleBox, outcomeBody, outcomeTitle, PANEL_EDGES, panelBody, panelTitle } from "../status/panel.ts";
import {
  commandLines,
  phaseDisplayStatus,
  runBadge,
  spending,
  statusMark,
  stepDisplayStatus,
  stepProgress,
  taskRows,
  workedMs,
} from "../status/progress.ts";
import { clockTime } from "../status/story.ts";
import {
  around,
  frame,
  FRAME_EDGES,
  isAtEnd,
  shortPath,
  TOP,
  type Viewport,
  visibleRows,
  WIDE,
} from "../widgets/blocks.ts";
import { type ActivityLog, activityTop } from "./activity.ts";
import { viewDialog } from "./dialog.ts";
import type { Preview, RunModel } from "./model.ts";
import { viewOpenQuestions } from "./questions.ts";

const MIN_WIDTH_WITH_RAIL = 76;
const MIN_HEIGHT_WITH_RAIL = 8;
const MIN_HEIGHT_WITH_STRIP = 15;

/** How the run's own page shares `area`: the phases as a rail, as a one-row strip or not at all, and the rest. */
export function layOut({ state }: RunModel, area: Viewport): { rail: number; strip: boolean; main: Viewport } {
  const { width, height } = area;
  const least = state.status === "running" ? MIN_WIDTH_WITH_RAIL : WIDE;
  const rail = width < least || height < MIN_HEIGHT_WITH_RAIL ? 0 : width >= WIDE ? 34 : 29;
  const strip = rail === 0 && height >= MIN_HEIGHT_WITH_STRIP;
  return { rail, strip, main: { width: width - rail, height: height - Number(strip) } };
}

/** How often the screen of a running run changes by itself. */
export const TICK_MS = 250;
const SPINNER = "◐◓◑◒";

/** Two rows: the goal and the run's status; then who works on it, and what that has taken. */
export function viewHeader({ state, now, size }: RunModel): Line[] {
  const spinner = SPINNER[Math.floor(now / TICK_MS) % SPINNER.length];
  const badge = state.status === "running" ? span(`${spinner} running`, "accent") : runBadge(state);
  const workers = [state.mode, state.agent, state.skip_all ? "skipping checkpoints" : "", state.run_id];
  const spent = [formatDuration(workedMs(state, state, now)), ...spending(state)].join(" · ");
  const who = (parts: string[]): string => parts.filter(Boolean).join(" · ");
  const fitsId = who(workers).length + spent.length + 4 <= size.columns;
  const row = (left: Line, right: Line): Line => spread([gap(1), ...left], [gap(1), ...right, gap(1)], size.columns);
  return [
    row([span(oneLine(state.goal, 400), "strong")], [badge]),
    row([span(who(fitsId ? workers : workers.slice(0, -1)), "faint")], [span(spent, "faint")]),
  ];
}

/** Two borders, an empty row and the bar. */
const AROUND_PHASES = 4;

/** The phases and steps with the run's progress and, if there is room, the checklist of this phase's last validation. */
export function viewRail({ state, now, activity }: RunModel, width: number, height: number): Line[] {
  const room = width - FRAME_EDGES;
  const groups = state.phases.map((phase) => [
    phaseRow(state, phase, now, room),
    ...phase.steps.flatMap((step) => [
      ...showsSteps(phase) ? [stepRow(state, step, now, room)] : [],
      ...taskRows(state, step).map((row) => clip(row, room)),
    ]),
  ]);
  const rows = groups.flat();
  const current = Math.max(0, state.phases.findIndex(({ id }) => id === state.current_phase));
  const atWork = state.phases[current]?.steps.findIndex(({ status }) => status !== "done" && status !== "skipped") ??
    -1;
  const task = state.tasks.findIndex(({ number }) => number === state.phases[current]?.steps[atWork]?.task?.number);
  const focus = groups.slice(0, current).flat().length + atWork + 1 + task + 1;

  const spare = height - rows.length - AROUND_PHASES;
  const { validation } = activity;
  const isCurrent = state.phases[current]?.steps.some(({ id }) => id === validation?.step.split(":")[0]);
  const checklist = spare >= 3 && validation && isCurrent ? viewChecklist(validation, width, spare) : [];
  const own = height - checklist.length;
  const body = [...around(rows, focus, own - AROUND_PHASES), [], progressBar(state, room)];
  return [...frame({ title: [span("Phases", "strong")], body }, width, own), ...checklist];
}

/** The phases on one row, for a screen that has no room for the rail. The far ones lose their names first. */
export function phaseStrip(state: RunStatus, width: number): Line {
  const current = state.phases.findIndex(({ id }) => id === state.current_phase);
  for (let reach = state.phases.length;; reach--) {
    const line = joinLines(
      state.phases.map((phase, index) => [
        statusMark(phaseDisplayStatus(state, phase)),
        span(Math.abs(index - current) > reach ? "" : ` ${phase.name}`, index === current ? "strong" : "faint"),
      ]),
      gap(2),
    );
    if (reach <= 0 || lineWidth(line) <= width) return line;
  }
}

/** A phase's only step has nothing of its own to show. */
function showsSteps({ steps }: PhaseStatus): boolean {
  return steps.length > 1 || steps.some(({ items, task, rework }) => items || task || rework);
}

function phaseRow(state: RunStatus, phase: PhaseStatus, now: number, width: number): Line {
  const status = phaseDisplayStatus(state, phase);
  const style = status === "pending" ? "faint" : status === "done" ? "plain" : "strong";
  const name = [statusMark(status), span(` ${phase.name}`, style)];
  const time = status === "skipped" ? [span(status, "faint")] : duration(workedMs(state, phase, now));
  return spread(name, time, width);
}

function stepRow(state: RunStatus, step: StepStatus, now: number, width: number): Line {
  const status = stepDisplayStatus(state, step);
  const name = span(` ${step.id} ${stepProgress(step)}`.trimEnd(), status === "pending" ? "faint" : "plain");
  const time = status === "skipped" ? [span(status, "faint")] : duration(workedMs(state, step, now));
  // Which task it is at matters more than its time.
  const left = [gap(2), statusMark(status), name];
  return spread(left, step.task && lineWidth([...left, ...time]) >= width ? [] : time, width);
}

function duration(ms: number): Line {
  return ms > 0 ? [span(formatDuration(ms), "faint")] : [];
}

function progressBar(state: RunStatus, width: number): Line {
  const total = state.phases.length;
  const passed = state.phases.filter(({ status }) => status === "done" || status === "skipped").length;
  const steps = state.phases[passed]?.steps ?? [];
  const started = steps.filter(({ status }) => status === "done").length / (steps.length + 1);
  const label = ` ${passed}/${total}`;
  const room = width - label.length;
  const filled = Math.round(room * (passed + started) / Math.max(1, total));
  return [rule("█", filled, "good"), rule("░", room - filled), span(label, "faint")];
}

function viewChecklist(validation: NonNullable<ActivityLog["validation"]>, width: number, height: number): Line[] {
  const { step, checklist, total } = validation;
  if (checklist.length === 0) return [];
  const body = checklist.toSorted((a, b) => Number(a.ok) - Number(b.ok)).slice(0, height - 2).map((item) => [
    item.ok ? span("✓ ", "good") : span("✗ ", "bad"),
    span(item.type === "check" ? `$ ${oneLine(item.label)}` : shortPath(item.label, width - FRAME_EDGES - 2)),
  ]);
  const status = [total === 0 ? span("no findings", "faint") : span(count(total, "finding"), "bad")];
  const title = [span("Contract", "strong"), span(` · ${step}`, "faint")];
  return frame({ title, body, status }, width, body.length + 2);
}

/** The room for the activity's lines in a pane that fills `area`. */
export function activityViewport(model: RunModel, area: Viewport): Viewport {
  const height = area.height - panesUnder(model, area).length - 2;
  return { width: Math.max(1, area.width - FRAME_EDGES), height: Math.max(1, height) };
}

/** The live activity across `area`. Commands, recoveries and rate limits stay in sight under it while they last. */
export function viewActivity(model: RunModel, area: Viewport): Line[] {
  const { activity, state } = model;
  const viewport = activityViewport(model, area);
  const under = panesUnder(model, area);
  const running = state.status === "running";
  const rows = visibleRows(activity.blocks, activityTop(activity, viewport), viewport);
  const pane = {
    title: [span("Activity", running ? "heading" : "strong")],
    body: rows.length === 0 && running ? [[span("Starting…", "faint")]] : rows,
    status: activity.top ? [span("scrolled back · G follows", "warning")] : [],
    border: running ? "accent" as const : "faint" as const,
  };
  return [...frame(pane, area.width, area.height - under.length), ...under];
}

/** What the activity keeps of its area, at the least. */
const MIN_ACTIVITY = 3;

function panesUnder(model: RunModel, area: Viewport): Line[] {
  if (model.state.status !== "running") return [];
  const recovery = recoveryPane(model, area);
  const height = Math.min(area.height >> 1, area.height - recovery.length - MIN_ACTIVITY);
  return [...commandsPane(model, { ...area, height }), ...recovery];
}

/** A quicker command would only flash by. */
const SLOW_MS = 1000;

/** Each command that is at work, with its time, and as many of its last lines as its share of `area` holds. */
function commandsPane({ commands, now }: RunModel, { width, height }: Viewport): Line[] {
  const slow = commands.filter(({ since }) => now - Date.parse(since) >= SLOW_MS);
  if (slow.length === 0 || height < 3) return [];
  const shown = slow.slice(0, height - 2);
  const share = Math.floor((height - 2) / shown.length);
  const body = shown.flatMap((command) => commandLines(command, now, width - FRAME_EDGES, share));
  const status = slow.length > shown.length ? [span(`and ${slow.length - shown.length} more`, "faint")] : [];
  return frame({ title: [span("Running", "strong")], body, status }, width, body.length + 2);
}

function recoveryPane({ state, activity, now }: RunModel, { width, height }: Viewport): Line[] {
  const waits = rateLimits(state, now);
  const troubles = [...new Map([...activity.recoveries, ...waits])];
  if (troubles.length === 0) return [];
  const body = troubles.flatMap(([step, line]) => {
    const name = troubles.length > 1 ? [span(`${step}: `)] : [];
    return wrap([...name, ...line], width - FRAME_EDGES, [span(waits.has(step) ? "! " : "↻ ", "warning")]);
  });
  const title = [span(troubles.length > 1 ? "Recovery" : `Recovery · ${troubles[0][0]}`, "strong")];
  return frame({ title, body, border: "warning" }, width, Math.min(body.length + 2, height >> 1));
}

function rateLimits({ phases }: RunStatus, now: number): Map<string, Line> {
  const waits = phases.flatMap(({ steps }) => steps).flatMap(({ waits }) => waits);
  return new Map(waits.flatMap(({ step: name, until }): [string, Line][] => {
    if (Date.parse(until) <= now) return [];
    const left = formatDuration(Date.parse(until) - now);
    return [[name, [span(`provider busy · going on in ${left}`, "strong"), span(`, at ${clockTime(until)}`)]]];
  }));
}

/** The rows that a double box draws itself. */
const RULES = 3;
const MIN_PANE = 4;
const LISTED_FINDINGS = 20;

/** How far the panel can be scrolled in `area`, and how many of its rows are in sight meanwhile. */
export function panelScroll(model: RunModel, area: Viewport): { most: number; page: number } {
  const { body, room } = measure(model, area);
  return scrollOf(body, room);
}

/** A run at rest: a box with its checkpoint, failure or result, then the choices, then a preview if there is room. */
export function viewPanel(model: RunModel, area: Viewport): Line[] {
  const { title, body, below, room } = measure(model, area);
  if (room < 1) return [...title.slice(0, Math.max(0, area.height - below.length)), ...below];
  const top = Math.min(model.panelTop, scrollOf(body, room).most);
  const shown = body.length > room ? scrolledBody(body, top, room) : body;
  const lines = [...doubleBox(title, shown, area.width, model.state.status === "failed" ? "bad" : "accent"), ...below];
  const rest = { width: area.width, height: area.height - lines.length };
  const questions = rest.height >= 3 ? viewOpenQuestions(model, rest) : [];
  if (rest.height < MIN_PANE || questions.length > 0) return [...lines, ...questions];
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
    : wrap([span(outcomeTitle(state), "strong")], width, [statusMark(state.status), gap(1)]);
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
