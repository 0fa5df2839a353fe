import type { RunEvent } from "../../run/events.ts";
import type { Decision } from "../../run/panel.ts";
import type { DiffScope, RunStatus } from "../../run/status.ts";
import type { Exhibit } from "../../steps/shared/kind.ts";

/**
 * All that a front may know of a run or do to it. Methods throw a `GatehouseError` whose message is for the person.
 * Text that comes from files or agents is not sanitized here.
 */
export interface RunHandle {
  /** The current state; a run whose engine has died is `interrupted`. The same object until something changes. */
  state(): RunStatus;
  /** The events written since the last call. The first call gives only the journal's recent end. */
  events(): RunEvent[];
  /** Records the answer to that presentation, and starts a detached engine to carry it out. */
  decide(decision: Decision, presentation: number): Promise<void>;
  /** Goes on after a failure or a stop; at a checkpoint, validates edited files and presents it again. */
  resume(): Promise<void>;
  /** Stops the engine and its agent, and resolves when they are gone. */
  stop(): Promise<void>;
  /** A unified diff, as git prints it without colour. */
  diff(scope: DiffScope): Promise<string>;
  /** The artifacts worth reading now: the checkpoint's first, or the failed step's, then earlier ones. */
  artifacts(): string[];
  /** An artifact's text. */
  read(artifact: string): string;
  /** An artifact's absolute path, for an editor. */
  locate(artifact: string): string;
  /** What only the person may see, such as the source of a sealed test that the builder disputes. */
  exhibits(): Exhibit[];
}

/** The repository's runs, for the list that a bare `gatehouse` shows. */
export interface RunList {
  /** Those waiting first, then the newest. */
  runs(): RunStatus[];
  open(runId: string): RunHandle;
  /** Starts a run with the repository's configuration, in a detached engine. */
  start(goal: string): Promise<RunHandle>;
}
