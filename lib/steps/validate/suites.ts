// The sealed suites of one or several sealers, measured as one.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../../git/checkout.ts";
import { Failure } from "../../run/failure.ts";
import { suiteFault } from "../seal/faults.ts";
import { type Gap, gapWith, scoreGap } from "../seal/gap.ts";
import { runSealedSuite } from "../seal/run_suite.ts";
import { failedBeforeIn, nameIn, type Seal } from "../seal/seal.ts";
import { readSuite, type Suite } from "../seal/suite.ts";
import { belongsToTests, isSuiteFile } from "../seal/suite_files.ts";
import { openVault, type SealedFile, type Shelf } from "../seal/vault.ts";
import type { StepContext } from "../shared/context.ts";
import type { Measurement } from "./measurement.ts";

type Sealed = NonNullable<Measurement["sealed"]>;
type Stored = Shelf & { hash: string };

/** What one suite found, and its own fault if it could not judge the code. */
export interface SuiteResult {
  by?: string;
  gap: Gap;
  fault: string | null;
}

/** Runs one suite in a copy that holds no other's files. */
export async function runSuite(context: StepContext, stored: Stored, copy: Checkout): Promise<SuiteResult> {
  const { suite, files } = openSuite(context, stored);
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
  return { by: stored.by, gap: scoreGap(suite.tests, outcome, laid), fault: suiteFault(suite, outcome, laid) };
}

/** The result of a suite on code that breaks `workspace.setup`: no test ran, and each one says why. */
export function notRun(context: StepContext, stored: Stored, message: string): SuiteResult {
  const failures = openSuite(context, stored).suite.tests.map((test_name) => ({ test_name, message }));
  const gap = gapWith(failures, failures.length, "workspace.setup fails on the changed code");
  return { by: stored.by, gap, fault: null };
}

/** The gap over all these suites. */
export function gapOver(results: SuiteResult[]): Gap {
  const failures = results.flatMap((result) =>
    result.gap.failures.map(({ test_name, message }) => ({ test_name: nameIn(result, test_name), message }))
  );
  const problems = results.flatMap(({ by, gap: { problem } }) => problem ? by ? `${problem} (${by})` : problem : []);
  const total = results.reduce((sum, { gap }) => sum + gap.sealed_tests.total, 0);
  return gapWith(failures, total, problems.join("; ") || null);
}

/** The sealed half of a measurement in which these seals left this gap. */
export function sealedWith(seals: Seal[], gap: Gap): Sealed {
  return {
    ...gap,
    hash: hashOver(seals),
    vacuous: seals.some(({ vacuous }) => vacuous),
    failed_before: failedBeforeIn(seals),
    ...seals.length > 1 && { suites: seals.map(({ by = "", hash, tests }) => ({ by, hash, tests })) },
  };
}

/** One hash for all these seals. */
export function hashOver(seals: Seal[]): string {
  if (seals.length === 1) return seals[0].hash;
  return "sha256:" + createHash("sha256").update(seals.map(({ hash }) => hash).join("\n")).digest("hex");
}

/** The `tests` that are of this sealer's suite, by the names that it gave them. */
export function namesOf(sealed: Pick<Seal, "by">, tests: string[]): string[] {
  const prefix = nameIn(sealed, "");
  return tests.filter((test) => test.startsWith(prefix)).map((test) => test.slice(prefix.length));
}

/** The result of each suite, as in "sealer2 7 of 8 (gap 12.5%)", where there are several. */
export function describeSuites({ suites = [], failures }: Sealed): string[] {
  return suites.map((suite) => {
    const own = failures.filter(({ test_name }) => namesOf(suite, [test_name]).length > 0);
    const { gap_score, sealed_tests: { passed, total } } = gapWith(own, suite.tests, null);
    return `${suite.by} ${passed} of ${total} (gap ${gap_score}%)`;
  });
}

function openSuite({ runDir }: StepContext, stored: Stored): { suite: Suite; files: SealedFile[] } {
  const files = openVault(runDir, stored);
  const suite = readSuite(files);
  if (Array.isArray(suite)) throw new Failure(`The vault's suite.yaml cannot be read: ${suite[0].message}`);
  return { suite, files };
}
