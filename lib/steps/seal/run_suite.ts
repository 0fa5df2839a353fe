import { statSync } from "node:fs";
import { join } from "node:path";
import { literalPath } from "../../contracts/glob.ts";
import { withoutCache } from "../../evidence/runners/results.ts";
import type { Checkout } from "../../git/checkout.ts";
import { clearPath } from "../../system/files.ts";
import type { StepContext } from "../shared/context.ts";
import { runTests } from "../shared/run_tests.ts";
import type { SuiteOutcome } from "./gap.ts";
import type { Suite } from "./suite.ts";
import { placeFiles, type SealedFile } from "./vault.ts";

/** Lays the sealed files over a checkout, runs them, and reads what this very run reported. */
export async function runSealedSuite(
  context: StepContext,
  { command, report }: Suite,
  files: SealedFile[],
  checkout: Checkout,
): Promise<SuiteOutcome> {
  placeFiles(files, checkout.dir);
  if (report) makeRoomFor(report, checkout.dir);
  const job = { command: withoutCache(command), checkout, report, secret: true };
  const { problem, code, output, results, reports } = await runTests(context, job);
  const none = (why: string): SuiteOutcome => ({ ...results, cases: [], problem: `the sealed suite ${why}`, output });
  if (code === null) return { ...none(problem ?? "did not end"), compileErrors: [] };
  const hasReport = !report || reports > 0;
  if (results.cases.length > 0 && hasReport) return { ...results, problem: null, output };
  if (results.compileErrors.length > 0) return none("does not compile");
  const lack = !hasReport ? "wrote no report" : report ? "wrote no JUnit XML with a test in it" : "named no test";
  return none(`${problem ?? "exited with 0"} and ${lack}`);
}

/** Some runners do not create the folder of their report, and a link that was left there must not be followed. */
function makeRoomFor(report: string, dir: string): void {
  const isFile = literalPath(report) !== null && !report.endsWith("/") &&
    !statSync(join(dir, report), { throwIfNoEntry: false })?.isDirectory();
  if (isFile) clearPath(dir, report);
}
