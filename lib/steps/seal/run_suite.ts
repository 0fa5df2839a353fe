import { existsSync } from "node:fs";
import { join } from "node:path";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { parseJunit, parseTap } from "../../evidence/reports.ts";
import type { Checkout } from "../../git/checkout.ts";
import { clearPath } from "../../system/files.ts";
import type { StepContext } from "../shared/context.ts";
import type { SuiteOutcome } from "./gap.ts";
import type { Suite } from "./suite.ts";
import { placeFiles, type SealedFile } from "./vault.ts";

const LONGEST_TAP = 16 << 20;

/** Lays the sealed files over a checkout, runs them, and reads the report that this very run wrote. */
export async function runSealedSuite(
  { shell, clean }: StepContext,
  suite: Suite,
  files: SealedFile[],
  checkout: Checkout,
): Promise<SuiteOutcome> {
  const { dir } = checkout;
  placeFiles(files, dir);
  if (suite.report) clearPath(dir, suite.report);
  let tap = "";
  const { problem, code, output } = await shell({
    command: suite.command,
    checkout,
    secret: true,
    onLine: (line, stream) => {
      if (stream === "stdout" && !suite.report && tap.length < LONGEST_TAP) tap += line + "\n";
    },
  });
  const none = (why: string): SuiteOutcome => ({ cases: [], problem: `the sealed suite ${why}`, output });
  if (code === null) return none(problem ?? "did not end");
  const ending = problem ?? "exited with 0";
  if (!suite.report) {
    const cases = parseTap(clean(tap));
    return cases.length > 0 ? { cases, problem: null, output } : none(`${ending} and printed no TAP results`);
  }
  if (!existsSync(join(dir, suite.report))) return none(`${ending} and wrote no report`);
  const xml = readWorkspaceText(dir, suite.report);
  const cases = typeof xml === "string" ? parseJunit(clean(xml)) : null;
  return cases ? { cases, problem: null, output } : none("wrote a report that is not JUnit XML");
}
