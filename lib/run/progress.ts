import * as z from "zod/mini";
import { findingSchema } from "../evidence/report.ts";

const text = z.string();
const texts = z.array(text);
const number = z.number();
const maybeText = z.nullable(text);

/** Tokens and money. A cost that nobody reported is null. */
export const usageSchema = z.object({ input_tokens: number, output_tokens: number, cost_usd: z.nullable(number) });

/** Why a run or a step cannot go on. */
export const failureSchema = z.object({
  step: maybeText,
  message: text,
  findings: z.array(findingSchema),
  last_words: text,
});

const reason = z.enum(["start", "retry", "repair", "modify", "rework", "harden", "recheck", "steer", "ask", "resolve"]);

/** What a step is asked beyond its prompt. */
const request = z.object({
  reason,
  text,
  /** The earlier step that was given `text`, if this one must only follow its revision. */
  follows: maybeText,
  /** The one attempt that it is meant for. */
  only: z.optional(text),
  /** Another step has acted on it already, so this one may have nothing to change. */
  acted_on: z.optional(z.boolean()),
});

/** How the attempts of a contest came out, and which of them goes on. */
const ranking = z.object({
  /** The commit from which they all began. */
  from: text,
  chosen: text,
  /** The best first. One that dropped out has no commit, and its summary says why. */
  entries: z.array(z.object({ attempt: text, commit: maybeText, summary: text })),
  /** The sealed tests that every one of several attempts failed. */
  failed_by_all: texts,
  /** The work that they began from has been revised since, so no other can be taken. */
  outdated: z.boolean(),
});

/** A checkout at one moment: its git tree, and a hash of each artifact. */
const snapshot = z.object({ tree: text, artifacts: z.record(text, text) });

/** The turns spent on a step's start, or on one request. */
const round = z.object({
  reason,
  snapshot,
  /** Paths that the agent reported writing. */
  written: texts,
  /** A turn ran to its end, or none is owed, so valid files are enough even if nothing was produced. */
  answered: z.boolean(),
  /** The turn that was started and whose ending is not yet acted on. */
  open: z.nullable(reason),
  retries: number,
  repairs: number,
  waited_ms: number,
  wait_until: maybeText,
  /** The fallback agent that has taken over. */
  fallback: maybeText,
  /** What the person has told the agent during the round, and how many of those texts a turn has carried. */
  steering: texts,
  steering_heard: number,
});

const progress = z.discriminatedUnion("is", [
  z.object({ is: z.literal("pending") }),
  z.object({ is: z.literal("skipped") }),
  z.object({ is: z.literal("running"), from: text, round: z.nullable(round) }),
  /** `change_request` is what it wants fixed, until that has been sent back. */
  z.object({ is: z.literal("done"), from: text, to: text, output: z.unknown(), change_request: z.nullable(request) }),
  z.object({ is: z.literal("failed"), from: text, round: z.nullable(round), failure: failureSchema }),
]);

/** A conversation that an agent can continue, the name of the checkout in which it was held, and what it has been counted for. */
const session = z.object({ id: text, agent: text, kind: text, checkout: text, counted: usageSchema });

/** What went less than smoothly. */
const mark = z.enum(["salvaged", "retry", "repair", "autofixed", "unconfirmed", "warned"]);

/** A task of a plan. `key` finds it in the plan, and `digest` changes with its text. */
const listedTask = z.object({ number, key: text, title: text, digest: text });

/** What is stored of a phase, a step, an item or a task. */
export const nodeStateSchema = z.object({
  progress,
  /** The commit at which it first began. */
  began: maybeText,
  /** The files of a `for_each` step; null until they have been listed. */
  items: z.nullable(texts),
  /** The tasks that come before a step's own work, once its plan has been read. */
  tasks: z.optional(z.array(listedTask)),
  /** Null unless it is a contest that has been judged. */
  ranking: z.nullable(ranking),
  request: z.nullable(request),
  /** Whether its answer to the request changed anything; null until it has answered. */
  revised: z.nullable(z.boolean()),
  /** Its output from before it was reopened. */
  previous: z.unknown(),
  /** Its output when it sent work back to its `on_fail`, and the commit that it had seen, until it has run again. */
  sent_back: z.optional(z.object({ output: z.unknown(), commit: text })),
  session: z.nullable(session),
  /** What freshness is judged against, and the paths reported written since. */
  first: z.nullable(snapshot),
  written: texts,
  /** The marks since a person last gave it feedback, and those from before. */
  marks: z.array(mark),
  past_marks: z.array(mark),
  last_words: text,
  /** The model family of each agent that has ever taken a turn at it; null for one that is not known. */
  families: z.array(maybeText),
  /** What the person has told it while it worked on its start, or on its last request. */
  steered: texts,
  /** A commit of the unfinished work in its lane, while that has no checkout, as after an import. */
  saved: maybeText,
  /** What its agent wants the person to know or decide. */
  concerns: texts,
  /** A step counts its items' turns and usage too, and how often it has sent work back. */
  turns: number,
  usage: usageSchema,
  reworks: number,
  /** Time worked, not counting the stretch since `running_since`. */
  elapsed_ms: number,
  running_since: maybeText,
});

/** Why a turn is taken; `GATEHOUSE_REASON` for agents. */
export type Reason = z.infer<typeof reason>;
export type Request = z.infer<typeof request>;
export type ListedTask = z.infer<typeof listedTask>;
export type Ranking = z.infer<typeof ranking>;
export type Snapshot = z.infer<typeof snapshot>;
export type Round = z.infer<typeof round>;
export type Progress = z.infer<typeof progress>;
export type Session = z.infer<typeof session>;
export type Mark = z.infer<typeof mark>;
export type NodeState = z.infer<typeof nodeStateSchema>;
export type FailureRecord = z.infer<typeof failureSchema>;

/** A node that has not begun. */
export const UNTOUCHED: NodeState = {
  progress: { is: "pending" },
  began: null,
  items: null,
  ranking: null,
  request: null,
  revised: null,
  previous: null,
  session: null,
  first: null,
  written: [],
  marks: [],
  past_marks: [],
  last_words: "",
  families: [],
  steered: [],
  saved: null,
  concerns: [],
  turns: 0,
  usage: { input_tokens: 0, output_tokens: 0, cost_usd: null },
  reworks: 0,
  elapsed_ms: 0,
  running_since: null,
};

/** The round that a node is in the middle of, if any. */
export function roundOf({ progress }: NodeState): Round | null {
  return "round" in progress ? progress.round : null;
}

/** A node's output; while it works again, the one from before. Null if it has none. */
export function outputOf({ progress, previous }: NodeState): unknown {
  return progress.is === "done" ? progress.output : previous;
}

/** Time worked, not counting the stretch since `running_since`. */
export type Clock = Pick<NodeState, "elapsed_ms" | "running_since">;

/** A node or a run with its clock stopped at the time `at`. */
export function clockStopped<Timed extends Clock>(timed: Timed, at: string): Timed {
  if (timed.running_since === null) return timed;
  const stretch = Math.max(0, Date.parse(at) - Date.parse(timed.running_since));
  return { ...timed, elapsed_ms: timed.elapsed_ms + stretch, running_since: null };
}
