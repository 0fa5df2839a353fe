import * as z from "zod/mini";
import { listSome } from "../text/format.ts";

/** How a run's work would merge into its branch. It is worked out when it is shown, and never stored. */
export const outlookSchema = z.object({
  /**
   * `current`: the branch has not moved. `clean` and `conflicts`: it has, and that is how the work merges. `moved`: it
   * has, and this git is too old to say more. `gone`: there is no such branch.
   */
  is: z.enum(["current", "clean", "conflicts", "moved", "gone"]),
  tip: z.nullable(z.string()),
  conflicts: z.array(z.string()),
});

export type Outlook = z.infer<typeof outlookSchema>;

/** What a person should know of the outlook before they approve; null if the branch is where the run knows it. */
export function describeOutlook({ is, conflicts }: Outlook, branch: string): string | null {
  return {
    current: null,
    clean: `${branch} has moved, and the work merges with it cleanly.`,
    moved: `${branch} has moved.`,
    conflicts: describeConflicts(conflicts, branch),
    gone: `The branch ${branch} is gone.`,
  }[is];
}

/** That the work conflicts with the branch, and what to do. */
export function describeConflicts(paths: string[], branch: string): string {
  return `The work conflicts with ${branch} in ${listSome(paths, 8)}. To have the agent resolve that: gatehouse update`;
}
