import { hasEngine } from "../../run/status.ts";
import { lockFolder } from "../../store/folders.ts";
import { readStatus } from "../../store/state_file.ts";
import { lockHolder } from "../../system/lock.ts";
import { isRunning, pidOf } from "../../system/processes.ts";
import { withClaim } from "./claim.ts";
import { refuseIfOnOtherHost } from "./other_host.ts";

/** An engine that has not come to rest in this time is killed. */
const PATIENCE_MS = 20_000;

/** Stops a run's engine and every process that it started. False if the run was not running. */
export async function stopRun(runDir: string): Promise<boolean> {
  const isAtWork = (): boolean => hasEngine(readStatus(runDir));
  if (!isAtWork()) return false;
  refuseIfOnOtherHost(runDir);
  const folder = lockFolder(runDir);
  const deadline = performance.now() + PATIENCE_MS;
  // The lock may change hands once, from a command to the engine that it detaches.
  for (let told: string | null = null, holder; (holder = lockHolder(folder)) !== null;) {
    if (performance.now() > deadline) signal(holder, "SIGKILL");
    else if (holder !== told && isAtWork()) signal(told = holder, "SIGTERM");
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  if (isAtWork()) {
    await withClaim(runDir, { advancing: false }, (run) => {
      run.save("rested");
      run.tellStatus();
    });
  }
  return true;
}

function signal(identity: string, name: "SIGTERM" | "SIGKILL"): void {
  try {
    if (isRunning(identity)) process.kill(pidOf(identity), name);
  } catch {
    // It has just ended by itself.
  }
}
