import type { TestRun } from "../../evidence/report.ts";
import { treeOf } from "../../git/commits.ts";
import { DELIVERY } from "../../run/tree.ts";
import { projectTests, SetupFailure } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { releaseSpares } from "../workspace/temporary.ts";
import { verifyChange } from "../workspace/verification.ts";

/**
 * Tries the commands that a review has guessed, and gives up one that works neither on the change nor on its base, as when
 * there is no network or a program is missing. The results are stored, so the panel does not wait for them again.
 */
export async function tryFoundCommands(run: Run): Promise<void> {
  const { repository, head, found_commands: found, presentations } = run.state;
  if (found?.test === undefined || run.settings.workspace.test !== found.test || presentations > 0) return;
  const giveUp = (which: "setup" | "test", problem: string): void => {
    const dropped = [...found.dropped, { command: found[which] ?? "", problem: run.clean(problem) }];
    // Set-up alone is of no use.
    run.persist({ type: "found", commands: { test: which === "setup" ? found.test : undefined, dropped } });
  };
  const tree = await treeOf(repository, head);
  const check = projectTests(found.test, { step: DELIVERY, item: null });
  try {
    const { results: [{ tests, before, findings }] } = await verifyChange(run, DELIVERY, {
      base: repository.base,
      tree,
      working: tree,
    }, [check]);
    if (!isBroken(tests) || !isBroken(before)) return;
    giveUp("test", findings[0]?.message ?? "");
    await releaseSpares(run);
  } catch (error) {
    if (!(error instanceof SetupFailure) || found.setup === undefined) throw error;
    giveUp("setup", error.message);
    await tryFoundCommands(run);
  }
}

function isBroken(tests: TestRun | null | undefined): boolean {
  return tests?.outcome === "empty" ||
    (tests?.outcome === "failed" && tests.passed === 0 && tests.failures.length === 0);
}
