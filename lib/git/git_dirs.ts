import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { clearPath, flush, flushPaths, remove, textOf, writeDurably } from "../system/files.ts";
import { repositoryLockFolder } from "../system/home.ts";
import { Lock, oneAtATime } from "../system/lock.ts";
import { setRef } from "./commits.ts";
import { git, tryGit } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** What an unfinished merge or rebase leaves in a git directory. */
export const MERGING = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
const REGISTRATION = ["HEAD", "commondir", "gitdir"];

/** The git directory of a linked worktree. The folder's name is unique to the run, so git names this one the same. */
export function linkedGitDir(repository: Repository, dir: string): string {
  return join(repository.git_dir, "worktrees", basename(dir));
}

/** Makes `dir` a linked worktree with HEAD detached at `commit`, and no files yet. */
export async function addLinked(repository: Repository, dir: string, commit: string): Promise<void> {
  mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
  await exclusively(repository, async () => {
    await git(shared(repository), ["worktree", "add", "--quiet", "--no-checkout", "--detach", dir, commit]);
    // If a power cut emptied one of these, git would fail in the person's own checkout too. But it passes over a
    // worktree whose `gitdir` is empty, so that one goes to disk last.
    for (const name of REGISTRATION) flush(join(linkedGitDir(repository, dir), name));
    flushPaths(repository.git_dir, [`worktrees/${basename(dir)}`]);
  });
}

/** Whether git's record of the linked worktree is there and whole. */
export function isRegistered(repository: Repository, dir: string): boolean {
  return REGISTRATION.every((name) => textOf(join(linkedGitDir(repository, dir), name))?.endsWith("\n"));
}

/** The other folder that git knows as this worktree, if that still exists. Then `dir` is only a copy of it. */
export function originalOf(repository: Repository, dir: string): string | null {
  const gitDir = linkedGitDir(repository, dir);
  const pointer = textOf(join(gitDir, "gitdir"))?.trimEnd();
  const known = pointer ? dirname(resolve(gitDir, pointer)) : dir;
  return known !== dir && existsSync(known) ? known : null;
}

/** Tells git that the worktree is now at `dir`, if it has been moved there. */
export function followMove(repository: Repository, dir: string): void {
  const [file, pointer] = [join(linkedGitDir(repository, dir), "gitdir"), join(dir, ".git") + "\n"];
  if (isRegistered(repository, dir) && existsSync(dir) && textOf(file) !== pointer) writeDurably(file, pointer, 0o644);
}

/** Whether someone is in the middle of a merge or a rebase in the worktree. */
export function isMerging(repository: Repository, dir: string): boolean {
  return MERGING.some((name) => existsSync(join(linkedGitDir(repository, dir), name)));
}

/** Puts the worktree's HEAD on `branch`, and that on `head`, whatever an agent has done to them. The files stay. */
export async function returnToBranch(repository: Repository, dir: string, branch: string, head: string): Promise<void> {
  const [gitDir, ref] = [linkedGitDir(repository, dir), `refs/heads/${branch}`];
  if (textOf(join(repository.git_dir, ref)) !== head + "\n") await setRef(repository, ref, head);
  if (textOf(join(gitDir, "HEAD")) !== `ref: ${ref}\n`) {
    await git({ cwd: dir, gitDir }, ["symbolic-ref", "HEAD", ref]);
    flushPaths(gitDir, ["HEAD"]);
  }
  const pointer = `gitdir: ${gitDir}\n`;
  if (textOf(join(dir, ".git")) !== pointer) writeFileSync(clearPath(dir, ".git"), pointer);
  for (const name of [...MERGING, "index.lock"]) if (existsSync(join(gitDir, name))) remove(join(gitDir, name));
}

/** The folders, among those that exist, in which the branch `ref` is checked out. */
export async function checkoutsOf(repository: Repository, ref: string): Promise<string[]> {
  // Asked apart because git lists a submodule's or a separate git directory in place of its checkout.
  const here = (await tryGit({ cwd: repository.root }, ["symbolic-ref", "--quiet", "HEAD"])).stdout.trim() === ref;
  const listed = (await git(shared(repository), ["worktree", "list", "--porcelain"])).split("\n\n")
    .map((record) => record.split("\n"))
    .filter((lines) => lines.includes(`branch ${ref}`))
    .map(([first]) => first.slice("worktree ".length));
  return [...(here ? [repository.root] : []), ...listed.filter((folder) => existsSync(folder))];
}

/** Drops git's record of one worktree. `git worktree prune` would forget the person's unmounted ones too. */
export async function unregister(repository: Repository, dir: string): Promise<void> {
  const gitDir = linkedGitDir(repository, dir);
  if (existsSync(gitDir) && originalOf(repository, dir) === null) await exclusively(repository, () => remove(gitDir));
}

/**
 * Makes `dir` a repository of its own, with HEAD at `commit` and no files yet. It borrows the person's objects, so
 * nothing that is added or committed in it reaches theirs.
 */
export async function initBorrowing({ git_dir }: Repository, dir: string, commit: string): Promise<void> {
  const own = join(dir, ".git");
  remove(own);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  await git({ cwd: dir }, [
    "init",
    "--quiet",
    "--template=",
    `--object-format=${commit.length > 40 ? "sha256" : "sha1"}`,
  ]);
  mkdirSync(join(own, "objects/info"), { recursive: true });
  writeFileSync(join(own, "objects/info/alternates"), join(git_dir, "objects") + "\n");
  if (existsSync(join(git_dir, "shallow"))) copyFileSync(join(git_dir, "shallow"), join(own, "shallow"));
  await git({ cwd: dir, gitDir: own }, ["update-ref", "--no-deref", "HEAD", commit]);
}

/** Puts the HEAD of such a repository on `commit`, and makes the repository anew if it has been damaged. */
export async function detachAt(repository: Repository, dir: string, commit: string): Promise<void> {
  const { ok } = await tryGit({ cwd: dir, gitDir: join(dir, ".git") }, ["update-ref", "--no-deref", "HEAD", commit]);
  if (!ok) await initBorrowing(repository, dir, commit);
}

/** Whether git can read such a repository's HEAD and index. A power cut may have emptied any of its files. */
export async function isReadable(dir: string): Promise<boolean> {
  return (await tryGit({ cwd: dir, gitDir: join(dir, ".git") }, ["diff-index", "--cached", "HEAD", "--"])).ok;
}

/** The lock keeps other processes out, and this queue the other work of this one. */
const queue = oneAtATime();

/**
 * Does `work` while no other run changes the repository's list of worktrees, deletes its refs or lands on its branches.
 * git would fail one of two such commands, where this makes it wait.
 */
export function exclusively<T>(repository: Repository, work: () => T | Promise<T>): Promise<T> {
  return queue(async () => {
    const lock = await Lock.await(repositoryLockFolder(repository.git_dir), () => true);
    try {
      return await work();
    } finally {
      lock?.release();
    }
  });
}
