import { ranked } from "./contest.ts";
import { restart, rework } from "./invalidate.ts";
import { beforeTurn, sumUsage } from "./policy.ts";
import {
  type Clock,
  clockStopped,
  type NodeState,
  outputOf,
  type Progress,
  type Round,
  roundOf,
  type Snapshot,
} from "./progress.ts";
import { withQuestions, withReliance, withSteer, withTold } from "./questions.ts";
import { reduceRun } from "./reduce_run.ts";
import { clockOf, nodeState, type State, withClocksSet, withNode } from "./state.ts";
import { withTasks } from "./tasks.ts";
import type { NodeTransition, RoundTransition, Transition } from "./transition.ts";
import {
  childrenOf,
  headOf,
  laneOf,
  leavesOf,
  type Node,
  type Plan,
  type StepNode,
  withHead,
  withoutLane,
} from "./tree.ts";

/** The state after a change at the time `at`. Nothing else makes a run's state. */
export function reduce(plan: Plan, state: State, change: Transition, at: string): State {
  switch (change.type) {
    case "started":
    case "skipped":
    case "closed":
    case "listed":
    case "step":
    case "failed":
    case "ranked":
    case "joined":
    case "conflicted":
    case "rework":
    case "saved":
      return reduceNode(plan, state, change, at);
    case "round":
    case "move":
    case "turn":
    case "session":
    case "usage":
    case "steered":
    case "asked":
    case "wrote":
    case "ending":
    case "concerns":
    case "marked":
      return reduceRound(state, change);
    default:
      return withRunClock(reduceRun(plan, state, change, at), clockOf(state), at);
  }
}

/** The run's own clock goes for as long as its status is `running`. */
function withRunClock(state: State, clock: Clock, at: string): State {
  const going = { ...clock, running_since: clock.running_since ?? at };
  return { ...state, clock: state.status.is === "running" ? going : clockStopped(clock, at) };
}

/** The state after something has happened to a phase, a step or an item, at the time `at`. */
function reduceNode(plan: Plan, state: State, change: NodeTransition, at: string): State {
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
      return ended(state, { is: "done", from, to: head, output: null, change_request: null });
    case "listed":
      return withTasks(state, change);
    case "step": {
      const { output, change_request, revised, undone } = change;
      const to = change.to ?? head;
      const done = ended(withHead(state, node, to), { is: "done", from, to, output, change_request });
      const reset = undone && laneOf(node) === null ? "undone" : state.reset;
      // An attempt that may yet lose says nothing of the run.
      const latest = node.attempt !== undefined && laneOf(node) !== null ? [] : change.results;
      const results = [...state.results.filter(({ check }) => !latest.some((it) => it.check === check)), ...latest];
      return withNode(
        { ...done, reset, results },
        node.id,
        () => ({ previous: null, sent_back: undefined, revised: own.request ? own.revised || revised : null }),
      );
    }
    case "failed":
      return ended(state, { is: "failed", from, round: roundOf(own), failure: change.failure });
    case "ranked":
      return ranked(state, change.node, change.ranking);
    case "joined": {
      const parent = change.node.parent;
      const reset = laneOf(parent) === null && change.commit !== state.head ? "edits" : state.reset;
      return { ...withHead(withoutLane(state, node.id), parent, change.commit), reset };
    }
    case "conflicted":
      return runAgain(state, change.node);
    case "rework":
      return withClocksSet(rework(plan, state, change.node), at);
    case "saved":
      return withNode(state, node.id, () => ({ saved: change.commit }));
  }
}

/** Begins a lane again from all that has been merged before it. */
function runAgain(state: State, node: StepNode): State {
  const head = headOf(state, node.parent);
  const again = forget(state, node);
  return { ...again, lanes: { ...again.lanes, [node.id]: { from: head, head } } };
}

/** Forgets a node's last work. Its session would take that work for done, so it goes too. A request is owed again. */
function forget(state: State, node: Node): State {
  const { request, began } = nodeState(state, node.id);
  const isFirstRun = request === null && began === state.lanes[node.id]?.from;
  if (isFirstRun) {
    // What the person has told it still holds.
    return leavesOf(state, node).reduce(
      (again, { id }) => withNode(again, id, () => ({ steered: nodeState(state, id).steered })),
      restart(state, node),
    );
  }
  return withNode(childrenOf(state, node).reduce(forget, state), node.id, (own) => ({
    progress: { is: "pending" },
    previous: outputOf(own),
    session: null,
    revised: null,
  }));
}

/** The state after something has happened within a round. */
function reduceRound(state: State, change: RoundTransition): State {
  if (change.type === "session") return withNode(state, change.speaker, () => ({ session: change.session }));
  const { id, step } = change.node;
  const { usage } = state;

  switch (change.type) {
    case "round": {
      // What a step's tasks write is the step's work too.
      const begun = change.node.task
        ? withNode(state, step.id, ({ first }) => ({ first: first ?? change.snapshot }))
        : state;
      return withNode(withReliance(begun, id), id, (own) => ({
        progress: own.progress.is === "running"
          ? { ...own.progress, round: owedRound(own, change.snapshot) }
          : own.progress,
        first: own.first ?? change.snapshot,
      }));
    }
    case "move": {
      const { move, fallback, wait_until } = change;
      const moved = withRound(
        withReliance(state, id),
        id,
        (round) => ({ ...beforeTurn(round, move), fallback, wait_until }),
      );
      if (!move.spends) return moved;
      const mark = move.spends === "repairs" ? "repair" : "retry";
      const spent = { ...moved, usage: { ...usage, [move.spends]: usage[move.spends] + 1 } };
      return withNode(spent, id, ({ marks }) => ({ marks: [...marks, mark] }));
    }
    case "turn": {
      const joined = ({ families }: NodeState): Partial<NodeState> => ({
        families: [...new Set([...families, change.family ?? null])],
      });
      const counted = { ...state, agent: change.agent, usage: { ...usage, turns: usage.turns + 1 } };
      return withNode(
        withRound(withNode(counted, id, joined), id, () => ({ wait_until: null })),
        step.id,
        ({ turns }) => ({ turns: turns + 1 }),
      );
    }
    case "usage": {
      const total = { ...state, usage: { ...usage, ...sumUsage(usage, change.spent) } };
      const byStep = withNode(total, step.id, (own) => ({ usage: sumUsage(own.usage, change.spent) }));
      return withNode(byStep, change.speaker, ({ session }) => ({
        session: session && { ...session, counted: sumUsage(session.counted, change.spent) },
      }));
    }
    case "steered": {
      const { text, question } = change;
      // What is said to a step that works apart may quote its work, and so stays out of the brief.
      const noted = question !== undefined
        ? withTold(state, question, id)
        : step.role === "aside"
        ? state
        : withSteer(state, text, step.id);
      return withNode(
        withRound(noted, id, ({ steering }) => ({ steering: [...steering, text] })),
        id,
        ({ steered }) => ({ steered: [...steered, text] }),
      );
    }
    case "asked":
      return withQuestions(state, change.node, change.questions, change.draft);
    case "wrote": {
      const noted = ({ written }: { written: string[] }): { written: string[] } => ({
        written: [...new Set([...written, change.path])],
      });
      return withNode(withRound(state, id, noted), id, noted);
    }
    case "ending": {
      const counted = {
        ...state,
        usage: { ...usage, unpriced_turns: usage.unpriced_turns + Number(!!change.unpriced) },
      };
      return withNode(withRound(counted, id, () => change.retry), id, () => ({ last_words: change.last_words ?? "" }));
    }
    case "concerns":
      // To withdraw a concern is an answer to feedback, though no file changes.
      return withNode(state, id, ({ concerns, request, revised }) => ({
        concerns: change.concerns,
        revised: request && change.concerns.length < concerns.length ? true : revised,
      }));
    case "marked":
      return withNode(state, id, ({ marks }) => ({ marks: [...marks, change.mark] }));
  }
}

/** The round that a node is owed: its start, or its request. One that has run and has no request is owed no turn. */
function owedRound({ first, request, steered }: NodeState, snapshot: Snapshot): Round {
  return {
    reason: request?.reason ?? "start",
    snapshot,
    written: [],
    answered: first !== null && request === null,
    open: null,
    retries: 0,
    repairs: 0,
    waited_ms: 0,
    wait_until: null,
    fallback: null,
    steering: steered,
    steering_heard: steered.length,
  };
}

function withRound(state: State, id: string, change: (round: Round) => Partial<Round>): State {
  return withNode(state, id, ({ progress }) => {
    if (progress.is !== "running" || progress.round === null) return {};
    return { progress: { ...progress, round: { ...progress.round, ...change(progress.round) } } };
  });
}
