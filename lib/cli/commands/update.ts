import { update } from "../../engine/delivery/update.ts";
import { Front } from "../front/front.ts";
import type { FrontOptions } from "../front/options.ts";
import { refuseInsideRun, selectRun } from "../front/select.ts";

/** `gatehouse update`. */
export async function updateCommand(options: FrontOptions): Promise<number> {
  refuseInsideRun();
  const front = new Front(options);
  return await front.follow(
    await front.claim(await selectRun(options), true, async (run) => {
      if (!await update(run)) run.notice("info", `The run already has all of ${run.state.repository.branch}.`);
    }),
  );
}
