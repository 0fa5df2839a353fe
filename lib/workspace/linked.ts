import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { remove } from "../store/files.ts";
import { exclusively } from "./commits.ts";
import { git, type Place } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** A linked worktree at `dir`. Its folder's name is unique to the run, so git names its git directory the same. */
export function linkedPlace(repository: Repository, dir: string): Required<Pick<Place, "cwd" | "gitDir" | "workTree">> {
  return { cwd: dir, gitDir: join(repository.git_dir, "worktrees", basename(dir)), workTree: true };
}

/** Makes a linked worktree with `commit` checked out and HEAD detached, replacing whatever a crash left there. */
export async function addLinked(repository: Repository, dir: string, commit: string): Promise<void> {
  await removeLinked(repository, dir);
  mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
  await exclusively(
    repository,
    () => git(shared(repository), ["worktree", "add", "--quiet", "--no-checkout", "--detach", dir, commit]),
  );
  git(linkedPlace(repository, dir), ["read-tree", "--reset", "-u", commit]);
}

/** Removes one linked worktree. `git worktree prune` is no use here: it would forget the person's unmounted ones too. */
export async function removeLinked(repository: Repository, dir: string): Promise<void> {
  remove(dir);
  await exclusively(repository, () => remove(linkedPlace(repository, dir).gitDir));
}
