import { DELIVERY, type Pipeline, type Step } from "../config/pipeline.ts";
import { forItem } from "../config/template.ts";
import type { PhaseState, State, StepState, Task } from "../store/state.ts";

/** A step, or one item of a `for_each` step, together with its progress. */
export interface Assignment {
  /** With the item filled into its paths. */
  spec: Step;
  step: StepState;
  task: Task;
  item: string | null;
  /** Its name in events: the step's id, then `:path` for an item. */
  label: string;
}

/** The progress of work that has not begun. */
export function newTask(): Task {
  return { status: "pending", feedback: null, session: null, first: null, written: [], round: null };
}

/** The progress of a step that has not begun. */
export function newStep({ id, kind }: Pick<Step, "id" | "kind">): StepState {
  return { id, kind, ...newTask(), items: null, turns: 0, marks: [], elapsed_ms: 0, running_since: null };
}

/** The progress of a pipeline that has not begun, with Delivery appended and the checkpoints numbered. */
export function newPhases(pipeline: Pipeline): PhaseState[] {
  let checkpoints = 0;
  return [...pipeline.phases, { id: DELIVERY, name: "Delivery", checkpoint: true, steps: [] }].map((phase) => ({
    id: phase.id,
    name: phase.name,
    checkpoint: phase.checkpoint ? ++checkpoints : null,
    passed: false,
    start: null,
    steps: phase.steps.map(newStep),
  }));
}

/** Every step of the phases, in order. */
export function stepsOf(phases: PhaseState[]): StepState[] {
  return phases.flatMap((phase) => phase.steps);
}

/** The frozen definition of a step. */
export function specOf(pipeline: Pipeline, { id }: StepState): Step {
  for (const phase of pipeline.phases) for (const step of phase.steps) if (step.id === id) return step;
  throw new Error(`the run's plan has no step "${id}"`);
}

/** The step as one assignment, whether or not it has items. */
export function wholeStep(pipeline: Pipeline, step: StepState): Assignment {
  return { spec: specOf(pipeline, step), step, task: step, item: null, label: step.id };
}

/** The step's assignments: itself, or one for each of its items. */
export function assignmentsOf(pipeline: Pipeline, step: StepState): Assignment[] {
  const whole = wholeStep(pipeline, step);
  if (whole.spec.for_each === null) return [whole];
  return (step.items ?? []).map((task) => ({
    spec: forItem(whole.spec, task.path),
    step,
    task,
    item: task.path,
    label: `${step.id}:${task.path}`,
  }));
}

/** The phases that the checkpoint at the end of `phase` answers for: those since the one before it; at Delivery, all. */
export function phasesUnderReview(state: State, phase: PhaseState): PhaseState[] {
  if (phase.id === DELIVERY) return state.phases;
  const end = state.phases.indexOf(phase);
  const previous = state.phases.findLastIndex((other, index) => index < end && other.checkpoint !== null);
  return state.phases.slice(previous + 1, end + 1);
}

/** The phase that the run is in. */
export function currentPhase(state: State): PhaseState {
  return state.phases.find(({ id }) => id === state.current_phase) ?? state.phases[0];
}

/** The nearest phase, up to and including `phase`, in which an agent works on the run's own files. */
export function nearestAuthoredPhase(state: State, phase: PhaseState): PhaseState | undefined {
  return state.phases.slice(0, state.phases.indexOf(phase) + 1).findLast(({ steps }) => steps.some(isAuthored));
}

/** Whether a Modify that names no step runs this one again. */
export function isAuthored({ kind }: StepState): boolean {
  return kind === "agent" || kind === "build";
}
