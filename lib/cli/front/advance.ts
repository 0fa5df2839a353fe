import { advance } from "../../engine/lifecycle/advance.ts";
import type { Run } from "../../engine/run.ts";
import { handling } from "./signals.ts";

/** Advances a run in this process. Ctrl-C and SIGTERM stop it cleanly; a dropped connection does not stop it. */
export function advanceHere(run: Run): Promise<void> {
  const stop = (): void => run.stop();
  return handling({ SIGINT: stop, SIGTERM: stop, SIGHUP: () => {} }, () => advance(run));
}
