import { itemValues } from "../config/template.ts";
import type { Finding } from "../contracts/contract.ts";
import { type Outcome, type Stream, supervise } from "../system/supervise.ts";
import { formatDuration } from "../text/format.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import { confinement } from "./confinement.ts";
import { Failure } from "./failure.ts";
import { recordsFolder } from "./places.ts";
import type { Run } from "./run.ts";

/** Linux refuses to start a program with a variable of 128 KiB. */
const LONGEST_VARIABLE = 120_000;
const KEPT_OUTPUT = 256 << 10;

/** The checkout in which a command runs, and the id of the step that it runs for. */
export interface Where {
  dir: string;
  step: string;
}

/** A shell command of the run's. */
export interface ShellJob extends Where {
  command: string;
  item?: string | null;
  /** The command is the sealer's, and is not told in the journal. */
  sealed?: boolean;
  onLine?: (line: string, stream: Stream) => void;
}

/** What came of a shell command. */
export interface ShellResult {
  /** How it failed, as in "exited with 1"; null if it did not. */
  problem: string | null;
  /** It ran to its end, with whatever exit code. */
  exited: boolean;
  /** The end of its output, without keys. */
  output: string;
}

/** What every agent and command is told through its environment. */
export function variablesFor({ state }: Run, step: string, item: string | null = null): Record<string, string> {
  const goal = Buffer.byteLength(state.goal) <= LONGEST_VARIABLE && { GATEHOUSE_GOAL: state.goal };
  return { GATEHOUSE_RUN: state.run_id, ...goal, ...stepVariables(step, item) };
}

/** The variables that name a step and its item. */
export function stepVariables(step: string, item: string | null): Record<string, string> {
  const values = Object.entries({ step, ...item === null ? {} : itemValues(item) });
  return Object.fromEntries(values.map(([name, value]) => [`GATEHOUSE_${name.toUpperCase()}`, value]));
}

/** Runs a command with `sh`, in the sandbox and within `limits.timeout`. Its whole process tree is gone on return. */
export async function runShell(run: Run, job: ShellJob): Promise<ShellResult> {
  const { command, dir, step, item } = job;
  const env = variablesFor(run, step, item);
  if (env.GATEHOUSE_GOAL === undefined && /\bGATEHOUSE_GOAL\b/.test(command)) {
    throw new Failure(`The goal is too long to pass to \`${oneLine(command)}\`: the limit is 120 kB.`, { step });
  }
  if (!job.sealed) run.emit({ type: "command", step: item ? `${step}:${item}` : step, command: run.clean(command) });
  const line = ["/bin/sh", "-c", command];
  const { timeout } = run.settings.limits;
  let output = "";
  const outcome = await supervise({
    command: confinement(run, dir)?.(line) ?? line,
    cwd: dir,
    env,
    timeoutMs: timeout,
    signal: run.signal,
    records: recordsFolder(run.state),
    onLine: (text, stream) => {
      output += text + "\n";
      if (output.length > 2 * KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT);
      job.onLine?.(text, stream);
    },
  });
  run.checkStopped();
  return resultOf(outcome, timeout, run.clean(output));
}

/** What came of a command that was given `timeoutMs`. */
export function resultOf({ end, code, detail }: Outcome, timeoutMs: number, output: string): ShellResult {
  const problem = end === "timeout"
    ? `did not end within ${formatDuration(timeoutMs)}`
    : code === null
    ? `failed (${detail})`
    : code === 0
    ? null
    : `exited with ${code}`;
  return { problem, exited: code !== null, output };
}

/** A failed command as a finding, with the end of its output. */
export function commandFinding(command: string, { problem, output }: ShellResult): Finding {
  const message = `\`${oneLine(command)}\` ${problem}${output.trim() ? `:\n${lastLines(output)}` : ""}`;
  return { path: "", line: null, rule: "check", message };
}
