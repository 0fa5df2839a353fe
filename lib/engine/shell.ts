import type { Checkout } from "../git/checkout.ts";
import { Failure } from "../run/failure.ts";
import { itemValues, paramValues, type Values, variablesOf } from "../run/pipeline.ts";
import { recordsFolder } from "../store/folders.ts";
import { superviseIn } from "../system/sandbox/sandbox.ts";
import { oneLine } from "../text/sanitize.ts";
import { type Owner, resultOf, type ShellJob, type ShellResult } from "../verify/check.ts";
import { CommandProgress } from "./command_progress.ts";
import type { Run } from "./run.ts";
import { type Purpose, sandboxOf } from "./sandbox.ts";

/** Linux refuses to start a program with a variable of 128 KiB. */
const LONGEST_VARIABLE = 120_000;
const KEPT_OUTPUT = 256 << 10;

/** What set-up and teardown may ask for beyond any other command. */
interface Supervision {
  /** Ends the command, in place of the run's being told to stop. */
  signal?: AbortSignal;
  /** Told the name of each process that the command leaves running. */
  onLingerer?(name: string): void;
}

/** The commands of a run that have started or wait to, and the last of them that must be alone. */
const traffic = new WeakMap<Run, { shared: Set<Promise<unknown>>; alone: Promise<unknown> }>();

const concealed = new WeakSet<Checkout>();

/** Hides the output of every later command in a checkout, since that holds sealed files, or has held them. */
export function conceal(checkout: Checkout): void {
  concealed.add(checkout);
}

/** The value of each placeholder. */
export function valuesFor({ state, pipeline }: Run, item: string | null): Values {
  return { goal: state.goal, ...paramValues(pipeline.params), ...item === null ? {} : itemValues(item) };
}

/** What every agent and command is told through its environment. */
export function variablesFor(run: Run, { step, item, task }: Owner): Record<string, string> {
  const { goal, ...values } = valuesFor(run, item);
  const { run_id, repository: { base } } = run.state;
  return variablesOf({
    run: run_id,
    base,
    dir: run.settings.workspace.dir ?? ".",
    step,
    ...task !== undefined && { task: String(task) },
    ...values,
    ...Buffer.byteLength(goal) <= LONGEST_VARIABLE && { goal },
  });
}

/** Runs a command with `sh`, in the sandbox and within `limits.timeout`. Its whole process tree is gone on return. */
export async function runShell(
  run: Run,
  owner: Owner,
  job: ShellJob & Supervision,
  purpose: Purpose = "command",
): Promise<ShellResult> {
  const { command, checkout, onLingerer } = job;
  const env = { ...job.env, ...variablesFor(run, owner) };
  if (env.GATEHOUSE_GOAL === undefined && /\bGATEHOUSE_GOAL\b/.test(command)) {
    throw new Failure(`The goal is too long to pass to \`${oneLine(command)}\`: the limit is 120 kB.`);
  }
  const step = owner.id ?? owner.step;
  if (!job.secret) run.emit({ type: "command", step, command: run.clean(command) });
  const timeout = Math.min(run.settings.limits.timeout, job.timeoutMs ?? Infinity);
  let output = "";
  const policy = await sandboxOf(run, checkout.dir, purpose);
  const hidden = job.secret !== undefined || concealed.has(checkout);
  const outcome = await inTurn(run, job.alone === true, () => {
    const progress = new CommandProgress(run, { step, command: job.secret ?? oneLine(run.clean(command)), hidden });
    return superviseIn(policy, {
      command: ["/bin/sh", "-c", command],
      cwd: checkout.dir,
      env,
      timeoutMs: timeout,
      signal: job.signal ?? run.signal,
      onLingerer,
      records: recordsFolder(run.dir),
      onLine: (text, stream) => {
        output += text + "\n";
        if (output.length > 2 * KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT);
        progress.add(text);
        job.onLine?.(text, stream);
      },
    }).finally(() => progress.end());
  });
  if (!job.signal) run.checkStopped();
  return resultOf(outcome, timeout, run.clean(output));
}

/** Commands run side by side, but one that must be `alone` waits for those before it, and holds up those after it. */
function inTurn<T>(run: Run, alone: boolean, command: () => Promise<T>): Promise<T> {
  const others = traffic.get(run) ?? { shared: new Set(), alone: Promise.resolve() };
  traffic.set(run, others);
  const result = Promise.all([others.alone, ...alone ? others.shared : []]).then(command);
  const ended: Promise<unknown> = result.catch(() => {}).finally(() => others.shared.delete(ended));
  if (alone) others.alone = ended;
  else others.shared.add(ended);
  return result;
}
