import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "../../contracts/contract.ts";
import { tallyOf } from "../../evidence/runners/tally.ts";
import type { Checkout } from "../../git/checkout.ts";
import { Failure, SetupFailure } from "../../run/failure.ts";
import { build, testCommand } from "../build/build.ts";
import { fingerprint, suiteFault } from "../seal/faults.ts";
import { type Gap, gapWith, scoreGap } from "../seal/gap.ts";
import { runSealedSuite } from "../seal/run_suite.ts";
import { type Seal, seal } from "../seal/seal.ts";
import { readSuite, type Suite } from "../seal/suite.ts";
import { belongsToTests, isSuiteFile } from "../seal/suite_files.ts";
import { openVault, type SealedFile } from "../seal/vault.ts";
import type { Result, StepContext } from "../shared/context.ts";
import { runOpenTests } from "../shared/open_tests.ts";
import { type Measurement, MEASURING } from "./measurement.ts";

/** A measurement, and how the open tests failed if they did. */
export interface Measured {
  measurement: Measurement;
  findings: Finding[];
  /** A fault of the sealed suite itself, which goes back to its sealer before the builder is blamed. */
  objection?: Result<unknown>["objection"];
}

type Suites = Pick<Measurement, "open"> & { gap: Gap | null; fault: string | null; findings: Finding[] };

/** How many faults a sealer is sent in one run. */
const MOST_FAULTS = 2;

/** Runs both suites in a throw-away copy of `commit`. */
export async function measure(context: StepContext, commit: string): Promise<Measured> {
  const sealed = context.outputsOf(seal).at(-1);
  const { open, gap, fault, findings } = await context.inCopy(commit, (copy) => runSuites(context, sealed, copy))
    .catch(async (error: unknown) => {
      if (!(error instanceof SetupFailure)) throw error;
      // If set-up fails on the untouched code too, the machine is at fault, and that stops the run.
      await context.inCopy(context.repository.base, () => Promise.resolve());
      return brokenSetup(context, sealed, error);
    });
  const earlier = context.outputsOf(...MEASURING);
  const builders = [
    ...context.outputsOf(build).map(({ families }) => families),
    ...earlier.map(({ builders }) => builders),
  ];
  const measurement = {
    commit,
    open,
    sealed: sealed && gap
      ? { ...gap, hash: sealed.hash, vacuous: sealed.vacuous, failed_before: sealed.failed_before }
      : null,
    sealers: sealed ? [sealed.family] : [],
    builders: [...new Set(builders.flat())],
    hardening: earlier.at(-1)?.hardening ?? null,
    flaky: earlier.at(-1)?.flaky,
  };
  const sent = sealed?.faults ?? [];
  const isNew = fault !== null && sent.length < MOST_FAULTS && !sent.includes(fingerprint(fault));
  if (isNew) context.notice("warning", "The sealed tests cannot run on the built code. Their sealer is told first.");
  return { measurement, findings, objection: isNew ? { reason: "rework", text: fault } : undefined };
}

/** The open suite runs first, before the checkout holds a sealed file. */
async function runSuites(context: StepContext, sealed: Seal | undefined, copy: Checkout): Promise<Suites> {
  const command = testCommand(context);
  const open = command === undefined ? null : { command, ...await runOpenTests(context, command, copy) };
  for (const { message } of open?.findings ?? []) context.notice("warning", `The open tests fail: ${message}`);
  const { gap = null, fault = null } = sealed ? await measureGap(context, sealed, copy) : {};
  if (gap) {
    const { failed, total } = gap.sealed_tests;
    context.emit({ type: "gap", step: context.id, gap_score: gap.gap_score, failed, total });
  }
  // Code that does not compile with its own tests is at fault itself.
  const compiles = !open?.findings.length || open.results.compileErrors.length === 0;
  return {
    open: open && { command: open.command, counts: open.counts },
    gap,
    fault: compiles ? fault : null,
    findings: open?.findings ?? [],
  };
}

async function measureGap(context: StepContext, sealed: Seal, copy: Checkout): Promise<Pick<Suites, "gap" | "fault">> {
  const { suite, files } = sealedSuite(context, sealed);
  const shared = files.map(({ path }) => path).filter((path) => !isSuiteFile(path) && existsSync(join(copy.dir, path)));
  const covered = shared.filter((path) => belongsToTests(path, suite.command));
  if (covered.length > 0) {
    context.notice(
      "warning",
      `The sealed suite runs with its own files in place of the builder's: ${covered.join(", ")}`,
    );
  }
  // Laid over the builder's code, a stub that the sealer left would be measured in its place.
  const laid = files.filter(({ path }) => !shared.includes(path) || covered.includes(path));
  const outcome = await runSealedSuite(context, suite, laid, copy);
  return { gap: scoreGap(suite.tests, outcome, laid), fault: suiteFault(suite, outcome, laid) };
}

/** The results of a commit that breaks `workspace.setup`: no test ran, and each sealed one says why. */
function brokenSetup(context: StepContext, sealed: Seal | undefined, { message }: Failure): Suites {
  context.notice("warning", `No test can run on the changed code: ${message}`);
  const command = testCommand(context);
  const entries = sealed ? sealedSuite(context, sealed).suite.tests : [];
  const failures = entries.map((test_name) => ({ test_name, message }));
  return {
    open: command === undefined ? null : { command, counts: tallyOf(null, false) },
    gap: sealed ? gapWith(failures, entries.length, "workspace.setup fails on the changed code") : null,
    fault: null,
    findings: [{ path: "", line: null, rule: "check", message }],
  };
}

function sealedSuite({ runDir }: StepContext, { hash }: Seal): { suite: Suite; files: SealedFile[] } {
  const files = openVault(runDir, hash);
  const suite = readSuite(files);
  if (Array.isArray(suite)) throw new Failure(`The vault's suite.yaml cannot be read: ${suite[0].message}`);
  return { suite, files };
}
