import type { ListedTask } from "./progress.ts";
import { nodeState, type State } from "./state.ts";

/** The id of the phase that ends every run. */
export const DELIVERY = "delivery";

/** What a step is to the others. It decides what becomes of the step when earlier work is revised. */
export type Role =
  /** An agent writes the run's files. It takes feedback, and brings its work in line with a revision. */
  | "author"
  /** An agent works apart from the run's files. It takes feedback only when it is named. */
  | "aside"
  /** It simply runs again. */
  | "command"
  /** It forms a result from the files, and starts again from nothing. */
  | "judge";

/** All that the core knows of a step. */
export interface PlannedStep {
  id: string;
  role: Role;
  /** How the items of its `for_each` run; null if it has none. */
  items: "in-order" | "side-by-side" | null;
  /** It follows a plan, whose tasks are built in order before its own work. That work is then only what is asked later. */
  hasTasks?: boolean;
  /** The names of the attempts that its agents make side by side; none if one agent does its work. */
  attempts: string[];
  /** Only the best of its attempts goes on. Otherwise they all count. */
  contest: boolean;
  onFail: string | null;
  /** The earlier steps that it depends on, where one of the two works apart from the run's files. */
  needs: string[];
  /** It may start while the step before it is at work. */
  early: boolean;
  /** Its changes only serve what it `needs`, so they are undone when that is revised. */
  undoable: boolean;
}

/** All that the core knows of a phase. */
export interface PlannedPhase {
  id: string;
  /** The number of its checkpoint; null if it has none. */
  checkpoint: number | null;
  parallel: boolean;
  gated: boolean;
  steps: PlannedStep[];
}

/** The shape of a pipeline, and the limits on how it is run. Delivery is the last phase, and has no steps. */
export interface Plan {
  phases: PlannedPhase[];
  limits: { parallel: number; rework: number };
}

/**
 * A piece of work that takes a commit to a commit: a phase, a step, or a part of a step. A step is divided into the
 * attempts of its agents, and each of those into its items, as far as it has either. A step with tasks has those as
 * its children, and is a leaf too.
 */
export interface Node {
  /** `/PHASE` or a step's id. A part has its parent's, followed by `@NAME`, `:PATH` or `:NUMBER`. */
  id: string;
  parent: Node | null;
  phase: PlannedPhase;
  step: PlannedStep | null;
  /** The attempt and the item that it is, or is part of. */
  attempt?: string;
  item: string | null;
  task?: ListedTask;
}

/** A step or a part of one. */
export interface StepNode extends Node {
  parent: Node;
  step: PlannedStep;
}

/** The node of a phase. */
export function phaseNode(phase: PlannedPhase): Node {
  return { id: `/${phase.id}`, parent: null, phase, step: null, item: null };
}

/** The nodes of the steps of these phases, in order. */
export function stepNodes(phases: PlannedPhase[]): StepNode[] {
  return phases.map(phaseNode).flatMap((parent) =>
    parent.phase.steps.map((step) => ({ id: step.id, parent, phase: parent.phase, step, item: null }))
  );
}

/** The node of the step with this id. */
export function stepNode({ phases }: Plan, id: string): StepNode {
  const found = stepNodes(phases).find((node) => node.id === id);
  if (!found) throw new Error(`the run's plan has no step "${id}"`);
  return found;
}

/** Whether the node does work of its own. */
export function isLeaf(node: Node): node is StepNode {
  return divisionOf(node) === null;
}

/** What a node's children are; null if it has none. */
export function divisionOf({ step, attempt, item }: Node): "steps" | "attempts" | "items" | null {
  if (step === null) return "steps";
  if (step.attempts.length > 0 && attempt === undefined) return "attempts";
  return step.items !== null && item === null ? "items" : null;
}

/** A phase's steps, or a step's items or attempts. Once an attempt has been chosen, the others no longer count. */
export function childrenOf(state: State, node: Node): StepNode[] {
  const { ranking } = nodeState(state, node.id);
  return everyChildOf(state, node).filter(({ attempt }) => ranking === null || attempt === ranking.chosen);
}

/** The same, with the attempts that were not chosen. */
export function everyChildOf(state: State, parent: Node): StepNode[] {
  const { id, step } = parent;
  if (step === null) return stepNodes([parent.phase]);
  const child = { ...parent, step, parent };
  const division = divisionOf(parent);
  if (division === "attempts") return step.attempts.map((attempt) => ({ ...child, id: `${id}@${attempt}`, attempt }));
  const { items, tasks = [] } = nodeState(state, id);
  if (division === "items") return (items ?? []).map((item) => ({ ...child, id: `${id}:${item}`, item }));
  return tasks.map((task) => ({ ...child, id: `${id}:${task.number}`, task }));
}

/** The node and all that is below it, with the attempts that were not chosen. */
export function subtreeOf(state: State, node: StepNode): StepNode[] {
  return [node, ...everyChildOf(state, node).flatMap((child) => subtreeOf(state, child))];
}

/** The leaves below the node, and then the node itself if it is one. */
export function leavesOf(state: State, node: Node): StepNode[] {
  if (isLeaf(node) && !node.step.hasTasks) return [node];
  return [...childrenOf(state, node).flatMap((child) => leavesOf(state, child)), ...isLeaf(node) ? [node] : []];
}

/** The task that a step builds now, or next. */
export function openTaskOf(state: State, node: Node): StepNode | undefined {
  return isLeaf(node) ? childrenOf(state, node).find((task) => !isSettled(state, task)) : undefined;
}

/** Whether the node's children run side by side. */
export function isParallel(node: Node): boolean {
  const division = divisionOf(node);
  if (division === "items") return node.step?.items === "side-by-side";
  return division === "steps" ? node.phase.parallel : division === "attempts";
}

/**
 * The node whose lane this one works in: itself or an ancestor that runs side by side with others. Null stands for the
 * run's own worktree.
 */
export function laneOf(node: Node): StepNode | null {
  if (node.step === null) return null;
  const own = node as StepNode;
  // Attempts that all count leave the files alone, and so have nothing to merge.
  const hasLane = divisionOf(own.parent) === "attempts" ? own.step.contest : isParallel(own.parent);
  return hasLane ? own : laneOf(own.parent);
}

/** The commit on which the node's next work builds. A lane begins where its parent did. */
export function headOf(state: State, node: Node): string {
  const lane = laneOf(node);
  if (lane === null) return state.head;
  if (Object.hasOwn(state.lanes, lane.id)) return state.lanes[lane.id].head;
  const { progress } = nodeState(state, lane.parent.id);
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

/** Whether the node is a review's builder, and has not worked yet. It is skipped until it is asked for something. */
export function standsBy(state: State, { id, step }: Node): boolean {
  return state.repository.review !== undefined && step?.role === "author" && nodeState(state, id).first === null;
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

/** The steps and items of these phases that have begun, and have not been skipped since. */
export function begunIn(state: State, phases: PlannedPhase[]): StepNode[] {
  const hasBegun = ({ id }: StepNode): boolean =>
    nodeState(state, id).began !== null && nodeState(state, id).progress.is !== "skipped";
  return stepNodes(phases).filter(hasBegun).flatMap((node) => leavesOf(state, node)).filter(hasBegun);
}
