import { DELIVERY } from "../../run/pipeline.ts";
import { reduce } from "../../run/reduce.ts";
import type { State } from "../../run/state.ts";
import { claimsIn } from "../../steps/claims.ts";
import { runChecks } from "../../steps/shared/checks.ts";
import { lastLines } from "../../text/sanitize.ts";
import { begunIn } from "../artifacts.ts";
import type { Run } from "../run.ts";
import { inCopy } from "../setup.ts";
import { contextOf } from "../work/context.ts";
import { remeasure, type Remeasurement } from "../work/remeasure.ts";
import { subjectOf } from "./message.ts";

/** What the run's checks and tests make of a commit. None of it is part of the state yet. */
export interface Trial extends Omit<Remeasurement, "findings"> {
  /** Each command that failed, with the end of its output. */
  problems: string[];
  /** What is wrong here, and was not in what the person has been shown. */
  worse: string[];
}

/** Runs every step's checks, and the tests, in a throw-away checkout of `commit`. */
export async function tryOut(run: Run, commit: string): Promise<Trial> {
  const checked = begunIn(run, run.plan.phases).filter((node) => run.stepOf(node).contract.checks.length > 0);
  const isMeasured = claimsIn(run.pipeline, run.state, run.plan.phases).some(({ claim }) => claim.measured);
  // Setting up a checkout can take minutes.
  if (checked.length === 0 && !isMeasured) return { changes: [], files: {}, problems: [], worse: [] };
  const { changes, findings, files } = await inCopy(run, DELIVERY, commit, async (checkout) => {
    const failed = [];
    for (const node of checked) {
      failed.push(...(await runChecks(contextOf(run, node, checkout), checkout)).findings);
    }
    const measured = await remeasure(run, { commit, checkout });
    return { ...measured, findings: [...failed, ...measured.findings] };
  });
  const problems = [...new Set(findings.map(({ message }) => brief(message)))];
  const after = changes.reduce((state, change) => reduce(run.plan, state, change, state.created_at), run.state);
  const known = faults(run, run.state, run.state.merged?.problems ?? []);
  const worse = faults(run, after, problems).filter((fault) => {
    // Each known fault excuses one, since the open tests that fail are only counted.
    const index = known.indexOf(fault);
    if (index !== -1) known.splice(index, 1);
    return index === -1;
  });
  return { changes, files, problems, worse: [...new Set(worse)] };
}

function faults({ pipeline, plan }: Run, state: State, problems: string[]): string[] {
  const failing = claimsIn(pipeline, state, plan.phases).flatMap(({ claim }) => claim.failing ?? []);
  return [...problems.map((problem) => subjectOf(problem).replace(/:$/, "")), ...failing];
}

/** A failed command, and the last lines of its output. */
function brief(message: string): string {
  const [command, ...output] = message.split("\n");
  return `${command}\n${lastLines(output.join("\n"), 4, 400)}`.trimEnd();
}
