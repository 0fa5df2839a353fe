import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { GatehouseError, UsageError } from "../../errors.ts";
import { makeCommit } from "../../git/commits.ts";
import { branchTip, type Repository } from "../../git/repository.ts";
import type { RunEvent } from "../../run/events.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import { branchOf, lockFolder, recordsFolder, statePath, workFolder, worktreeFolder } from "../../store/folders.ts";
import { readStatus } from "../../store/state_file.ts";
import { remove, textOf } from "../../system/files.ts";
import { Lock, lockHolder } from "../../system/lock.ts";
import { endSurvivors } from "../../system/processes.ts";
import { warn } from "../../text/warnings.ts";
import { isCopy, removeAllButState } from "../cleanup.ts";
import { peekWorktree } from "../diff.ts";
import { standingIn } from "../teardown.ts";
import { withClaim } from "./claim.ts";
import { tearDownRun } from "./discard.ts";

/** Whether a run may be removed without being named: it has ended, or a crash kept it from ever starting. */
export function isRemovable(runDir: string): boolean {
  if (lockHolder(lockFolder(runDir)) !== null) return false;
  if (!existsSync(statePath(runDir))) return !existsSync(workFolder(runDir));
  try {
    const status = statusIfReadable(runDir);
    return status !== null && isFinished(status);
  } catch {
    return false;
  }
}

/** Removes every trace of a run, even a damaged one. Returns a commit that holds an unfinished run's work. */
export async function removeRun(runDir: string): Promise<string | null> {
  const id = basename(runDir);
  if (standingIn(workFolder(runDir)).length > 0) {
    // A run that cannot be claimed is damaged, and is removed all the same; or running, which is said below.
    await withClaim(runDir, { advancing: false, listener: warnOf }, tearDownRun).catch(() => {});
  }
  const lock = Lock.take(lockFolder(runDir));
  if (!lock) throw new UsageError(`Run ${id} is running. Stop it first: gatehouse stop --run ${id}`);
  try {
    const status = statusIfReadable(runDir);
    const repository = status?.repository ?? repositoryOf(worktreeFolder(runDir));
    if (!repository || !isCopy(runDir, repository)) await endSurvivors(recordsFolder(runDir));
    const tip = repository && existsSync(repository.git_dir) ? await branchTip(repository, branchOf(runDir)) : null;
    const tree = status && tip && await peekWorktree(status);
    const commit = tree ? await makeCommit(status.repository, tree, [tip], "Discarded work") : tip;
    if (repository) await removeAllButState(runDir, repository);
    for (const folder of [workFolder(runDir), runDir, lockFolder(runDir)]) remove(folder);
    return commit;
  } finally {
    lock.release();
  }
}

function warnOf(event: RunEvent): void {
  if (event.type === "notice" && event.level === "warning") warn(event.message);
}

/** Null if the state is missing or damaged. One from a newer release is still refused. */
function statusIfReadable(runDir: string): RunStatus | null {
  try {
    return existsSync(statePath(runDir)) ? readStatus(runDir) : null;
  } catch (error) {
    if (error instanceof GatehouseError && !(error instanceof UsageError)) return null;
    throw error;
  }
}

function repositoryOf(worktree: string): Repository | null {
  const git_dir = /^gitdir: (.*)\/worktrees\/[^/]+\n$/.exec(textOf(join(worktree, ".git")) ?? "")?.[1];
  return git_dir === undefined ? null : { root: git_dir, git_dir };
}
