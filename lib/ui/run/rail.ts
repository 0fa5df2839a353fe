import type { PhaseStatus, RunStatus, StepStatus } from "../../run/status.ts";
import { count, formatDuration } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { gap, joinLines, type Line, lineWidth, rule, span, spread } from "../lines/line.ts";
import { phaseStanding, standingMark, stepProgress, stepStanding, workedMs } from "../status/progress.ts";
import { around, frame, FRAME_EDGES, shortPath } from "../widgets/frame.ts";
import type { Activity } from "./activity.ts";
import type { RunModel } from "./model.ts";

/** Two borders, an empty row and the bar. */
const AROUND_PHASES = 4;

/** The phases and steps with the run's progress and, if there is room, the checklist of this phase's last validation. */
export function viewRail({ state, now, activity }: RunModel, width: number, height: number): Line[] {
  const room = width - FRAME_EDGES;
  const groups = state.phases.map((phase) => [
    phaseRow(state, phase, now, room),
    ...(showsSteps(phase) ? phase.steps.map((step) => stepRow(state, step, now, room)) : []),
  ]);
  const rows = groups.flat();
  const current = Math.max(0, state.phases.findIndex(({ id }) => id === state.current_phase));
  const atWork = state.phases[current]?.steps.findIndex(({ status }) => status !== "done" && status !== "skipped") ??
    -1;
  const focus = groups.slice(0, current).flat().length + atWork + 1;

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
        standingMark(phaseStanding(state, phase)),
        span(Math.abs(index - current) > reach ? "" : ` ${phase.name}`, index === current ? "strong" : "faint"),
      ]),
      gap(2),
    );
    if (reach <= 0 || lineWidth(line) <= width) return line;
  }
}

/** A phase's only step has nothing of its own to show. */
function showsSteps({ steps }: PhaseStatus): boolean {
  return steps.length > 1 || steps.some(({ items, rework }) => items !== null || rework !== null);
}

function phaseRow(state: RunStatus, phase: PhaseStatus, now: number, width: number): Line {
  const standing = phaseStanding(state, phase);
  const style = standing === "pending" ? "faint" : standing === "done" ? "plain" : "strong";
  const name = [standingMark(standing), span(` ${phase.name}`, style)];
  return spread(
    name,
    standing === "skipped" ? [span(standing, "faint")] : duration(workedMs(state, phase, now)),
    width,
  );
}

function stepRow(state: RunStatus, step: StepStatus, now: number, width: number): Line {
  const standing = stepStanding(state, step);
  const name = span(` ${step.id} ${stepProgress(step)}`.trimEnd(), standing === "pending" ? "faint" : "plain");
  const time = standing === "skipped" ? [span(standing, "faint")] : duration(workedMs(state, step, now));
  return spread([gap(2), standingMark(standing), name], time, width);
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

function viewChecklist(validation: NonNullable<Activity["validation"]>, width: number, height: number): Line[] {
  const { step, checklist, total } = validation;
  if (checklist.length === 0) return [];
  const body = checklist.toSorted((a, b) => Number(a.ok) - Number(b.ok)).slice(0, height - 2).map((item) => [
    item.ok ? span("✓ ", "good") : span("✗ ", "bad"),
    span(item.type === "check" ? `$ ${oneLine(item.label)}` : shortPath(item.label, width - FRAME_EDGES - 2)),
  ]);
  const status = [total === 0 ? span("no findings", "faint") : span(count(total, "finding"), "bad")];
  return frame(
    { title: [span("Contract", "strong"), span(` · ${step}`, "faint")], body, status },
    width,
    body.length + 2,
  );
}
