import { advance } from "../../engine/advance.ts";
import { claimRun } from "../../engine/lifecycle/claim.ts";
import type { Run } from "../../engine/run.ts";
import { EXIT } from "../../errors.ts";
import type { GlobalOptions } from "../front/options.ts";
import { handling } from "../front/signals.ts";

/** `gatehouse engine`: the detached process that advances a run. */
export async function engineCommand(runDir: string, { config }: GlobalOptions): Promise<number> {
  await advanceHere(await claimRun(runDir, { advancing: true, handedOver: true, config }));
  return EXIT.ok;
}

/** Advances a run in this process. Ctrl-C and SIGTERM stop it cleanly; a dropped connection does not stop it. */
export function advanceHere(run: Run): Promise<void> {
  const stop = (): void => run.stop();
  return handling({ SIGINT: stop, SIGTERM: stop, SIGHUP: () => {} }, () => advance(run));
}
