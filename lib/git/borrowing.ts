import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../system/files.ts";
import { git, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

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
