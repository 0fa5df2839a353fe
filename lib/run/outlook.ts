import * as z from "zod/mini";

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
