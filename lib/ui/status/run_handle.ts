import type { DiffStat } from "../../git/changes.ts";
import type { ChangedFile, Comparison } from "../../git/comparison.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Decision } from "../../run/panel.ts";
import type { DiffScope, RunStatus } from "../../run/status.ts";
import type { Bookmarks } from "../../store/bookmarks.ts";
import type { Comments } from "../../store/comments.ts";
import type { RunningCommand } from "../../store/running_commands.ts";
import type { LineChange } from "../../text/line_changes.ts";
import type { Exhibit } from "../../verify/exhibits.ts";

/**
 * All that a screen may know of a run or do to it. Methods throw a `GatehouseError` whose message is for the person.
 * Text that comes from files or agents is not sanitized here.
 */
export interface RunHandle {
  /** The current state; a run whose engine has died is `interrupted`. The same object until something changes. */
  state(): RunStatus;
  /** The events written since the last call. The first call gives only the journal's recent end. */
  events(): RunEvent[];
  /** The commands that are at work, with the end of their output. */
  commands(): RunningCommand[];
  /** Records the answer to that presentation, and starts a detached engine to carry it out. */
  decide(decision: Decision, presentation: number): Promise<void>;
  /** Goes on after a failure or a stop; at a checkpoint, validates edited files and presents it again. */
  resume(): Promise<void>;
  /** At a checkpoint, puts a question to the agent, and gives its answer. The run keeps waiting. */
  ask(question: string, stop: AbortSignal, step?: string): Promise<string>;
  /** Answers an agent's question with this text, which may be that of an option. */
  answer(id: number, text: string): Promise<void>;
  /** Ends the agent's turn and continues it with `text`, or resumes a run that has halted with it. */
  steer(text: string, step?: string): Promise<void>;
  /** Every prompt that was sent, oldest first. */
  prompts(): { title: string; read(): string }[];
  /** Merges the target branch into a waiting run, and presents it again. False if it already has all of that. */
  update(): Promise<boolean>;
  /** At Delivery, gives the commit this message, and presents it again. */
  reword(message: string): Promise<void>;
  /** Stops the engine and its agent, and resolves when they are gone. */
  stop(): Promise<void>;
  /** What has changed in that scope, up to the worktree as it is now, or between those two commits. */
  changes(
    scope: DiffScope | { from: string; to: string; sourceOnly?: boolean },
  ): Promise<Pick<Comparison, "files" | "counts" | "read">>;
  /** Takes back some of a file's changes in the worktree, or with null all of them. Calling the result undoes that. */
  revert(file: ChangedFile, changes: readonly LineChange[] | null): Promise<() => Promise<void>>;
  /** Runs the project tests at a checkpoint. The result is how they failed, as in "exited with 1", or null. */
  test(stop: AbortSignal, onLine: (line: string) => void): Promise<string | null>;
  /** A Modify sends those that are pending. */
  readonly comments: Comments;
  readonly bookmarks: Bookmarks;
  /** The artifacts worth reading now: the checkpoint's first, or the failed step's, then earlier ones. */
  artifacts(): string[];
  /** An artifact's text. */
  read(artifact: string): string;
  /** An artifact's absolute path, for an editor. */
  locate(artifact: string): string;
  /** What only the person may see, such as the source of a sealed test that the builder disputes. */
  exhibits(): Exhibit[];
  /** The files of the sealed tests, from Delivery on. */
  sealedTests(): Exhibit[];
}

/** The repository's runs, for the list that a bare `gatehouse` shows. */
export interface RunList {
  /** Those waiting first, then the newest. */
  runs(): ListedRun[];
  /** The names of the built-in pipelines. */
  pipelines: string[];
  open(runId: string): RunHandle;
  /** Starts a run in a detached engine. */
  start(request: RunRequest): Promise<RunHandle>;
}

/** A new run. A null `pipeline` is the configuration's. With `queue` it waits for a place. */
export interface RunRequest {
  goal: string;
  pipeline: string | null;
  queue: boolean;
}

/** Another waiting run with the same target, and the paths at which the two conflict. */
export interface RunConflict {
  run_id: string;
  paths: string[];
}

/** A run in a list. One that waits may also have the size of its change, and `delivery.outlook` at any checkpoint. */
export type ListedRun = RunStatus & { size?: DiffStat; conflicts_with?: RunConflict[] };
