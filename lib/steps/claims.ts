import type { Claim } from "../evidence/evidence.ts";
import { type Pipeline, type Step, stepsOf } from "../run/pipeline.ts";
import type { PlannedPhase } from "../run/plan.ts";
import { outputOf } from "../run/progress.ts";
import { nodeState, type State } from "../run/state.ts";
import { leavesOf, type StepNode, stepNodes } from "../run/tree.ts";
import { kindOf } from "./kinds.ts";

/** A step or an item that has an output. */
export interface Produced {
  node: StepNode;
  step: Step;
  output: unknown;
}

/** A claim, and who makes it. */
export type Attributed = Produced & { claim: Claim };

/** The outputs of the steps of these phases, in order. A step that is working again still has its last one. */
export function outputsIn(pipeline: Pipeline, state: State, phases: PlannedPhase[]): Produced[] {
  const steps = new Map(stepsOf(pipeline).map((step) => [step.id, step]));
  const isLive = ({ id }: StepNode): boolean => nodeState(state, id).progress.is !== "skipped";
  return stepNodes(phases).filter(isLive).flatMap((node) => leavesOf(state, node)).flatMap((node) => {
    const [step, output] = [steps.get(node.step.id), outputOf(nodeState(state, node.id))];
    return step && output !== null && isLive(node) ? [{ node, step, output }] : [];
  });
}

/** The last claim on each topic that the steps of these phases make. */
export function claimsIn(pipeline: Pipeline, state: State, phases: PlannedPhase[]): Attributed[] {
  const byTopic = new Map<string, Attributed>();
  const all = outputsIn(pipeline, state, phases);
  for (const produced of all) {
    const { node: { id, attempt }, step, output } = produced;
    const together = attempt === undefined
      ? [output]
      : all.flatMap((other) => other.step === step ? [other.output] : []);
    const evidence = kindOf(step).evidence(output, { id, step, pipeline, sandboxed: state.sandboxed, together });
    for (const [topic, claim] of Object.entries(evidence)) byTopic.set(topic, { ...produced, claim });
  }
  return [...byTopic.values()];
}
