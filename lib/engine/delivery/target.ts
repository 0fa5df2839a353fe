// Where an approved change meets its target. In a review the target has most of the change already, and gets only the rest.

import { changesBetween } from "../../git/changes.ts";
import { keepUnderRef, makeCommit, treeOf } from "../../git/commits.ts";
import { targetBase } from "../../git/repository.ts";
import { keptRefs } from "../../store/folders.ts";
import { listSome } from "../../text/format.ts";
import type { Run } from "../run.ts";

/** The commit of the target on which the change that was last shown would be committed. */
export async function parentFor({ state: { repository, merged, head, shown } }: Run): Promise<string> {
  if (!repository.review) return shown?.change.base ?? repository.base;
  return merged?.base ?? await targetBase(repository, head);
}

/** The paths that a review's commit would change. */
export async function newPaths(run: Run): Promise<string[]> {
  const { repository, shown, head } = run.state;
  return (await changesBetween(repository, await parentFor(run), shown?.change.tree ?? head)).map(({ path }) => path);
}

/** Before `commit` takes the place of a review's uncommitted work: keeps what it does not have of that, and says so. */
export async function keepReplacedWork(run: Run, commit: string): Promise<void> {
  const { repository, repository: { review } } = run.state;
  if (!review?.staged) return;
  for (const [name, tree] of [["uncommitted", await treeOf(repository, review.given)], ["staged", review.staged]]) {
    const own = new Set((await changesBetween(repository, review.tip, tree)).map(({ path }) => path));
    const replaced = (await changesBetween(repository, tree, commit)).map(({ path }) => path).filter((path) =>
      own.has(path)
    );
    if (replaced.length === 0) continue;
    const kept = await makeCommit(repository, tree, [review.tip], `The ${name} work before its review`);
    const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/${name}`, kept);
    run.log("info", `Your ${name} version of ${listSome(replaced, 8)} is kept as ${ref}`);
  }
}
