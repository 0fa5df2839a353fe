import { removeAllButState } from "../../engine/cleanup.ts";
import { resume } from "../../engine/lifecycle/resume.ts";
import { isFinished } from "../../run/status.ts";
import { readStatus } from "../../store/state_file.ts";
import { Front } from "../front/front.ts";
import type { FrontOptions } from "../front/options.ts";
import { refuseInsideRun, selectRun } from "../front/select.ts";

/** `gatehouse resume`. On a run that has ended it only says so, and finishes a clean-up that a crash cut short. */
export async function resumeCommand(options: FrontOptions & { restore?: boolean }): Promise<number> {
  refuseInsideRun();
  const state = readStatus(await selectRun(options));
  const front = new Front(options);
  if (!isFinished(state)) {
    return await front.follow(await front.claim(state.run_dir, true, (run) => resume(run, options)));
  }
  if (state.status !== "delivered") await removeAllButState(state.run_dir, state.repository);
  return await front.show(state);
}
