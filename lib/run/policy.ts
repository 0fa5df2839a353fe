import type { Ending, Usage } from "../agents/turn.ts";
import type { Reason, Round } from "./progress.ts";

/** The part of a round that the policy reads and changes. */
export type RetryState = Pick<
  Round,
  "reason" | "answered" | "open" | "retries" | "repairs" | "waited_ms" | "steering" | "steering_heard"
>;

/** What is known since the last turn began. */
export interface Facts {
  /** Null if this process has seen no turn end and none is open. */
  ending: Ending | null;
  /** That turn continued an earlier session. */
  resumed: boolean;
  produced: boolean;
  /** The number of findings; null until the files have been validated. */
  findings: number | null;
  /** Another agent can take over. */
  hasFallback: boolean;
}

/** A turn to take. One that `spends` nothing repeats one that never had its chance. */
export interface TurnMove {
  do: "turn";
  reason: Reason;
  spends?: "retries" | "repairs";
  waitMs?: number;
  fallback?: boolean;
}

/** What to do next. */
export type Move =
  | { do: "validate" | "accept" }
  | TurnMove
  | { do: "fail"; because: "fatal" | "retries" | "repairs" | "wait" };

const SHORTEST_WAIT_MS = 1000;
const FIRST_BACKOFF_MS = 5000;
const LONGEST_BACKOFF_MS = 600_000;

/** The step loop's whole policy. The first row that applies decides. */
export function nextMove(
  retry: RetryState,
  limits: Record<"retries" | "repairs" | "wait", number>,
  facts: Facts,
): Move {
  const { ending, findings } = facts;
  const steered = retry.steering.length > retry.steering_heard;
  const open = steered ? "steer" : retry.open ?? retry.reason;

  if (ending?.kind === "fatal") return { do: "fail", because: "fatal" };
  if (steered && ending?.kind !== "rate-limit") return { do: "turn", reason: "steer" };
  if (!steered && findings === null && (retry.answered || facts.produced)) return { do: "validate" };
  if (!steered && findings === 0) return { do: "accept" };
  if (ending?.kind === "rate-limit") {
    if (facts.hasFallback) return { do: "turn", reason: open, fallback: true };
    const waitMs = waitFor(ending.retryAfterMs, retry.waited_ms, limits.wait);
    return waitMs === null ? { do: "fail", because: "wait" } : { do: "turn", reason: open, waitMs };
  }
  if (hadNoChance(facts) && (findings === null || open === "repair")) {
    return { do: "turn", reason: open === "start" ? "retry" : open };
  }
  if (findings !== null) {
    if (retry.repairs >= limits.repairs) return { do: "fail", because: "repairs" };
    return { do: "turn", reason: "repair", spends: "repairs" };
  }
  if (ending === null) return { do: "turn", reason: retry.reason };
  if (retry.retries >= limits.retries) return { do: "fail", because: "retries" };
  return { do: "turn", reason: "retry", spends: "retries" };
}

/** The retry once a turn has been decided on. */
export function beforeTurn(retry: RetryState, move: TurnMove): RetryState {
  const spent = move.spends ? { [move.spends]: retry[move.spends] + 1 } : {};
  return { ...retry, ...spent, open: move.reason, waited_ms: retry.waited_ms + (move.waitMs ?? 0) };
}

/** The retry once a turn has ended. A turn stays open until it has given the files something to be judged on. */
export function afterTurn(retry: RetryState, facts: Facts): RetryState {
  const finished = facts.ending?.kind === "finished";
  if (!finished && (facts.ending?.kind !== "cutoff" || hadNoChance(facts))) return retry;
  const heard = retry.open === "steer" ? { ...retry, steering_heard: retry.steering.length } : retry;
  return finished || facts.produced || retry.answered ? { ...heard, open: null, answered: true } : heard;
}

/** The engine died or was stopped, or the session that the turn should have continued was gone. */
function hadNoChance({ ending, resumed }: Facts): boolean {
  return ending?.kind === "interrupted" || (ending?.kind === "cutoff" && ending.sessionGone === true && resumed);
}

/** How long to wait out a rate limit; null if that would pass the limit. Without advice, the total doubles each time. */
function waitFor(advisedMs: number | undefined, waitedMs: number, limitMs: number): number | null {
  const left = limitMs - waitedMs;
  const backoff = Math.min(Math.max(FIRST_BACKOFF_MS, waitedMs), LONGEST_BACKOFF_MS, left);
  const wait = advisedMs === undefined ? backoff : Math.max(Math.min(SHORTEST_WAIT_MS, left), advisedMs);
  return wait > 0 && wait <= left ? wait : null;
}

/** A total with more spent. A cost that nobody reported stays unknown. */
export function sumUsage(total: Usage, spent: Usage): Usage {
  return {
    input_tokens: total.input_tokens + spent.input_tokens,
    output_tokens: total.output_tokens + spent.output_tokens,
    // Rounded to a billionth, so that sums of cents meet a limit exactly.
    cost_usd: spent.cost_usd === null
      ? total.cost_usd
      : Math.round(((total.cost_usd ?? 0) + spent.cost_usd) * 1e9) / 1e9,
  };
}

/** Which budget the usage has `reached`, or gone `beyond`, as a sentence; null if none. */
export function spentBudget(
  usage: Usage,
  limits: { tokens?: number; cost_usd?: number },
  how: "reached" | "beyond",
): string | null {
  const over = (used: number, limit?: number): boolean =>
    limit !== undefined && (how === "reached" ? used >= limit : used > limit);
  const tokens = usage.input_tokens + usage.output_tokens;
  if (over(tokens, limits.tokens)) return `The run has used ${tokens} tokens, and limits.tokens is ${limits.tokens}.`;
  if (!over(usage.cost_usd ?? 0, limits.cost_usd)) return null;
  return `The run has cost $${usage.cost_usd ?? 0}, and limits.cost_usd is ${limits.cost_usd}.`;
}
