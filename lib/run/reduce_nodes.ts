import type { NodeChange } from "./change.ts";
import { ranked } from "./contest.ts";
import { restart } from "./invalidate.ts";
import type { Plan } from "./plan.ts";
import { clockStopped, outputOf, type Progress, roundOf } from "./progress.ts";
import { rework } from "./rework.ts";
import { nodeState, type State, withClocksSet, withNode } from "./state.ts";
import { childrenOf, headOf, laneOf, type Node, parentOf, type StepNode, withHead, withoutLane } from "./tree.ts";

/** The state after something has happened to a phase, a step or an item, at the time `at`. */
export function reduceNode(plan: Plan, state: State, change: NodeChange, at: string): State {
  const { node } = change;
  const own = nodeState(state, node.id);
  const head = headOf(state, node);
  const from = "from" in own.progress ? own.progress.from : head;
  const ended = (state: State, progress: Progress): State =>
    withNode(state, node.id, (own) => ({ ...clockStopped(own, at), progress }));

  switch (change.type) {
    case "started":
      return withNode(withHead(state, node, head), node.id, () => ({
        progress: { is: "running", from: head, round: null },
        began: own.began ?? head,
        items: change.items ?? null,
        running_since: at,
      }));
    case "skipped":
      return ended(state, { is: "skipped" });
    case "closed":
      return ended(state, { is: "done", from, to: head, output: null, objection: null });
    case "step": {
      const { output, objection, revised, undone } = change;
      const to = change.to ?? head;
      const done = ended(withHead(state, node, to), { is: "done", from, to, output, objection });
      const reset = undone && laneOf(node) === null ? "undone" : state.reset;
      return withNode(
        { ...done, reset },
        node.id,
        () => ({ previous: null, revised: own.request ? own.revised || revised : null }),
      );
    }
    case "failed":
      return ended(state, { is: "failed", from, round: roundOf(own), failure: change.failure });
    case "ranked":
      return ranked(state, change.node, change.ranking);
    case "joined": {
      const parent = parentOf(change.node);
      const reset = laneOf(parent) === null && change.commit !== state.head ? "edits" : state.reset;
      return { ...withHead(withoutLane(state, node.id), parent, change.commit), reset };
    }
    case "conflicted":
      return runAgain(state, change.node);
    case "rework":
      return withClocksSet(rework(plan, state, change.node), at);
    case "remeasured":
      if (own.progress.is !== "done") return state;
      return ended(state, { ...own.progress, output: change.output });
  }
}

/** Begins a lane again from all that has been merged before it. */
function runAgain(state: State, node: StepNode): State {
  const head = headOf(state, parentOf(node));
  const again = forget(state, node);
  return { ...again, lanes: { ...again.lanes, [node.id]: { from: head, head } } };
}

/** Forgets a node's last work. Its session would take that work for done, so it goes too. A request is owed again. */
function forget(state: State, node: Node): State {
  const { request, began } = nodeState(state, node.id);
  const isFirstRun = request === null && began === state.lanes[node.id]?.from;
  if (isFirstRun) return restart(state, node);
  return withNode(childrenOf(state, node).reduce(forget, state), node.id, (own) => ({
    progress: { is: "pending" },
    previous: outputOf(own),
    session: null,
    revised: null,
  }));
}
