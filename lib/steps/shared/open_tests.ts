import type { Claim } from "../../evidence/evidence.ts";
import type { TestResults } from "../../evidence/runners/results.ts";
import { describeTally, outcomeOf, type Tally, tallyOf } from "../../evidence/runners/tally.ts";
import type { Checkout } from "../../git/checkout.ts";
import { type CheckResults, commandFinding } from "./checks.ts";
import type { StepContext } from "./context.ts";
import { runTests } from "./run_tests.ts";

const REASONS_FOR_LOW = {
  passed: [],
  uncounted: [],
  failed: ["the open tests fail"],
  empty: ["the test command ran no test"],
};

/** Runs the open tests. There is a finding if the command does not exit 0. */
export async function runOpenTests(
  context: Pick<StepContext, "shell" | "clean">,
  command: string,
  checkout: Checkout,
): Promise<CheckResults & { counts: Tally; results: TestResults }> {
  const run = await runTests(context, { command, checkout });
  const ok = run.problem === null;
  return {
    findings: ok ? [] : [commandFinding(command, run)],
    checklist: [{ label: command, type: "check", ok }],
    counts: tallyOf(run.results.counts, ok),
    results: run.results,
  };
}

/** The claim on the topic "open tests": that `command` gave these counts on the source of that commit or tree. */
export function openTestsClaim(command: string, counts: Tally, measured: Claim["measured"]): Claim {
  const low = REASONS_FOR_LOW[outcomeOf(counts)];
  const text = `Open tests (${command}): ${describeTally(counts)}`;
  return {
    figures: [`open ${describeTally(counts)}`],
    low,
    failing: [...low, ...Array<string>(counts.failed).fill("more open tests fail")],
    details: [{ title: "Tests", entries: [{ text, is: low.length === 0 ? "good" : "bad" }] }],
    tests: { command, tally: counts },
    measured,
  };
}
