import { DELIVERY } from "./pipeline.ts";
import type { Plan, PlannedPhase, PlannedStep } from "./plan.ts";
import { nodeState, type State } from "./state.ts";

/** A phase, a step, or one item of a `for_each` step. */
export interface Node {
  /** A step's id, `STEP:PATH` for an item, or `/PHASE`. */
  id: string;
  phase: PlannedPhase;
  step: PlannedStep | null;
  item: string | null;
}

/** A step or an item. */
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
  return node.step !== null && (node.step.items === null || node.item !== null);
}

/** A phase's steps, or the items that a step has listed. */
export function childrenOf(state: State, node: Node): StepNode[] {
  const { step } = node;
  if (step === null) return stepNodes([node.phase]);
  if (isLeaf(node)) return [];
  return (nodeState(state, step.id).items ?? []).map((item) => ({ ...node, step, id: `${step.id}:${item}`, item }));
}

/** The node itself if it is a leaf, and otherwise the leaves below it. */
export function leavesOf(state: State, node: Node): StepNode[] {
  return isLeaf(node) ? [node] : childrenOf(state, node).flatMap((child) => leavesOf(state, child));
}

/** The step of an item, or the phase of a step. */
export function parentOf(node: StepNode): Node {
  return node.item === null ? phaseNode(node.phase) : { ...node, id: node.step.id, item: null };
}

/** Whether the node's children run side by side. */
export function isParallel(node: Node): boolean {
  return node.step === null ? node.phase.parallel : node.item === null && node.step.items === "side-by-side";
}

/**
 * The node whose lane this one works in: itself or an ancestor that runs side by side with others. Null stands for the
 * run's own worktree.
 */
export function laneOf(node: Node): StepNode | null {
  if (node.step === null) return null;
  const own = node as StepNode;
  return isParallel(parentOf(own)) ? own : laneOf(parentOf(own));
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
