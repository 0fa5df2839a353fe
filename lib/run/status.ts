import * as z from "zod/mini";
import { detailSchema, remarkSchema } from "../evidence/evidence.ts";
import { questionStatusSchema } from "./brief.ts";
import { mergeabilitySchema } from "./delivery.ts";
import { checkpointsSchema, waitingSchema } from "./panel.ts";
import { failureSchema, usageSchema } from "./progress.ts";
import { originSchema, queueSchema, runUsageSchema } from "./state.ts";

/** The format of a run's folder. A change that an older folder does not satisfy needs a new number and a migration. */
export const FORMAT_VERSION = 3;

const text = z.string();
const number = z.number();
const maybeText = z.nullable(text);

const standing = z.enum(["pending", "running", "done", "skipped", "failed"]);

/** Time worked, not counting the stretch since `running_since`. */
const clock = { elapsed_ms: number, running_since: maybeText };

const step = z.object({
  id: text,
  status: standing,
  ...clock,
  turns: number,
  usage: usageSchema,
  /** What went less than smoothly: "salvaged", "retry", "repair", and so on. */
  marks: z.array(text),
  /** Of a step's items or attempts, once it has begun: how many are finished, and how many are at work. */
  items: z.nullable(z.object({ done: number, running: number, total: number })),
  /** The number of the task that it builds, or has stopped at, and that of its last. */
  task: z.optional(z.object({ number, of: number })),
  /** How often it has sent work back, and how often it may. */
  rework: z.nullable(z.object({ attempt: number, of: number })),
  /** The rate limits that it, or its items, wait out. */
  waits: z.array(z.object({ step: text, until: text })),
  /** At a checkpoint: whether a Modify of its phase reaches it, or only one that names it. */
  feedback: z.nullable(z.enum(["usual", "named"])),
});

const phase = z.object({
  id: text,
  name: text,
  /** The number of its checkpoint; null if it has none. */
  checkpoint: z.nullable(number),
  /** `done` once the run has gone past its end. */
  status: standing,
  ...clock,
  steps: z.array(step),
});

/** What `status --json` prints and every screen draws. It is made from the state, and nothing is decided from it. */
export const statusSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  run_id: text,
  goal: text,
  mode: text,
  status: z.enum(["queued", "running", "waiting", "interrupted", "failed", "delivered", "aborted", "rejected"]),
  run_dir: text,
  worktree_path: text,
  branch: text,
  repository: originSchema,
  current_phase: text,
  skip_all: z.boolean(),
  gap_score: z.nullable(number),
  /** Set while the run waits in the queue, or has a place from it. */
  queue: queueSchema,
  waiting: z.nullable(waitingSchema),
  checkpoints: checkpointsSchema,
  questions: z._default(z.array(questionStatusSchema), []),
  /** The plan's tasks, in order. One that the plan had as done is skipped. A built one's diff is `from`..`commit`. */
  tasks: z._default(
    z.array(z.object({ id: text, number, title: text, status: standing, from: maybeText, commit: maybeText })),
    [],
  ),
  failure: z.nullable(failureSchema),
  usage: runUsageSchema,
  delivery: z.object({
    commit: maybeText,
    /** With `--commits`, what the first commit builds on. `commit` is the last. */
    from: z.optional(text),
    /** The new branch that holds `commit`, and the remote to which it has been pushed. */
    branch: maybeText,
    remote: maybeText,
    /** The run was approved with `--no-commit`. */
    no_commit: z.optional(z.boolean()),
    obstacle: maybeText,
    /** The obstacle is the person's commit-msg hook. */
    message_refused: z.boolean(),
    /** The tip of the moved target branch with which the work was last checked. */
    checked_on: maybeText,
    /** Only while the run waits at Delivery, and not in `state.json`. */
    outlook: z.optional(mergeabilitySchema),
  }),
  last_commit: maybeText,
  sandboxed: z.boolean(),
  created_at: text,
  updated_at: text,
  /** The time that the run has worked: its waits for a person or in the queue do not count. */
  elapsed_ms: z._default(number, 0),
  running_since: z._default(maybeText, null),
  /** The agent at work, or the last one. */
  agent: text,
  /** Delivery is the last one, and has no steps. */
  phases: z.array(phase),
  /** The evidence that is too long for a panel. */
  details: z.array(detailSchema),
  /** What reviewers have said of particular lines. */
  remarks: z.array(remarkSchema),
  /** The attempts of competing builders, the best first. Each one's diff is `from`..`to`; null if it dropped out. */
  candidates: z.array(
    z.object({
      step: text,
      agent: text,
      chosen: z.boolean(),
      from: text,
      to: maybeText,
      summary: text,
      outdated: z.boolean(),
    }),
  ),
  /** Whether a step has something to show that only the person may see. */
  has_exhibits: z.boolean(),
  /** Where each scope of a diff starts. `since` is null until a checkpoint has been answered. */
  diff_from: z.object({ phase: text, since: maybeText }),
  /** The lanes whose work is not yet in the worktree: where each began, its last commit, and its checkout's name. */
  lanes: z.array(z.object({ from: text, head: text, checkout: text })),
  /** The last accepted commit. */
  head: text,
});

export type RunStatus = z.infer<typeof statusSchema>;
export type PhaseStatus = z.infer<typeof phase>;
export type StepStatus = z.infer<typeof step>;

/** Where a diff of a run starts: at its phase, at its beginning, or at the last checkpoint that was answered. */
export type DiffScope = "phase" | "run" | "since";

/** Whether a process should be holding the run. If none does, the run was interrupted. */
export function hasEngine({ status }: Pick<RunStatus, "status">): boolean {
  return status === "running" || status === "queued";
}

/** Whether the run has stopped short of a checkpoint, and goes on only when it is resumed. */
export function isHalted({ status }: Pick<RunStatus, "status">): boolean {
  return status === "failed" || status === "interrupted";
}

/** Whether the run has come to an end from which it cannot go on. */
export function isFinished({ status }: Pick<RunStatus, "status">): boolean {
  return status === "delivered" || status === "aborted" || status === "rejected";
}
