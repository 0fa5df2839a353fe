import type { TestRun } from "../../evidence/report.ts";
import { treeOf } from "../../git/commits.ts";
import { currentPhase, DELIVERY } from "../../run/tree.ts";
import { projectTests, SetupFailure } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { releaseSpares } from "../workspace/temporary.ts";
import { verifyChange } from "../workspace/verification.ts";
import { checkOutUnprepared } from "./worktree.ts";

/** Before a review's first panel: runs the project's tests while git checks the worktree out. */
export async function beginReview(run: Run): Promise<void> {
  const { repository, presentations, prepared } = run.state;
  if (!repository.review || presentations > 0) return;
  const isNext = !prepared && currentPhase(run.plan, run.state).id === DELIVERY;
  // The first snapshot reads the newest files again, which takes long in a large repository.
  const checkedOut = isNext && checkOutUnprepared(run).then(() => run.worktree.snapshot());
  const outcomes = await Promise.allSettled([checkedOut, tryCommands(run, isNext)]);
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/**
 * Tries the commands that a review has guessed, and gives up one that works neither on the change nor on its base, as when
 * there is no network or a program is missing. The results are stored, so the panel does not wait for them again.
 */
async function tryCommands(run: Run, evenConfigured: boolean): Promise<void> {
  const { state: { repository, head, found_commands }, settings: { workspace: { test } } } = run;
  const found = found_commands?.test === test ? found_commands : undefined;
  if (test === undefined || (!found && !evenConfigured)) return;
  const giveUp = (which: "setup" | "test", problem: string): void => {
    const dropped = [...found?.dropped ?? [], { command: found?.[which] ?? "", problem: run.clean(problem) }];
    // Set-up alone is of no use.
    run.persist({ type: "found", commands: { test: which === "setup" ? test : undefined, dropped } });
  };
  const tree = await treeOf(repository, head);
  const check = projectTests(test, { step: DELIVERY, item: null });
  try {
    const { results: [{ tests, before, findings }] } = await verifyChange(run, DELIVERY, {
      base: repository.base,
      tree,
      working: tree,
    }, [check]);
    if (!found || !isBroken(tests) || !isBroken(before)) return;
    giveUp("test", findings[0]?.message ?? "");
    await releaseSpares(run);
  } catch (error) {
    if (!(error instanceof SetupFailure) || found?.setup === undefined) throw error;
    giveUp("setup", error.message);
    await tryCommands(run, evenConfigured);
  }
}

function isBroken(tests: TestRun | null | undefined): boolean {
  return tests?.outcome === "empty" ||
    (tests?.outcome === "failed" && tests.passed === 0 && tests.failures.length === 0);
}
