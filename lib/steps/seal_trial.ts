// Whether what a sealer has written can be sealed.

import { join, parse } from "node:path";
import type { Finding } from "../contracts/contract.ts";
import { nameIn, type SuiteId, type TestRun } from "../evidence/report.ts";
import { reportFiles } from "../evidence/runners/results.ts";
import type { Checkout } from "../git/checkout.ts";
import { treeOf } from "../git/commits.ts";
import type { Round, Snapshot } from "../run/progress.ts";
import { remove } from "../system/files.ts";
import { count } from "../text/format.ts";
import { lastLines } from "../text/sanitize.ts";
import type { Check } from "../verify/check.ts";
import { scrubber } from "../verify/scrub.ts";
import {
  describeErrors,
  entryFinder,
  NAMES_NO_PASSES,
  runSuite,
  scoreSuite,
  type SuiteOutcome,
  testsByEntry,
} from "../verify/sealed.ts";
import { placeFiles, readSuite, type SealedFile, sourcesOf, type Suite, SUITE_FILE } from "../verify/suite.ts";
import { remember } from "../verify/verify.ts";
import { warnOnce } from "./contract.ts";
import type { StepContext, StepView, Validation, Validator } from "./kind.ts";
import { QUESTIONS_FILE } from "./questions.ts";
import { collectFiles, hashFiles, openVault, vaultFolder } from "./vault.ts";

interface DraftSuite {
  files: SealedFile[];
  suite: Suite;
  /** How it went on the untouched code. The tests that passed are guards. */
  onBase: TestRun;
  vacuous: boolean;
}

/** The sealer's work: the files that it adds, which never enter git. They are judged by a run on the untouched code. */
export class SealValidator implements Validator {
  readonly secretsFolder: string;
  readonly restatesTask: boolean;
  #candidate: DraftSuite | null = null;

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

  async screen(): Promise<(text: string) => string> {
    const files = collectFiles(this.checkout.dir, (await this.onDisk()).filter((path) => path !== QUESTIONS_FILE));
    return files ? scrubber(sourcesOf(files), Infinity) : () => "";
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
  accepted(): DraftSuite {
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
    const outcome = await this.#tryOut(suite, files);
    const problem = trialProblem(suite, outcome, files);
    if (problem !== null) return [finding(problem)];
    const id = { by: context.attempt, hash: hashFiles(files), isRecheck: this.rechecked ? true : undefined };
    const tests = scoreSuite(id, suite.tests, outcome, files);
    const check = suiteCheck(context, id);
    remember(context.workspace, await treeOf(context.repository, context.repository.base), check, { tests });
    const vacuous = tests.failed === 0 && suite.expect !== "pass" && this.rechecked === undefined;
    this.#candidate = { files, suite, onBase: tests, vacuous };
    if (!vacuous || !warnOnce(context)) return [];
    return [finding(
      "every test passes on the untouched code; test the change, and do not implement it. " +
        "Only if the goal changes no behaviour, add `expect: pass`",
    )];
  }

  /** Runs the suite on the untouched code. The sealer's own checkout will do, unless it holds more than the suite. */
  async #tryOut(suite: Suite, files: SealedFile[]): Promise<SuiteOutcome> {
    const { speaker: { workspace, owner, repository }, checkout } = this;
    const run = (checkout: Checkout): Promise<SuiteOutcome> => runSuite(workspace, owner, suite, files, { checkout });
    if (!await checkout.isOnlyAddedTo()) {
      const untouched = { base: repository.base, tree: await treeOf(repository, repository.base) };
      return await workspace.temporary(untouched, { owner, to: "sealed" }, run);
    }
    const outcome = await run(checkout);
    const own = new Set(files.map(({ path }) => path));
    for (const path of await this.onDisk()) if (!own.has(path)) remove(join(checkout.dir, path));
    placeFiles(files, checkout.dir);
    await checkout.disown();
    return outcome;
  }
}

/** The check that runs a suite of the vault. */
export function suiteCheck({ owner, runDir }: StepView, suite: SuiteId): Check {
  const id = nameIn(suite, suite.isRecheck ? "recheck" : "sealed");
  return { is: "sealed", id, owner, suite, files: () => openVault(runDir, suite) };
}

function finding(message: string): Finding {
  return { path: SUITE_FILE, line: null, rule: "suite", message };
}

const LISTED = 50;

const SYNTAX_ERROR = new RegExp(
  [
    /^syntax error|^missing ',' |not terminated|(unclosed|closing) delimiter|illegal start of|reached end of file/,
    /^expected (one of|expression|operand|identifier|item|statement|declaration|['‘][^\w]+['’])|^'.' expected|^TS1005:/,
  ].map(({ source }) => source).join("|"),
);

/**
 * Why a suite cannot be sealed, judged from its run on the untouched code; null if it can. Only the first line leaves
 * the vault, so what may quote a test comes after it.
 */
export function trialProblem(
  { tests: entries, expect }: Pick<Suite, "tests" | "expect">,
  outcome: SuiteOutcome,
  files: SealedFile[],
): string | null {
  const problem = runProblem(outcome) ?? unknownEntries(entries, outcome, files);
  if (problem !== null || expect !== "pass") return problem;
  const { failures } = scoreSuite({}, entries, outcome, files);
  if (failures.length === 0) return null;
  return [
    `with \`expect: pass\` every test must pass on the untouched code, and ${failures.length} did not`,
    ...failures.slice(0, LISTED).map(({ name, message }) => `${name}: ${message}`),
  ].join("\n");
}

/** A test of something that does not exist yet cannot compile. That counts as failing, unless its syntax is wrong. */
function runProblem({ problem, compileErrors, counts, cases, namesPasses, output }: SuiteOutcome): string | null {
  const malformed = compileErrors.filter(({ message }) => SYNTAX_ERROR.test(message));
  if (malformed.length > 0) return `the sealed tests have a syntax error\n${describeErrors(malformed)}`;
  if (compileErrors.length > 0) return null;
  if (!namesPasses && (counts !== null || cases.length > 0)) return NAMES_NO_PASSES;
  if (problem === null) return null;
  const advice = "it must name each test with its result, even though the change is missing";
  return `on the untouched code ${problem}; ${advice}\n${lastLines(output)}`;
}

function unknownEntries(entries: string[], outcome: SuiteOutcome, files: SealedFile[]): string | null {
  const sources = stoppedEarly(entries, outcome, files) ? sourcesOf(files) : [];
  const [reportedOnes, written] = [
    testsByEntry(entries, outcome.cases, []),
    new Set(sources.flatMap((text) => text.split("\n")).flatMap(entryFinder(entries))),
  ];
  const unknown = entries.filter((entry) => !reportedOnes.has(entry) && !written.has(entry));
  if (unknown.length === 0) return null;
  const reported = [...new Set(outcome.cases.map(({ name }) => name))];
  return [
    `${count(unknown.length, "entry", "entries")} of \`tests\` in the name of no test`,
    ...unknown.slice(0, LISTED),
    ...reported.length > 0 ? ["The command reported these names:", ...reported.slice(0, LISTED)] : [],
  ].join("\n");
}

/** Whether a failure, such as importing the missing code or a crash, may have kept some tests out of the report. */
function stoppedEarly(entries: string[], { cases, compileErrors }: SuiteOutcome, files: SealedFile[]): boolean {
  const namesFile = (name: string): boolean => files.some(({ path }) => name.includes(parse(path).name));
  return compileErrors.length > 0 ||
    cases.some(({ name, status }) => status !== "passed" && (cases.length < entries.length || namesFile(name)));
}
