// The verifier: the one place where checks run. A result is stored under the tree that it is about, so asking twice
// costs nothing, and nobody needs to track which results still hold.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "../contracts/contract.ts";
import { validateArtifacts } from "../contracts/validate.ts";
import { readChange, type WholeChange } from "../evidence/flags/change.ts";
import {
  type Change,
  type CheckResult,
  checkResultSchema,
  newFailures,
  NO_TESTS,
  type Report,
  suitesIn,
  type TestFailure,
  type TestRun,
} from "../evidence/report.ts";
import type { Checkout } from "../git/checkout.ts";
import { type TreeEntry, treeOf } from "../git/commits.ts";
import { namesIn, remove } from "../system/files.ts";
import { listSome } from "../text/format.ts";
import {
  type Check,
  type CheckoutUse,
  commandFinding,
  type Owner,
  type ScanSubject,
  SetupFailure,
  type Workspace,
} from "./check.ts";
import { type ProjectRun, runProjectTests } from "./run_tests.ts";
import { judgeWithSuite, notRun } from "./sealed.ts";
import { placeFiles, testsAmong } from "./suite.ts";

/** What a caller may add to a verification. */
export interface VerifyOptions {
  /**
   * A checkout that is set up and holds `change.working`. Contracts and commands use it, and may change its files. Tests
   * never do, since it may hold files that will not land.
   */
  checkout?: Checkout;
  /** Commands that failed on this tree run again, since something in `checkout` besides the tree may have been fixed. */
  retry?: boolean;
  /** An earlier report. A sealed test that failed there may pass here by luck, so it must pass twice. */
  doubted?: Report;
  /** Called with the sealed results, if a suite other than a recheck really ran. */
  onSealed?(results: CheckResult[]): void;
}

type Of<Is extends Check["is"]> = Extract<Check, { is: Is }>;

/** Runs the checks that have no result for this change yet, and returns the results of all. */
export async function verify(
  workspace: Workspace,
  change: Change,
  checks: Check[],
  options: VerifyOptions = {},
): Promise<Report> {
  const verification = new Verification(workspace, change, options);
  const of = <Is extends Check["is"]>(is: Is): Of<Is>[] => checks.filter((check): check is Of<Is> => check.is === is);
  const results = await verification.commands(of("command"));
  results.unshift(...await verification.contracts(of("contract")));
  const [tests] = of("tests");
  const project = tests && await verification.projectTests(tests);
  if (project) results.push(project);
  // In this order one checkout serves them all: it is of less use once it has held sealed files, or mutants.
  for (const check of of("sealed")) results.push(await verification.sealed(check));
  if (verification.hasRunSuite) options.onSealed?.(suitesIn({ results }));
  const passing = of("sealed").filter(({ id }) =>
    suitesIn({ results }).some((it) => it.check === id && it.tests?.failed === 0)
  );
  for (const check of of("scan")) results.push(await verification.scan(check, tests, project, passing));
  return { change, results };
}

/** Runs the project's tests in a new checkout of the commit `base`, so that no other need be set up for that. */
export async function verifyBase(
  workspace: Workspace,
  base: string,
  check: Pick<Of<"tests">, "command" | "owner">,
  checkout: Checkout,
): Promise<ProjectRun> {
  const ran = await runProjectTests(workspace, check.owner, { command: check.command, checkout });
  const key = keyOf({ is: "tests", command: check.command }, await treeOf(workspace.repository, base));
  new Results(workspace).set(key, testsResult(check.command, ran));
  return ran;
}

/** Stores the result of a check that its step has just run on `tree` in the course of its own work. */
export function remember(workspace: Workspace, tree: string, check: Check, found: Partial<CheckResult> = {}): void {
  new Results(workspace).set(keyOf(check, tree), resultFor(check, found));
}

/** Forgets each check that failed or could not run, so that it runs again: the fault may have been the machine's. */
export function forgetFailures({ results: folder }: Pick<Workspace, "results">): void {
  for (const name of namesIn(folder)) {
    const result = storedResult(join(folder, name));
    if (result && mayBeTransient(result)) remove(join(folder, name));
  }
}

/** Whether the result is that of a command that failed, or of tests that did not run to their end. */
export function mayBeTransient({ is, findings, tests }: CheckResult): boolean {
  return (is !== "contract" && findings.length > 0) || Boolean(tests?.problem);
}

class Verification {
  hasRunSuite = false;
  readonly #results: Results;
  #whole: Promise<WholeChange> | undefined;
  #setupFailure: SetupFailure | undefined;

  constructor(private workspace: Workspace, private change: Change, private options: VerifyOptions) {
    this.#results = new Results(workspace);
  }

  /** These results are not stored: checking again is as quick. */
  async contracts(checks: Of<"contract">[]): Promise<CheckResult[]> {
    if (checks.length === 0) return [];
    return await this.#inWorkingTree({ owner: checks[0].owner, to: "read" }, ({ dir }) =>
      Promise.resolve(
        checks.map((check) => resultFor(check, { findings: validateArtifacts(dir, check.artifacts, null).findings })),
      ));
  }

  async commands(checks: Of<"command">[]): Promise<CheckResult[]> {
    const { workspace, change: { working }, options: { retry } } = this;
    const results = checks.map((check) => this.#results.get(keyOf(check, working), check))
      .map((result) => retry && result?.findings.length ? undefined : result);
    const due = checks.filter((_, index) => !results[index]);
    if (due.length === 0) return results as CheckResult[];
    const fresh = new Map<Check, CheckResult>();
    try {
      await this.#inWorkingTree({ owner: due[0].owner, to: "run" }, async (checkout) => {
        const before = await checkout.snapshot();
        await checkout.leaving(async () => {
          for (const check of due) {
            const ran = await workspace.shell(check.owner, { command: check.command, checkout });
            fresh.set(check, resultFor(check, { findings: ran.problem ? [commandFinding(check.label, ran)] : [] }));
          }
        });
        // If the commands changed files, store nothing, so that they run and change them next time too.
        if (this.options.checkout && await checkout.snapshot() !== before) return;
        for (const [check, result] of fresh) this.#results.set(keyOf(check, working), result);
      });
    } catch (error) {
      const findings = [await this.#brokenSetUp(error, due[0].owner)];
      for (const check of due) fresh.set(check, resultFor(check, { findings }));
    }
    return checks.map((check, index) => results[index] ?? fresh.get(check)!);
  }

  async projectTests(check: Of<"tests">): Promise<CheckResult> {
    const before = await this.#baseline(check);
    try {
      const result = await this.#testsOn(this.change.tree, check, before);
      const { tests = NO_TESTS, findings } = result;
      const isExcused = tests.failures.length > 0 && newFailures(before, tests).length === 0;
      return resultFor(check, {
        ...result,
        fixed: fixedSince(before, result),
        before,
        findings: isExcused ? [] : findings.map(naming(before, tests)),
      });
    } catch (error) {
      const findings = [await this.#brokenSetUp(error, check.owner)];
      return resultFor(check, { tests: { ...NO_TESTS, outcome: "failed", problem: BROKEN_SET_UP }, before, findings });
    }
  }

  async sealed(check: Of<"sealed">): Promise<CheckResult> {
    const { workspace, change, options: { doubted } } = this;
    const key = keyOf(check, change.tree);
    const files = check.files();
    const known = this.#results.get(key, check);
    if (known) return known;
    this.hasRunSuite ||= !check.suite.isRecheck;
    const once = (alone: boolean): ReturnType<typeof judgeWithSuite> =>
      this.#temporary(
        change.tree,
        { owner: check.owner, to: "sealed" },
        (checkout) => judgeWithSuite(workspace, check, files, { checkout, alone }),
      );
    try {
      let { tests, fault } = await once(false);
      const onBase = this.#results.get(keyOf(check, await treeOf(workspace.repository, change.base)))?.tests;
      const earlier = doubted?.results.find((result) => result.check === check.id)?.tests;
      const isFixed = earlier && newFailures(tests, earlier).some(Boolean);
      if (isFixed) {
        workspace.log("info", "Running the sealed tests again, to be sure that they did not pass by luck");
      }
      if (isFixed || (onBase && tests.problem === null && newFailures(onBase, tests).length > 0)) {
        tests = reconciled(earlier ?? onBase, tests, (await once(true)).tests, () => true);
      }
      return this.#results.set(key, resultFor(check, { tests, fault }));
    } catch (error) {
      const { message } = await this.#brokenSetUp(error, check.owner);
      return resultFor(check, { tests: notRun(check.suite, files, BROKEN_SET_UP, message) });
    }
  }

  async scan(
    check: Of<"scan">,
    tests: Of<"tests"> | undefined,
    result: CheckResult | undefined,
    suites: Of<"sealed">[],
  ): Promise<CheckResult> {
    const { workspace: { repository, log }, change } = this;
    const project = tests && result?.tests && !this.#setupFailure ? this.#project(tests, result, suites) : undefined;
    const about = check.landingOnly ? [change.base, change.tree] : change;
    const key = [
      check.id,
      about,
      check.inputs,
      suites.map(({ suite }) => suite),
      project?.command,
      project?.tests,
      project?.before,
    ];
    const known = this.#results.get(key, check);
    if (known) return known;
    const whole = await (this.#whole ??= readChange(repository, change.base, change.working));
    return this.#results.set(key, resultFor(check, await check.rule({ ...whole, change, repository, log, project })));
  }

  #project(
    check: Of<"tests">,
    { tests = NO_TESTS, before = null, took_ms = 0, named }: CheckResult,
    suites: Of<"sealed">[],
  ): ScanSubject["project"] {
    const { workspace, change: { tree } } = this;
    const { command, owner } = check;
    return {
      command,
      tests,
      before,
      took_ms,
      named,
      runMutant: (files, timeoutMs, withSealed) =>
        this.#temporary(tree, { owner, to: "mutate" }, async (checkout) => {
          await checkout.overlay(files);
          if (withSealed) placeFiles(suites.flatMap(({ files }) => testsAmong(files())), checkout.dir);
          const secret = "the project tests, on a mutant";
          return (await runProjectTests(workspace, owner, { command, checkout, timeoutMs, secret })).tests;
        }),
      failsSealed: async (files, timeoutMs) => {
        for (const suite of suites) {
          const { tests } = await this.#temporary(tree, { owner, to: "mutate" }, async (checkout) => {
            await checkout.overlay(files);
            return await judgeWithSuite(workspace, suite, suite.files(), { checkout, timeoutMs });
          });
          if (tests.failed > 0 && tests.problem === null) return true;
        }
        return false;
      },
      runWith: async (files, why, options) =>
        (await this.#testsOn(tree, check, options?.expectsFailure ? undefined : before, { files, why })).tests ??
          NO_TESTS,
      inspect: (use) =>
        this.#temporary(tree, { owner, to: "inspect" }, (checkout) =>
          use(
            checkout.dir,
            async (command) =>
              (await workspace.shell(owner, { command, checkout, secret: "a check of what the tests load" })).output,
          )),
    };
  }

  /** How the tests go on the base; null if that cannot be set up. */
  async #baseline(check: Of<"tests">): Promise<TestRun | null> {
    const tree = await treeOf(this.workspace.repository, this.change.base);
    const why = "Running the tests on the untouched code, for comparison.";
    try {
      return (await this.#testsOn(tree, check, undefined, { files: [], why })).tests ?? null;
    } catch (error) {
      if (error instanceof SetupFailure) return null;
      throw error;
    }
  }

  /** The tests on `tree`, or on an `overlay` of it. What fails and did not `before`, if that is given, gets a second try. */
  async #testsOn(
    tree: string,
    { command, owner }: Of<"tests">,
    before: TestRun | null | undefined,
    overlay?: { files: TreeEntry[]; why: string },
  ): Promise<CheckResult> {
    const { workspace } = this;
    const files = overlay?.files ?? [];
    const key = [...keyOf({ is: "tests", command }, tree), ...files];
    const known = this.#results.get(key);
    if (known) return known;
    if (overlay) workspace.log("info", overlay.why);
    const once = (alone: boolean): ReturnType<typeof runProjectTests> =>
      this.#temporary(tree, { owner, to: files.length > 0 ? "inspect" : "run" }, async (checkout) => {
        await checkout.overlay(files);
        return await runProjectTests(workspace, owner, { command, checkout, alone });
      });
    const first = await once(false);
    const isNew = before !== undefined && first.tests.problem === null && newFailures(before, first.tests).length > 0;
    if (!isNew) return this.#results.set(key, testsResult(command, first));
    const second = await once(true);
    const tests = reconciled(
      before,
      first.tests,
      second.tests,
      (test, run) => hasPassed(test, run === first.tests ? first : second),
    );
    return this.#results.set(
      key,
      testsResult(command, { ...second, tests, finding: tests.outcome === "failed" ? second.finding : null }),
    );
  }

  #inWorkingTree<T>(use: CheckoutUse, work: (checkout: Checkout) => Promise<T>): Promise<T> {
    const { checkout } = this.options;
    return checkout ? work(checkout) : this.#temporary(this.change.working, use, work);
  }

  #temporary<T>(tree: string, use: CheckoutUse, work: (checkout: Checkout) => Promise<T>): Promise<T> {
    const { workspace, change: { base, working, tree: landing } } = this;
    const isBroken = this.#setupFailure && use.to !== "read" && [working, landing].includes(tree);
    return isBroken ? Promise.reject(this.#setupFailure) : workspace.temporary({ base, tree }, use, work);
  }

  /** A change that breaks set-up fails its checks. If set-up fails on the base too, the machine is at fault: that throws. */
  async #brokenSetUp(error: unknown, owner: Owner): Promise<Finding> {
    if (!(error instanceof SetupFailure)) throw error;
    if (!this.#setupFailure) {
      const { workspace, change: { base } } = this;
      const tree = await treeOf(workspace.repository, base);
      await workspace.temporary({ base, tree }, { owner, to: "run" }, () => Promise.resolve());
      workspace.log("warning", `No check can run on the changed code: ${error.message}`);
      this.#setupFailure = error;
    }
    return { path: "", line: null, rule: "check", message: error.message };
  }
}

const BROKEN_SET_UP = "workspace.setup fails on the changed code";

/** Whether a test that is not among a run's failures has passed there. It may have been skipped, or never reached. */
function hasPassed({ name }: TestFailure, { tests, named }: Pick<CheckResult, "tests" | "named">): boolean {
  const same = named?.filter((test) => test.name === name) ?? [];
  return same.length > 0 ? same.some(({ isSkipped }) => !isSkipped) : tests?.outcome !== "failed";
}

/** The tests that failed `before`, and have passed now. */
function fixedSince(before: TestRun | null, { tests = NO_TESTS, named }: CheckResult): string[] {
  const failing = new Set(tests.failures.map(({ id }) => id));
  const known = new Set(named?.map(({ name }) => name));
  const ranAsMany = before !== null && tests.passed + tests.failed >= before.passed + before.failed;
  return (before?.failures ?? []).filter((test) =>
    !failing.has(test.id) &&
    (named ? hasPassed(test, { tests, named }) && (known.has(test.name) || ranAsMany) : ranAsMany)
  ).map(({ name }) => name);
}

/** Two runs on one tree as one. A test that failed in one and `passedIn` the other is flaky, and keeps its result from `before`. */
function reconciled(
  before: TestRun | null | undefined,
  first: TestRun,
  second: TestRun,
  passedIn: (test: TestFailure, run: TestRun) => boolean,
): TestRun {
  const ids = (run?: TestRun | null): Set<string> => new Set(run?.failures.map(({ id }) => id));
  const passingIn = (run: TestRun, other: TestRun): string[] => {
    const failed = ids(run);
    return other.failures.filter((test) => !failed.has(test.id) && passedIn(test, run)).map(({ id }) => id);
  };
  const [failedBefore, unsteady] = [ids(before), new Set([...passingIn(first, second), ...passingIn(second, first)])];
  const all = [...new Map([...first.failures, ...second.failures].map((test) => [test.id, test])).values()];
  if (second.outcome === "failed" && second.failures.length === 0) return second;
  const failures = all.filter(({ id }) => !unsteady.has(id) || failedBefore.has(id)).map((test) =>
    unsteady.has(test.id)
      ? { ...test, message: `passed once and failed once on the same code:\n${test.message}` }
      : test
  );
  const flaky = all.filter(({ id }) => unsteady.has(id)).map(({ name }) => name);
  const more = failures.length - second.failures.length;
  return {
    ...second,
    outcome: failures.length > 0 ? "failed" : second.outcome === "failed" ? "passed" : second.outcome,
    passed: Math.max(0, second.passed - more),
    failed: Math.max(0, second.failed + more),
    failures,
    flaky: flaky.length === 0 && first.outcome === "failed" && second.outcome !== "failed" ? [""] : flaky,
  };
}

/** On a base whose tests fail too, a finding says which failures are the change's. */
function naming(before: TestRun | null, tests: TestRun): (finding: Finding) => Finding {
  const old = before?.failures.map(({ name }) => name) ?? [];
  const own = newFailures(before, tests).filter(Boolean);
  const more = `\nThese failed before the change, and need no fix: ${listSome(old, 20)}.` +
    (own.length > 0 ? ` These are new: ${listSome(own, 20)}.` : "");
  return (finding) => old.length > 0 ? { ...finding, message: finding.message + more } : finding;
}

function resultFor(check: Check, found: Partial<CheckResult>): CheckResult {
  const label = check.is === "command" ? check.label : check.is === "tests" ? check.command : "";
  const suite = check.is === "sealed" ? check.suite : undefined;
  return { findings: [], flags: [], ...found, check: check.id, is: check.is, label, ...suite && { suite } };
}

function testsResult(command: string, { finding, ...ran }: ProjectRun): CheckResult {
  return { check: "tests", is: "tests", label: command, ...ran, findings: finding ? [finding] : [], flags: [] };
}

/** All that decides a check's result on `tree`. */
function keyOf(check: Check | { is: "tests"; command: string }, tree: string): unknown[] {
  if (check.is === "command") return [tree, check.is, check.command, check.owner.step, check.owner.item];
  return [
    tree,
    check.is,
    check.is === "tests" ? check.command : check.is === "sealed" ? [check.id, check.suite.hash] : check.id,
  ];
}

/** The stored results, a file for each. They only save time, so one that a crash has damaged counts as absent. */
class Results {
  constructor(private workspace: Pick<Workspace, "results" | "settings">) {}

  get(key: unknown[], check?: Check): CheckResult | undefined {
    const stored = storedResult(this.#path(key));
    return stored && check ? resultFor(check, stored) : stored;
  }

  set(key: unknown[], result: CheckResult): CheckResult {
    mkdirSync(this.workspace.results, { recursive: true, mode: 0o700 });
    writeFileSync(this.#path(key), JSON.stringify(result), { mode: 0o600 });
    return result;
  }

  #path(key: unknown[]): string {
    const name = createHash("sha256").update(JSON.stringify([this.workspace.settings, key])).digest("hex");
    return join(this.workspace.results, `${name.slice(0, 32)}.json`);
  }
}

function storedResult(path: string): CheckResult | undefined {
  try {
    return checkResultSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch {
    return undefined;
  }
}
