import { basename } from "node:path";
import type { RunStatus } from "../../run/status.ts";
import { formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { clip, columns, type Line, span } from "../lines/line.ts";
import { standingMark } from "./progress.ts";

const PHASE_COLUMNS = 14;

/** A heading, then a row for each run. The goal comes last, so that a narrow screen cuts only that. */
export function runTable(states: readonly RunStatus[], now: number, withRepositories: boolean = false): Line[] {
  const heading = ["RUN", "STATUS", "PHASE", "AGE", ...(withRepositories ? ["REPOSITORY"] : []), "GOAL"].map((
    title,
  ) => [span(title, "faint")]);
  const rows = states.map((state) => [
    [span(state.run_id)],
    [standingMark(state.status, state.status)],
    clip([span(state.current_phase)], PHASE_COLUMNS),
    [span(formatDuration(now - Date.parse(state.created_at)).split(" ")[0], "faint")],
    ...(withRepositories ? [[span(basename(state.repository.root))]] : []),
    [span(oneLine(state.goal))],
  ]);
  return columns([heading, ...rows]);
}
