import { DELIVERY, type Pipeline } from "../config/pipeline.ts";
import { matches } from "../contracts/glob.ts";
import type { PhaseState, State, StepState } from "../store/state.ts";
import { specOf } from "./progress.ts";

/** The next thing that a running run does. */
export type Action =
  | { do: "reset" | "prepare" | "deliver" }
  | { do: "enter" | "present" | "pass"; phase: PhaseState }
  /** More than one step run side by side. */
  | { do: "work"; phase: PhaseState; steps: StepState[] };

/**
 * What happens next, from the state alone, so that a run that crashed goes on exactly as one that did not. A phase that
 * has been passed runs its steps again when a Modify reopens them, and does not pause.
 */
export function next(state: State, pipeline: Pipeline, parallel: number): Action {
  if (state.delivery.landed) return { do: "deliver" };
  if (state.reset_ref !== null) return { do: "reset" };
  if (!state.prepared) return { do: "prepare" };
  if (state.delivery.approved) return { do: "deliver" };
  for (const phase of state.phases) {
    if (phase.start === null) return { do: "enter", phase };
    const index = phase.steps.findIndex(({ status }) => status !== "done");
    if (index !== -1) {
      const [step, following] = phase.steps.slice(index, index + 2);
      const together = parallel > 1 && following !== undefined && runsBeside(pipeline, following, step);
      return { do: "work", phase, steps: together ? [step, following] : [step] };
    }
    if (phase.passed) continue;
    const pauses = phase.id === DELIVERY || (phase.checkpoint !== null && !state.skip_all);
    return { do: pauses ? "present" : "pass", phase };
  }
  throw new Error("the run's state has no Delivery phase");
}

/** A seal has its own checkout, so it need not wait for the step before it unless it reads what that step writes. */
function runsBeside(pipeline: Pipeline, step: StepState, before: StepState): boolean {
  if (step.kind !== "seal" || step.status === "done" || (before.kind !== "agent" && before.kind !== "run")) {
    return false;
  }
  const written = specOf(pipeline, before).contract.artifacts.map(({ path }) => path);
  const { inputs } = specOf(pipeline, step);
  if (written.length === 0) return inputs.length === 0;
  return !inputs.some((input) => written.some((path) => matches(input, path) || matches(path, input)));
}
