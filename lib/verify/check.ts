// What the verifier is asked, and what it needs in order to answer. It knows nothing of a run.

import type { Artifact, Finding } from "../contracts/contract.ts";
import { GatehouseError } from "../errors.ts";
import type { WholeChange } from "../evidence/flags/change.ts";
import type { Change, CheckResult, SuiteId, TestRun } from "../evidence/report.ts";
import type { Checkout } from "../git/checkout.ts";
import type { TreeEntry } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { Outcome, Stream } from "../system/supervise.ts";
import { formatDuration } from "../text/format.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import type { SealedFile } from "./suite.ts";

/** On whose behalf a command runs: a step and its item, or a phase, set-up or Delivery by that name. */
export interface Owner {
  step: string;
  item: string | null;
  /** The number of a plan's task. */
  task?: number;
  /** Its name in the journal, where that is not `step`. */
  id?: string;
}

/** Something to find out about a change. */
export type Check =
  & { id: string; owner: Owner }
  & (ContractCheck | CommandCheck | TestsCheck | SealedCheck | ScanCheck);

/** These artifacts are there, and have the right form. */
interface ContractCheck {
  is: "contract";
  artifacts: Artifact[];
}

/** This command exits 0. `label` is the command as its author wrote it. */
interface CommandCheck {
  is: "command";
  command: string;
  label: string;
}

/** No test of the project's fails that passes on the base. */
interface TestsCheck {
  is: "tests";
  command: string;
}

/** A sealed suite, laid over the change. `files` throws if they are no longer those that were sealed. */
export interface SealedCheck {
  is: "sealed";
  suite: SuiteId;
  files(): SealedFile[];
}

/** What a rule has found. */
export type Scanned = Partial<Pick<CheckResult, "flags" | "held" | "survivors">>;

/** A rule that raises flags. `inputs` is all that its answer depends on, besides the change. */
interface ScanCheck {
  is: "scan";
  inputs: unknown;
  /** It does not read what stays behind, so its answer holds while only that changes. */
  landingOnly?: boolean;
  rule(subject: ScanSubject): Scanned | Promise<Scanned>;
}

/** What a rule is given. */
export interface ScanSubject extends WholeChange {
  change: Change;
  repository: Repository;
  log: Workspace["log"];
  /** The project's tests, if they are among the checks and the change could be set up. */
  project?: {
    command: string;
    tests: TestRun;
    before: TestRun | null;
    took_ms: number;
    named: CheckResult["named"];
    /** Runs them once on code that was changed on purpose, and gives up after `timeoutMs`. */
    runMutant(files: TreeEntry[], timeoutMs: number, withSealed?: boolean): Promise<TestRun>;
    /** Whether a sealed suite that passes on the change fails on such code. */
    failsSealed(files: TreeEntry[], timeoutMs: number): Promise<boolean>;
    /** Runs them with these files in place of the change's own. `why` is told to the person if they really run. */
    runWith(files: TreeEntry[], why: string, options?: { expectsFailure: boolean }): Promise<TestRun>;
    /** Does `use` in a checkout of the change that is set up, with a way to run secret commands there. */
    inspect<T>(use: (dir: string, shell: (command: string) => Promise<string>) => Promise<T>): Promise<T>;
  };
}

/** A shell command to run in a checkout. */
export interface ShellJob {
  command: string;
  checkout: Checkout;
  /** Variables to add to its environment. */
  env?: Record<string, string>;
  /** Neither the command nor its output is shown. This is what it is called instead. */
  secret?: string;
  /** No other command runs at the same time. */
  alone?: boolean;
  /** A time limit below `limits.timeout`. */
  timeoutMs?: number;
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

/** What a temporary checkout is wanted for. */
export interface CheckoutUse {
  owner: Owner;
  /**
   * "read" needs no set-up. After "sealed", the checkout never runs a command whose output an agent may be shown. After
   * "mutate" it runs only mutants, since what was built from one may still be there.
   */
  to: "read" | "run" | "inspect" | "sealed" | "mutate";
}

/** `workspace.setup` failed in a checkout. */
export class SetupFailure extends GatehouseError {}

/** Where checks run. */
export interface Workspace {
  repository: Repository;
  /** The folder in which results are stored. */
  results: string;
  /** The settings that can change the result of any check. */
  settings: unknown;
  /** Does `work` in a checkout that holds nothing but `tree` and what set-up makes of it. Throws `SetupFailure`. */
  temporary<T>(change: Pick<Change, "base" | "tree">, use: CheckoutUse, work: (at: Checkout) => Promise<T>): Promise<T>;
  /** Runs a command in the sandbox. Its whole process tree is gone on return. */
  shell(owner: Owner, job: ShellJob): Promise<ShellResult>;
  /** `text` without keys or control sequences: fit to be stored and shown. */
  clean(text: string): string;
  log(level: "info" | "warning", message: string): void;
}

/** The check that the project's tests pass. */
export function projectTests(command: string, owner: Owner): Check {
  return { is: "tests", id: "tests", owner, command };
}

/** A failed command as a finding, with the end of its output. */
export function commandFinding(command: string, { problem, output }: ShellResult): Finding {
  const message = `\`${oneLine(command)}\` ${problem}${output.trim() ? `:\n${lastLines(output)}` : ""}`;
  return { path: "", line: null, rule: "check", message };
}

/** What came of a command that was given `timeoutMs`. */
export function resultOf({ end, code, detail }: Outcome, timeoutMs: number, output: string): ShellResult {
  if (end === "timeout") return { problem: `did not end within ${formatDuration(timeoutMs)}`, code, output };
  if (code === null) return { problem: `failed (${detail})`, code, output };
  return { problem: code === 0 ? null : `exited with ${code}`, code, output };
}
