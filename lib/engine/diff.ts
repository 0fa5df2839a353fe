import { join } from "node:path";
import { Checkout } from "../git/checkout.ts";
import { startOn, withChanges } from "../git/commits.ts";
import { workBase } from "../git/repository.ts";
import type { DiffScope, RunStatus } from "../run/status.ts";
import { workFolder } from "../store/folders.ts";

/** The two trees or commits that a diff compares. */
interface DiffRange {
  from: string;
  to: string;
  /** A run's own documents are left out, as Delivery leaves them out. */
  sourceOnly: boolean;
}

/**
 * What a run has changed, up to its worktree as that is now. From Delivery on, the whole run is what would be merged, or
 * what was. It needs no lock.
 */
export async function diffRange(status: RunStatus, scope: DiffScope): Promise<DiffRange> {
  const { repository, delivery: { commit, from: first }, waiting, diff_from, head } = status;
  if (status.status === "delivered") {
    return { from: commit ? first ?? `${commit}^` : head, to: commit ?? head, sourceOnly: false };
  }
  const to = status.last_commit ?? await withLanes(status, await peekWorktree(status) ?? waiting?.tree ?? head);
  const atDelivery = waiting?.delivery === true;
  if (scope === "since" && diff_from.since !== null) return { from: diff_from.since, to, sourceOnly: false };
  const base = await workBase(repository, head);
  const from = scope === "phase" && !atDelivery ? await startOn(repository, diff_from.phase, base) : base;
  return { from, to, sourceOnly: atDelivery };
}

/** The tree of a run's worktree as it is now; null if it cannot be had. It needs no lock. */
function peekWorktree({ repository, worktree_path: dir, branch, head }: RunStatus): Promise<string | null> {
  return new Checkout({ repository, dir, linked: { branch }, copied: [], head: () => head }).peek();
}

/** `tree` with the files that each lane has changed so far. Where two have changed one file, the later one's shows. */
async function withLanes({ repository, run_dir, lanes }: RunStatus, tree: string): Promise<string> {
  for (const { from, head, checkout } of lanes) {
    const dir = join(workFolder(run_dir), checkout);
    const now = await new Checkout({ repository, dir, copied: [], head: () => head }).peek();
    tree = await withChanges(repository, tree, from, now ?? head);
  }
  return tree;
}
