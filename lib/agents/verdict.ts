import type { Ending } from "./turn.ts";

const MOST_UNFINISHED_REPLIES = 5;
/** How long an agent that has given its result may take to exit. */
const EXIT_GRACE_MS = 3000;
const MOST_REFUSALS = 20;

/** What an agent's events say so far about how its turn ends, and whether to wait for more. */
export class Verdict {
  /** The ending if nothing more is heard; null while nothing points to one. */
  ending: Ending | null = null;
  /** The tools that the agent was not permitted to use. */
  readonly refused = new Set<string>();
  #decided = false;
  #resultAt: number | null = null;
  #unfinished = 0;

  /** `stop` ends the agent's processes. */
  constructor(private readonly stop: () => void) {}

  /** Whether the agent has given its result, or has been stopped for a reason found in its events. */
  get isFinal(): boolean {
    return this.#decided || this.#resultAt !== null;
  }

  /** The agent is at work, and any earlier result was not its last. `ending` holds if it now falls silent or exits. */
  working(ending: Ending | null = null): void {
    if (this.#decided) return;
    this.ending = ending;
    this.#resultAt = null;
  }

  /** The agent gave its result, and should now exit. */
  result(ending: Ending): void {
    if (this.#decided) return;
    this.ending = ending;
    this.#resultAt ??= performance.now();
  }

  /** Going on would only waste time or money: the turn ends now, like this. */
  decide(ending: Ending): void {
    if (this.#decided) return;
    this.ending = ending;
    this.#decided = true;
    this.stop();
  }

  /** The model completed a reply. */
  replied(): void {
    this.#unfinished = 0;
  }

  /** The model did not complete a reply. Some agents would ask again for ever, so five in a row end the turn. */
  unfinished(cause: string, sessionGone: boolean = false): void {
    const gone = sessionGone ? { sessionGone } : {};
    this.working({ kind: "cutoff", cause, ...gone });
    if (++this.#unfinished < MOST_UNFINISHED_REPLIES) return;
    this.decide({ kind: "cutoff", cause: `five unfinished replies: ${cause}`, ...gone });
  }

  /** A tool was not permitted. */
  refuse(tool: string): void {
    if (this.refused.size < MOST_REFUSALS) this.refused.add(tool.slice(0, 200) || "a tool");
  }

  /** Stops an agent that hangs after its result. Call it a few times a second. */
  tick(): void {
    if (this.#resultAt !== null && performance.now() - this.#resultAt > EXIT_GRACE_MS) this.stop();
  }
}
