import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { clearPath, flush, flushPaths, remove, textOf, writeDurably } from "../system/files.ts";
import { setRef } from "./commits.ts";
import { exclusively } from "./exclusive.ts";
import { git, tryGit } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** What an unfinished merge or rebase leaves in a git directory. */
const MERGING = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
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
