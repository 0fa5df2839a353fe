import { redactor } from "../agents/redactor.ts";
import type { Pipeline } from "../config/pipeline.ts";
import type { Settings } from "../config/settings.ts";
import { Worktree } from "../git/worktree.ts";
import type { EventBody, RunEvent } from "../store/events.ts";
import { runLockFolder } from "../store/home.ts";
import { Journal } from "../store/journal.ts";
import type { Plan } from "../store/plan.ts";
import { isFinished, type State } from "../store/state.ts";
import { writeState } from "../store/state_file.ts";
import { type Transition, withFailpoint } from "../store/transitions.ts";
import { remove } from "../system/files.ts";
import type { Lock } from "../system/lock.ts";
import { sanitize } from "../text/sanitize.ts";
import { Interrupted } from "./failure.ts";

/** Is told each event as it is written to the journal. */
export type Listener = (event: RunEvent, state: State) => void;

/** A run whose lock this process holds: its state, and the only ways to store a change or tell of one. */
export class Run {
  readonly pipeline: Pipeline;
  readonly worktree: Worktree;
  readonly #stopper = new AbortController();
  #journal: Journal | null = null;
  #redact: ((text: string) => string) | null = null;

  constructor(
    readonly state: State,
    readonly plan: Plan,
    readonly settings: Settings,
    readonly lock: Lock,
    private readonly listener?: Listener,
  ) {
    this.pipeline = plan.pipeline;
    this.worktree = new Worktree(state, settings.workspace.copy);
  }

  /** Fires when the run is told to stop. */
  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  /** Ends the work in hand, and leaves the run `interrupted`. */
  stop(): void {
    this.#stopper.abort();
  }

  /** Throws if the run has been told to stop. */
  checkStopped(): void {
    if (this.signal.aborted) throw new Interrupted();
  }

  /** Stores the state; it is on disk on return. */
  save(transition: Transition): void {
    withFailpoint(transition, () => writeState(this.state));
  }

  /** Stores a change of status, then tells of it. */
  saveStatus(status: State["status"], transition: Transition): void {
    const { state } = this;
    state.status = status;
    if (status !== "waiting") state.waiting = null;
    if (status !== "failed") state.failure = null;
    this.save(transition);
    const checkpoint = state.waiting?.checkpoint ?? null;
    this.emit({ type: "status", status, checkpoint, message: state.failure?.message ?? null });
  }

  emit(body: EventBody): void {
    const event = (this.#journal ??= new Journal(this.state.run_dir)).append(body);
    this.listener?.(event, this.state);
  }

  notice(level: "info" | "warning", message: string): void {
    this.emit({ type: "notice", level, message: this.clean(message) });
  }

  /** `text` without keys or control sequences: fit to be stored and shown. */
  clean(text: string): string {
    return (this.#redact ??= redactor(Object.values(this.settings.agents)))(sanitize(text));
  }

  /** Gives up the lock. Doing so twice does no harm. */
  close(): void {
    this.#journal?.close();
    this.#journal = null;
    this.lock.release();
    if (isFinished(this.state)) remove(runLockFolder(this.state.run_id));
  }
}
