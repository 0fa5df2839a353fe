import { basename } from "node:path";
import { UsageError } from "../../errors.ts";
import { lockFolder } from "../../store/folders.ts";
import { LEASE_MINUTES, otherHostHolding } from "../../system/lock.ts";

/** Throws if a process on another host that shares the home folder has the run. It cannot be signalled from here. */
export function refuseIfOnOtherHost(runDir: string): void {
  const host = otherHostHolding(lockFolder(runDir));
  if (host === null) return;
  throw new UsageError(
    `Run ${basename(runDir)} is running on ${host}. Watch it with: gatehouse attach, or stop it on that host. If the ` +
      `host is gone, the run counts as interrupted within ${LEASE_MINUTES} minutes, and can then be resumed here.`,
  );
}
