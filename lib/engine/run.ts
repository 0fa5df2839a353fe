import { copiedSecrets, redactor, secretsOf } from "../agents/redactor.ts";
import type { Settings } from "../config/settings.ts";
import type { Finding } from "../contracts/contract.ts";
import { describeError } from "../errors.ts";
import { Checkout } from "../git/checkout.ts";
import type { EventBody, RunEvent } from "../run/events.ts";
import { Failure, Interrupted } from "../run/failure.ts";
import { type Pipeline, type Step, stepOf } from "../run/pipeline.ts";
import type { FailureRecord } from "../run/progress.ts";
import { reduce } from "../run/reduce.ts";
import type { State } from "../run/state.ts";
import { isFinished, type RunStatus } from "../run/status.ts";
import type { Transition } from "../run/transition.ts";
import type { Plan, StepNode } from "../run/tree.ts";
import type { StoredRun } from "../steps/kinds.ts";
import { planOf } from "../steps/plan.ts";
import { withFailpoint } from "../store/failpoint.ts";
import { branchOf, lockFolder, worktreeFolder } from "../store/folders.ts";
import { Journal } from "../store/journal.ts";
import { statusOf } from "../store/projection.ts";
import { type PlanFile, type StoredState, writeState } from "../store/run_files.ts";
import { remove } from "../system/files.ts";
import type { Lock } from "../system/lock.ts";
import { sanitize } from "../text/sanitize.ts";

/** Is told each event as it is written to the journal. */
export type Listener = (event: RunEvent, runId: string) => void;

/** What a `Run` is made of. */
interface RunParts {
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
  /** The values that are masked in what is shown, and flagged in the change. */
  readonly secrets: string[];
  readonly lock: Lock;
  readonly worktree: Checkout;
  readonly #settings: Settings;
  readonly #listener: Listener | undefined;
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
    this.#settings = settings;
    this.secrets = [
      ...secretsOf(Object.values(settings.agents)),
      ...copiedSecrets(stored.state.repository.root, settings.workspace.copy),
    ];
    this.lock = lock;
    this.#stored = stored;
    this.#listener = listener;
    this.worktree = this.checkout(worktreeFolder(dir), () => this.state.head, { branch: branchOf(dir) });
  }

  get state(): State {
    return this.#stored.state;
  }

  /** The configuration. While that has no test command, those that a review has found stand in. */
  get settings(): Settings {
    const [{ workspace }, found] = [this.#settings, this.state.found_commands];
    if (!found || workspace.test !== undefined) return this.#settings;
    return { ...this.#settings, workspace: { ...workspace, setup: workspace.setup ?? found.setup, test: found.test } };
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
  stepOf(node: StepNode): Step {
    return stepOf(this.pipeline, node);
  }

  /** A checkout of the run's repository, which may not exist yet. */
  checkout(dir: string, head: () => string, linked?: { branch: string | null }): Checkout {
    const { repository } = this.state;
    const isStrangers = repository.review?.is_own === false;
    return new Checkout({ repository, dir, head, linked, isStrangers, copied: this.settings.workspace.copy });
  }

  /** Makes a change that need not be stored before the next one is: after a crash it is simply made again. */
  apply(change: Transition, at: string = new Date().toISOString()): void {
    this.#stored = { ...this.#stored, state: reduce(this.plan, this.state, change, at) };
  }

  /** Makes a change; it is on disk on return. A change of status is then told. */
  persist(change: Transition): void {
    const before = this.#stored;
    this.apply(change);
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
    const [{ state }, updated_at] = [this.#stored, new Date().toISOString()];
    withFailpoint(occasion, () => writeState(statusOf(this, updated_at), state));
    this.#stored = { state, updated_at };
  }

  /** Finishes the migration of a run that is stored in an older format. Its worktree must be in order. */
  async migrate(): Promise<void> {
    const { updated_at, migrate } = this.#stored;
    if (migrate) this.#stored = { state: await migrate(this.state, this.worktree), updated_at };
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

  log(level: "info" | "warning", message: string): void {
    this.emit({ type: "notice", level, message: this.clean(message) });
  }

  /** Gives the warnings that this process has not given yet. A file is read many times, and is worth one warning. */
  warnOnce(warnings: string[]): void {
    for (const warning of warnings) {
      if (!this.#warned.has(warning)) this.log("warning", warning);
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

/** How many findings are stored and told. */
export const LISTED_FINDINGS = 50;

/** The first findings, as they may be stored. Of a secret one, that is only its first line. */
export function fitToShow(run: Run, findings: Finding[], secret: boolean = false): Finding[] {
  return findings.slice(0, LISTED_FINDINGS).map((finding) => ({
    ...finding,
    message: run.clean(secret ? finding.message.split("\n")[0] : finding.message),
  }));
}

/** Anything thrown, as the reason why the run or one of its steps cannot go on. */
export function failureOf(run: Run, error: unknown, step: string | null): FailureRecord {
  const { findings = [], lastWords = "" } = error instanceof Failure ? error : {};
  return { step, message: run.clean(describeError(error)), findings: fitToShow(run, findings), last_words: lastWords };
}
