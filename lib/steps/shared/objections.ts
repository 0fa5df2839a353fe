import type { Finding } from "../../contracts/contract.ts";
import { Failure } from "../../run/failure.ts";
import { roundOf } from "../../run/progress.ts";
import { count } from "../../text/format.ts";
import type { Result, StepContext } from "./context.ts";
import { fenced } from "./prompts.ts";

/** The objection that sends failed commands back to the step's `on_fail`. Where that cannot be done, the step fails. */
export function sendBack(context: StepContext, message: string, findings: Finding[]): Result<unknown>["objection"] {
  const { id, step: { on_fail } } = context;
  if (context.mayRework()) {
    const output = findings.map(({ message }) => fenced(message)).join("\n\n");
    return { reason: "rework", text: `The step "${id}" failed:\n\n${output}` };
  }
  const tried = on_fail === null ? "" : ` Sending it back to step ${on_fail} has not helped, or is not allowed again.`;
  throw new Failure(message + tried, findings);
}

/** The objection to an agent step's failed checks, if it has any. */
export function sendChecksBack(context: StepContext, findings: Finding[]): Result<unknown>["objection"] {
  return findings.length > 0 ? sendBack(context, `${count(findings.length, "check")} failed.`, findings) : undefined;
}

/**
 * Whether to tell the agent of something that it may be unable to mend. It is told once, if a repair is left. After
 * that the step goes on, and its evidence must say so.
 */
export function warnOnce(context: StepContext): boolean {
  const own = context.state();
  const round = roundOf(own);
  const told = own.marks.includes("warned") && round?.open === null;
  if (told || (round?.repairs ?? 0) >= context.limits.repairs) return false;
  context.mark("warned");
  return true;
}
