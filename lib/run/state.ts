import * as z from "zod/mini";
import { checkResultSchema, reportSchema } from "../evidence/report.ts";
import { directionSchema, questionSchema } from "./brief.ts";
import { approvalSchema, deliverySchema, updateSchema } from "./delivery.ts";
import { checkpointsSchema, waitingSchema } from "./panel.ts";
import {
  type Clock,
  clockStopped,
  failureSchema,
  type NodeState,
  nodeStateSchema,
  UNTOUCHED,
  usageSchema,
} from "./progress.ts";

const text = z.string();
const number = z.number();
const maybeText = z.nullable(text);

const status = z.discriminatedUnion("is", [
  z.object({ is: z.enum(["queued", "running", "interrupted", "delivered"]) }),
  z.object({ is: z.literal("waiting"), waiting: waitingSchema }),
  z.object({ is: z.literal("failed"), failure: failureSchema }),
  /** `last_commit` holds the discarded work until git collects it. */
  z.object({ is: z.enum(["aborted", "rejected"]), last_commit: text }),
]);

/** The person's checkout, its shared git directory, and the branch and commit that the run started from. */
export const originSchema = z.object({
  root: text,
  git_dir: text,
  branch: text,
  base: text,
  /** Each `commit` that has merged a later commit of the branch, `theirs`, into the run, and what conflicted in it. */
  merges: z.array(z.object({ commit: text, theirs: text, conflicts: z.array(text) })),
  /** The change that a review was given; see `Reviewed`. */
  review: z.optional(
    z.object({
      name: text,
      against: text,
      tip: text,
      given: text,
      staged: maybeText,
      is_new: z.boolean(),
      is_own: z.boolean(),
    }),
  ),
});

/**
 * Null unless the run was queued, and has not yet reached a checkpoint or failed. `after` is the run that must be
 * delivered first, and `admitted` says that it has had a place before.
 */
export const queueSchema = z.nullable(z.object({ after: maybeText, admitted: z.boolean() }));

/** What the whole run has spent. */
export const runUsageSchema = z.extend(usageSchema, {
  unpriced_turns: number,
  turns: number,
  retries: number,
  repairs: number,
});

/** The facts of a run. Only `reduce` makes a new one. */
export const stateSchema = z.object({
  run_id: text,
  goal: text,
  created_at: text,
  repository: originSchema,
  status,
  queue: queueSchema,
  /** It started from what an earlier run delivered to a branch of its own, and not from its target. */
  stacked: z.optional(z.boolean()),
  /** The commands that a review has guessed for want of `workspace.test`, and those that it has given up. */
  found_commands: z.optional(
    z.object({
      setup: z.optional(text),
      test: z.optional(text),
      dropped: z.array(z.object({ command: text, problem: text })),
    }),
  ),
  /** The time that the run has worked. One that was stored without it goes by its phases' clocks. */
  clock: z.optional(z.object({ elapsed_ms: number, running_since: maybeText })),
  /** The last accepted commit. */
  head: text,
  /** The commit since which `head` holds edits by the person that have not been validated. */
  unvalidated_since: maybeText,
  /** The worktree has been checked out and set up. */
  prepared: z.boolean(),
  /** The worktree must be made to match `head`. The word names the ref that keeps whatever this abandons. */
  reset: maybeText,
  /** By id. A node that is absent has not begun. */
  nodes: z.record(text, nodeStateSchema),
  /** The last accepted commit of each node that works side by side with others, until it is merged. */
  lanes: z.record(text, z.object({ from: text, head: text })),
  /** The phases whose end the run has gone past. */
  passed: z.array(text),
  /** Those of them that have been revised since the last decision, and whose gates are read again. */
  revisited: z.array(text),
  skip_all: z.boolean(),
  /** With the goal, these make the brief. Each one's id is its place in its list. */
  questions: z._default(z.array(questionSchema), []),
  directions: z._default(z.array(directionSchema), []),
  checkpoints: checkpointsSchema,
  presentations: number,
  /** The tree of the last presentation that was answered, for "what changed since the last look". */
  last_seen_tree: maybeText,
  /** The agent at work, or the last one, as "opencode local/qwen3". */
  agent: text,
  sandboxed: z.boolean(),
  /** Each `name:port` that the strict sandbox has refused. */
  refused_hosts: z.array(text),
  usage: runUsageSchema,
  /** After the target branch has moved: its tip, and the work merged with that. */
  merged: z.nullable(z.object({ base: text, tree: text })),
  /** The last result of each check, for the status. */
  results: z.array(checkResultSchema),
  /** The report of the last presentation that had no findings. An approval is for its change. */
  shown: z.nullable(reportSchema),
  /** The tree that the person's hooks last left at Delivery, when they changed the files. */
  hooked: maybeText,
  /** The last merge of the target branch into the run, until the person has answered what came of it. */
  update: z.optional(updateSchema),
  /** The commit message, once the person has written one. */
  message: z.optional(text),
  /** What the last approval at Delivery asked for. */
  order: z.optional(approvalSchema),
  delivery: deliverySchema,
});

export type State = z.infer<typeof stateSchema>;

/** What is given when a run starts. */
type Beginning =
  & Pick<
    State,
    "run_id" | "goal" | "created_at" | "repository" | "skip_all" | "agent" | "sandboxed"
  >
  & Partial<Pick<State, "queue" | "found_commands">>;

/** The state of a run that has done nothing yet. */
export function initialState(beginning: Beginning): State {
  return {
    ...beginning,
    status: { is: beginning.queue ? "queued" : "running" },
    queue: beginning.queue ?? null,
    clock: { elapsed_ms: 0, running_since: beginning.queue ? null : beginning.created_at },
    head: beginning.repository.review?.given ?? beginning.repository.base,
    unvalidated_since: null,
    prepared: false,
    reset: null,
    nodes: {},
    lanes: {},
    passed: [],
    revisited: [],
    questions: [],
    directions: [],
    checkpoints: {},
    presentations: 0,
    last_seen_tree: null,
    refused_hosts: [],
    usage: { ...UNTOUCHED.usage, unpriced_turns: 0, turns: 0, retries: 0, repairs: 0 },
    merged: null,
    results: [],
    shown: null,
    hooked: null,
    delivery: { is: "unapproved", obstacle: null },
  };
}

/** What is stored of the node with this id. */
export function nodeState({ nodes }: State, id: string): NodeState {
  return Object.hasOwn(nodes, id) ? nodes[id] : UNTOUCHED;
}

/** The state with some fields of one node replaced. */
export function withNode(state: State, id: string, change: (node: NodeState) => Partial<NodeState>): State {
  const node = nodeState(state, id);
  return { ...state, nodes: { ...state.nodes, [id]: { ...node, ...change(node) } } };
}

/** The state with some fields of every node replaced. */
export function withEachNode(state: State, change: (node: NodeState, id: string) => Partial<NodeState>): State {
  const nodes = Object.entries(state.nodes).map(([id, node]) => [id, { ...node, ...change(node, id) }]);
  return { ...state, nodes: Object.fromEntries(nodes) };
}

/** Starts the clock of each node that is running at the time `at`, and stops all the others. */
export function withClocksSet(state: State, at: string): State {
  const runs = (node: NodeState): boolean => state.status.is === "running" && node.progress.is === "running";
  return withEachNode(
    state,
    (node) => runs(node) ? { running_since: node.running_since ?? at } : clockStopped(node, at),
  );
}

/** The time that the run has worked, with set-up and checks, and without its waits for a person or in the queue. */
export function clockOf({ clock, nodes }: State): Clock {
  if (clock) return clock;
  const phases = Object.entries(nodes).filter(([id]) => id.startsWith("/"));
  return { elapsed_ms: phases.reduce((sum, [, { elapsed_ms }]) => sum + elapsed_ms, 0), running_since: null };
}

/** The state that knows of one more merge of the target branch. */
export function withMerge(state: State, merge: State["repository"]["merges"][number]): State {
  return { ...state, repository: { ...state.repository, merges: [...state.repository.merges, merge] } };
}
