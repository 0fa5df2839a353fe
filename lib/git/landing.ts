import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GatehouseError } from "../errors.ts";
import { flushPaths, namesAsBytes, namesIn, statOf, textOf } from "../system/files.ts";
import { ABSENT, changesBetween, type FileChange, GITLINK } from "./changes.ts";
import { indexInfo } from "./commits.ts";
import {
  askGit,
  CAREFUL,
  configArguments,
  entries,
  git,
  type GitResult,
  pathList,
  streamGit,
  tryGit,
  waitForGit,
} from "./git.ts";
import { checkoutsOf, exclusively } from "./git_dirs.ts";
import { branchTip, type Repository, shared } from "./repository.ts";

/** Something that the person must clear before the work can land. Nothing of theirs or the run's has changed. */
export class Obstacle extends GatehouseError {}

/** The move of a branch from `tip` to `commit`, which descends from it. */
export interface Landing {
  repository: Repository;
  branch: string;
  tip: string;
  commit: string;
}

/** How long a lock that the person's own git holds is waited for. */
const LOCK_PATIENCE_MS = 5000;
/** A lock that was made this soon after a landing began, and stays, is that landing's. */
const OWN_LOCK_MS = 60_000;

/**
 * Moves the branch, with its checkout if it has one, and puts both on disk. False if the branch is no longer at `tip`.
 * `begin` is called before the first file is touched. Never stashes, resets, switches or overwrites.
 */
export function land(landing: Landing, timeoutMs: number, begin: () => void): Promise<boolean> {
  const { repository, branch, tip, commit } = landing;
  const ref = `refs/heads/${branch}`;
  return exclusively(repository, async () => {
    if (await branchTip(repository, branch) !== tip) return false;
    const dir = await checkoutOf(repository, ref);
    const changes = await changesBetween(repository, tip, commit);
    if (dir !== null) await refuseOverwriting(dir, changes);
    begin();
    const settings = ["merge.autoStash=false", `branch.${branch}.mergeOptions=`, ...CAREFUL];
    const merge = ["merge", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", "--quiet", commit];
    const attempt = (): Promise<GitResult> =>
      dir === null
        ? tryGit(shared(repository), ["update-ref", "-m", "gatehouse: delivery", ref, commit, tip])
        : waitForGit(dir, [...configArguments(settings), ...merge], timeoutMs);
    for (const deadline = performance.now() + LOCK_PATIENCE_MS;; await sleep(100)) {
      const { ok, stderr } = await attempt();
      const now = await branchTip(repository, branch);
      if (ok || now === commit) break;
      if (now !== tip) return false;
      if (/\.lock\b.*File exists/.test(stderr) && performance.now() < deadline) continue;
      await undoHalfLanding(dir, changes, branch, stderr);
    }
    await flushLanding(landing, dir, changes);
    return true;
  });
}

/**
 * After a landing that began at `sinceMs` was cut short, makes the files that it wrote, or half wrote, match the branch
 * again, wherever that now is. A file that holds anything else is the person's, and stays.
 */
export function repairLanding(landing: Landing, sinceMs: number): Promise<void> {
  const { repository, branch, tip, commit } = landing;
  return exclusively(repository, async () => {
    const dir = await checkoutOf(repository, `refs/heads/${branch}`);
    const changes = await changesBetween(repository, tip, commit);
    const gitDir = dir === null ? repository.git_dir : await gitDirOf(dir);
    const own = ["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitDir, name));
    await clearLocks([...own, join(repository.git_dir, "refs/heads", branch)], sinceMs);
    if (dir !== null) await matchHead(dir, changes);
    await flushLanding(landing, dir, changes);
  });
}

/** Always throws: `Obstacle` if the checkout is as it was, and otherwise an error that says how to finish. */
async function undoHalfLanding(
  dir: string | null,
  changes: FileChange[],
  branch: string,
  stderr: string,
): Promise<never> {
  const files = stderr.split("\n").filter((line) => line.startsWith("\t")).map((line) => line.trim());
  if (files.length > 0) throw overwriting(files);
  try {
    if (dir !== null && (await inTheWay(dir, changes)).length > 0) await matchHead(dir, changes);
  } catch {
    throw new GatehouseError(
      `git stopped while it was updating your checkout, ${dir}, and some files there are half written:\n` +
        `${stderr.trim()}\nIf the disk is full, free some space. Then finish the merge with: gatehouse resume`,
    );
  }
  throw new Obstacle(`git would not move ${branch}: ${stderr.trim()}`);
}

async function refuseOverwriting(dir: string, changes: FileChange[]): Promise<void> {
  const files = await inTheWay(dir, changes);
  if (files.length > 0) throw overwriting(files);
}

/** That these files of the person's stand in the way. */
export function overwriting(files: string[]): Obstacle {
  return new Obstacle(
    `Merging would overwrite uncommitted work in your checkout: ${files.join(", ")}. ` +
      "Commit it or move it away, and approve again.",
  );
}

/** The changed paths at which the checkout differs from its HEAD. */
async function inTheWay(dir: string, changes: FileChange[]): Promise<string[]> {
  const status = await askGit(dir, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]);
  const dirty = new Set(entries(status.stdout).map((entry) => entry.slice(3)));
  return changes.filter(({ path, oldMode }) =>
    (dirty.has(path) && oldMode !== GITLINK) || (oldMode === ABSENT && statOf(join(dir, path))?.isDirectory() === false)
  ).map(({ path }) => path);
}

async function matchHead(dir: string, changes: FileChange[]): Promise<void> {
  const place = { cwd: dir };
  const gitDir = await gitDirOf(dir);
  if (statOf(join(gitDir, "index"))?.size === 0) {
    rmSync(join(gitDir, "index"));
    await git(place, ["read-tree", "HEAD"]);
  }
  const differing = new Set(await inTheWay(dir, changes));
  const head = new Map(
    entries(await git(place, ["ls-tree", "-r", "-z", "HEAD"])).map((entry) => {
      const [mode, , object] = entry.slice(0, entry.indexOf("\t")).split(" ");
      return [entry.slice(entry.indexOf("\t") + 1), { mode, object }];
    }),
  );
  const ours: FileChange[] = [];
  for (const change of changes) {
    const isStray = !head.has(change.path) && statOf(join(dir, change.path))?.isDirectory() === false;
    if ((differing.has(change.path) || isStray) && await holdsOnly(dir, change)) ours.push(change);
  }
  // Removing comes first, since it makes room on a full disk.
  for (const { path } of ours) rmSync(namesAsBytes(join(dir, path)), { force: true });
  const list = ours.map(({ path, oldObject }) => ({ path, ...head.get(path) ?? { mode: ABSENT, object: oldObject } }));
  await git(place, ["update-index", "-z", "--index-info"], { input: indexInfo(list) });
  const present = ours.map(({ path }) => path).filter((path) => head.has(path));
  await git(place, ["checkout-index", "--force", "-u", "-z", "--stdin"], pathList(present));
}

/** Whether the file is missing, or holds the start of its old or its new content and at most zeros after that. */
async function holdsOnly(dir: string, { path, oldMode, oldObject, newMode, newObject }: FileChange): Promise<boolean> {
  const stat = statOf(join(dir, path));
  if (!stat?.isFile()) return !stat?.isDirectory();
  const bytes = readFileSync(namesAsBytes(join(dir, path)));
  const written = bytes.subarray(0, bytes.findLastIndex((byte) => byte !== 0) + 1);
  for (const [mode, object] of [[newMode, newObject], [oldMode, oldObject]]) {
    if (!mode.startsWith("100")) continue;
    const pieces = await Array.fromAsync(streamGit({ cwd: dir }, ["cat-file", "--filters", `--path=${path}`, object]));
    if (Buffer.concat(pieces).subarray(0, written.length).equals(written)) return true;
  }
  return false;
}

/** The landing's git outlives a killed engine, so its locks are first given time to go by themselves. */
async function clearLocks(files: string[], sinceMs: number): Promise<void> {
  const ours = (): string[] =>
    files.map((file) => file + ".lock")
      .filter((lock) => Math.abs((statOf(lock)?.mtimeMs ?? 0) - sinceMs - OWN_LOCK_MS / 2) < OWN_LOCK_MS / 2 + 1000);
  const deadline = performance.now() + LOCK_PATIENCE_MS;
  while (ours().length > 0 && performance.now() < deadline) await sleep(100);
  for (const lock of ours()) rmSync(lock, { force: true });
}

/** Puts the branch on disk, with these files and the index of its checkout. */
export async function flushLanding(
  { repository, branch }: Landing,
  dir: string | null,
  changes: FileChange[],
): Promise<void> {
  if (dir !== null) {
    flushPaths(dir, changes.map(({ path }) => path));
    flushPaths(await gitDirOf(dir), ["index", "logs/HEAD"]);
  }
  flushPaths(repository.git_dir, [`refs/heads/${branch}`, `logs/refs/heads/${branch}`]);
}

function gitDirOf(dir: string): Promise<string> {
  return git({ cwd: dir }, ["rev-parse", "--absolute-git-dir"]);
}

/** The folder where `ref` is checked out; null if it is nowhere. */
export async function checkoutOf(repository: Repository, ref: string): Promise<string | null> {
  const linked = join(repository.git_dir, "worktrees");
  for (const gitDir of [repository.git_dir, ...namesIn(linked).map((name) => join(linked, name))]) {
    if (["rebase-merge", "rebase-apply"].some((dir) => textOf(join(gitDir, dir, "head-name"))?.trim() === ref)) {
      throw new Obstacle(`A rebase of ${ref} is in progress. Finish it, and approve again.`);
    }
  }
  return (await checkoutsOf(repository, ref))[0] ?? null;
}
