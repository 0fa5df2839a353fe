import type { Finding } from "../../contracts/contract.ts";
import { Interrupted } from "../../run/failure.ts";
import type { Step } from "../../run/pipeline.ts";
import {
  itemValues,
  paramValues,
  placeholdersIn,
  shellTemplate,
  type Values,
  variablesOf,
} from "../../run/template.ts";
import { commandFinding, resultOf } from "../../steps/shared/checks.ts";
import { supervise } from "../../system/supervise.ts";
import { interruptibly } from "../front/signals.ts";

/** A step's contract as it applies to one item of `for_each`, or to the step as a whole. */
export interface Task {
  step: Step;
  item: string | null;
}

/** Set for the commands, so that one which calls `gatehouse check` does not start them all again. */
const NESTED = "GATEHOUSE_CHECKING";

/** Runs the tasks' `checks` in `root`, one after another. */
export async function runChecks(
  root: string,
  tasks: Task[],
  { params, dir, timeoutMs }: { params: Record<string, string>; dir: string; timeoutMs: number },
): Promise<{ commands: number; findings: Finding[] }> {
  const jobs = (process.env[NESTED] ? [] : tasks).flatMap((task) => {
    const values = { step: task.step.id, ...paramValues(params), ...task.item === null ? {} : itemValues(task.item) };
    return task.step.contract.checks.filter((check) => needsNoRun(check, values)).map((command) => ({
      task,
      command,
      values,
    }));
  });
  const findings: Finding[] = [];
  await interruptibly(async (signal) => {
    for (const { task, command, values } of jobs) {
      let output = "";
      const outcome = await supervise({
        command: ["/bin/sh", "-c", shellTemplate(command, params)],
        cwd: root,
        env: { [NESTED]: "1", ...variablesOf({ dir, ...values }) },
        timeoutMs,
        signal,
        records: null,
        onLine: (line) => void (output = `${output}${line}\n`.slice(-4000)),
      });
      if (outcome.end === "aborted") throw new Interrupted();
      if (outcome.code === 0) continue;
      const finding = commandFinding(command, resultOf(outcome, timeoutMs, output));
      findings.push({ ...finding, path: task.item ?? "" });
    }
  });
  return { commands: jobs.length, findings };
}

/** Only a run has a goal, and the parameters that `--set` gives. */
function needsNoRun(command: string, values: Values): boolean {
  return placeholdersIn(command).every((name) => Object.hasOwn(values, name));
}
