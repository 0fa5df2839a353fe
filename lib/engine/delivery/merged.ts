import { makeCommit } from "../../git/commits.ts";
import { DELIVERY } from "../../run/pipeline.ts";
import { runChecks } from "../../steps/shared/checks.ts";
import { lastLines } from "../../text/sanitize.ts";
import { begunIn } from "../artifacts.ts";
import type { Run } from "../run.ts";
import { inCopy } from "../setup.ts";
import { contextOf } from "../work/context.ts";
import { remeasure } from "../work/remeasure.ts";
import { commitAfterHead, headTree, writeFiles } from "../worktree.ts";
import { withStaged } from "./staging.ts";

/** Runs the checks and the tests on the work merged with `tip`, and notes what the next Delivery panel shows. */
export async function tryMerged(run: Run, tip: string, base: string): Promise<void> {
  const { repository } = run.state;
  run.notice("warning", `${repository.branch} has moved, so the work is checked again, merged with it.`);
  // The run's own documents stay in, since checks may read them.
  const tree = await withStaged(run, { tip, base, tree: await headTree(run) }, ({ tree }) => Promise.resolve(tree));
  const commit = await makeCommit(repository, tree, [tip], "Merged result");
  const { changes, findings, files } = await inCopy(run, DELIVERY, commit, async (checkout) => {
    const failed = [];
    for (const node of begunIn(run, run.plan.phases)) {
      failed.push(...(await runChecks(contextOf(run, node, checkout), checkout)).findings);
    }
    const measured = await remeasure(run, { commit, checkout });
    return { ...measured, findings: [...failed, ...measured.findings] };
  });
  const head = await commitAfterHead(run, await writeFiles(run.worktree, files), "Reports for the merged result");
  for (const change of changes) run.note(change);
  run.note({ type: "accepted", head });
  run.note({
    type: "merged",
    merged: { onto: tip, commit, problems: [...new Set(findings.map(({ message }) => brief(message)))] },
  });
}

/** A failed command, and the last lines of its output. */
function brief(message: string): string {
  const [command, ...output] = message.split("\n");
  return `${command}\n${lastLines(output.join("\n"), 4, 400)}`.trimEnd();
}
