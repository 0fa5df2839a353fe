import type { Checkout } from "../../git/checkout.ts";
import { Obstacle } from "../../git/landing.ts";
import { deliveryFolder } from "../../store/folders.ts";
import type { Run } from "../run.ts";
import { tearDown } from "../teardown.ts";

/** The worktree in which Delivery works, with the work applied to the target branch and staged. */
export interface Staged {
  scratch: Checkout;
  tree: string;
}

/** Applies what changed from `base` to `tree` to the commit `tip`, does `use` with that, and removes it afterwards. */
export async function withStaged<T>(
  run: Run,
  { tip, base, tree }: { tip: string; base: string; tree: string },
  use: (staged: Staged) => Promise<T>,
): Promise<T> {
  const { branch } = run.state.repository;
  const scratch = run.checkout(deliveryFolder(run.dir), () => tip, { branch: null });
  try {
    await scratch.create();
    // With the run's own base, only its changes are brought, even where the branch's history was rewritten.
    const merged = await scratch.merge(base, tip, tree);
    if ("tree" in merged) return await use({ scratch, tree: merged.tree });
    throw new Obstacle(
      `The work conflicts with ${branch} in ${merged.conflicts.join(", ")}. Resolve it in the run's worktree ` +
        `(git -C ${run.worktree.dir} merge ${branch}), commit there, and approve again.`,
    );
  } finally {
    await tearDown(run, scratch);
    await scratch.remove();
  }
}
