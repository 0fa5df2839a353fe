import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { remove } from "../system/files.ts";
import { exclusively } from "./commits.ts";
import { git, type Place, tryGit } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** git compares the times of files in whole seconds. */
const CLOCK_TICK_MS = 1050;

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
  const place = linkedPlace(repository, dir);
  git(place, ["read-tree", "--reset", "-u", commit]);
  // A file that was committed against its attributes (with CRLF, or outside LFS) looks changed whenever git reads it,
  // and git reads every file that is as new as the index. So the index is made newer.
  if (tryGit(place, ["diff-files", "--quiet"]).ok) return;
  await new Promise((resolve) => setTimeout(resolve, CLOCK_TICK_MS));
  utimesSync(join(place.gitDir, "index"), new Date(), new Date());
}

/** The folders, among those that exist, in which the branch `ref` is checked out. */
export function checkoutsOf(repository: Repository, ref: string): string[] {
  // Asked apart because git lists a submodule's or a separate git directory in place of its checkout.
  const here = tryGit({ cwd: repository.root }, ["symbolic-ref", "--quiet", "HEAD"]).stdout.trim() === ref;
  const listed = git(shared(repository), ["worktree", "list", "--porcelain"]).split("\n\n")
    .map((record) => record.split("\n"))
    .filter((lines) => lines.includes(`branch ${ref}`))
    .map(([first]) => first.slice("worktree ".length));
  return [...(here ? [repository.root] : []), ...listed.filter((folder) => existsSync(folder))];
}

/** Removes one linked worktree. `git worktree prune` is no use here: it would forget the person's unmounted ones too. */
export async function removeLinked(repository: Repository, dir: string): Promise<void> {
  remove(dir);
  await exclusively(repository, () => remove(linkedPlace(repository, dir).gitDir));
}
