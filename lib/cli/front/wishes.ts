import { UsageError } from "../../errors.ts";
import type { DeliveryWishes } from "../../run/delivery.ts";
import type { RunStatus } from "../../run/status.ts";

/** What the options of `approve` say about Delivery; undefined if nothing. Throws `UsageError` if they cannot hold. */
export function readWishes(options: DeliveryWishes, { waiting, run_id }: RunStatus): DeliveryWishes | undefined {
  const { merge, branch, push, message, whenGreen, withTests } = options;
  const toBranch = branch !== undefined || push !== undefined;
  if (merge && toBranch) throw new UsageError("Give --merge, or --branch and --push, not both.");
  if (whenGreen && (toBranch || (!merge && waiting?.commit?.branch))) {
    throw new UsageError("--when-green goes with --merge. A new branch is never merged with one that has moved.");
  }
  // Scripts pass --merge at every checkpoint. Any other option would be lost there without a word.
  const isSpecific = toBranch || message !== undefined || whenGreen || withTests;
  if (isSpecific && waiting && !waiting.delivery) {
    throw new UsageError(
      `Run ${run_id} waits at checkpoint ${waiting.checkpoint}, and those options are for Delivery. Approve without them.`,
    );
  }
  return merge || isSpecific ? { merge, branch, push, message, whenGreen, withTests } : undefined;
}
