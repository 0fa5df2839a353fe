import * as z from "zod/mini";

/** The format of a run's folder. A change that an older folder does not satisfy needs a new number and a migration. */
export const FORMAT_VERSION = 1;

const text = z.string();
const number = z.number();
const flag = z.boolean();
const maybeText = z.nullable(text);
const maybeNumber = z.nullable(number);
const texts = z.array(text);
const fingerprints = z.record(text, text);

const finding = z.object({ path: text, line: maybeNumber, rule: text, message: text });
const usage = { input_tokens: number, output_tokens: number, cost_usd: maybeNumber };
const reason = z.enum(["start", "retry", "repair", "modify", "harden"]);
const choice = z.enum(["approve", "modify", "skip", "abort", "reject"]);

/** The workspace at one moment: a git tree, and the artifacts, which git may ignore. */
const snapshot = z.object({ tree: text, artifacts: fingerprints });

/** One request to an agent (a step's start, a Modify or a hardening cycle) and the turns spent on it. */
const round = z.object({
  reason,
  /** What the agent is asked beyond the step's prompt: feedback, or the failures to mend. */
  request: maybeText,
  snapshot,
  /** Paths that the agent reported writing. */
  written: texts,
  /** A turn ran to its end, or none is owed: valid files are enough even if nothing was produced. */
  answered: flag,
  /** The turn that was started and whose ending is not yet acted on. */
  open: z.nullable(reason),
  retries: number,
  repairs: number,
  waited_ms: number,
  wait_until: maybeText,
  /** The fallback agent that has taken over. */
  fallback: maybeText,
});

/** The progress of a step, or of one item of a `for_each` step. */
const task = {
  status: z.enum(["pending", "running", "done", "failed"]),
  /** Feedback that is owed a turn. */
  feedback: maybeText,
  session: z.nullable(z.object({ id: text, agent: text, kind: text, counted: z.object(usage) })),
  /** What freshness is judged against, and the paths reported written since. */
  first: z.nullable(snapshot),
  written: texts,
  round: z.nullable(round),
};

const item = z.object({ path: text, ...task });

const step = z.object({
  id: text,
  kind: z.enum(["agent", "run", "seal", "build", "validate", "harden"]),
  ...task,
  items: z.nullable(z.array(item)),
  turns: number,
  /** What went less than smoothly since the step was last started: "salvaged", "retry", "repair", and so on. */
  marks: texts,
  /** Time worked, not counting the stretch since `running_since`. */
  elapsed_ms: number,
  running_since: maybeText,
});

const phase = z.object({
  id: text,
  name: text,
  /** The number of its checkpoint; null if it has none. */
  checkpoint: maybeNumber,
  /** The run has gone past its end. */
  passed: flag,
  /** The commit at which it began. */
  start: maybeText,
  steps: z.array(step),
});

const decision = z.object({
  status: z.enum(["approved", "modified", "skipped", "aborted", "rejected"]),
  feedback: maybeText,
  decided_at: text,
});

const testCounts = z.object({ total: number, passed: number, failed: number });

/** Both suites' results on one commit. Messages hold no sealed source. */
const measurement = z.object({
  commit: text,
  /** Null in a pipeline without a seal. */
  gap_score: maybeNumber,
  sealed_tests: testCounts,
  open_tests: testCounts,
  failures: z.array(z.object({ test_name: text, message: text })),
  /** Why the sealed suite gave no report, if it gave none. */
  problem: maybeText,
});

/** What a checkpoint shows. */
const panel = z.object({
  /** What follows "CHECKPOINT 1 — ". */
  title: text,
  /** Paths in the worktree. */
  artifacts: texts,
  /** "Key metrics", then any other rows, in order. */
  rows: z.array(z.object({ label: text, value: text })),
  confidence: z.object({ level: z.enum(["high", "medium", "low"]), reasons: texts }),
  duration_ms: number,
  /** Sentences that the person should read before deciding. */
  notes: texts,
  /** Contract violations in the workspace as it stands. Until they are mended, Approve presents the panel again. */
  findings: z.array(finding),
});

const waiting = z.object({
  checkpoint: number,
  delivery: flag,
  /** The decisions that would be accepted. */
  choices: z.array(choice),
  /** Counts the run's presentations. A decision answers exactly one. */
  presentation: number,
  presented_at: text,
  /** The git tree shown. */
  tree: text,
  panel,
});

/** The shape of `state.json`. */
export const stateSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  run_id: text,
  goal: text,
  mode: text,
  status: z.enum(["running", "waiting", "interrupted", "failed", "delivered", "aborted", "rejected"]),
  run_dir: text,
  worktree_path: text,
  current_phase: text,
  skip_all: flag,
  gap_score: maybeNumber,
  waiting: z.nullable(waiting),
  checkpoints: z.record(text, z.extend(decision, { history: z.array(decision) })),
  failure: z.nullable(z.object({ step: maybeText, message: text, findings: z.array(finding), last_words: text })),
  created_at: text,
  updated_at: text,
  /** The person's checkout, its shared git directory, and the branch and commit that the run started from. */
  repository: z.object({ root: text, git_dir: text, branch: text, base: text }),
  /** The run's own branch, and its last accepted commit. */
  branch: text,
  head: text,
  /** The worktree is checked out and set up. */
  prepared: flag,
  /** A reset of the worktree to `head` is intended; what it abandons is first kept under this ref. */
  reset_ref: maybeText,
  /** Paths that set-up and checks left in the worktree. They are never committed. */
  byproducts: texts,
  /** The agent at work, or the last one, as "opencode local/qwen3". */
  agent: text,
  sandboxed: flag,
  usage: z.object({ ...usage, unpriced_turns: number, turns: number, retries: number, repairs: number }),
  presentations: number,
  /** The tree of the last presentation that was answered, for "what changed since the last look". */
  last_seen_tree: maybeText,
  /** Delivery is the last one, and has no steps. */
  phases: z.array(phase),
  seal: z.nullable(z.object({
    hash: text,
    tests: number,
    interface: text,
    family: maybeText,
    /** The suite passed on the untouched code, so it proves nothing. */
    vacuous: flag,
    /** The sealer's agent saved its session outside the vault. */
    history_exposed: flag,
  })),
  /** The open tests' command, frozen by the first build; how they last went there; and the builder's model family. */
  build: z.nullable(z.object({ test: text, open_tests: testCounts, family: maybeText })),
  measurement: z.nullable(measurement),
  hardening: z.nullable(z.object({
    /** The commit before hardening. */
    start: text,
    initial_gap: number,
    cycles: z.array(z.object({ tried: texts, gap_score: maybeNumber, worse: flag })),
    /** The builder's objection, and the sealed tests that it concerns. */
    dispute: z.nullable(z.object({ text, tests: texts })),
  })),
  delivery: z.object({
    /** A person's approval to merge is recorded and not yet carried out. */
    approved: flag,
    /** The tip of the target branch that the shown results hold for. */
    onto: text,
    /** What failed on the merged result, when the target branch had moved. */
    problems: texts,
    /** The squashed commit, stored before it lands. It stays null if the run changed nothing that is delivered. */
    commit: maybeText,
    /** The work is on the target branch and the artifacts are saved: only cleaning up remains. */
    landed: flag,
    /** Why the last approval could not be carried out. */
    obstacle: maybeText,
  }),
  /** After Abort or Reject: a commit that holds the discarded work until git collects it. */
  last_commit: maybeText,
});

export type State = z.infer<typeof stateSchema>;
export type PhaseState = z.infer<typeof phase>;
export type StepState = z.infer<typeof step>;
export type Task = Omit<z.infer<typeof item>, "path">;
export type Round = z.infer<typeof round>;
export type Snapshot = z.infer<typeof snapshot>;
export type Measurement = z.infer<typeof measurement>;
export type Hardening = NonNullable<State["hardening"]>;
export type TestCounts = z.infer<typeof testCounts>;
export type Panel = z.infer<typeof panel>;
export type Waiting = z.infer<typeof waiting>;
export type Choice = z.infer<typeof choice>;

/** A person's answer to a checkpoint. */
export type Decision =
  | { choice: Exclude<Choice, "modify"> }
  | { choice: "modify"; feedback: string; step?: string };

/** Where a diff of a run starts: at its phase, at its beginning, or at the last checkpoint that was answered. */
export type DiffScope = "phase" | "run" | "since";

/** Whether the run has stopped short of a checkpoint, and goes on only when it is resumed. */
export function isHalted(state: Pick<State, "status">): boolean {
  return state.status === "failed" || state.status === "interrupted";
}

/** Whether the run has come to an end from which it cannot go on. */
export function isFinished(state: Pick<State, "status">): boolean {
  return state.status === "delivered" || state.status === "aborted" || state.status === "rejected";
}
