import type { Finding } from "../../contracts/contract.ts";
import { tallyOf } from "../../evidence/runners/tally.ts";
import type { Checkout } from "../../git/checkout.ts";
import { type Failure, SetupFailure } from "../../run/failure.ts";
import { build, testCommand } from "../build/build.ts";
import { fingerprint } from "../seal/faults.ts";
import { type Seal, seal } from "../seal/seal.ts";
import type { Result, StepContext } from "../shared/context.ts";
import { runOpenTests } from "../shared/open_tests.ts";
import { type Measurement, MEASURING } from "./measurement.ts";
import { gapOver, notRun, runSuite, sealedWith, type SuiteResult } from "./suites.ts";

/** A measurement, and how the open tests failed if they did. */
export interface Measured {
  measurement: Measurement;
  findings: Finding[];
  /** A fault of a sealed suite itself, which goes back to its sealer before the builder is blamed. */
  objection?: Result<unknown>["objection"];
}

type Suites = Pick<Measurement, "open"> & { results: SuiteResult[]; findings: Finding[] };

/** How many faults a sealer is sent in one run. */
export const MOST_FAULTS = 2;

/** Runs the open tests and every sealed suite in throw-away copies of `commit`. */
export async function measure(context: StepContext, commit: string): Promise<Measured> {
  const seals = context.outputsOf(seal);
  const { open, results, findings } = await context.inCopy(commit, (copy) => runSuites(context, seals, commit, copy))
    .catch(async (error: unknown) => {
      if (!(error instanceof SetupFailure)) throw error;
      // If set-up fails on the untouched code too, the machine is at fault, and that stops the run.
      await context.inCopy(context.repository.base, () => Promise.resolve());
      return brokenSetup(context, seals, error);
    });
  const sealed = seals.length > 0 ? sealedWith(seals, gapOver(results)) : null;
  if (sealed) {
    const { failed, total } = sealed.sealed_tests;
    context.emit({ type: "gap", step: context.id, gap_score: sealed.gap_score, failed, total });
  }
  const earlier = context.outputsOf(...MEASURING);
  const builders = [
    ...[...context.outputsOf(build), ...context.rivalsOf(build)].map(({ families }) => families),
    ...earlier.map(({ builders }) => builders),
  ];
  const measurement = {
    commit,
    open,
    sealed,
    sealers: [...new Set(seals.map(({ family }) => family))],
    builders: [...new Set(builders.flat())],
    hardening: earlier.at(-1)?.hardening ?? null,
    flaky: earlier.at(-1)?.flaky,
  };
  return { measurement, findings, objection: newFault(context, seals, results) };
}

/** The open suite runs first, before the checkout holds a sealed file. Each further sealer's gets a copy of its own. */
async function runSuites(context: StepContext, seals: Seal[], commit: string, copy: Checkout): Promise<Suites> {
  const command = testCommand(context);
  const open = command === undefined ? null : { command, ...await runOpenTests(context, command, copy) };
  for (const { message } of open?.findings ?? []) context.notice("warning", `The open tests fail: ${message}`);
  const results: SuiteResult[] = [];
  for (const sealed of seals) {
    const run = (copy: Checkout): Promise<SuiteResult> => runSuite(context, sealed, copy);
    results.push(await (results.length === 0 ? run(copy) : context.inCopy(commit, run)));
  }
  // Code that does not compile with its own tests is at fault itself.
  const compiles = !open?.findings.length || open.results.compileErrors.length === 0;
  return {
    open: open && { command: open.command, counts: open.counts },
    results: compiles ? results : results.map((result) => ({ ...result, fault: null })),
    findings: open?.findings ?? [],
  };
}

function brokenSetup(context: StepContext, seals: Seal[], { message }: Failure): Suites {
  context.notice("warning", `No test can run on the changed code: ${message}`);
  const command = testCommand(context);
  return {
    open: command === undefined ? null : { command, counts: tallyOf(null, false) },
    results: seals.map((sealed) => notRun(context, sealed, message)),
    findings: [{ path: "", line: null, rule: "check", message }],
  };
}

/** The first fault that its sealer has not been sent yet. One attempt in a contest is no ground for it. */
function newFault(context: StepContext, seals: Seal[], results: SuiteResult[]): Measured["objection"] {
  if (context.attempt !== undefined) return;
  for (const [index, { by, fault }] of results.entries()) {
    const { faults: sent = [] } = seals[index];
    if (fault === null || sent.length >= MOST_FAULTS || sent.includes(fingerprint(fault))) continue;
    context.notice("warning", "The sealed tests cannot run on the built code. Their sealer is told first.");
    return { reason: "rework", text: fault, only: by };
  }
}
