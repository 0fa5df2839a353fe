import { changesBetween } from "../../git/changes.ts";
import { makeCommit, treeOf } from "../../git/commits.ts";
import { Obstacle } from "../../git/landing.ts";
import {
  amendTree,
  commitCommand,
  type Deliverable,
  failedHookIn,
  hasCommitHooks,
  scratchHead,
  treeAfterHooks,
} from "../../git/squash.ts";
import type { Order } from "../../run/delivery.ts";
import { DELIVERY } from "../../run/pipeline.ts";
import { remove } from "../../system/files.ts";
import { listSome } from "../../text/format.ts";
import { lastLines } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";
import { needsSetUp, setUp } from "../setup.ts";
import { headTree } from "../worktree.ts";
import { withTrailer } from "./message.ts";
import { runAsPerson } from "./person.ts";
import { type Staged, withStaged } from "./staging.ts";
import { withTests } from "./with_tests.ts";

/** The person's commit-msg hook has refused the message. */
export class MessageRefused extends Obstacle {}

/**
 * Commits the work on top of `tip` as the person would, with their hooks. The commit has exactly the tree that was
 * approved. Null if `tip` already has all of it.
 */
export async function commitWork(run: Run, order: Order, tip: string, work: Deliverable): Promise<string | null> {
  const { repository } = run.state;
  const whole = order.with_tests ? await withTests(run, tip, work) : work;
  return await withStaged(run, { tip, ...whole }, async (staged) => {
    const { scratch, tree } = staged;
    if (tree === await treeOf(repository, tip)) return null;
    if (needsSetUp(run) && await hasCommitHooks(repository)) {
      await setUp(run, scratch, DELIVERY);
      await scratch.reset(tree);
    }
    const refusal = await runCommit(run, staged, order.message);
    const commit = refusal === null ? await scratchHead(scratch) : null;
    const left = await treeAfterHooks(scratch);
    if (left !== tree) await takeHooksChanges(run, staged, left, refusal?.message ?? null);
    if (commit === null) throw refusal;
    return await treeOf(repository, commit) === tree ? commit : await amendTree(scratch, tree);
  });
}

/** Why the commit was refused; null if it was made. */
async function runCommit(run: Run, { scratch }: Staged, message: string): Promise<Obstacle | null> {
  const trace = `${scratch.dir}.trace`;
  remove(trace);
  const { code, output } = await runAsPerson(run, {
    command: await commitCommand(scratch),
    cwd: scratch.dir,
    env: { GIT_TRACE2_EVENT: trace },
    input: withTrailer(message, run.state.run_id),
  });
  if (code === 0) return null;
  const said = lastLines(output, 12);
  if (failedHookIn(trace) === "commit-msg") {
    return new MessageRefused(
      `Your commit-msg hook refused the message. Change it with m, or with --message.\n${said}`,
    );
  }
  const what = code === null ? "did not end in time" : "was refused";
  return new Obstacle(
    `git commit ${what}. Mend the cause, such as a hook, signing or your identity, and approve again.\n${said}`,
  );
}

/**
 * Brings what the hooks changed into the run, where it is validated and presented, and throws. It returns only for a
 * hook that changes its own last result, such as one that stamps the time: the run would never land if that were taken.
 */
async function takeHooksChanges(
  run: Run,
  { scratch, tree }: Staged,
  left: string,
  refusal: string | null,
): Promise<void> {
  const { repository, head, hooked, order } = run.state;
  const paths = listSome((await changesBetween(repository, tree, left)).map(({ path }) => path), 8);
  const merged = await scratch.merge(tree, head, left);
  if ("conflicts" in merged) {
    const advice = order?.with_tests ? " If those are sealed tests, approve without --with-tests." : "";
    throw new Obstacle(
      `Your commit hooks changed ${paths}, and that cannot be applied to the run's own files.${advice}`,
    );
  }
  if (refusal === null && (hooked === tree || merged.tree === await headTree(run))) {
    return run.notice(
      "warning",
      `Your commit hooks changed ${paths} once more. What you approved is merged without that.`,
    );
  }
  run.note({
    type: "hooked",
    head: await makeCommit(repository, merged.tree, [head], "Changes made by hooks"),
    tree: left,
  });
  const output = refusal?.slice(refusal.indexOf("\n")) ?? "";
  throw new Obstacle(
    `Your commit hooks changed ${paths}. That is now part of the work: review it, and approve again.${output}`,
  );
}
