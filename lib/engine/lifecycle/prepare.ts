import { candidatesIn } from "../../run/contest.ts";
import { Failure, SetupFailure } from "../../run/failure.ts";
import { stepsOf } from "../../run/pipeline.ts";
import { kindOf } from "../../steps/kinds.ts";
import { rememberBaseline, testIn } from "../flags/test_runs.ts";
import type { Run } from "../run.ts";
import { withheldNotice } from "../sandbox.ts";
import { inCopy, needsSetUp, setUp } from "../setup.ts";
import { commitAfterHead } from "../worktree.ts";

const STEP = "setup";

/** Checks out the run's worktree and sets it up. No turn is spent on code whose tests already fail. */
export async function prepare(run: Run): Promise<void> {
  const { worktree } = run;
  const isFirst = Object.keys(run.state.nodes).length === 0;
  if (!worktree.exists()) await worktree.create();
  const absent = await setUp(run, worktree, STEP).catch((error: unknown) => goOnDespite(run, error));
  if (absent.length > 0) run.notice("warning", `workspace.copy: your checkout has no ${absent.join(", ")}`);
  const test = isFirst && stepsOf(run.pipeline).some((step) => kindOf(step).buildsCode) && run.settings.workspace.test;
  if (test) await worktree.leaving(() => checkBaseline(run, test));
  const mayDiffer = isFirst && (needsSetUp(run) || test);
  const head = mayDiffer
    ? await commitAfterHead(run, await worktree.snapshot(), "Changes made by set-up")
    : run.state.head;
  run.record({ type: "prepared", head });
  if (isFirst) await worktree.publish();
}

/** Set-up may fail on conflict markers or on a chosen attempt, and an agent must still get its turn to mend those. */
async function goOnDespite(run: Run, error: unknown): Promise<string[]> {
  const { plan, state } = run;
  const isResolving = Boolean(state.update?.resolver);
  if (!(error instanceof SetupFailure) || !(isResolving || candidatesIn(plan, state).length > 0)) throw error;
  // If it fails on the untouched code too, the machine is at fault, and that stops the run.
  if (!isResolving) await inCopy(run, STEP, state.repository.base, () => Promise.resolve());
  const when = isResolving ? "while there are conflicts" : "on the changed code";
  run.notice("warning", `Set-up fails ${when}, so the earlier one stands. ${error.message}`);
  return [];
}

async function checkBaseline(run: Run, test: string): Promise<void> {
  const { findings, ...result } = await testIn(run, STEP, test, run.worktree);
  if (findings.length === 0) return await rememberBaseline(run, test, result);
  throw new Failure(
    "workspace.test already fails, before any change, so no agent was started. Mend the command, or commit a fix on " +
      [`${run.state.repository.branch}, and resume.`, ...withheldNotice(run.settings)].join("\n"),
    findings,
  );
}
