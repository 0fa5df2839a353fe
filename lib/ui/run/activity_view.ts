import type { RunStatus } from "../../run/status.ts";
import { formatDuration } from "../../text/format.ts";
import { type Line, span } from "../lines/line.ts";
import { wrap } from "../lines/wrap.ts";
import { clockTime } from "../status/story.ts";
import { type Viewport, visibleRows } from "../widgets/blocks.ts";
import { frame, FRAME_EDGES } from "../widgets/frame.ts";
import { activityTop } from "./activity.ts";
import type { RunModel } from "./model.ts";

/** The room for the activity's lines in a pane that fills `area`. */
export function activityViewport(model: RunModel, area: Viewport): Viewport {
  const height = area.height - recoveryPane(model, area).length - 2;
  return { width: Math.max(1, area.width - FRAME_EDGES), height: Math.max(1, height) };
}

/** The live activity across `area`. Recoveries and rate limits stay in sight under it while they last. */
export function viewActivity(model: RunModel, area: Viewport): Line[] {
  const { activity, state } = model;
  const viewport = activityViewport(model, area);
  const recovery = recoveryPane(model, area);
  const running = state.status === "running";
  const rows = visibleRows(activity.blocks, activityTop(activity, viewport), viewport);
  const pane = {
    title: [span("Activity", running ? "heading" : "strong")],
    body: rows.length === 0 && running ? [[span("Starting…", "faint")]] : rows,
    status: activity.top ? [span("scrolled back · G follows", "warning")] : [],
    border: running ? "accent" as const : "faint" as const,
  };
  return [...frame(pane, area.width, area.height - recovery.length), ...recovery];
}

function recoveryPane({ state, activity, now }: RunModel, { width, height }: Viewport): Line[] {
  if (state.status !== "running") return [];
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
