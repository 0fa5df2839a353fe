import { Stopwatch } from "../system/processes.ts";
import type { Ending } from "./turn.ts";

/** A turn that the agent is known to have finished. */
export const FINISHED: Ending = { kind: "finished", confirmed: true };
/** A turn that the agent calls a success, with no way to tell whether its last reply was cut off. */
export const UNCONFIRMED: Ending = { kind: "finished", confirmed: false };
/** A turn that could not begin, because the agent no longer has the session. */
export const LOST_SESSION: Ending = { kind: "cutoff", cause: "lost session", sessionGone: true };

/** A cutoff, with its cause in a few words. */
export function cutoff(cause: string): Ending {
  return { kind: "cutoff", cause };
}

/** The ending of a turn that the agent calls a success, given its last reply's finish reason (null if unknown). */
export function endingOfReason(reason: string | null): Ending {
  if (reason === null) return UNCONFIRMED;
  if (/^(stop|end_turn|stop_sequence|completed|tool_calls|tool_use)$/i.test(reason)) return FINISHED;
  return cutoff(/^(length|max_(output_)?tokens)$/i.test(reason) ? "length" : reason.toLowerCase().replaceAll("_", " "));
}

const MOST_UNFINISHED_REPLIES = 5;
/** How long an agent that has given its result may take to exit. */
const EXIT_GRACE_MS = 3000;
/** How long an agent may wait out a rate limit by itself. Longer waits are the engine's, which shows them. */
const THROTTLE_GRACE_MS = 10_000;
const MOST_REFUSALS = 20;
/** An agent is stuck once so many calls in a row have each repeated one of its last few, with the same result. */
const MOST_REPEATED_CALLS = 150;
const REMEMBERED_CALLS = 4;

/** Judges from an agent's events how its turn ends, and whether to wait for more of them. */
export class Judge {
  /** How the turn ends if the agent says nothing more; null if that is not known yet. */
  ending: Ending | null = null;
  /** The tools that the agent was not permitted to use. */
  readonly refused = new Set<string>();
  /** Whether the model has answered any request, in whole or in part. */
  hasReplied = false;
  readonly #stopwatch = new Stopwatch();
  readonly #stopper = new AbortController();
  #resultAt: number | null = null;
  #throttledAt: number | null = null;
  #unfinished = 0;
  #lastCalls: string[] = [];
  #repeatedCalls = 0;

  /** Fires when the ending is settled, and the agent's processes should be ended. */
  get decided(): AbortSignal {
    return this.#stopper.signal;
  }

  /** Whether the agent has given its result, or has been stopped for a reason found in its events. */
  get isFinal(): boolean {
    return this.decided.aborted || this.#resultAt !== null;
  }

  /** The agent is at work, and any earlier result was not its last. */
  working(): void {
    if (this.decided.aborted) return;
    this.ending = null;
    this.#resultAt = this.#throttledAt = null;
  }

  /** The agent may go on, but if it exits now, this is the ending. */
  pending(ending: Ending): void {
    if (!this.isFinal) this.ending = ending;
  }

  /** The agent gave its result, and should now exit, unless it `lingers` for a command that it left running. */
  result(ending: Ending, { lingers = false }: { lingers?: boolean } = {}): void {
    if (this.decided.aborted) return;
    this.ending = ending;
    this.#throttledAt = null;
    this.#resultAt = lingers ? Infinity : Math.min(this.#resultAt ?? Infinity, this.#stopwatch.read());
  }

  /** Going on would only waste time or money: the turn ends now, like this. */
  decide(ending: Ending): void {
    if (this.decided.aborted) return;
    this.ending = ending;
    this.#stopper.abort();
  }

  /** The model completed a reply. */
  replied(): void {
    this.hasReplied = true;
    this.#unfinished = 0;
  }

  /** A reply failed or was cut off, and the agent may ask again. Some never stop asking, so this may end the turn. */
  unfinished(ending: Ending): void {
    if (this.decided.aborted) return;
    // After one refusal an agent may renew its token, so only the second in a row is final.
    if (ending.kind === "fatal" && this.ending?.kind === "fatal") return this.decide(ending);
    this.ending = ending;
    this.#resultAt = null;
    if (ending.kind === "rate-limit") {
      this.#throttledAt ??= this.#stopwatch.read();
      if ((ending.retryAfterMs ?? 0) > THROTTLE_GRACE_MS) this.decide(ending);
    }
    this.count(ending);
  }

  /** Counts a reply towards the limit of five unfinished ones. It leaves the ending alone, since side files lag behind. */
  count(reply: Ending): void {
    if (reply.kind === "finished") this.replied();
    if (reply.kind === "cutoff" && reply.cause === "length") this.hasReplied = true;
    if (reply.kind === "cutoff" && ++this.#unfinished >= MOST_UNFINISHED_REPLIES) {
      this.decide({ ...reply, cause: `${reply.cause}, five times in a row` });
    }
  }

  /** A tool call has ended. Calls with the same input and the same result have the same `digest`. */
  called(digest: string): void {
    if (!this.#lastCalls.includes(digest)) {
      this.#lastCalls = [digest, ...this.#lastCalls].slice(0, REMEMBERED_CALLS);
      this.#repeatedCalls = 0;
    } else if (++this.#repeatedCalls >= MOST_REPEATED_CALLS) this.decide(cutoff("the same tool call over and over"));
  }

  /** A tool was not permitted. */
  refuse(tool: string): void {
    if (this.refused.size < MOST_REFUSALS) this.refused.add(tool.slice(0, 200) || "a tool");
  }

  /** Stops an agent that hangs after its result, or on a rate limit. Call it a few times a second. */
  tick(): void {
    const now = this.#stopwatch.read();
    const since = (time: number | null): number => time === null ? 0 : now - time;
    const overdue = since(this.#resultAt) > EXIT_GRACE_MS || since(this.#throttledAt) > THROTTLE_GRACE_MS;
    if (overdue && this.ending) this.decide(this.ending);
  }
}
