import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { GatehouseError, UsageError } from "../../errors.ts";
import { makeCommit } from "../../git/commits.ts";
import { branchTip, type Repository } from "../../git/repository.ts";
import { Worktree } from "../../git/worktree.ts";
import { runLockFolder, workFolder } from "../../store/home.ts";
import { isFinished, type State } from "../../store/state.ts";
import { readState, statePath } from "../../store/state_file.ts";
import { remove, textOf } from "../../system/files.ts";
import { Lock, lockHolder } from "../../system/lock.ts";
import { endSurvivors } from "../../system/survivors.ts";
import { recordsFolder } from "../places.ts";
import { removeAllButState } from "./discard.ts";

/** Whether a run may be removed without being named: it has ended, or a crash kept it from ever starting. */
export function isRemovable(runDir: string): boolean {
  if (lockHolder(runLockFolder(basename(runDir))) !== null) return false;
  if (!existsSync(statePath(runDir))) return !existsSync(workFolder(basename(runDir)));
  try {
    const state = stateIfReadable(runDir);
    return state !== null && isFinished(state);
  } catch {
    return false;
  }
}

/** Removes every trace of a run, even a damaged one. Returns a commit that holds an unfinished run's work. */
export async function removeRun(runDir: string): Promise<string | null> {
  const run_id = basename(runDir);
  const lock = Lock.take(runLockFolder(run_id));
  if (!lock) throw new UsageError(`Run ${run_id} is running. Stop it first: gatehouse stop --run ${run_id}`);
  try {
    await endSurvivors(recordsFolder({ run_dir: runDir }));
    const worktree_path = join(workFolder(run_id), run_id);
    const branch = `gatehouse/${run_id}`;
    const state = stateIfReadable(runDir);
    const repository = state?.repository ?? repositoryOf(worktree_path);
    const tip = repository && existsSync(repository.git_dir) ? branchTip(repository, branch) : null;
    const commit = state && tip ? withFiles(state, tip) : tip;
    if (repository) await removeAllButState({ run_id, run_dir: runDir, worktree_path, branch, repository });
    for (const folder of [workFolder(run_id), runDir, runLockFolder(run_id)]) remove(folder);
    return commit;
  } finally {
    lock.release();
  }
}

/** A commit after `tip` with the worktree's files as they are; `tip` itself if they cannot be read. */
function withFiles(state: State, tip: string): string {
  const tree = new Worktree(state, []).peek();
  return tree === null ? tip : makeCommit(state.repository, tree, [tip], "Discarded work");
}

/** Null if the state is missing or damaged. One from a newer release is still refused. */
function stateIfReadable(runDir: string): State | null {
  try {
    return existsSync(statePath(runDir)) ? readState(runDir) : null;
  } catch (error) {
    if (error instanceof GatehouseError && !(error instanceof UsageError)) return null;
    throw error;
  }
}

function repositoryOf(worktree: string): Repository | null {
  const git_dir = /^gitdir: (.*)\/worktrees\/[^/]+\n$/.exec(textOf(join(worktree, ".git")) ?? "")?.[1];
  return git_dir === undefined ? null : { root: git_dir, git_dir };
}
