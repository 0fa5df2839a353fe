import { changesBetween } from "../../git/changes.ts";
import { makeCommit, treeOf } from "../../git/commits.ts";
import { Obstacle } from "../../git/landing.ts";
import {
  amendTree,
  commitCommand,
  type Deliverable,
  hasCommitHooks,
  scratchHead,
  treeAfterHooks,
} from "../../git/squash.ts";
import { DELIVERY } from "../../run/pipeline.ts";
import type { State } from "../../run/state.ts";
import { recordsFolder } from "../../store/folders.ts";
import { supervise } from "../../system/supervise.ts";
import { listSome } from "../../text/format.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";
import { needsSetUp, setUp } from "../setup.ts";
import { headTree } from "../worktree.ts";
import { type Staged, withStaged } from "./staging.ts";

const LONGEST_SUBJECT = 72;
const LONGEST_BODY = 8000;

/**
 * Commits the work on top of `tip` as the person would, with their hooks. The commit has exactly the tree that was
 * approved. Null if `tip` already has all of it.
 */
export function commitWork(run: Run, tip: string, work: Deliverable): Promise<string | null> {
  const { repository } = run.state;
  return withStaged(run, { tip, ...work }, async (staged) => {
    const { scratch, tree } = staged;
    if (tree === await treeOf(repository, tip)) return null;
    if (needsSetUp(run) && await hasCommitHooks(repository)) {
      await setUp(run, scratch, DELIVERY);
      await scratch.reset(tree);
    }
    const refusal = await runCommit(run, staged);
    const commit = refusal === null ? await scratchHead(scratch) : null;
    const left = await treeAfterHooks(scratch);
    if (left !== tree) await takeHooksChanges(run, staged, left, refusal);
    if (commit === null) throw new Obstacle(refusal ?? "");
    return await treeOf(repository, commit) === tree ? commit : await amendTree(scratch, tree);
  });
}

/** Why the commit was refused; null if it was made. */
async function runCommit(run: Run, { scratch }: Staged): Promise<string | null> {
  let output = "";
  const { code, end } = await supervise({
    command: await commitCommand(scratch),
    cwd: scratch.dir,
    env: { GATEHOUSE_RUN: run.state.run_id },
    input: commitMessage(run.state),
    timeoutMs: run.settings.limits.timeout,
    signal: run.signal,
    records: recordsFolder(run.dir),
    onLine: (line) => void (output = `${output}${line}\n`.slice(-4000)),
  });
  run.checkStopped();
  if (code === 0) return null;
  const what = end === "timeout" ? "did not end in time" : "was refused";
  return `git commit ${what}. Mend the hook, signing or identity, or the work, and approve again.\n${
    lastLines(output, 12)
  }`;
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
  const { repository, head, hooked } = run.state;
  const paths = listSome((await changesBetween(repository, tree, left)).map(({ path }) => path), 8);
  const merged = await scratch.merge(tree, head, left);
  if ("conflicts" in merged) {
    throw new Obstacle(`Your commit hooks changed ${paths}, and that cannot be applied to the run's own files.`);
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

/** The message of the commit that Delivery makes. */
export function commitMessage({ goal, run_id }: State): string {
  const subject = oneLine(goal.split("\n")[0].replace(/^#+\s+/, ""), LONGEST_SUBJECT);
  const body = goal === subject ? [] : [goal.length > LONGEST_BODY ? goal.slice(0, LONGEST_BODY) + "…" : goal];
  return [subject, ...body, `Gatehouse-Run: ${run_id}`].join("\n\n") + "\n";
}
