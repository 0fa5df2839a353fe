import { repositoryLockFolder } from "../store/home.ts";
import { Lock } from "../system/lock.ts";
import { git } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

const IDENTITY = {
  GIT_AUTHOR_NAME: "Gatehouse",
  GIT_AUTHOR_EMAIL: "gatehouse@localhost",
  GIT_COMMITTER_NAME: "Gatehouse",
  GIT_COMMITTER_EMAIL: "gatehouse@localhost",
};

/** Makes an unsigned commit in Gatehouse's own name. No ref moves. */
export function makeCommit(repository: Repository, tree: string, parents: string[], message: string): string {
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), "-m", message, tree];
  return git(shared(repository), args, { env: IDENTITY });
}

/** Points one of a run's own refs at a commit. */
export function setRef(repository: Repository, ref: string, commit: string): void {
  git(shared(repository), ["update-ref", "--no-deref", ref, commit], { env: IDENTITY });
}

/** Deletes the refs with these names, and those below them. */
export function deleteRefs(repository: Repository, names: string[]): void {
  // Without a name, git would list every ref.
  if (names.length === 0) return;
  const commands = git(shared(repository), ["for-each-ref", "--format=delete %(refname)", ...names]);
  if (commands !== "") git(shared(repository), ["update-ref", "--no-deref", "--stdin"], { input: commands + "\n" });
}

/**
 * Does `work` while no other run changes the repository's list of worktrees, deletes its refs or lands on its branches.
 * git would fail one of two such commands, where this makes it wait.
 */
export async function exclusively<T>(repository: Repository, work: () => T | Promise<T>): Promise<T> {
  const lock = await Lock.await(repositoryLockFolder(repository.git_dir), () => true);
  try {
    return await work();
  } finally {
    lock?.release();
  }
}
