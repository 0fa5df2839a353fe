// The uncommitted work in the person's checkout: reading it without a trace, and committing it where it lies.

import { cpSync, existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../errors.ts";
import { flushPaths, remove, statOf } from "../system/files.ts";
import { ABSENT, changesBetween, GITLINK, parseChanges } from "./changes.ts";
import { entryAfter, entryBefore, indexInfo, treeWith } from "./commits.ts";
import { entries, git, type GitPlace, tryGit } from "./git.ts";
import { exclusively } from "./git_dirs.ts";
import { checkoutOf, flushLanding, type Landing, Obstacle, overwriting } from "./landing.ts";
import { branchTip, type Repository, type Reviewed } from "./repository.ts";

/** The trees of a checkout's index, and of its files with the untracked ones. */
interface Trees {
  staged: string;
  tree: string;
}

/** The person's checkout as trees. Nested repositories, and untracked files among `copied`, are left out. */
export function readCheckout(repository: Repository, copied: string[]): Promise<Trees> {
  return withOwnIndex(repository.root, UsageError, async (_, { staged, tree }) => {
    const foreign = (await changesBetween(repository, staged, tree)).filter(({ path, oldMode, newMode }) =>
      oldMode === ABSENT && (newMode === GITLINK || copied.some((it) => path === it || path.startsWith(`${it}/`)))
    );
    return { staged, tree: await treeWith(repository, tree, foreign.map(entryBefore)) };
  });
}

/** Does `use` with a copy of the checkout's index, to which every file has been added. */
async function withOwnIndex<T>(
  dir: string,
  Refusal: new (message: string) => Error,
  use: (place: GitPlace, trees: Trees) => Promise<T>,
): Promise<T> {
  const place = { cwd: dir, index: join(tmpdir(), `gatehouse-${crypto.randomUUID()}.index`) };
  const real = join(await git({ cwd: dir }, ["rev-parse", "--absolute-git-dir"]), "index");
  try {
    // git tells by the index's time which files it must read again.
    if (existsSync(real)) cpSync(real, place.index, { preserveTimestamps: true });
    const staged = await tryGit(place, ["write-tree"]);
    if (!staged.ok) throw new Refusal(`${dir} has unresolved conflicts. Resolve them first.`);
    const { ok, stderr } = await tryGit(place, ["add", "--all", "--ignore-errors"]);
    // git refuses a nested repository that has no commit. Anything else that it refuses would be missed.
    const left = ok
      ? []
      : entries(await git(place, ["ls-files", "-z", "--others", "--modified", "--exclude-standard"]));
    if (!ok && (left.length === 0 || left.some((path) => !path.endsWith("/")))) {
      throw new Refusal(`git cannot read the files in ${dir}: ${stderr.trim()}`);
    }
    return await use(place, { staged: staged.stdout.trim(), tree: await git(place, ["write-tree"]) });
  } finally {
    remove(place.index);
  }
}

/** Whether the review's uncommitted work lies in a checkout that is still on the branch. */
export async function liesOn(repository: Repository, branch: string, { staged }: Reviewed): Promise<boolean> {
  return staged !== null && await checkoutOf(repository, `refs/heads/${branch}`) === repository.root;
}

/**
 * As `land`, for a commit of work that is in the checkout already. Only what the review has changed is written, and never
 * over a file that the person has changed since. The branch moves last, so after a crash this can simply be done again.
 */
export function landInPlace(landing: Landing, review: Reviewed): Promise<boolean> {
  const { repository, repository: { root }, branch, tip, commit } = landing;
  return exclusively(repository, async () => {
    if (await branchTip(repository, branch) !== tip) return false;
    await withOwnIndex(root, Obstacle, async (place, now) => {
      await writeRevisions(landing, review, place, now.tree);
      await stage(landing, review, now.staged);
    });
    const args = ["update-ref", "-m", "gatehouse: delivery", `refs/heads/${branch}`, commit, tip];
    const { ok, stderr } = await tryGit({ cwd: root }, args);
    if (!ok && await branchTip(repository, branch) !== tip) return false;
    if (!ok) throw new Obstacle(`git would not move ${branch}: ${stderr.trim()}`);
    await flushLanding(landing, root, []);
    return true;
  });
}

/** Gives a test of whether a path differs between two trees or commits. */
async function differing(repository: Repository, a: string, b: string): Promise<(path: string) => boolean> {
  const paths = new Set((await changesBetween(repository, a, b)).map(({ path }) => path));
  return (path) => paths.has(path);
}

async function writeRevisions(
  { repository, tip, commit }: Landing,
  review: Reviewed,
  place: GitPlace,
  now: string,
): Promise<void> {
  const [wasUncommitted, isRevised, isCommitted, isEdited, isDirty, hasMoved] = await Promise.all([
    differing(repository, review.tip, review.given),
    differing(repository, review.given, commit),
    differing(repository, tip, commit),
    differing(repository, review.given, now),
    differing(repository, tip, now),
    differing(repository, review.tip, tip),
  ]);
  // A new file that has been taken out of the change is the person's only copy, so it stays where it is.
  const due = (await changesBetween(repository, now, commit))
    .filter(({ path, newMode }) =>
      isRevised(path) && (isCommitted(path) || (wasUncommitted(path) && newMode !== ABSENT))
    );
  // What the person has committed since is part of `commit`. A file that git ignores is in no tree.
  const theirs = due.filter(({ path, oldMode }) =>
    (isEdited(path) && (isDirty(path) || !hasMoved(path))) ||
    (oldMode === ABSENT && statOf(join(place.cwd, path))?.isDirectory() === false)
  );
  if (theirs.length > 0) throw overwriting(theirs.map(({ path }) => path));
  const revised = await treeWith(repository, now, due.map(entryAfter));
  const { ok, stderr } = await tryGit(place, ["read-tree", "-m", "-u", now, revised]);
  if (!ok) throw new Obstacle(`git would not update your checkout: ${stderr.trim()}`);
  flushPaths(place.cwd, due.map(({ path }) => path));
}

/** Makes the index that of the commit, but for what the person has staged since the review began. */
async function stage({ repository, tip, commit }: Landing, review: Reviewed, staged: string): Promise<void> {
  const known = await Promise.all(
    [tip, review.given, review.staged ?? tip].map((it) => differing(repository, it, staged)),
  );
  const place = { cwd: repository.root };
  // Unlike the tree `staged`, the index also has the files that were only announced with `git add -N`.
  const changes = parseChanges(await git(place, ["diff-index", "--cached", "-R", "-z", "--no-renames", commit, "--"]));
  const ours = changes.filter(({ path }) => !known.every((differs) => differs(path)));
  const { ok, stderr } = await tryGit(place, ["update-index", "-z", "--index-info"], {
    input: indexInfo(ours.map(entryAfter)),
  });
  if (!ok) throw new Obstacle(`git would not update your index: ${stderr.trim()}`);
  await tryGit(place, ["update-index", "-q", "--refresh"]);
}
