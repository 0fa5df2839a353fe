import { existsSync } from "node:fs";
import { join } from "node:path";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { parseJunit, parseTap } from "../evidence/reports.ts";
import type { SuiteOutcome } from "../seal/gap.ts";
import type { Suite } from "../seal/suite.ts";
import { placeFiles, type SealedFile } from "../seal/vault.ts";
import { clearPath } from "../system/files.ts";
import type { Run } from "./run.ts";
import { runShell, type Where } from "./shell.ts";

const LONGEST_TAP = 16 << 20;

/** Lays the sealed files over the checkout in `dir`, runs them, and reads the report that this very run wrote. */
export async function runSealedSuite(
  run: Run,
  suite: Suite,
  files: SealedFile[],
  { dir, step }: Where,
): Promise<SuiteOutcome> {
  placeFiles(files, dir);
  if (suite.report) clearPath(dir, suite.report);
  let tap = "";
  const { problem, exited, output } = await runShell(run, {
    command: suite.command,
    dir,
    step,
    sealed: true,
    onLine: (line, stream) => {
      if (stream === "stdout" && !suite.report && tap.length < LONGEST_TAP) tap += line + "\n";
    },
  });
  const none = (why: string): SuiteOutcome => ({ cases: [], problem: `the sealed suite ${why}`, output });
  if (!exited) return none(problem ?? "did not end");
  const ending = problem ?? "exited with 0";
  if (!suite.report) {
    const cases = parseTap(run.clean(tap));
    return cases.length > 0 ? { cases, problem: null, output } : none(`${ending} and printed no TAP results`);
  }
  if (!existsSync(join(dir, suite.report))) return none(`${ending} and wrote no report`);
  const xml = readWorkspaceText(dir, suite.report);
  const cases = typeof xml === "string" ? parseJunit(run.clean(xml)) : null;
  return cases ? { cases, problem: null, output } : none("wrote a report that is not JUnit XML");
}
