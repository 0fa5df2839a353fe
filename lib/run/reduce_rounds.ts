import { sumUsage } from "./budget.ts";
import type { RoundChange } from "./change.ts";
import { beforeTurn } from "./policy.ts";
import type { NodeState, Round, Snapshot } from "./progress.ts";
import { type State, withNode } from "./state.ts";

/** The state after something has happened within a round. */
export function reduceRound(state: State, change: RoundChange): State {
  if (change.type === "session") return withNode(state, change.speaker, () => ({ session: change.session }));
  const { id, step } = change.node;
  const { usage } = state;

  switch (change.type) {
    case "round":
      return withNode(state, id, (own) => ({
        progress: own.progress.is === "running"
          ? { ...own.progress, round: owedRound(own, change.snapshot) }
          : own.progress,
        first: own.first ?? change.snapshot,
      }));
    case "move": {
      const { move, fallback, wait_until } = change;
      const moved = withRound(state, id, (round) => ({ ...beforeTurn(round, move), fallback, wait_until }));
      if (!move.spends) return moved;
      const mark = move.spends === "repairs" ? "repair" : "retry";
      const spent = { ...moved, usage: { ...usage, [move.spends]: usage[move.spends] + 1 } };
      return withNode(spent, id, ({ marks }) => ({ marks: [...marks, mark] }));
    }
    case "turn": {
      const joined = ({ families = [] }: NodeState): Partial<NodeState> => ({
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
    case "steered":
      return withRound(state, id, ({ steering }) => ({ steering: [...steering, change.text] }));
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
      return withNode(withRound(counted, id, () => change.tally), id, () => ({ last_words: change.last_words ?? "" }));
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
function owedRound({ first, request }: NodeState, snapshot: Snapshot): Round {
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
    steering: [],
    steering_heard: 0,
  };
}

function withRound(state: State, id: string, change: (round: Round) => Partial<Round>): State {
  return withNode(state, id, ({ progress }) => {
    if (progress.is !== "running" || progress.round === null) return {};
    return { progress: { ...progress, round: { ...progress.round, ...change(progress.round) } } };
  });
}
