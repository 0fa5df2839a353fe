import { copiedSecrets, redactor, secretsOf } from "../agents/redactor.ts";
import type { Settings } from "../config/settings.ts";
import { Checkout } from "../git/checkout.ts";
import type { Change } from "../run/change.ts";
import type { EventBody, RunEvent } from "../run/events.ts";
import { Interrupted } from "../run/failure.ts";
import { type Pipeline, type Step, stepsOf } from "../run/pipeline.ts";
import type { Plan } from "../run/plan.ts";
import { reduce } from "../run/reduce.ts";
import type { State } from "../run/state.ts";
import { isFinished, type RunStatus } from "../run/status.ts";
import { forItem } from "../run/template.ts";
import type { StepNode } from "../run/tree.ts";
import { planOf } from "../steps/plan.ts";
import { withFailpoint } from "../store/failpoint.ts";
import { branchOf, lockFolder, worktreeFolder } from "../store/folders.ts";
import { Journal } from "../store/journal.ts";
import type { PlanFile } from "../store/plan_file.ts";
import { statusOf, type StoredRun } from "../store/projection.ts";
import { keepFormat1, type StoredState, writeState } from "../store/state_file.ts";
import { remove } from "../system/files.ts";
import type { Lock } from "../system/lock.ts";
import { sanitize } from "../text/sanitize.ts";

/** Is told each event as it is written to the journal. */
export type Listener = (event: RunEvent, runId: string) => void;

/** What a `Run` is made of. */
export interface RunParts {
  dir: string;
  stored: StoredState;
  frozen: PlanFile;
  settings: Settings;
  lock: Lock;
  listener?: Listener;
}

/** A run whose lock this process holds: its state, and the only ways to change that or tell of a change. */
export class Run implements StoredRun {
  readonly dir: string;
  readonly frozen: PlanFile;
  readonly pipeline: Pipeline;
  readonly plan: Plan;
  readonly settings: Settings;
  /** The values that are masked in what is shown, and flagged in the change. */
  readonly secrets: string[];
  readonly lock: Lock;
  readonly worktree: Checkout;
  readonly #listener: Listener | undefined;
  readonly #steps: Map<string, Step>;
  readonly #stopper = new AbortController();
  readonly #warned = new Set<string>();
  #stored: StoredState;
  #journal: Journal | null = null;
  #redact: ((text: string) => string) | null = null;

  constructor({ dir, stored, frozen, settings, lock, listener }: RunParts) {
    this.dir = dir;
    this.frozen = frozen;
    this.pipeline = frozen.pipeline;
    this.plan = planOf(frozen.pipeline, settings.limits);
    this.settings = settings;
    this.secrets = [
      ...secretsOf(Object.values(settings.agents)),
      ...copiedSecrets(stored.state.repository.root, settings.workspace.copy),
    ];
    this.lock = lock;
    this.#stored = stored;
    this.#listener = listener;
    this.#steps = new Map(stepsOf(frozen.pipeline).map((step) => [step.id, step]));
    this.worktree = this.checkout(worktreeFolder(dir), () => this.state.head, { branch: branchOf(dir) });
  }

  get state(): State {
    return this.#stored.state;
  }

  /** The run as others see it. */
  get status(): RunStatus {
    return statusOf(this, this.#stored.updated_at);
  }

  /** Fires when the run is told to stop. */
  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  /** The frozen definition of a step, with its item filled into its paths, or with the agent of its attempt. */
  stepOf({ step: { id, attempts }, item, attempt }: StepNode): Step {
    const step = this.#steps.get(id);
    if (!step) throw new Error(`the run's plan has no step "${id}"`);
    if (attempt !== undefined) return { ...step, agent: step.agents[attempts.indexOf(attempt)] };
    return item === null ? step : forItem(step, item);
  }

  /** A checkout of the run's repository, which may not exist yet. */
  checkout(dir: string, head: () => string, linked?: { branch: string | null }): Checkout {
    return new Checkout({ repository: this.state.repository, dir, head, linked, copied: this.settings.workspace.copy });
  }

  /** Makes a change that need not be stored before the next one is: after a crash it is simply made again. */
  note(change: Change, at: string = new Date().toISOString()): void {
    this.#stored = { ...this.#stored, state: reduce(this.plan, this.state, change, at) };
  }

  /** Makes a change; it is on disk on return. A change of status is then told. */
  record(change: Change): void {
    const before = this.#stored;
    this.note(change);
    try {
      this.save(change.type);
    } catch (error) {
      this.#stored = before;
      throw error;
    }
    if (this.state.status.is !== before.state.status.is) this.tellStatus();
  }

  /** Stores the changes that have been noted. `occasion` is their name to a crash test. */
  save(occasion: string): void {
    const [{ state, format1 }, updated_at] = [this.#stored, new Date().toISOString()];
    if (format1) keepFormat1(this.dir);
    withFailpoint(occasion, () => writeState(statusOf(this, updated_at), state));
    this.#stored = { state, updated_at };
  }

  tellStatus(): void {
    const { status } = this.state;
    const checkpoint = status.is === "waiting" ? status.waiting.checkpoint : null;
    const message = status.is === "failed" ? status.failure.message : null;
    this.emit({ type: "status", status: status.is, checkpoint, message });
  }

  emit(body: EventBody): void {
    const event = (this.#journal ??= new Journal(this.dir)).append(body);
    this.#listener?.(event, this.state.run_id);
  }

  notice(level: "info" | "warning", message: string): void {
    this.emit({ type: "notice", level, message: this.clean(message) });
  }

  /** Gives the warnings that this process has not given yet. A file is read many times, and is worth one warning. */
  warnOnce(warnings: string[]): void {
    for (const warning of warnings) {
      if (!this.#warned.has(warning)) this.notice("warning", warning);
      this.#warned.add(warning);
    }
  }

  /** `text` without keys or control sequences: fit to be stored and shown. */
  clean(text: string): string {
    return (this.#redact ??= redactor(this.secrets))(sanitize(text));
  }

  /** Ends the work in hand, and leaves the run `interrupted`. */
  stop(): void {
    this.#stopper.abort();
  }

  /** Throws if the run has been told to stop. */
  checkStopped(): void {
    if (this.signal.aborted) throw new Interrupted();
  }

  /** Gives up the lock. Doing so twice does no harm. */
  close(): void {
    this.#journal?.close();
    this.#journal = null;
    this.lock.release();
    if (isFinished({ status: this.state.status.is })) remove(lockFolder(this.dir));
  }
}
