import type { Checkout } from "../../git/checkout.ts";
import { Obstacle } from "../../git/landing.ts";
import { describeConflicts } from "../../run/outlook.ts";
import { deliveryFolder } from "../../store/folders.ts";
import type { Run } from "../run.ts";
import { tearDown } from "../teardown.ts";

/** What changed from `base` to `tree`, to be applied to the commit `tip`. */
interface Work {
  tip: string;
  base: string;
  tree: string;
}

/** The worktree in which Delivery works, with the work applied to the target branch and staged. */
export interface Staged {
  scratch: Checkout;
  tree: string;
}

/** Does `use` in a worktree of Delivery's own at `commit`, and removes that afterwards. */
export async function withScratch<T>(run: Run, commit: string, use: (scratch: Checkout) => Promise<T>): Promise<T> {
  const scratch = run.checkout(deliveryFolder(run.dir), () => commit, { branch: null });
  try {
    await scratch.create();
    return await use(scratch);
  } finally {
    await tearDown(run, scratch);
    await scratch.remove();
  }
}

/** Applies the work, and does `use` with that. Throws `Obstacle` if it conflicts. */
export function withStaged<T>(run: Run, { tip, base, tree }: Work, use: (staged: Staged) => Promise<T>): Promise<T> {
  return withScratch(run, tip, async (scratch) => {
    // With the run's own base, only its changes are brought, even where the branch's history was rewritten.
    const merged = await scratch.merge(base, tip, tree);
    if ("tree" in merged) return await use({ scratch, tree: merged.tree });
    throw new Obstacle(describeConflicts(merged.conflicts, run.state.repository.branch));
  });
}

/** The tree that applying the work gives. */
export function stagedTree(run: Run, work: Work): Promise<string> {
  return withStaged(run, work, ({ tree }) => Promise.resolve(tree));
}
