import * as z from "zod/mini";
import type { Claim } from "../../evidence/evidence.ts";
import { countTests } from "../../evidence/reports.ts";
import type { Checkout } from "../../git/checkout.ts";
import { count } from "../../text/format.ts";
import { type CheckResults, commandFinding } from "./checks.ts";
import type { StepContext } from "./context.ts";

/** How many tests of a suite ran, passed and failed. */
export const testCountsSchema = z.object({ total: z.number(), passed: z.number(), failed: z.number() });
export type TestCounts = z.infer<typeof testCountsSchema>;

/** Runs the open tests. */
export async function runOpenTests(
  { shell }: Pick<StepContext, "shell">,
  command: string,
  checkout: Checkout,
): Promise<CheckResults & { counts: TestCounts }> {
  const result = await shell({ command, checkout });
  const ok = result.problem === null;
  return {
    findings: ok ? [] : [commandFinding(command, result)],
    checklist: [{ label: command, type: "check", ok }],
    counts: countTests(result.output, ok),
  };
}

/** "3 of 4 sealed tests passed". */
export function passing({ passed, total }: TestCounts, noun: string): string {
  return `${passed} of ${count(total, noun)} passed`;
}

/** The claim on the topic "open tests": that `command` gave these counts on the source of that commit or tree. */
export function openTestsClaim(command: string, counts: TestCounts, measured: Claim["measured"]): Claim {
  const text = `Open tests (${command}): ${counts.passed} of ${counts.total} passed`;
  return {
    figures: [passing(counts, "open test")],
    low: counts.failed > 0 ? ["the open tests fail"] : counts.total === 0 ? ["the test command ran no test"] : [],
    details: [{ title: "Tests", entries: [{ text, is: counts.failed === 0 ? "good" : "bad" }] }],
    measured,
  };
}
