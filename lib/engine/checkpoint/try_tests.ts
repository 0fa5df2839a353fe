import { UsageError } from "../../errors.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import { requireCheckout } from "../checkouts.ts";
import type { Run } from "../run.ts";
import { setUp } from "../setup.ts";
import { runShell } from "../shell.ts";
import { currentTree } from "../worktree.ts";

/**
 * Runs the open tests in the worktree of a waiting run, for the person to watch. The result is not evidence, and changes
 * no panel. It is how the command failed, as in "exited with 1", or null if it did not.
 */
export async function tryTests(run: Run, onLine: (line: string) => void): Promise<string | null> {
  const { pipeline, plan, state, settings, worktree } = run;
  if (state.status.is !== "waiting") {
    throw new UsageError("The tests can be run only while the run waits at a checkpoint.");
  }
  const command = settings.workspace.test ??
    outputsIn(pipeline, state, plan.phases).flatMap(({ step, output }) => kindOf(step).testCommand?.(output) ?? [])[0];
  if (command === undefined) {
    throw new UsageError("This run has no test command yet. Set workspace.test in gatehouse.yaml.");
  }
  requireCheckout(run, worktree);
  // New files that are there now are the person's, and not left by the tests.
  await currentTree(run);
  if (!state.prepared) {
    // A run that has just been imported has not been set up.
    onLine("Setting up the worktree…");
    await setUp(run, worktree, "setup");
    run.record({ type: "prepared", head: state.head });
  }
  onLine(`$ ${run.clean(command)}`);
  const job = { command, checkout: worktree, onLine: (line: string) => onLine(run.clean(line)) };
  return (await worktree.leaving(() => runShell(run, { step: "tests", item: null }, job))).problem;
}
