// What a kind of step provides, and what the engine gives it.

import * as z from "zod/mini";
import type { Artifact, Finding } from "../contracts/contract.ts";
import type { Topics } from "../evidence/evidence.ts";
import type { Report } from "../evidence/report.ts";
import type { Checkout } from "../git/checkout.ts";
import type { TaskList } from "../plans/task_list.ts";
import type { Direction } from "../run/brief.ts";
import type { Checked, EventBody } from "../run/events.ts";
import type { Pipeline, Step, Values } from "../run/pipeline.ts";
import type { ListedTask, Mark, NodeState, Request, Round, Snapshot } from "../run/progress.ts";
import type { State } from "../run/state.ts";
import type { Role } from "../run/tree.ts";
import type { Check, Owner, Workspace } from "../verify/check.ts";
import type { VerifyOptions } from "../verify/verify.ts";

/** A kind of step. It owns its options and its output: nothing outside `lib/steps/` looks into either. */
export interface StepKind<Output = unknown, Options = unknown> extends KindName<Output> {
  /** The common keys that it takes in a pipeline, besides `id`, `when` and `metrics`. */
  keys: string[];
  /** The keys that only it takes. */
  options: z.ZodMiniType<Options> & { shape: z.core.$ZodShape };
  traits: Traits;
  /** Does the work. Unless it has a checkout of its own, the files that it leaves are then committed. */
  run(context: StepContext, checkout: Checkout): Promise<Result<Output>>;
  /** What must hold for as long as its work is part of the change. */
  checks(view: StepView, output: Output): Check[];
  /** What a panel says of its output, and of the results of its own checks. */
  evidence(view: EvidenceView<Output>, output: Output): Topics;
  /** The prompt of a step that has none of its own. */
  prompt?: string;
  /** The whole task, as a new session must be told it. A kind without one takes no turns. */
  brief?(briefing: Briefing): string;
  /** What every such step must write, besides what it declares. */
  artifacts?(project: { hasTests: boolean }): Artifact[];
  /** Why it cannot come after steps of the `earlier` kinds; undefined if it can. */
  misplaced?(earlier: string[], project: { hasTests: boolean }): string | undefined;
  /** The files in which Gatehouse reports on the change for it. They are written again whenever that is verified. */
  reports?: { paths: string[]; write(view: StepView, output: Output, report: Report): Files };
  /** The message that it suggests for Delivery's commit, or for a task's, from the run's worktree or its output. */
  commitMessage?(worktree: string, output: Output): string | undefined;
}

/** All that the scheduler and the engine know of a kind. */
export interface Traits {
  role: Role;
  /** It works in a throw-away checkout of the work so far, or of the code as it was before the run. */
  ownCheckout?: "head" | "base";
  /** What its `agents` do. By default each makes an attempt, and all count. */
  agents?: "compete" | "take-turns";
  /** It changes the code, so the tests are tried before the run begins, and its panel gives the size of the change. */
  buildsCode?: boolean;
  /** What its agent writes and says stays in the vault. */
  seals?: boolean;
  /** It depends on the step that seals. From this step on, the sealed suites are among the checks. */
  measures?: boolean;
  /** Its changes are undone when a step that it depends on is revised. */
  undoable?: boolean;
}

/** A kind of step, as far as is needed to ask for its outputs. */
export interface KindName<Output> {
  name: string;
  output: z.ZodMiniType<Output>;
}

/** The options of a kind that has none. */
export const NO_OPTIONS = z.object({});

/** The text of files, by path. Null removes one. */
export type Files = Record<string, string | null>;

/** What a step asks of an earlier one, or of itself. */
export type ChangeRequest = Omit<Request, "follows">;

/** What a step's work has come to. */
export interface Result<Output> {
  output: Output;
  /** What it wants fixed. `recipientOf` in lib/run/invalidate.ts says which step that goes to. */
  change_request?: ChangeRequest;
  /** What the verifier found on the work that it leaves. */
  report?: Report;
  /** Files to commit with the work. */
  files?: Files;
  /** The work in the checkout is not accepted, and is kept under a ref. */
  undo?: boolean;
  /** Whether it changed anything, where the run's files do not show that. */
  revised?: boolean;
  /** Its agent says that some of the work is not done, so no task is ticked. */
  isUnfinished?: boolean;
}

/** A step, an item or an attempt, as a stored run has it. */
export interface StepView {
  /** The step's id, followed by `:PATH` for an item or `@NAME` for an attempt. */
  id: string;
  attempt?: string;
  task?: ListedTask;
  /** With its item filled into its paths. */
  step: Step;
  /** How its commands are known. */
  owner: Owner;
  params: Record<string, string>;
  runDir: string;
  /** The outputs of this step and the earlier ones that are of these kinds, in order. */
  outputsOf<Output>(...kinds: KindName<Output>[]): Output[];
}

/** What a step's evidence may depend on, besides its output. */
export interface EvidenceView<Output> extends StepView {
  pipeline: Pipeline;
  sandboxed: boolean;
  report: Pick<Report, "results">;
  /** The outputs of all the step's attempts that count, with this one. */
  together: Output[];
  /** Whether what it looked at has changed since. */
  isOutdated: boolean;
}

/** What a step's first prompt is made from. */
export interface Briefing extends Pick<StepView, "step" | "params" | "outputsOf"> {
  values: Values;
  inputs: Input[];
  /** Set for a step that has tasks, and for each of those. */
  plan?: PlanBriefing;
  /** A checkout of the project, in which the inputs were read. */
  dir: string;
  /** `workspace.test`. */
  test: string | undefined;
}

/** A plan, and where an agent stands in it. */
export interface PlanBriefing extends TaskList {
  path: string;
  /** The task to build, and the number of the last; none once they are all built. */
  current?: Pick<ListedTask, "number" | "key" | "title"> & { of: number };
  /** How many bytes of it the prompt may hold. */
  room: number;
}

/** A file that a step's agent must know. Its text is null if it is too long for the prompt, and only named there. */
export interface Input {
  path: string;
  text: string | null;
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
export interface Validator {
  checkout: Checkout;
  /** The step whose agent and session take the turns. */
  speaker: StepContext;
  /** A folder that nothing said or written here may leave. Only the first line of a finding does. */
  secretsFolder?: string;
  /** Gives a function that takes the secrets out of a text, so that it may leave. */
  screen?(): Promise<(text: string) => string>;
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
  /** Whether these findings are for an earlier step to fix, and not for this one's agent. */
  handsBack?(findings: Finding[]): boolean;
}

/** How a conversation ended. */
export interface Conversation {
  /** Those that the validator hands back. */
  findings: Finding[];
  /** The model family of the agent that took the last turn; null if it is not known. */
  family: string | null;
  /** Whether that agent kept its saved session in the validator's `secretsFolder`. */
  keptSecrets: boolean;
}

/** All that a kind of step may know of its run, and do. */
export interface StepContext extends StepView, Pick<Briefing, "values" | "test"> {
  repository: State["repository"];
  limits: { repairs: number; hardening: number };
  /** Where its commands run. */
  workspace: Workspace;
  /** The commit that the step builds on. */
  head(): string;
  /** What is stored of the step or item now. */
  state(): NodeState;
  /** The outputs of the attempts at earlier steps of this kind that were not chosen. */
  rivalsOf<Output>(kind: KindName<Output>): Output[];
  /** The context of the nearest earlier step of this kind, or of its chosen attempt. */
  earlier(kind: KindName<unknown>): StepContext | undefined;
  /** The text of the step's inputs, as they are now. */
  inputs(): string[];
  /** The step's whole task, with those inputs. */
  brief(): string;
  /** What the person has said during the run, oldest first. Every prompt has it. */
  directions(): Direction[];
  /** Whether it may send work back to its `on_fail`. */
  mayRework(): boolean;
  /** Takes turns until the work at `validator` is valid. Throws `Failure` when the budgets run out. */
  converse(validator: Validator): Promise<Conversation>;
  /** Makes its next turn begin a new session. */
  endSession(): void;
  /** For work without turns: gives the round in progress, or begins one. */
  round(validator: Validator): Promise<Round>;
  /** For work without turns: stores whether it has run to its end. */
  answered(answered: boolean): void;
  /** Validates the work at `validator`, and tells of it in the journal. */
  validate(validator: Validator): Promise<Finding[]>;
  /** Verifies the run's change as it would be with the files of `tree`, which builds on `head()`. */
  verify(tree: string, checks: Check[], options?: VerifyOptions): Promise<Report>;
  mark(mark: Mark): void;
  emit(event: EventBody): void;
  /** Gives, as notices, the warnings that have not been given yet. */
  warnOnce(warnings: string[]): void;
}
