import { UsageError } from "../../errors.ts";
import { type Change, regressions, type Report } from "../../evidence/report.ts";
import { ABSENT, changesBetween } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { fileEntry, makeCommit, type TreeEntry, treeOf, treeWith } from "../../git/commits.ts";
import { Obstacle } from "../../git/landing.ts";
import { isStrangers } from "../../git/reviewed.ts";
import {
  amendTree,
  commitCommand,
  failedHookIn,
  hasCommitHooks,
  scratchHead,
  stageOn,
  treeAfterHooks,
} from "../../git/squash.ts";
import { describeRegression } from "../../panel/evidence.ts";
import { type Approval, subjectLine, withTrailer } from "../../run/delivery.ts";
import { DELIVERY } from "../../run/tree.ts";
import { sealedSuites } from "../../steps/kinds.ts";
import { remove } from "../../system/files.ts";
import { installedInHome } from "../../system/sandbox/caches.ts";
import { listSome } from "../../text/format.ts";
import { lastLines } from "../../text/sanitize.ts";
import { UNTESTED } from "../../verify/mutation.ts";
import { testsAmong } from "../../verify/suite.ts";
import type { Run } from "../run.ts";
import { SHARE_ADVICE } from "../sandbox.ts";
import { needsSetUp, setUp } from "../workspace/setup.ts";
import { withScratch } from "../workspace/temporary.ts";
import { checksFor, verifyChange } from "../workspace/verification.ts";
import { headTree } from "../workspace/worktree.ts";
import { runAsPerson } from "./publish.ts";
import { type SeriesCommit, seriesFor } from "./series.ts";
import { parentFor } from "./target.ts";

/** The person's commit-msg hook has refused the message. */
export class MessageRefused extends Obstacle {}

/** The worktree in which Delivery works, and the tree that is staged there. */
interface Staged {
  scratch: Checkout;
  tree: string;
}

/** The report that the person has approved. */
export function approvedReport({ state: { shown } }: Run): Report {
  if (shown === null) throw new Obstacle("What was approved is no longer known. Look at it again.");
  return shown;
}

/**
 * Commits the approved change, exactly, as the person would and with their hooks. Returns the commit, or the last of
 * several; null if it changes nothing.
 */
export async function commitWork(run: Run, order: Approval): Promise<string | null> {
  const { repository } = run.state;
  const approved = approvedReport(run);
  const { tree } = order.with_tests ? await withTests(run, approved) : approved.change;
  const base = await parentFor(run);
  if (tree === await treeOf(repository, base)) return null;
  // Hooks run outside the sandbox, and most run the code that they find.
  const runsHooks = !await isStrangers(repository, base);
  if (!runsHooks && await hasCommitHooks(repository)) {
    run.log("warning", `Your commit hooks are not run, since you have not checked ${repository.review?.name} out.`);
  }
  const hasHooks = runsHooks && await hasCommitHooks(repository);
  const series = order.commits ? await seriesFor(run, base, tree) : null;
  return await withScratch(run, base, async (scratch) => {
    const staged = { scratch, tree };
    await scratch.restore(tree);
    if (hasHooks && needsSetUp(run)) {
      await setUp(run, scratch, DELIVERY);
      await scratch.reset(tree);
    }
    if (series && !hasHooks) return await commitSeries(run, scratch, base, series);
    // Before a series too, hooks see the whole change, so that the same files land either way.
    const refusal = await runCommit(run, staged, series?.at(-1)?.message ?? order.message, runsHooks);
    const commit = refusal === null ? await scratchHead(scratch) : null;
    const left = await treeAfterHooks(scratch);
    if (left !== tree) await takeHooksChanges(run, staged, left, refusal?.message ?? null);
    if (commit === null) throw refusal && series?.at(-1)?.task ? ofTask(series.at(-1)!, refusal) : refusal;
    if (series) return await commitSeries(run, scratch, base, series);
    return await treeOf(repository, commit) === tree ? commit : await amendTree(scratch, tree);
  });
}

/** Makes each commit with exactly its tree, and returns the last. */
async function commitSeries(run: Run, scratch: Checkout, base: string, series: SeriesCommit[]): Promise<string> {
  const { repository } = run.state;
  let head = base;
  for (const part of series) {
    const { tree, message } = part;
    await stageOn(scratch, head, tree);
    const refusal = await runCommit(run, { scratch, tree }, message, true);
    if (refusal === null) {
      const commit = await scratchHead(scratch);
      head = await treeOf(repository, commit) === tree ? commit : await amendTree(scratch, tree);
    } else if (part !== series.at(-1) && await treeAfterHooks(scratch) !== tree) {
      // A formatter refuses files that it had to change, and has passed the final ones.
      run.log("warning", `Task ${part.task} is committed with what follows it, since your hooks change its files.`);
    } else throw part.task ? ofTask(part, refusal) : refusal;
  }
  return head;
}

function ofTask({ task, message }: SeriesCommit, refusal: Obstacle): Obstacle {
  const what = refusal instanceof MessageRefused ? `message, "${subjectLine(message)}"` : "commit";
  const said = refusal.message.slice(refusal.message.indexOf("\n"));
  return new Obstacle(`git refused task ${task}'s ${what}. Fix the cause, or approve without --commits.${said}`);
}

/** Why the commit was refused; null if it was made. */
async function runCommit(run: Run, { scratch }: Staged, message: string, runsHooks: boolean): Promise<Obstacle | null> {
  const trace = `${scratch.dir}.trace`;
  remove(trace);
  const { code, output } = await runAsPerson(run, {
    command: await commitCommand(scratch, runsHooks),
    cwd: scratch.dir,
    env: { GIT_TRACE2_EVENT: trace },
    input: withTrailer(message, run.state.run_id),
  });
  if (code === 0) return null;
  const said = lastLines(output, 12);
  const hook = failedHookIn(trace);
  const installed = hook === null ? [] : installedInHome(scratch.dir);
  const missing = installed.length === 0
    ? ""
    : ` Hooks run outside the sandbox, and cannot see what set-up wrote to ${listSome(installed, 5)}. ${SHARE_ADVICE}.`;
  if (hook === "commit-msg") {
    return new MessageRefused(
      `Your commit-msg hook refused the message. Change it with m, or with --message.${missing}\n${said}`,
    );
  }
  const what = code === null ? "did not end in time" : "was refused";
  return new Obstacle(
    `git commit ${what}. Fix the cause, such as a hook, signing or your identity, and approve again.${missing}\n${said}`,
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
    const advice = order?.with_tests ? " If those are sealed tests, approve with --no-with-tests." : "";
    throw new Obstacle(
      `Your commit hooks changed ${paths}, and that cannot be applied to the run's own files.${advice}`,
    );
  }
  if (refusal === null && (hooked === tree || merged.tree === await headTree(run))) {
    return run.log(
      "warning",
      `Your commit hooks changed ${paths} once more. What you approved is merged without that.`,
    );
  }
  run.apply({
    type: "hooked",
    head: await makeCommit(repository, merged.tree, [head], "Changes made by hooks"),
    tree: left,
  });
  const output = refusal?.slice(refusal.indexOf("\n")) ?? "";
  throw new Obstacle(
    `Your commit hooks changed ${paths}. That is now part of the work: review it, and approve again.${output}`,
  );
}

const LISTED = 8;

/** The tests that steps keep outside the run's files. Throws `UsageError` if there are none, or one would replace a file. */
export async function testsToAdd(run: Run): Promise<TreeEntry[]> {
  const { repository, head } = run.state;
  const files = sealedSuites(run).flatMap(({ files }) => testsAmong(files()));
  if (files.length === 0) throw new UsageError("--with-tests: this run has no sealed tests.");
  const tests: TreeEntry[] = [];
  for (const file of files) tests.push(await fileEntry(repository, file));
  const differing = [...Map.groupBy(tests, ({ path }) => path)]
    .flatMap(([path, same]) => same.some(({ object }) => object !== same[0].object) ? path : []);
  if (differing.length > 0) {
    throw new UsageError(
      `--with-tests: several sealers wrote ${
        listSome(differing, LISTED)
      }, and a commit can hold only one of each name. ` +
        `Have one rename its files with Modify, or approve with --no-with-tests; the sealed tests stay in ${run.dir}.`,
    );
  }
  const clashes = (await changesBetween(repository, head, await treeWith(repository, head, tests)))
    .filter(({ oldMode }) => oldMode !== ABSENT).map(({ path }) => path);
  if (clashes.length === 0) return tests;
  throw new UsageError(
    `--with-tests: ${listSome(clashes, LISTED)} would replace another file of that name. Rename the run's own in its ` +
      `worktree, or approve with --no-with-tests; the sealed tests stay in ${run.dir}.`,
  );
}

/** The approved change with the sealed tests in it. No check has seen those files, so it throws if they make one worse. */
async function withTests(run: Run, approved: Report): Promise<Change> {
  const { repository, head } = run.state;
  const tests = await testsToAdd(run);
  run.log("info", `Checking the work with its sealed tests: ${listSome(tests.map(({ path }) => path), LISTED)}.`);
  const { base, tree, working } = approved.change;
  const change = {
    base,
    tree: await treeWith(repository, tree, tests),
    working: await treeWith(repository, working, tests),
  };
  const checks = (await checksFor(run, change, { step: DELIVERY, head })).filter(({ is, id }) =>
    is !== "sealed" && id !== UNTESTED
  );
  const worse = regressions(approved, await verifyChange(run, DELIVERY, change, checks)).map(describeRegression);
  if (worse.length === 0) return change;
  throw new Obstacle(
    `With the sealed tests added: ${listSome([...new Set(worse)], LISTED)}. Approve with --no-with-tests.`,
  );
}
