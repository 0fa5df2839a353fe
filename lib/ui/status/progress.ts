import { applying } from "../../evidence/evidence.ts";
import type { PhaseStatus, RunStatus, StepStatus } from "../../run/status.ts";
import { count, formatCost, formatTokens } from "../../text/format.ts";
import { type Span, span, type Style } from "../lines/line.ts";

/** Where a run, a phase or a step stands. */
export type Standing = RunStatus["status"] | StepStatus["status"];

const LOOKS: Record<Standing, [mark: string, style: Style]> = {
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

/** The glyph that tells a standing without colour, followed by `words` if there are any. */
export function standingMark(standing: Standing, words: string = ""): Span {
  const [mark, style] = LOOKS[standing];
  return span(words === "" ? mark : `${mark} ${words}`, style);
}

/** The run's status with its mark: "◆ waiting at checkpoint 2". */
export function runStanding({ status, waiting }: RunStatus): Span {
  if (status !== "waiting" || !waiting) return standingMark(status, status);
  return standingMark(status, waiting.delivery ? "waiting at Delivery" : `waiting at checkpoint ${waiting.checkpoint}`);
}

/** The current phase stands as the run does. */
export function phaseStanding(state: RunStatus, phase: PhaseStatus): Standing {
  if (phase.status === "done" || phase.status === "skipped") return phase.status;
  return phase.id === state.current_phase ? state.status : "pending";
}

/** A step is only running while its run is. */
export function stepStanding(state: RunStatus, step: StepStatus): Standing {
  return step.status === "running" && state.status !== "running" ? "interrupted" : step.status;
}

/** The time that a phase or a step has worked, up to `now`. */
export function workedMs(
  state: RunStatus,
  { elapsed_ms, running_since }: PhaseStatus | StepStatus,
  now: number,
): number {
  const end = state.status === "running" ? now : Date.parse(state.updated_at);
  return elapsed_ms + (running_since === null ? 0 : Math.max(0, end - Date.parse(running_since)));
}

/** The time from the run's start until `now`, or until it last stopped. */
export function elapsedMs(state: RunStatus, now: number): number {
  return (state.status === "running" ? now : Date.parse(state.updated_at)) - Date.parse(state.created_at);
}

/** "3/8, 4 at work" for a step that runs once for each file, and "rework 1/2" for one that has sent work back. */
export function stepProgress({ items, rework }: StepStatus): string {
  return applying([
    items && `${items.done}/${items.total}`,
    items && items.running > 1 && `${items.running} at work`,
    rework && `rework ${rework.attempt}/${rework.of}`,
  ]).join(", ");
}

/** The run's tokens and cost. Once an agent has worked, a cost that is not known is said to be. */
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
