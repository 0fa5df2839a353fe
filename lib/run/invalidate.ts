import { UsageError } from "../errors.ts";
import { didYouMean } from "../text/format.ts";
import { type NodeState, outputOf, type Request, UNTOUCHED } from "./progress.ts";
import { nodeState, type State, withNode } from "./state.ts";
import {
  childrenOf,
  currentPhase,
  everyChildOf,
  leavesOf,
  type Node,
  phaseNode,
  type Plan,
  type PlannedPhase,
  standsBy,
  type StepNode,
  stepNode,
  stepNodes,
  withoutLane,
} from "./tree.ts";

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
 * Reopens the `targets`, which come in order, and every later step that depends on them. They are given the `request`,
 * or their own part of it; without one, the run goes back to the start of their phase. Modify, an answer, reseal, rework,
 * each cycle of hardening, the conflicts of an update and rewind are all this.
 */
export function invalidate(
  plan: Plan,
  before: State,
  targets: StepNode[],
  request: Request | null,
  partFor?: (target: StepNode) => string,
): State {
  const [first] = targets;
  const isAside = targets.every(({ step }) => step.role === "aside");
  const steps = stepNodes(plan.phases);
  const changed: StepNode[] = [];
  let state = before;
  let rewound = request === null;
  for (const node of steps.slice(steps.findIndex(({ id }) => id === first.id))) {
    const isTarget = request !== null && targets.some(({ id }) => id === node.id);
    const consequence = rewound || !request ? "restart" : isTarget ? "follow" : consequenceFor(node, changed, request);
    if (consequence === "keep") continue;
    const { began } = nodeState(state, node.id);
    if (!rewound && isAside && node.step.undoable && began !== null) {
      state = { ...state, head: began, reset: "reseal" };
      rewound = true;
    }
    const following = request && { ...request, follows: first.id, only: undefined };
    const told = consequence !== "follow"
      ? null
      : isTarget
      ? { ...request, text: partFor?.(node) ?? request.text }
      : following;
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
function consult(before: State, target: StepNode, asker: StepNode, request: Request): State {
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
  return withNode(emptied, node.id, ({ turns, usage, reworks, families, marks, past_marks, sent_back }) => (
    { ...UNTOUCHED, turns, usage, reworks, families, sent_back, past_marks: [...past_marks, ...marks] }
  ));
}

/**
 * Makes a node and its children pending again, with their sessions. One that never ran has no revision to follow. A task
 * stays built: its step takes the request.
 */
function reopen(state: State, node: Node, request: Request | null): State {
  const reopened = childrenOf(state, node)
    .filter(({ attempt, task }) => !task && (!request?.only || attempt === request.only))
    .reduce((state, child) => reopen(state, child, request), state);
  return withNode(reopened, node.id, (own): Partial<NodeState> => ({
    progress: { is: "pending" },
    previous: outputOf(own),
    revised: null,
    steered: [],
    request: own.began === null && !standsBy(state, node) ? null : owedRequest(own, request),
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
    const isRevisited = requested && phase.gated && state.passed.includes(phase.id);
    return withNode(
      isRevisited ? { ...state, revisited: [...new Set([...state.revisited, phase.id])] } : state,
      phaseNode(phase).id,
      () =>
        requested && phase === own
          ? { progress: { is: "running", from: state.head, round: null } }
          : { progress: { is: "pending" }, began: null, ...!requested && { elapsed_ms: 0 } },
    );
  }, before);
}

/** Whether a step may send work back to its `on_fail`: within the limit, and not after a round that changed nothing. */
export function mayRework(plan: Plan, state: State, { step }: StepNode): boolean {
  if (step.onFail === null) return false;
  const { reworks } = nodeState(state, step.id);
  const authors = leavesOf(state, stepNode(plan, step.onFail)).filter(({ task }) => !task).map(({ id }) =>
    nodeState(state, id)
  )
    .filter(({ progress }) => progress.is === "done");
  const stalled = reworks > 0 && authors.every(({ revised }) => revised === false);
  return authors.length > 0 && reworks < plan.limits.rework && !stalled;
}

/**
 * The step that is given a change request: the objector's `on_fail`. Without one, a cycle of hardening goes to the
 * objector itself, and any other request to the step whose output it needs.
 */
function recipientOf({ id, step }: StepNode, { reason }: Pick<Request, "reason">): string {
  return step.onFail ?? (reason === "harden" ? undefined : step.needs.at(-1)) ?? id;
}

/** Sends the change requests of a step, or of its items, to their recipient. */
export function rework(plan: Plan, before: State, node: StepNode): State {
  const requests = leavesOf(before, node).flatMap(({ id }): Request[] => {
    const { progress } = nodeState(before, id);
    return progress.is === "done" && progress.change_request ? [progress.change_request] : [];
  });
  const request = { ...requests[0], text: requests.map(({ text }) => text).join("\n\n") };
  const noted = (node.step.onFail === null ? [] : leavesOf(before, node)).reduce(
    (state, { id }) =>
      withNode(state, id, ({ progress }) => (
        { sent_back: progress.is === "done" ? { output: progress.output, commit: progress.to } : undefined }
      )),
    before,
  );
  const counted = withNode(noted, node.id, ({ reworks }) => ({ reworks: reworks + 1 }));
  const recipient = stepNode(plan, recipientOf(node, request));
  if (request.reason === "recheck") return consult(counted, recipient, node, request);
  return invalidate(plan, counted, [recipient], request);
}

/** The steps up to the current phase whose agents have worked, and so can take feedback. */
export function feedbackTakers(plan: Plan, state: State): StepNode[] {
  const phases = plan.phases.slice(0, plan.phases.indexOf(currentPhase(plan, state)) + 1);
  const isDone = ({ id }: StepNode): boolean => nodeState(state, id).progress.is === "done";
  return stepNodes(phases).filter((node) =>
    standsBy(state, node) ||
    ((node.step.role === "author" || node.step.role === "aside") && isDone(node) && leavesOf(state, node).some(isDone))
  );
}

/** The nearest phase, up to and including `phase`, in which an agent has worked on the run's own files. */
function nearestAuthoredPhase(plan: Plan, state: State, phase: PlannedPhase): PlannedPhase | undefined {
  const upTo = plan.phases.slice(0, plan.phases.indexOf(phase) + 1);
  return feedbackTakers(plan, state).findLast((node) => node.step.role === "author" && upTo.includes(node.phase))
    ?.phase;
}

/** The steps that a Modify at the end of `phase` gives its feedback to. Throws `UsageError` if there are none. */
export function modifyTargets(plan: Plan, state: State, phase: PlannedPhase, named: string | undefined): StepNode[] {
  const takers = feedbackTakers(plan, state);
  const authored = nearestAuthoredPhase(plan, state, phase);
  const targets = named !== undefined
    ? takers.filter(({ id }) => id === named)
    : authored
    ? takers.filter((node) => node.phase === authored && node.step.role === "author")
    : takers.slice(-1);
  if (targets.length > 0) return targets;
  const ids = takers.map(({ id }) => id);
  if (named === undefined || ids.length === 0) {
    throw new UsageError("No agent has worked in this run. Edit the files in its worktree instead.");
  }
  throw new UsageError(`--step: "${named}" cannot take feedback${didYouMean(named, ids)}; choose ${ids.join(", ")}`);
}

/** Whether the last Modify left everything as it was. */
export function feedbackChangedNothing({ nodes }: State): boolean {
  const answers = Object.values(nodes).filter(({ request, revised }) =>
    request?.reason === "modify" && !request.acted_on && revised !== null
  );
  return answers.length > 0 && answers.every(({ revised }) => !revised);
}
