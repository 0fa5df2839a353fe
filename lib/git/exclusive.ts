import { repositoryLockFolder } from "../system/home.ts";
import { Lock, oneAtATime } from "../system/lock.ts";
import type { Repository } from "./repository.ts";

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
