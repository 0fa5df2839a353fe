import { withClaim } from "../../engine/lifecycle/claim.ts";
import { rewind } from "../../engine/lifecycle/rewind.ts";
import { EXIT } from "../../errors.ts";
import type { RunOptions } from "../front/options.ts";
import { print } from "../front/output.ts";
import { refuseInsideRun, selectRun } from "../front/select.ts";

/** `gatehouse rewind`. */
export async function rewindCommand(options: RunOptions & { to: string }): Promise<number> {
  refuseInsideRun();
  await withClaim(await selectRun(options), { advancing: false }, async (run) => {
    const refs = await rewind(run, options.to);
    const { run_id, current_phase } = run.status;
    print([
      `Run ${run_id} is back at the start of phase ${current_phase}.`,
      `The abandoned work is kept as ${refs.join(", ")}`,
      `Go on with: gatehouse resume --run ${run_id}`,
    ]);
  });
  return EXIT.ok;
}
