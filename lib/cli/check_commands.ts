import { supervise } from "../agents/supervise.ts";
import { itemValues, placeholdersIn, shellTemplate } from "../config/template.ts";
import type { Finding } from "../contracts/contract.ts";
import { commandFinding } from "../engine/shell.ts";
import { EXIT, GatehouseError } from "../errors.ts";
import { formatDuration } from "../text/format.ts";
import type { Task } from "./check_pipeline.ts";

/** Set for the commands, so that one which calls `gatehouse check` does not start them all again. */
const NESTED = "GATEHOUSE_CHECKING";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

class Interrupted extends GatehouseError {
  override readonly exitCode: number = EXIT.interrupted;
}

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
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  for (const signal of SIGNALS) process.on(signal, interrupt);
  try {
    for (const { task, command } of jobs) {
      let output = "";
      const outcome = await supervise({
        command: ["/bin/sh", "-c", shellTemplate(command)],
        cwd: root,
        env: variablesFor(task),
        timeoutMs,
        signal: stop.signal,
        records: null,
        onLine: (line) => void (output = `${output}${line}\n`.slice(-4000)),
      });
      if (outcome.end === "aborted") throw new Interrupted("interrupted");
      if (outcome.code === 0) continue;
      const problem = outcome.end === "timeout"
        ? `did not end within ${formatDuration(timeoutMs)}`
        : outcome.code === null
        ? `failed (${outcome.detail})`
        : `exited with ${outcome.code}`;
      const finding = commandFinding(command, { problem, output, exited: outcome.code !== null });
      findings.push({ ...finding, path: task.item ?? "" });
    }
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
  return { commands: jobs.length, findings };
}

/** Only a run has a goal. */
function needsNoRun(command: string): boolean {
  return !placeholdersIn(command).includes("goal");
}

function variablesFor({ step, item }: Task): Record<string, string> {
  const values = Object.entries({ step: step.id, ...item === null ? {} : itemValues(item) });
  return {
    [NESTED]: "1",
    ...Object.fromEntries(values.map(([name, value]) => [`GATEHOUSE_${name.toUpperCase()}`, value])),
  };
}
