import { resultOf } from "../../steps/shared/checks.ts";
import type { ShellResult } from "../../steps/shared/context.ts";
import { recordsFolder } from "../../store/folders.ts";
import { type Job, supervise } from "../../system/supervise.ts";
import type { Run } from "../run.ts";

const KEPT_OUTPUT = 16_000;

/** Runs a command as the person would: outside the sandbox, with their hooks and credentials, but with no terminal. */
export async function runAsPerson(run: Run, job: Pick<Job, "command" | "cwd" | "env" | "input">): Promise<ShellResult> {
  const { timeout } = run.settings.limits;
  let output = "";
  const outcome = await supervise({
    ...job,
    env: { GATEHOUSE_RUN: run.state.run_id, ...job.env },
    timeoutMs: timeout,
    signal: run.signal,
    records: recordsFolder(run.dir),
    onLine: (line) => void (output = `${output}${run.clean(line)}\n`.slice(-KEPT_OUTPUT)),
  });
  run.checkStopped();
  return resultOf(outcome, timeout, output);
}
