import { formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { gap, type Line, span, spread } from "../lines/line.ts";
import { elapsedMs, runStanding, spending } from "../status/progress.ts";
import type { RunModel } from "./model.ts";

/** How often the screen of a running run changes by itself. */
export const TICK_MS = 250;
const SPINNER = "◐◓◑◒";

/** Two rows: the goal and the run's standing; then who works on it, and what that has taken. */
export function viewHeader({ state, now, size }: RunModel): Line[] {
  const spinner = SPINNER[Math.floor(now / TICK_MS) % SPINNER.length];
  const standing = state.status === "running" ? span(`${spinner} running`, "accent") : runStanding(state);
  const workers = [state.mode, state.agent, state.skip_all ? "skipping checkpoints" : "", state.run_id];
  const spent = [formatDuration(elapsedMs(state, now)), ...spending(state)].join(" · ");
  const who = (parts: string[]): string => parts.filter(Boolean).join(" · ");
  const fitsId = who(workers).length + spent.length + 4 <= size.columns;
  const row = (left: Line, right: Line): Line => spread([gap(1), ...left], [gap(1), ...right, gap(1)], size.columns);
  return [
    row([span(oneLine(state.goal, 400), "strong")], [standing]),
    row([span(who(fitsId ? workers : workers.slice(0, -1)), "faint")], [span(spent, "faint")]),
  ];
}
