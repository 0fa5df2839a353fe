import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTests } from "../evidence/reports.ts";
import { sourceDiffers } from "../git/changes.ts";
import { type Gap, scoreGap } from "../seal/gap.ts";
import { gapReports } from "../seal/gap_report.ts";
import { readSuite, type Suite } from "../seal/suite.ts";
import { belongsToTests, isSuiteFile } from "../seal/suite_files.ts";
import { openVault, type SealedFile } from "../seal/vault.ts";
import type { Measurement } from "../store/state.ts";
import { clearPath } from "../system/files.ts";
import { Failure } from "./failure.ts";
import type { Run } from "./run.ts";
import { runSealedSuite } from "./sealed_suite.ts";
import { inCopy } from "./setup.ts";
import type { Where } from "./shell.ts";
import { testCommand } from "./step/brief.ts";
import { runOpenTests } from "./step/checks.ts";

const NO_TESTS = { total: 0, passed: 0, failed: 0 };

/** Runs both suites in a throw-away copy of `commit`. */
export async function measure(run: Run, commit: string, step: string): Promise<Measurement> {
  let ready = false;
  try {
    return await inCopy(run, { name: "measure", commit, step }, ({ dir }) => {
      ready = true;
      return measureIn(run, commit, { dir, step });
    });
  } catch (error) {
    if (ready || !(error instanceof Failure)) throw error;
    // Set-up failed. If it fails on the untouched code too, the machine is at fault, and that stops the run.
    await inCopy(run, { name: "measure", commit: run.state.repository.base, step }, () => Promise.resolve());
    return brokenSetup(run, commit, error);
  }
}

/** Runs both suites in a checkout that is about to be thrown away: the open one first, before it holds a sealed file. */
export async function measureIn(run: Run, commit: string, where: Where): Promise<Measurement> {
  const test = testCommand(run);
  const open = test === undefined ? undefined : await runOpenTests(run, test, where);
  for (const { message } of open?.findings ?? []) run.notice("warning", `The open tests fail: ${message}`);
  const gap = await measureGap(run, where);
  if (gap) {
    const { failed, total } = gap.sealed_tests;
    run.emit({ type: "gap", step: where.step, gap_score: gap.gap_score, failed, total });
  }
  const unsealed = { gap_score: null, sealed_tests: NO_TESTS, failures: [], problem: null };
  return { commit, open_tests: open?.counts ?? NO_TESTS, ...gap ?? unsealed };
}

/** Makes a measurement the run's own. */
export function adopt({ state }: Run, measurement: Measurement | null): void {
  state.measurement = measurement;
  state.gap_score = measurement?.gap_score ?? null;
}

/** Whether the run's measurement holds for the source in `tree`. */
export function isMeasured({ state: { measurement, repository } }: Run, tree: string): boolean {
  return measurement !== null && !sourceDiffers(repository, measurement.commit, tree);
}

/** Writes the gap reports of the run's measurement into its worktree, and returns the worktree's tree. */
export function writeReports({ state, worktree }: Run, others: Record<string, string> = {}): string {
  const files = { ...(state.measurement ? gapReports(state, state.measurement) : {}), ...others };
  for (const [path, text] of Object.entries(files)) writeFileSync(clearPath(worktree.dir, path), text);
  worktree.changed();
  return worktree.snapshot(Object.keys(files));
}

async function measureGap(run: Run, where: Where): Promise<Gap | null> {
  const sealed = sealedSuite(run);
  if (!sealed) return null;
  const { suite, files } = sealed;
  const shared = files.map(({ path }) => path).filter((path) =>
    !isSuiteFile(path) && existsSync(join(where.dir, path))
  );
  const covered = shared.filter((path) => belongsToTests(path, suite.command));
  if (covered.length > 0) {
    run.notice("warning", `The sealed suite runs with its own files in place of the builder's: ${covered.join(", ")}`);
  }
  // Laid over the builder's code, a stub that the sealer left would be measured in its place.
  const laid = files.filter(({ path }) => !shared.includes(path) || covered.includes(path));
  return scoreGap(suite.tests, await runSealedSuite(run, suite, laid, where), laid);
}

/** The measurement of a commit that breaks `workspace.setup`: no test ran, and each sealed one says why. */
function brokenSetup(run: Run, commit: string, { message }: Failure): Measurement {
  run.notice("warning", `No test can run on the changed code: ${message}`);
  const entries = sealedSuite(run)?.suite.tests ?? [];
  return {
    commit,
    gap_score: entries.length > 0 ? 100 : null,
    sealed_tests: { total: entries.length, passed: 0, failed: entries.length },
    open_tests: countTests("", false),
    failures: entries.map((test_name) => ({ test_name, message })),
    problem: entries.length > 0 ? "workspace.setup fails on the changed code" : null,
  };
}

function sealedSuite({ state: { seal, run_dir } }: Run): { suite: Suite; files: SealedFile[] } | null {
  if (!seal) return null;
  const files = openVault(run_dir, seal.hash);
  const suite = readSuite(files);
  if (Array.isArray(suite)) throw new Failure(`The vault's suite.yaml cannot be read: ${suite[0].message}`);
  return { suite, files };
}
