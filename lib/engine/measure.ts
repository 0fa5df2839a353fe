import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Gap, scoreGap } from "../seal/gap.ts";
import { gapReports } from "../seal/gap_report.ts";
import { readSuite } from "../seal/suite.ts";
import { isSuiteFile } from "../seal/suite_files.ts";
import { openVault } from "../seal/vault.ts";
import { clearPath } from "../store/files.ts";
import type { Measurement } from "../store/state.ts";
import { sourceDiffers } from "../workspace/changes.ts";
import { Failure } from "./failure.ts";
import type { Run } from "./run.ts";
import { runSealedSuite } from "./sealed_suite.ts";
import { inCopy } from "./setup.ts";
import type { Where } from "./shell.ts";
import { testCommand } from "./step/brief.ts";
import { runOpenTests } from "./step/checks.ts";

const NO_TESTS = { total: 0, passed: 0, failed: 0 };

/** Runs both suites in a throw-away copy of `commit`. */
export function measure(run: Run, commit: string, step: string): Promise<Measurement> {
  return inCopy(run, { name: "measure", commit, step }, ({ dir }) => measureIn(run, commit, { dir, step }));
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
  const { seal, run_dir } = run.state;
  if (!seal) return null;
  const files = openVault(run_dir, seal.hash);
  const suite = readSuite(files);
  if (Array.isArray(suite)) throw new Failure(`The vault's suite.yaml cannot be read: ${suite[0].message}`);
  const covered = files.filter(({ path }) => !isSuiteFile(path) && existsSync(join(where.dir, path)));
  if (covered.length > 0) {
    const paths = covered.map(({ path }) => path).join(", ");
    run.notice("warning", `The sealed suite runs with its own files in place of the builder's: ${paths}`);
  }
  return scoreGap(suite.tests, await runSealedSuite(run, suite, files, where), files);
}
