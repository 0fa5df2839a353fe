import type { PhaseState, State, StepState } from "../../store/state.ts";
import { count, formatCost, formatTokens } from "../../text/format.ts";
import { type Span, span, type Style } from "../lines/line.ts";

/** Where a run, a phase or a step stands. */
export type Standing = State["status"] | StepState["status"];

const LOOKS: Record<Standing, [mark: string, style: Style]> = {
  pending: ["○", "faint"],
  running: ["●", "accent"],
  waiting: ["◆", "warning"],
  interrupted: ["!", "warning"],
  failed: ["✗", "bad"],
  done: ["✓", "good"],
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
export function runStanding({ status, waiting }: State): Span {
  if (status !== "waiting" || !waiting) return standingMark(status, status);
  return standingMark(status, waiting.delivery ? "waiting at Delivery" : `waiting at checkpoint ${waiting.checkpoint}`);
}

/** The current phase stands as the run does. */
export function phaseStanding(state: State, phase: PhaseState): Standing {
  if (phase.passed || state.status === "delivered") return "done";
  return phase.id === state.current_phase ? state.status : "pending";
}

/** A step is only running while its run is. */
export function stepStanding(state: State, step: StepState): Standing {
  return step.status === "running" && state.status !== "running" ? "interrupted" : step.status;
}

/** The time that steps have worked, up to `now`. */
export function workedMs(state: State, steps: readonly StepState[], now: number): number {
  const end = state.status === "running" ? now : Date.parse(state.updated_at);
  const stretch = (since: string | null): number => since === null ? 0 : Math.max(0, end - Date.parse(since));
  return steps.reduce((sum, step) => sum + step.elapsed_ms + stretch(step.running_since), 0);
}

/** The time from the run's start until `now`, or until it last stopped. */
export function elapsedMs(state: State, now: number): number {
  return (state.status === "running" ? now : Date.parse(state.updated_at)) - Date.parse(state.created_at);
}

/** "3/8" for a step that runs once for each file; empty for the others. */
export function itemProgress({ items }: StepState): string {
  return items ? `${items.filter(({ status }) => status === "done").length}/${items.length}` : "";
}

/** Tokens and cost, as far as agents reported them. */
export function spending({ usage }: State): string[] {
  const tokens = usage.input_tokens + usage.output_tokens;
  if (tokens === 0 && usage.turns === 0 && usage.cost_usd === null) return [];
  const cost = formatCost(usage);
  return [
    ...(tokens > 0 ? [tokens < 1000 ? count(tokens, "token") : `${formatTokens(tokens)} tokens`] : []),
    usage.cost_usd === null ? `cost ${cost}` : cost,
  ];
}
