import type { Finding } from "../../contracts/contract.ts";
import type { Checked } from "../../store/events.ts";
import type { Round, Snapshot } from "../../store/state.ts";
import type { Assignment } from "../progress.ts";

/** The result of one validation. */
export interface Verdict {
  findings: Finding[];
  checklist: Checked[];
  /** How many artifacts there are, and how many of them are fresh. */
  artifacts: number;
  fresh: number;
}

/** Where an agent works and how its work is judged: all that differs between the kinds of step that take turns. */
export interface Site {
  dir: string;
  /** Nothing that is said or written here may leave the vault. Only the first line of a finding does. */
  sealed: boolean;
  /** The assignment whose agent and session take the turns. */
  speaker: Assignment;
  /** The whole task, as a new session must be told it. */
  brief(): string;
  /** What earlier turns have left, for a new session. */
  onDisk(): string[];
  snapshot(): Snapshot;
  /** Puts the checkout in order after a turn. */
  settle(): void;
  produced(round: Round): boolean;
  validate(round: Round): Promise<Verdict>;
}
