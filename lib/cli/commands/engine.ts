import { claimRun } from "../../engine/lifecycle/claim.ts";
import { EXIT } from "../../errors.ts";
import { advanceHere } from "../front/advance.ts";
import type { GlobalOptions } from "../front/options.ts";

/** `gatehouse engine`: the detached process that advances a run. */
export async function engineCommand(runDir: string, { config }: GlobalOptions): Promise<number> {
  await advanceHere(await claimRun(runDir, { advancing: true, handedOver: true, config }));
  return EXIT.ok;
}
