import { droppedOut } from "./contest.ts";
import type { FailureRecord, Progress } from "./progress.ts";
import { isRevisionDue } from "./questions.ts";
import { nodeState, type State } from "./state.ts";
import {
  childrenOf,
  currentPhase,
  DELIVERY,
  isLeaf,
  isParallel,
  isSettled,
  leavesOf,
  type Node,
  openTaskOf,
  phaseNode,
  type Plan,
  type PlannedPhase,
  type StepNode,
} from "./tree.ts";

/** Something that a running run does. */
export type Action =
  | { do: "reset" | "prepare" | "deliver" | "overrule" }
  /** Begins a phase or a step with parts, or ends one whose children have all settled. */
  | { do: "open" | "close"; node: Node }
  /** Runs a leaf to its end; merges its lane; sends a step's change requests back; or judges its contest. */
  | { do: "work" | "join" | "rework" | "rank"; node: StepNode }
  /** At the end of a phase: waits for a decision; does so only if a gate is breached; or goes on. */
  | { do: "present" | "gate" | "pass"; phase: PlannedPhase }
  | { do: "fail"; failure: FailureRecord };

/**
 * All that should be in hand now, from the state alone, so that a run that crashed goes on exactly as one that did not.
 * Work that has begun is listed until it ends. A phase that has been passed runs again when it is reopened, and does
 * not pause.
 */
export function next(plan: Plan, state: State): Action[] {
  if (state.status.is !== "running") return [];
  if (state.delivery.is === "landed") return [{ do: "deliver" }];
  if (state.reset !== null && Object.keys(state.lanes).length === 0) return [{ do: "reset" }];
  // Delivery runs nothing in the worktree, so that need not be set up for it.
  if (state.delivery.is !== "unapproved") return [{ do: "deliver" }];
  const phase = currentPhase(plan, state);
  // Nor does a review, until one of its steps has work to do.
  if (!state.prepared && !(state.repository.review && phase.id === DELIVERY)) return [{ do: "prepare" }];
  if (isRevisionDue(plan, state)) return [{ do: "overrule" }];

  if (isSettled(state, phaseNode(phase))) return [{ do: ending(state, phase), phase }];
  const actions = actionsFor(state, phaseNode(phase));
  const begun = actions.filter((action) => action.do === "work" && progressOf(state, action.node).is === "running");
  const dropped = droppedOut(plan, state);
  const [failure] = Object.entries(state.nodes).flatMap(([id, { progress }]) =>
    progress.is === "failed" && !dropped.includes(id) ? progress.failure : []
  );
  // After a failure nothing new starts, and what has begun comes to its own end.
  if (failure) return begun.length > 0 ? withinLimit(plan, begun) : [{ do: "fail", failure }];
  const work = [...new Set([...begun, ...actions.filter((action) => action.do === "work")])];
  return [...actions.filter((action) => action.do !== "work"), ...withinLimit(plan, work)];
}

/** The attempts of one step count as one, since a list of agents asks for them at once. A limit of 1 still means one. */
function withinLimit({ limits: { parallel } }: Plan, work: Action[]): Action[] {
  const slotOf = (action: Action): unknown =>
    "node" in action && action.node.attempt !== undefined && parallel > 1 ? action.node.step : action;
  const slots = [...new Set(work.map(slotOf))].slice(0, parallel);
  return work.filter((action) => slots.includes(slotOf(action)));
}

function ending({ skip_all }: State, { id, checkpoint, gated }: PlannedPhase): "present" | "gate" | "pass" {
  if (checkpoint === null) return "pass";
  if (id === DELIVERY || !skip_all) return "present";
  return gated ? "gate" : "pass";
}

function actionsFor(state: State, node: Node): Action[] {
  const { is } = progressOf(state, node);
  if (is !== "pending" && is !== "running") return [];
  if (is === "pending" && (!isLeaf(node) || (node.step.hasTasks && !node.task))) return [{ do: "open", node }];
  const task = openTaskOf(state, node);
  if (task) return actionsFor(state, task);
  if (isLeaf(node)) return [{ do: "work", node }];

  const children = childrenOf(state, node);
  if (node.step?.contest && node.attempt === undefined && nodeState(state, node.id).ranking === null) {
    const attempts = children.flatMap((child) => actionsFor(state, child));
    return attempts.length > 0 ? attempts : [{ do: "rank", node: node as StepNode }];
  }
  const index = children.findIndex((child) => !isSettled(state, child));
  const [first, ...later] = index === -1 ? [] : children.slice(index);
  if (first && isParallel(node)) {
    // Lanes are merged in the written order.
    const merge = ["done", "skipped"].includes(progressOf(state, first).is)
      ? [{ do: "join", node: first } as const]
      : [];
    return [...merge, ...[first, ...later].flatMap((child) => actionsFor(state, child))];
  }
  const objector = node.step === null && children.find((child) => isSettled(state, child) && objects(state, child));
  if (objector) {
    const busy = children.filter((child) => progressOf(state, child).is === "running");
    return busy.length > 0 ? busy.flatMap((child) => actionsFor(state, child)) : [{ do: "rework", node: objector }];
  }
  if (!first) return [{ do: "close", node }];
  const beside = node.step === null && later[0]?.step.early ? [later[0]] : [];
  return [first, ...beside].flatMap((child) => actionsFor(state, child));
}

function objects(state: State, step: Node): boolean {
  return leavesOf(state, step).map((leaf) => progressOf(state, leaf))
    .some((progress) => progress.is === "done" && progress.change_request !== null);
}

function progressOf(state: State, { id }: Node): Progress {
  return nodeState(state, id).progress;
}
