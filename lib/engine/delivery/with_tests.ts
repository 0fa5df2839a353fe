import { UsageError } from "../../errors.ts";
import { ABSENT, changesBetween } from "../../git/changes.ts";
import { fileEntry, makeCommit, type TreeEntry, treeWith } from "../../git/commits.ts";
import { Obstacle } from "../../git/landing.ts";
import type { Deliverable } from "../../git/squash.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import { listSome } from "../../text/format.ts";
import type { Run } from "../run.ts";
import { headTree } from "../worktree.ts";
import { stagedTree } from "./staging.ts";
import { tryOut } from "./trial.ts";

const LISTED = 8;

/** The tests that steps keep outside the run's files. Throws `UsageError` if there are none, or one would replace a file. */
export async function testsToAdd(run: Run): Promise<TreeEntry[]> {
  const { pipeline, plan, state: { repository, head } } = run;
  const files = outputsIn(pipeline, run.state, plan.phases)
    .flatMap(({ step, output }) => kindOf(step).keptTests?.(output, run.dir) ?? []);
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
        `Have one rename its files with Modify, or approve without --with-tests; the sealed tests stay in ${run.dir}.`,
    );
  }
  const clashes = (await changesBetween(repository, head, await adding(run, head, tests)))
    .filter(({ oldMode }) => oldMode !== ABSENT).map(({ path }) => path);
  if (clashes.length === 0) return tests;
  throw new UsageError(
    `--with-tests: ${listSome(clashes, LISTED)} would replace another file of that name. Rename the run's own in its ` +
      `worktree, or approve without --with-tests; the sealed tests stay in ${run.dir}.`,
  );
}

/**
 * The work with the sealed tests in it. The project's own checks and tests have never seen those files, so they are run
 * on the result, applied to `parent`. Throws `Obstacle` if they come out worse.
 */
export async function withTests(run: Run, parent: string, work: Deliverable): Promise<Deliverable> {
  const tests = await testsToAdd(run);
  run.notice("info", `Checking the work with its sealed tests: ${listSome(tests.map(({ path }) => path), LISTED)}.`);
  const whole = await adding(run, await headTree(run), tests);
  const tree = await stagedTree(run, { tip: parent, base: work.base, tree: whole });
  const { worse } = await tryOut(run, await makeCommit(run.state.repository, tree, [parent], "With the sealed tests"));
  if (worse.length > 0) {
    throw new Obstacle(`With the sealed tests added: ${listSome(worse, LISTED)}. Approve without --with-tests.`);
  }
  return { ...work, tree: await adding(run, work.tree, tests) };
}

function adding({ state, worktree }: Run, tree: string, tests: TreeEntry[]): Promise<string> {
  return treeWith(state.repository, tree, tests, `${worktree.dir}.index`);
}
