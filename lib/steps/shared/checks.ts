import type { Finding } from "../../contracts/contract.ts";
import type { Checkout } from "../../git/checkout.ts";
import type { Checked } from "../../run/events.ts";
import { shellTemplate } from "../../run/template.ts";
import type { Outcome } from "../../system/supervise.ts";
import { formatDuration } from "../../text/format.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import type { ShellResult, StepContext } from "./context.ts";

/** What came of some commands that must exit 0. */
export interface CheckResults {
  findings: Finding[];
  checklist: Checked[];
}

/** Runs every one of a step's `checks`. */
export async function runChecks(context: StepContext, checkout: Checkout): Promise<CheckResults> {
  const results: CheckResults = { findings: [], checklist: [] };
  for (const check of context.step.contract.checks) {
    const result = await context.shell({ command: shellTemplate(check, context.params), checkout });
    results.checklist.push({ label: check, type: "check", ok: result.problem === null });
    if (result.problem !== null) results.findings.push(commandFinding(check, result));
  }
  return results;
}

/** What came of a command that was given `timeoutMs`. */
export function resultOf({ end, code, detail }: Outcome, timeoutMs: number, output: string): ShellResult {
  if (end === "timeout") return { problem: `did not end within ${formatDuration(timeoutMs)}`, code, output };
  if (code === null) return { problem: `failed (${detail})`, code, output };
  return { problem: code === 0 ? null : `exited with ${code}`, code, output };
}

/** A failed command as a finding, with the end of its output. */
export function commandFinding(command: string, { problem, output }: ShellResult): Finding {
  const message = `\`${oneLine(command)}\` ${problem}${output.trim() ? `:\n${lastLines(output)}` : ""}`;
  return { path: "", line: null, rule: "check", message };
}
