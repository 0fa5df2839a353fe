import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { GatehouseError, UsageError } from "../../errors.ts";
import { fileEntry, makeCommit, tipsOf, type TreeEntry, treeWith } from "../../git/commits.ts";
import { branchTip, type Repository } from "../../git/repository.ts";
import type { RunEvent } from "../../run/events.ts";
import { isFinished, type RunStatus } from "../../run/status.ts";
import {
  branchOf,
  keptRefs,
  lockFolder,
  recordsFolder,
  statePath,
  stateRef,
  workFolder,
  worktreeFolder,
} from "../../store/folders.ts";
import { readStatus } from "../../store/run_files.ts";
import { namesAsBytes, remove, textOf } from "../../system/files.ts";
import { Lock, lockHolder } from "../../system/lock.ts";
import { endSurvivors } from "../../system/processes.ts";
import { warn } from "../../text/warnings.ts";
import type { Run } from "../run.ts";
import { unmergedWork } from "../workspace/checkouts.ts";
import { isCopy, removeAllButState } from "../workspace/refs.ts";
import { standingIn, tearDownAll } from "../workspace/setup.ts";
import { currentTree, headTree } from "../workspace/worktree.ts";
import { withLock } from "./lock.ts";

/** Ends a run without merging. Only `state.json` is left, with a last commit that holds the work. */
export async function discard(run: Run, choice: "abort" | "reject"): Promise<void> {
  const { repository, head } = run.state;
  // Whatever state the worktree is in, the run can be discarded; its accepted steps are still in its head.
  const last_commit = isCopy(run.dir, repository) ? head : await lastCommit(run).catch(() => head);
  await tearDownRun(run);
  run.persist({ type: "decision", choice, last_commit });
  await removeAllButState(run.dir, repository);
}

/** Tears down the checkouts of a run that is about to go. If a crash keeps the run, it is set up again. */
async function tearDownRun(run: Run): Promise<void> {
  if (standingIn(workFolder(run.dir)).length === 0 || isCopy(run.dir, run.state.repository)) return;
  run.persist({ type: "unprepared" });
  await tearDownAll(run, workFolder(run.dir));
}

/** One commit that leads to all of a run's work: its head, branch, lanes and kept refs, and its worktree's files. */
async function lastCommit(run: Run): Promise<string> {
  const { repository, head } = run.state;
  const lanes = (await unmergedWork(run)).map(({ commit }) => commit);
  const kept = await tipsOf(repository, keptRefs(run.dir), stateRef(run.dir));
  const parents = new Set([head, await branchTip(repository, branchOf(run.dir)) ?? head, ...lanes, ...kept]);
  if (!run.worktree.exists() && parents.size === 1) return head;
  const tree = run.worktree.exists() ? await withStrays(run).catch(() => headTree(run)) : await headTree(run);
  return await makeCommit(repository, tree, [...parents], "Discarded work");
}

/** The worktree's files, with the leftovers that may be someone's work. */
async function withStrays(run: Run): Promise<string> {
  const { state: { repository }, worktree } = run;
  const tree = await currentTree(run);
  const strays: TreeEntry[] = [];
  for (const path of worktree.strays) {
    const file = namesAsBytes(join(worktree.dir, path));
    const executable = (statSync(file).mode & 0o100) !== 0;
    strays.push(await fileEntry(repository, { path, content: readFileSync(file), executable }));
  }
  return await treeWith(repository, tree, strays);
}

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
  let commit: string | null = null;
  // A run that cannot be claimed has ended; or is damaged, and is removed all the same; or running, which is said below.
  await withLock(runDir, { advancing: false, listener: warnOf }, async (run) => {
    if (!isCopy(runDir, run.state.repository)) commit = await lastCommit(run);
    await tearDownRun(run);
  }).catch(() => {});
  const lock = Lock.take(lockFolder(runDir));
  if (!lock) throw new UsageError(`Run ${id} is running. Stop it first: gatehouse stop --run ${id}`);
  try {
    const status = statusIfReadable(runDir);
    const repository = status?.repository ?? repositoryOf(worktreeFolder(runDir));
    if (!repository || !isCopy(runDir, repository)) await endSurvivors(recordsFolder(runDir));
    if (repository && existsSync(repository.git_dir)) commit ??= await branchTip(repository, branchOf(runDir));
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
