import type { Plan } from "./plan.ts";
import { type NodeState, outputOf, type Request, UNTOUCHED } from "./progress.ts";
import { nodeState, type State, withNode } from "./state.ts";
import { childrenOf, everyChildOf, type Node, phaseNode, type StepNode, stepNodes, withoutLane } from "./tree.ts";

/** What becomes of a later step when earlier work is revised. */
type Consequence =
  | "keep"
  /** It runs again. An agent's files are only validated, and it takes a turn only if they need repair. */
  | "repeat"
  /** Its agent is asked to bring the work in line with the revision. */
  | "follow"
  /** It begins from nothing. */
  | "restart";

/**
 * Reopens the `targets`, which are steps of one phase, and every later step that depends on them. They are given the
 * `request`; without one, the run goes back to the start of their phase. Modify, reseal, rework, each cycle of hardening,
 * the conflicts of an update and rewind are all this.
 */
export function invalidate(plan: Plan, before: State, targets: StepNode[], request: Request | null): State {
  const [first] = targets;
  const steps = stepNodes(plan.phases);
  const changed: StepNode[] = [];
  let state = before;
  let rewound = request === null;
  for (const node of steps.slice(steps.findIndex(({ id }) => id === first.id))) {
    const isTarget = request !== null && targets.some(({ id }) => id === node.id);
    const consequence = rewound || !request ? "restart" : isTarget ? "follow" : consequenceFor(node, changed, request);
    if (consequence === "keep") continue;
    const { began } = nodeState(state, node.id);
    if (!rewound && first.step.role === "aside" && node.step.undoable && began !== null) {
      state = { ...state, head: began, reset: "reseal" };
      rewound = true;
    }
    const following = request && { ...request, follows: first.id, only: undefined };
    const told = consequence !== "follow" ? null : isTarget ? request : following;
    state = consequence === "restart" ? restart(state, node) : reopen(state, node, told);
    if (!isTarget || changed.length > 0) {
      state = withNode(state, node.id, ({ ranking }) => ({ ranking: ranking && { ...ranking, outdated: true } }));
    }
    changed.push(node);
  }
  return reopenPhases(plan, { ...state, merged: null }, changed, request !== null);
}

/** Makes every step after `node` begin from nothing. */
export function restartAfter(plan: Plan, state: State, node: StepNode): State {
  const steps = stepNodes(plan.phases);
  const later = steps.slice(steps.findIndex(({ id }) => id === node.id) + 1);
  return reopenPhases(plan, later.reduce(restart, { ...state, merged: null }), [node, ...later], true);
}

/** Gives `target` a request that revises nothing, so that all work stands, and then lets the `asker` go on. */
export function consult(before: State, target: StepNode, asker: StepNode, request: Request): State {
  const reopened = reopen(reopen(before, target, request), asker, null);
  const state = withNode(reopened, phaseNode(asker.phase).id, () => ({ progress: { is: "pending" } }));
  return withNode(
    state,
    phaseNode(target.phase).id,
    () => ({ progress: { is: "running", from: state.head, round: null } }),
  );
}

/** The table of what a revision of the `changed` steps means for a later one. The first row that applies decides. */
function consequenceFor({ step, phase }: StepNode, changed: StepNode[], { reason }: Request): Consequence {
  const [first] = changed;
  const needed = changed.some(({ id }) => step.needs.includes(id));
  const filesChanged = changed.some((other) =>
    other.step.role !== "aside" && !(phase.parallel && other.phase === phase)
  );
  const byPerson = reason === "modify" && first.step.role !== "aside";

  if (step.role === "aside") return needed || (byPerson && first.phase !== phase) ? "follow" : "keep";
  if (!needed && !filesChanged) return "keep";
  if (step.role === "judge") return "restart";
  if (step.role === "command" || reason === "resolve" || first.step.role !== "author") return "repeat";
  return byPerson && first.phase === phase ? "repeat" : "follow";
}

/** Makes a node and its children begin from nothing. What they have spent, and who worked on them, stays known. */
export function restart(state: State, node: Node): State {
  const emptied = everyChildOf(state, node).reduce(restart, withoutLane(state, node.id));
  return withNode(emptied, node.id, ({ turns, usage, reworks, families, marks, past_marks }) => (
    { ...UNTOUCHED, turns, usage, reworks, families, past_marks: [...past_marks, ...marks] }
  ));
}

/** Makes a node and its children pending again, with their sessions. One that never ran has no revision to follow. */
function reopen(state: State, node: Node, request: Request | null): State {
  const reopened = childrenOf(state, node).filter(({ attempt }) => !request?.only || attempt === request.only)
    .reduce((state, child) => reopen(state, child, request), state);
  return withNode(reopened, node.id, (own): Partial<NodeState> => ({
    progress: { is: "pending" },
    previous: outputOf(own),
    revised: null,
    request: own.began === null ? null : owedRequest(own, request),
    ...request?.reason === "modify" && { marks: [], past_marks: [...own.past_marks, ...own.marks] },
  }));
}

/** A request that has not yet been answered is still owed, and a person's is never replaced. */
function owedRequest({ progress, request: earlier }: NodeState, request: Request | null): Request | null {
  if (progress.is !== "pending") return request;
  return earlier?.reason === "modify" ? earlier : request ?? earlier;
}

/**
 * The phase that was given a request goes on from where it stands. A later one begins again from the revised work, and
 * that is where a rewind to it must return.
 */
function reopenPhases({ phases }: Plan, before: State, changed: StepNode[], requested: boolean): State {
  const [{ phase: own }] = changed;
  return phases.slice(phases.indexOf(own)).reduce((state, phase) => {
    if (phase.steps.length > 0 && !changed.some((node) => node.phase === phase)) return state;
    return withNode(
      state,
      phaseNode(phase).id,
      () =>
        requested && phase === own
          ? { progress: { is: "running", from: state.head, round: null } }
          : { progress: { is: "pending" }, began: null, ...!requested && { elapsed_ms: 0 } },
    );
  }, before);
}
