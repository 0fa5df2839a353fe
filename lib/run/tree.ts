import { DELIVERY } from "./pipeline.ts";
import type { Plan, PlannedPhase, PlannedStep } from "./plan.ts";
import { nodeState, type State } from "./state.ts";

/** A phase, a step, one item of a `for_each` step, or one agent's attempt at a step. */
export interface Node {
  /** A step's id, `STEP:PATH` for an item, `STEP@NAME` for an attempt, or `/PHASE`. */
  id: string;
  phase: PlannedPhase;
  step: PlannedStep | null;
  item: string | null;
  attempt?: string;
}

/** A step, an item or an attempt. */
export interface StepNode extends Node {
  step: PlannedStep;
}

/** The node of a phase. */
export function phaseNode(phase: PlannedPhase): Node {
  return { id: `/${phase.id}`, phase, step: null, item: null };
}

/** The nodes of the steps of these phases, in order. */
export function stepNodes(phases: PlannedPhase[]): StepNode[] {
  return phases.flatMap((phase) => phase.steps.map((step) => ({ id: step.id, phase, step, item: null })));
}

/** The node of the step with this id. */
export function stepNode({ phases }: Plan, id: string): StepNode {
  const found = stepNodes(phases).find((node) => node.id === id);
  if (!found) throw new Error(`the run's plan has no step "${id}"`);
  return found;
}

/** Whether the node does work of its own, and has no children. */
export function isLeaf(node: Node): node is StepNode {
  const { step } = node;
  return step !== null && (isPart(node) || (step.items === null && step.attempts.length === 0));
}

/** Whether the node is an item or an attempt. */
function isPart({ item, attempt }: Node): boolean {
  return item !== null || attempt !== undefined;
}

/** A phase's steps, or a step's items or attempts. Once an attempt has been chosen, the others no longer count. */
export function childrenOf(state: State, node: Node): StepNode[] {
  const { ranking } = nodeState(state, node.id);
  return everyChildOf(state, node).filter(({ attempt }) => ranking === null || attempt === ranking.chosen);
}

/** The same, with the attempts that were not chosen. */
export function everyChildOf(state: State, node: Node): StepNode[] {
  const { step } = node;
  if (step === null) return stepNodes([node.phase]);
  if (isLeaf(node)) return [];
  return [
    ...step.attempts.map((attempt) => ({ ...node, step, id: `${step.id}@${attempt}`, attempt })),
    ...(nodeState(state, step.id).items ?? []).map((item) => ({ ...node, step, id: `${step.id}:${item}`, item })),
  ];
}

/** The node itself if it is a leaf, and otherwise the leaves below it. */
export function leavesOf(state: State, node: Node): StepNode[] {
  return isLeaf(node) ? [node] : childrenOf(state, node).flatMap((child) => leavesOf(state, child));
}

/** The step of an item or an attempt, or the phase of a step. */
export function parentOf(node: StepNode): Node {
  const { phase, step } = node;
  return isPart(node) ? { id: step.id, phase, step, item: null } : phaseNode(phase);
}

/** Whether the node's children run side by side. */
export function isParallel(node: Node): boolean {
  const { phase, step } = node;
  return step === null ? phase.parallel : !isPart(node) && (step.items === "side-by-side" || step.attempts.length > 0);
}

/**
 * The node whose lane this one works in: itself or an ancestor that runs side by side with others. Null stands for the
 * run's own worktree.
 */
export function laneOf(node: Node): StepNode | null {
  if (node.step === null) return null;
  const own = node as StepNode;
  // Attempts that all count leave the files alone, and so have nothing to merge.
  const hasLane = own.attempt === undefined ? isParallel(parentOf(own)) : own.step.contest;
  return hasLane ? own : laneOf(parentOf(own));
}

/** The commit on which the node's next work builds. A lane begins where its parent did. */
export function headOf(state: State, node: Node): string {
  const lane = laneOf(node);
  if (lane === null) return state.head;
  if (Object.hasOwn(state.lanes, lane.id)) return state.lanes[lane.id].head;
  const { progress } = nodeState(state, parentOf(lane).id);
  return "from" in progress ? progress.from : state.head;
}

/** The state with `commit` as the head that the node builds on. */
export function withHead(state: State, node: Node, commit: string): State {
  const lane = laneOf(node);
  if (lane === null) return { ...state, head: commit };
  const from = Object.hasOwn(state.lanes, lane.id) ? state.lanes[lane.id].from : headOf(state, lane);
  return { ...state, lanes: { ...state.lanes, [lane.id]: { from, head: commit } } };
}

/** The state without the lane of the node with this id. */
export function withoutLane(state: State, id: string): State {
  const { [id]: _closed, ...lanes } = state.lanes;
  return { ...state, lanes };
}

/** Whether the node is done or skipped, and nothing of it is left to merge. */
export function isSettled(state: State, { id }: Node): boolean {
  const { is } = nodeState(state, id).progress;
  return (is === "done" || is === "skipped") && !Object.hasOwn(state.lanes, id);
}

/** Whether the run has gone past the end of the phase. */
export function isBehind(state: State, phase: PlannedPhase): boolean {
  const { is } = nodeState(state, phaseNode(phase).id).progress;
  return is === "skipped" || (is === "done" && state.passed.includes(phase.id));
}

/** The phase that the run is in. */
export function currentPhase({ phases }: Plan, state: State): PlannedPhase {
  return phases.find((phase) => !isBehind(state, phase)) ?? phases[phases.length - 1];
}

/** The phases that the checkpoint at the end of `phase` answers for: those since the one before it; at Delivery, all. */
export function phasesUnderReview({ phases }: Plan, state: State, phase: PlannedPhase): PlannedPhase[] {
  if (phase.id === DELIVERY) return phases;
  const upTo = phases.slice(0, phases.indexOf(phase) + 1);
  const paused = (other: PlannedPhase): boolean =>
    other !== phase && other.checkpoint !== null && nodeState(state, phaseNode(other).id).progress.is !== "skipped";
  return upTo.slice(upTo.findLastIndex(paused) + 1);
}
