import type { Step } from "../../config/pipeline.ts";
import { placeholdersIn, shellTemplate } from "../../config/template.ts";
import type { Finding } from "../../contracts/contract.ts";
import { Interrupted } from "../../engine/failure.ts";
import { commandFinding, resultOf, stepVariables } from "../../engine/shell.ts";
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
  timeoutMs: number,
): Promise<{ commands: number; findings: Finding[] }> {
  const jobs = process.env[NESTED]
    ? []
    : tasks.flatMap((task) => task.step.contract.checks.filter(needsNoRun).map((command) => ({ task, command })));
  const findings: Finding[] = [];
  await interruptibly(async (signal) => {
    for (const { task, command } of jobs) {
      let output = "";
      const outcome = await supervise({
        command: ["/bin/sh", "-c", shellTemplate(command)],
        cwd: root,
        env: { [NESTED]: "1", ...stepVariables(task.step.id, task.item) },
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

/** Only a run has a goal. */
function needsNoRun(command: string): boolean {
  return !placeholdersIn(command).includes("goal");
}
