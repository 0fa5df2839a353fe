import { Failure } from "../failure.ts";
import { accept, headTree } from "../history.ts";
import { stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";
import { leavingByproducts, setUp } from "../setup.ts";
import { runOpenTests } from "../step/checks.ts";

const STEP = "setup";

/** Checks out the run's worktree and sets it up. No turn is spent on code whose tests already fail. */
export async function prepare(run: Run): Promise<void> {
  const { state, worktree, settings: { workspace } } = run;
  if (!worktree.exists()) await worktree.create();
  const builds = stepsOf(state.phases).some(({ kind }) => kind === "build");
  const baseline = builds && state.usage.turns === 0 ? workspace.test : undefined;
  if (workspace.setup !== undefined || workspace.copy.length > 0 || baseline !== undefined) {
    await leavingByproducts(run, async () => {
      const absent = await setUp(run, worktree.dir, STEP);
      if (absent.length > 0) run.notice("warning", `workspace.copy: your checkout has no ${absent.join(", ")}`);
      if (baseline !== undefined) await checkBaseline(run, baseline);
    });
    if (worktree.snapshot() !== headTree(run)) accept(run, worktree.snapshot(), "Changes made by set-up");
  }
  state.prepared = true;
  run.save("prepared");
  worktree.publish();
}

async function checkBaseline(run: Run, test: string): Promise<void> {
  const { findings } = await runOpenTests(run, test, { dir: run.worktree.dir, step: STEP });
  if (findings.length === 0) return;
  throw new Failure(
    "workspace.test already fails, before any change, so no agent was started. Mend the command, or commit a fix on " +
      `${run.state.repository.branch}, and resume.`,
    { findings },
  );
}
