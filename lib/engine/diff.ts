import { Checkout } from "../git/checkout.ts";
import { workBase } from "../git/repository.ts";
import type { DiffScope, RunStatus } from "../run/status.ts";

/** The two trees or commits that a diff compares. */
export interface DiffRange {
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
  const { repository, delivery: { commit }, waiting, diff_from, head } = status;
  if (status.status === "delivered") {
    return { from: commit ? `${commit}^` : head, to: commit ?? head, sourceOnly: false };
  }
  const to = status.last_commit ?? await peekWorktree(status) ?? waiting?.tree ?? head;
  const atDelivery = waiting?.delivery === true;
  if (scope === "since" && diff_from.since !== null) return { from: diff_from.since, to, sourceOnly: false };
  if (scope === "phase" && !atDelivery) return { from: diff_from.phase, to, sourceOnly: false };
  return { from: await workBase(repository, head), to, sourceOnly: atDelivery };
}

/** The tree of a run's worktree as it is now; null if it cannot be had. It needs no lock. */
export function peekWorktree({ repository, worktree_path: dir, branch, head }: RunStatus): Promise<string | null> {
  return new Checkout({ repository, dir, linked: { branch }, copied: [], head: () => head }).peek();
}
