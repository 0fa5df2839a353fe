import { withOutlook } from "../../engine/delivery/outlook.ts";
import { branchStamp } from "../../git/branches.ts";
import type { RunStatus } from "../../run/status.ts";

/** Gives what `stored` gives, and soon after that with its outlook. git is asked again only when the branch moves. */
export function watchingOutlook(stored: () => RunStatus): () => RunStatus {
  let seen: { status: RunStatus; stamp: string; shown: RunStatus } | undefined;
  return () => {
    const status = stored();
    if (!status.waiting?.delivery) return status;
    const stamp = branchStamp(status.repository, status.repository.branch);
    if (seen?.status === status && seen.stamp === stamp) return seen.shown;
    const asked = seen = { status, stamp, shown: seen?.status === status ? seen.shown : status };
    // The outlook is only advice: an approval finds out for itself.
    withOutlook(status).then((shown) => asked.shown = shown, () => {});
    return asked.shown;
  };
}
