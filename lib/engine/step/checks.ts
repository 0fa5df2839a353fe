import { shellTemplate } from "../../config/template.ts";
import type { Finding } from "../../contracts/contract.ts";
import { countTests } from "../../evidence/reports.ts";
import type { Checked } from "../../store/events.ts";
import type { TestCounts } from "../../store/state.ts";
import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { commandFinding, runShell, type Where } from "../shell.ts";

/** What came of some commands that must exit 0. */
export interface CheckResults {
  findings: Finding[];
  checklist: Checked[];
}

/** Runs every one of an assignment's `checks`. */
export async function runChecks(run: Run, { spec, item }: Assignment, where: Where): Promise<CheckResults> {
  const results: CheckResults = { findings: [], checklist: [] };
  for (const check of spec.contract.checks) {
    const result = await runShell(run, { command: shellTemplate(check), item, ...where });
    results.checklist.push({ label: check, type: "check", ok: result.problem === null });
    if (result.problem !== null) results.findings.push(commandFinding(check, result));
  }
  return results;
}

/** Runs the open tests. */
export async function runOpenTests(
  run: Run,
  command: string,
  where: Where,
): Promise<CheckResults & { counts: TestCounts }> {
  const result = await runShell(run, { command, ...where });
  const ok = result.problem === null;
  return {
    findings: ok ? [] : [commandFinding(command, result)],
    checklist: [{ label: command, type: "check", ok }],
    counts: countTests(result.output, ok),
  };
}
