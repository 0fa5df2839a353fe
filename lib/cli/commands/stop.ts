import { stopRun } from "../../engine/lifecycle/stop.ts";
import { EXIT } from "../../errors.ts";
import { observeStatus } from "../../store/state_file.ts";
import { detectTheme } from "../../ui/lines/theme.ts";
import { renderOutcome } from "../../ui/plain/summary.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectRun } from "../front/select.ts";

/** `gatehouse stop`. It returns when the engine and every process that it started are gone. */
export async function stopCommand(options: RunOptions): Promise<number> {
  refuseInsideRun();
  const runDir = await selectRun(options);
  const stopped = await stopRun(runDir);
  const state = observeStatus(runDir);
  print(
    stopped
      ? renderOutcome(state, detectTheme(options))
      : [`Run ${state.run_id} is not running: its status is ${state.status}.`],
  );
  return EXIT.ok;
}
