import type { Finding } from "../../contracts/contract.ts";
import { reportFiles } from "../../evidence/runners/results.ts";
import type { Checkout } from "../../git/checkout.ts";
import type { Round, Snapshot } from "../../run/progress.ts";
import type { Site, StepContext, Validation } from "../shared/context.ts";
import { warnOnce } from "../shared/objections.ts";
import { scoreGap } from "./gap.ts";
import { runSealedSuite } from "./run_suite.ts";
import { readSuite, type Suite, SUITE_FILE } from "./suite.ts";
import { sourcesOf } from "./suite_files.ts";
import { trialProblem } from "./trial.ts";
import { collectFiles, hashFiles, type SealedFile, vaultFolder } from "./vault.ts";

interface Candidate {
  files: SealedFile[];
  suite: Suite;
  /** How many of its tests fail on the untouched code. The others are guards. */
  failedBefore: number;
  vacuous: boolean;
}

/** The sealer's work: the files that it adds, which never enter git. They are judged by a run on the untouched code. */
export class SealSite implements Site {
  readonly secretsFolder: string;
  readonly restatesTask: boolean;
  #candidate: Candidate | null = null;

  /** `rechecked` is the hash of the first suite, if this is a second one. */
  constructor(readonly speaker: StepContext, readonly checkout: Checkout, private readonly rechecked?: string) {
    this.secretsFolder = vaultFolder(speaker.runDir, speaker.attempt);
    this.restatesTask = speaker.step.inputs.length > 0 && rechecked === undefined;
  }

  brief(): string {
    return this.speaker.brief();
  }

  onDisk(): Promise<string[]> {
    return this.checkout.addedFiles();
  }

  /** One hash stands for all the files, so that the state does not even name them. */
  async snapshot(): Promise<Snapshot> {
    const files = collectFiles(this.checkout.dir, await this.onDisk());
    return { tree: files ? hashFiles(files) : "too large", artifacts: {} };
  }

  watches(): boolean {
    return false;
  }

  async produced(round: Round): Promise<boolean> {
    return (await this.snapshot()).tree !== round.snapshot.tree;
  }

  async validate(): Promise<Validation> {
    const findings = await this.#findings();
    const checklist = [{ label: SUITE_FILE, type: "artifact" as const, ok: findings.length === 0 }];
    return { findings, checklist, artifacts: 1, fresh: findings.some(({ rule }) => rule === "missing") ? 0 : 1 };
  }

  /** The suite that the last validation passed. */
  accepted(): Candidate {
    if (!this.#candidate) throw new Error("no suite has been validated");
    return this.#candidate;
  }

  async #findings(): Promise<Finding[]> {
    const { speaker: context } = this;
    const added = collectFiles(this.checkout.dir, await this.onDisk());
    if (!added) return [finding("the new files are over 64 MiB in all; remove all but the tests")];
    const suite = readSuite(added);
    if (Array.isArray(suite)) return suite;
    const reports = suite.report ? reportFiles(this.checkout.dir, suite.report) : [];
    const files = added.filter(({ path }) => !reports.includes(path));
    if (sourcesOf(files).length === 0) {
      return [finding("no test file was added; edits to existing files, and files that git ignores, are not kept")];
    }
    if (hashFiles(files) === this.rechecked) return [finding("the tests are the same as before; write new cases")];
    const outcome = await context.inCopy(
      context.repository.base,
      (copy) => runSealedSuite(context, suite, files, copy),
    );
    const problem = trialProblem(suite, outcome, files);
    if (problem !== null) return [finding(problem)];
    const failedBefore = scoreGap(suite.tests, outcome, files).failures.length;
    const vacuous = failedBefore === 0 && suite.expect !== "pass" && this.rechecked === undefined;
    this.#candidate = { files, suite, failedBefore, vacuous };
    if (!vacuous || !warnOnce(context)) return [];
    return [finding(
      "every test passes on the untouched code; test the change, and do not implement it. " +
        "Only if the goal changes no behaviour, add `expect: pass`",
    )];
  }
}

function finding(message: string): Finding {
  return { path: SUITE_FILE, line: null, rule: "suite", message };
}
