import { type Change, type CheckResult, combined, gapScore, type Report } from "../../evidence/report.ts";
import type { Checkout } from "../../git/checkout.ts";
import { treeOf, withChanges } from "../../git/commits.ts";
import { measuredFrom, mergesIn, targetBase } from "../../git/repository.ts";
import { landingTree } from "../../git/squash.ts";
import type { Files } from "../../steps/kind.ts";
import { declaredChecks, outputsIn, type StoredRun, viewOf } from "../../steps/kinds.ts";
import { resultsFolder } from "../../store/folders.ts";
import { type Check, projectTests, type Workspace } from "../../verify/check.ts";
import { scans } from "../../verify/scans.ts";
import { verify, type VerifyOptions } from "../../verify/verify.ts";
import type { Run } from "../run.ts";
import { runShell } from "../shell.ts";
import { temporary } from "./temporary.ts";

// What a run asks of the verifier: its change, and the checks that hold for it.

/** Where the run's checks run. */
export function workspaceOf(run: Run): Workspace {
  const { workspace: { setup, copy, dir, env, share, sandbox, network }, limits } = run.settings;
  return {
    repository: run.state.repository,
    results: resultsFolder(run.dir),
    settings: [setup, copy, dir, env, share, sandbox, network, limits.timeout],
    temporary: (change, use, work) => temporary(run, change, use, work),
    shell: (owner, job) => runShell(run, owner, job),
    clean: (text) => run.clean(text),
    log: (level, message) => run.log(level, message),
  };
}

/** The change that the files of `working` make. They build on the commit `head`, and `checkout` says what git ignores. */
export async function changeOf(run: Run, working: string, head: string, checkout: Checkout): Promise<Change> {
  const { repository, repository: { review } } = run.state;
  const start = await targetBase(repository, head);
  // All that a review was given lands, even what git ignores.
  const tree = await landingTree(checkout, start === review?.tip ? review.given : start, working);
  return { base: await measuredFrom(repository, start), tree, working };
}

/** The change that `own` becomes as the tree `merged.tree`, on the target's later commit `merged.base`. */
export async function mergedChange(
  { state: { repository } }: Run,
  merged: Pick<Change, "base" | "tree">,
  own: Change,
): Promise<Change> {
  const working = await withChanges(repository, merged.tree, own.tree, own.working);
  return { base: await measuredFrom(repository, merged.base), tree: merged.tree, working };
}

/** Verifies a change, and tells the journal of a gap score that is new. */
export async function verifyChange(
  run: Run,
  step: string,
  change: Change,
  checks: Check[],
  options?: VerifyOptions,
): Promise<Report> {
  const onSealed = (results: CheckResult[]): void => {
    const tests = combined(results);
    run.emit({
      type: "gap",
      step,
      gap_score: gapScore(tests),
      failed: tests.failed,
      total: tests.passed + tests.failed,
    });
  };
  return await verify(workspaceOf(run), change, checks, { ...options, onSealed });
}

/**
 * The checks that hold for a change: those that these steps declare, the project's tests, and the scans. The sealed suites
 * are among them once a step has measured them, or if they are `wanted`.
 */
export async function checksFor(
  run: Run,
  change: Change,
  { step, head }: { step: string; head: string },
  { steps = outputsIn(run), sealed = false }: { steps?: ReturnType<typeof outputsIn>; sealed?: boolean } = {},
): Promise<Check[]> {
  const { state: { repository, sandboxed }, settings: { workspace, delivery }, secrets } = run;
  const owner = { step, item: null };
  const declared = declaredChecks(run, steps);
  const isMeasured = sealed || steps.some(({ kind }) => kind.traits.measures);
  const command = projectTestCommand(run, declared);
  const isTested = isMeasured || declared.some(({ is }) => is === "tests") ||
    change.tree !== await treeOf(repository, change.base);
  const conflicted = (await mergesIn(repository, head)).filter(({ conflicts }) => conflicts.length > 0);
  return [
    ...declared.filter(({ is }) => is !== "tests" && (is !== "sealed" || isMeasured)),
    ...command !== undefined && isTested ? [projectTests(command, owner)] : [],
    ...scans({
      tests: workspace.tests,
      sensitive: workspace.sensitive,
      secrets,
      conflicted,
      sandboxed,
      withTests: delivery?.with_tests,
    }, owner),
  ];
}

/** `workspace.test`, else the command that the first build has settled. */
export function projectTestCommand(run: Run, declared: Check[] = declaredChecks(run)): string | undefined {
  return run.settings.workspace.test ?? declared.find((check) => check.is === "tests")?.command;
}

/** The reports that Gatehouse writes of a verified change, by path. */
export function reportFilesFor(run: Run, report: Report): Files {
  const last = outputsIn(run).findLast(({ kind }) => kind.reports);
  return last?.kind.reports?.write(viewOf(run, last.node), last.output, report) ?? {};
}

/** Throws if a sealed suite is no longer as it was sealed. */
export function checkVault(run: StoredRun): void {
  for (const check of declaredChecks(run)) if (check.is === "sealed") check.files();
}
