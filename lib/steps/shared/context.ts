import type * as z from "zod/mini";
import type { Finding } from "../../contracts/contract.ts";
import type { Checkout } from "../../git/checkout.ts";
import type { Checked, EventBody } from "../../run/events.ts";
import type { Step } from "../../run/pipeline.ts";
import type { Mark, NodeState, Request, Round, Snapshot } from "../../run/progress.ts";
import type { State } from "../../run/state.ts";
import type { Values } from "../../run/template.ts";
import type { Stream } from "../../system/supervise.ts";
import type { Input } from "./inputs.ts";

/** A kind of step, as far as is needed to ask for its outputs. */
export interface KindName<Output> {
  name: string;
  output: z.ZodMiniType<Output>;
}

/** The text of files, by path. Null removes one. */
export type Files = Record<string, string | null>;

/** What a step's work has come to. */
export interface Result<Output> {
  output: Output;
  /** What it wants mended. `recipientOf` in lib/run/rework.ts says which step that goes to. */
  objection?: Omit<Request, "follows">;
  /** Files to commit with the work. */
  files?: Files;
  /** The work in the checkout is not accepted, and is kept under a ref. */
  undo?: boolean;
  /** Whether it changed anything, where the run's files do not show that. */
  revised?: boolean;
}

/** What a step's first prompt is made from. */
export interface Briefing {
  /** With its item filled into its paths. */
  step: Step;
  values: Values;
  params: Record<string, string>;
  inputs: Input[];
  /** A checkout of the project, in which the inputs were read. */
  dir: string;
  /** `workspace.test`. */
  test: string | undefined;
  /** The outputs of this step and the earlier ones that are of these kinds, in order. */
  outputsOf<Output>(...kinds: KindName<Output>[]): Output[];
}

/** The result of one validation. */
export interface Validation {
  findings: Finding[];
  checklist: Checked[];
  /** How many artifacts there are, and how many of them are fresh. */
  artifacts: number;
  fresh: number;
}

/** Where an agent works and how its work is judged: all that differs between the kinds of step that take turns. */
export interface Site {
  checkout: Checkout;
  /** The step whose agent and session take the turns. */
  speaker: StepContext;
  /** A folder that nothing said or written here may leave. Only the first line of a finding does. */
  secretsFolder?: string;
  /** A request comes with the whole task, since the inputs are not among the agent's files and may have changed. */
  restatesTask?: boolean;
  /** The whole task, as a new session must be told it. */
  brief(): string;
  /** What earlier turns have left, for a new session. */
  onDisk(): Promise<string[]>;
  snapshot(): Promise<Snapshot>;
  /** Whether it matters that the agent reports writing this file. */
  watches(path: string, round: Round): boolean;
  produced(round: Round): Promise<boolean>;
  validate(round: Round): Promise<Validation>;
  /** Whether these findings are for an earlier step to mend, and not for this one's agent. */
  handsBack?(findings: Finding[]): boolean;
}

/** How a conversation ended. */
export interface Conversation {
  /** Those that the site hands back. */
  findings: Finding[];
  /** The model family of the agent that took the last turn; null if it is not known. */
  family: string | null;
  /** Whether that agent kept its saved session in the site's `secretsFolder`. */
  keptSecrets: boolean;
}

/** A shell command of a step's. */
export interface ShellJob {
  command: string;
  checkout: Checkout;
  /** Variables to add to its environment. */
  env?: Record<string, string>;
  /** The command is not told in the journal. */
  secret?: boolean;
  onLine?: (line: string, stream: Stream) => void;
}

/** What came of a shell command. */
export interface ShellResult {
  /** How it failed, as in "exited with 1"; null if it did not. */
  problem: string | null;
  /** Null unless it ran to its end. */
  code: number | null;
  /** The end of its output, without keys. */
  output: string;
}

/** All that a kind of step may know of its run, and do. */
export interface StepContext extends Omit<Briefing, "inputs" | "dir"> {
  /** The step's id, followed by `:PATH` for an item or `@NAME` for an attempt. */
  id: string;
  attempt?: string;
  repository: State["repository"];
  runDir: string;
  limits: { repairs: number; hardening: number };
  /** The commit that the step builds on. */
  head(): string;
  /** What is stored of the step or item now. */
  state(): NodeState;
  /** The outputs of the attempts at earlier steps of this kind that were not chosen. */
  rivalsOf<Output>(kind: KindName<Output>): Output[];
  /** The context of the nearest earlier step of this kind, or of its chosen attempt. */
  earlier(kind: KindName<unknown>): StepContext | undefined;
  /** The step's whole task, with its inputs as they are now. */
  brief(): string;
  /** Whether it may send work back to its `on_fail`. */
  mayRework(): boolean;

  /** Takes turns until the work at `site` is valid. Throws `Failure` when the budgets run out. */
  converse(site: Site): Promise<Conversation>;
  /** Makes its next turn begin a new session. */
  endSession(): void;
  /** For work without turns: gives the round in progress, or begins one. */
  round(site: Site): Promise<Round>;
  /** For work without turns: stores whether it has run to its end. */
  answered(answered: boolean): void;
  /** Validates the work at `site`, and tells of it in the journal. */
  validate(site: Site): Promise<Finding[]>;
  /** Runs a command with `sh`, in the sandbox and within `limits.timeout`. Its whole process tree is gone on return. */
  shell(job: ShellJob): Promise<ShellResult>;
  /** Does `work` in a throw-away checkout of `commit` that has been set up. Throws `SetupFailure` if that fails. */
  inCopy<T>(commit: string, work: (copy: Checkout) => Promise<T>): Promise<T>;

  mark(mark: Mark): void;
  emit(event: EventBody): void;
  notice(level: "info" | "warning", message: string): void;
  /** Gives, as notices, the warnings that have not been given yet. */
  warnOnce(warnings: string[]): void;
  /** `text` without keys or control sequences: fit to be stored and shown. */
  clean(text: string): string;
}
