import type * as z from "zod/mini";
import type { Artifact, Finding } from "../../contracts/contract.ts";
import type { Claim, Evidence } from "../../evidence/evidence.ts";
import type { Checkout } from "../../git/checkout.ts";
import type { Pipeline, Step } from "../../run/pipeline.ts";
import type { Role } from "../../run/plan.ts";
import type { Briefing, Files, KindName, Result, StepContext } from "./context.ts";

/** What evidence may depend on, besides a step's output. */
export interface Circumstances<Output> {
  /** The id of the step or item. */
  id: string;
  step: Step;
  pipeline: Pipeline;
  sandboxed: boolean;
  /** The outputs of all the step's attempts that count, with this one. */
  together: Output[];
}

/** What was measured of one attempt in a contest. */
export interface Weight {
  /** The first that differs between two attempts decides, and the lower wins. */
  scores: number[];
  figures: string[];
  /** The sealed tests that it fails. */
  failing: string[];
  /** The claim on its open tests. */
  open?: Claim;
}

/** Something that only the person may see. It is read when it is shown, and never stored with the run's state. */
export interface Exhibit {
  title: string;
  text: string;
}

/** Files that have changed since a step measured them: their commit, and a checkout of it that has been set up. */
export interface Revision {
  commit: string;
  checkout: Checkout;
}

/** A kind of step. It owns its output: nothing outside `lib/steps/` looks into one. */
export interface StepKind<Output = unknown> extends KindName<Output> {
  output: z.ZodMiniType<Output>;
  role: Role;
  /** The keys that it takes in a pipeline, besides `id`, `when` and `metrics`. */
  keys: string[];
  /** Does the work. Unless it has a checkout of its own, the files that it leaves are then committed. */
  run(context: StepContext, checkout: Checkout): Promise<Result<Output>>;
  evidence(output: Output, circumstances: Circumstances<Output>): Evidence;

  /** It works in a throw-away checkout of the work so far, or of the code as it was before the run. */
  ownCheckout?: "head" | "base";
  /** The prompt of a step that has none of its own. */
  prompt?: string;
  /** The whole task, as a new session must be told it. */
  brief?(briefing: Briefing): string;
  /** What every such step must write, besides what it declares. */
  artifacts?(project: { hasTests: boolean }): Artifact[];
  /** The files that Gatehouse writes for it. */
  reports?: string[];
  /** Why it cannot come after steps of the `earlier` kinds; undefined if it can. */
  misplaced?(earlier: string[], project: { hasTests: boolean }): string | undefined;
  /** It changes the code, so the tests must pass before the run begins, and its panel gives the size of the change. */
  buildsCode?: boolean;
  /** The kinds, among those that work apart from the run's files, whose output it depends on. */
  needs?: string[];
  /** Its changes are undone when a step that it `needs` is revised. */
  undoable?: boolean;
  /** Its `agents` take turns, one for each time that it runs. Otherwise each makes an attempt. */
  ladder?: boolean;
  /** Measures an attempt, of which only the best goes on. Without this, all attempts count. */
  weigh?(context: StepContext, commit: string): Promise<Weight>;

  /** Measures again, after the person's edits or on the work merged with a moved branch. */
  remeasure?(context: StepContext, output: Output, revision: Revision): Promise<Remeasured<Output>>;
  /** Throws if what it keeps in the run's folder is no longer as it left it. */
  verify?(output: Output, runDir: string): void;
  /** The folder in the run's that nothing which its agent says may leave. */
  secretsFolder?(runDir: string, attempt?: string): string;
  /** Removes what it keeps in the run's folder, after a rewind. */
  discard?(runDir: string): void;
  /** The shell commands that an agent has chosen, and that the run will execute. */
  commands?(output: Output, runDir: string): string[];
  /** The message that it suggests for Delivery's commit, read from the run's worktree. */
  commitMessage?(worktree: string): string | undefined;
  /** The tests that it keeps outside the run's files, and that `--with-tests` adds to the commit. */
  keptTests?(output: Output, runDir: string): { path: string; content: Buffer; executable: boolean }[];
  exhibits?(output: Output, runDir: string): Exhibit[];
  /** The files that it has kept from every agent, which the person may read at Delivery. */
  sealedFiles?(output: Output, runDir: string): Exhibit[];
  /** The command of the open tests, if it has settled one. */
  testCommand?(output: Output): string;
}

/** A new output. With findings, the person's edits are not accepted. */
export interface Remeasured<Output> {
  output: Output;
  findings: Finding[];
  files?: Files;
}
