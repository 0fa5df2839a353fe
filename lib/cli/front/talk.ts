import { ask } from "../../engine/lifecycle/ask.ts";
import { withClaim } from "../../engine/lifecycle/claim.ts";
import { resume } from "../../engine/lifecycle/resume.ts";
import type { Listener, Run } from "../../engine/run.ts";
import { steer } from "../../engine/turns/steering.ts";
import { UsageError } from "../../errors.ts";
import { isHalted } from "../../run/status.ts";
import { observeStatus, readRun } from "../../store/state_file.ts";
import { refuseInsideRun } from "./select.ts";

/** What `ask` and `steer` may be given. */
export interface TalkOptions {
  step?: string;
  config?: string;
  listener?: Listener;
}

/** Puts a question to the agent of a run that waits, and gives the answer. `signal` ends the turn. */
export async function askRun(
  runDir: string,
  question: string,
  options: TalkOptions,
  signal: AbortSignal,
): Promise<string> {
  refuseInsideRun();
  let answer = "";
  await withClaim(runDir, { advancing: true, ...options }, async (run) => {
    if (signal.aborted) run.stop();
    signal.addEventListener("abort", () => run.stop());
    answer = await ask(run, question, options.step);
  });
  return answer;
}

/**
 * Tells a run's agent something, and gives the ids of the steps told. A run that had failed or been interrupted is
 * `resumed`: the caller must then advance it, or hand it to a detached engine.
 */
export async function steerRun(
  runDir: string,
  text: string,
  options: TalkOptions,
): Promise<{ told: string[]; resumed?: Run }> {
  refuseInsideRun();
  const status = observeStatus(runDir);
  if (status.status === "running") return { told: steer(readRun(runDir), text, options.step) };
  if (!isHalted(status)) {
    const advice = status.waiting ? " Send feedback with: gatehouse modify TEXT" : "";
    throw new UsageError(`Run ${status.run_id} has no agent at work: its status is ${status.status}.${advice}`);
  }
  let told: string[] = [];
  const resumed = await withClaim(runDir, { advancing: true, ...options }, async (run) => {
    told = steer(run, text, options.step);
    await resume(run);
  });
  return { told, resumed };
}
