import { UsageError } from "../../errors.ts";
import type { PhaseState, State, StepState } from "../../store/state.ts";
import { didYouMean } from "../../text/suggest.ts";
import { planReset } from "../history.ts";
import { adopt } from "../measure.ts";
import { isAuthored, nearestAuthoredPhase, newStep, stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";

/** The steps that a Modify at the end of `phase` gives its feedback to. Throws `UsageError` if there are none. */
export function modifyTargets(state: State, phase: PhaseState, named: string | undefined): StepState[] {
  const candidates = stepsOf(state.phases).filter((step) =>
    step.status === "done" && (isAuthored(step) || step.kind === "seal")
  );
  const ids = candidates.map(({ id }) => id);
  const targets = named === undefined
    ? nearestAuthoredPhase(state, phase)?.steps.filter(isAuthored) ?? candidates
    : candidates.filter(({ id }) => id === named);
  if (targets.length > 0) return targets;
  if (named === undefined || ids.length === 0) {
    throw new UsageError(`No agent has worked in this run. Edit the files in ${state.worktree_path} instead.`);
  }
  throw new UsageError(`--step: "${named}" cannot take feedback${didYouMean(named, ids)}; choose ${ids.join(", ")}`);
}

/** Gives the targets their feedback, and reopens the finished steps after them that depend on their work. */
export function reopen(run: Run, targets: StepState[], feedback: string): void {
  const { state } = run;
  const [first] = targets;
  const own = state.phases.find(({ steps }) => steps.includes(first))?.steps ?? [];
  const steps = stepsOf(state.phases);
  const later = steps.slice(steps.indexOf(first)).filter((step) => step.status === "done" && !targets.includes(step));
  for (const target of targets) again(target, feedback);

  if (first.kind === "seal") {
    afterReseal(run, later);
  } else {
    const followUp = `The earlier step "${first.id}" has been revised after this feedback. Read its files again, and ` +
      `bring your work in line:\n\n${feedback}`;
    for (const step of later) {
      if (step.kind === "seal" && own.includes(step)) continue;
      if (step.kind === "validate" || step.kind === "harden") restart(step);
      else again(step, step.kind === "run" || own.includes(step) ? null : followUp);
    }
  }
  if (later.some(({ kind }) => kind === "harden")) state.hardening = null;
  if (later.some(({ kind }) => kind === "validate" || kind === "harden")) adopt(run, null);
  // A later phase that runs again begins from the revised work, and that is where a rewind to it must return.
  const reentered = state.phases.findIndex(({ steps }) => steps !== own && steps.some((step) => isReopened(step)));
  for (const phase of state.phases.slice(reentered === -1 ? -1 : reentered)) phase.start = null;

  function isReopened(step: StepState): boolean {
    return later.includes(step) && step.status === "pending";
  }
}

/** Makes a step begin from nothing. Its turns are never numbered twice. */
export function restart(step: StepState): void {
  Object.assign(step, newStep(step), { turns: step.turns });
}

/** The build stands. What was done to satisfy the old tests is abandoned, with all that was built on it. */
function afterReseal(run: Run, later: StepState[]): void {
  const { hardening } = run.state;
  const hardened = hardening ? later.findLastIndex(({ kind }) => kind === "harden") : -1;
  if (hardening && hardened !== -1) planReset(run, hardening.start, "reseal");
  later.forEach((step, index) => {
    if (step.kind === "validate" || step.kind === "harden" || (hardened !== -1 && index > hardened)) restart(step);
  });
}

function again(step: StepState, feedback: string | null): void {
  step.status = "pending";
  if (feedback !== null) step.marks = [];
  for (const task of step.items ?? [step]) Object.assign(task, { status: "pending", feedback });
}
