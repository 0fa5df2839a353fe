import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { GatehouseError, UsageError } from "../errors.ts";
import { askGit, type GitPlace, tryGit } from "./git.ts";

/** The person's checkout, and the git directory that all its worktrees share. */
export interface Repository {
  root: string;
  git_dir: string;
}

/** The repository that holds `cwd`. */
export async function findRepository(cwd: string): Promise<Repository> {
  const { ok, stdout, stderr } = await askGit(cwd, ["rev-parse", "--show-toplevel", "--git-common-dir"]);
  if (ok) {
    const [root, gitDir] = stdout.split("\n");
    return { root, git_dir: realpathSync(resolve(cwd, gitDir)) };
  }
  if (!stderr.includes("not a git repository")) throw new UsageError(`git cannot work in ${cwd}: ${stderr.trim()}`);
  throw new UsageError(
    `${cwd} is not in a git repository. Make one with: git init && git add -A && git commit -m "First commit"`,
  );
}

/** Throws if the repository of a run is no longer where the run found it. */
export function requireRepository({ git_dir }: Repository): void {
  if (existsSync(git_dir)) return;
  throw new GatehouseError(
    `The run's repository, ${git_dir}, is gone. Nothing was changed. Move it back, or discard the run with: ` +
      "gatehouse abort",
  );
}

/** Where the person's settings apply: their checkout or, if that was a worktree and has been removed, the main one. */
export function settingsFolder({ root, git_dir }: Repository): string {
  if (existsSync(root)) return root;
  return basename(git_dir) === ".git" ? dirname(git_dir) : git_dir;
}

/** The branch `named`, else the one that is checked out, and its commit: where a run starts. */
export async function startingPoint(repository: Repository, named?: string): Promise<{ branch: string; base: string }> {
  const { root } = repository;
  const [base, ref] = await Promise.all([
    resolveCommit({ cwd: root }, named === undefined ? "HEAD" : `refs/heads/${named}`),
    tryGit(
      { cwd: root },
      named === undefined ? ["symbolic-ref", "--quiet", "HEAD"] : ["show-ref", "--verify", `refs/heads/${named}`],
    ),
    requireRoomForRuns(repository),
  ]);
  if (named !== undefined && (!ref.ok || named.startsWith("gatehouse/"))) {
    throw new UsageError(
      `--base: you have no local branch "${named}", and a run delivers to one. List them with: git branch`,
    );
  }
  if (base === null) {
    throw new UsageError(
      'This repository has no commit yet. Make one with: git add -A && git commit -m "First commit"',
    );
  }
  if (!ref.ok) {
    throw new UsageError("HEAD is detached, and a run delivers to a branch. Make one with: git switch -c NAME");
  }
  return { branch: named ?? ref.stdout.trim().replace(/^refs\/heads\//, ""), base };
}

/** Throws `UsageError` if git could not make a run's own branch. */
export async function requireRoomForRuns(repository: Repository): Promise<void> {
  if (await branchTip(repository, "gatehouse") === null) return;
  throw new UsageError(
    'A branch named "gatehouse" leaves no room for branches named gatehouse/RUN. Rename it with: git branch -m gatehouse NAME',
  );
}

/** The place for commands that need only objects and refs. */
export function shared(repository: Repository): GitPlace {
  return { cwd: repository.git_dir, gitDir: repository.git_dir };
}

/** The commit that `name` stands for; null if there is none. */
export async function resolveCommit(place: GitPlace, name: string): Promise<string | null> {
  const { ok, stdout } = await tryGit(place, ["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);
  return ok ? stdout.trim() : null;
}

/** The tip of a branch; null if it does not exist. */
export function branchTip(repository: Repository, branch: string): Promise<string | null> {
  return resolveCommit(shared(repository), `refs/heads/${branch}`);
}

/** The first parent of a commit. */
export function parentOf(repository: Repository, commit: string): Promise<string | null> {
  return resolveCommit(shared(repository), `${commit}^`);
}

/** Whether `commit` is `descendant` or in its history. */
export async function isAncestor(repository: Repository, commit: string, descendant: string): Promise<boolean> {
  return commit === descendant ||
    (await tryGit(shared(repository), ["merge-base", "--is-ancestor", commit, descendant])).ok;
}

/** Where a run's work comes from, and which later commits of its branch have been merged into it. */
export interface Origin extends Repository {
  branch: string;
  base: string;
  merges: { commit: string; theirs: string; conflicts: string[] }[];
  review?: Reviewed;
}

/** The change that a review was given. Its branch has the commits already, and `base` is where they left `against`. */
export interface Reviewed {
  name: string;
  against: string;
  tip: string;
  /** `tip`, or a commit of the uncommitted work on top of it. Only then is there a tree of what was `staged`. */
  given: string;
  staged: string | null;
  /** The branch is made only when there is something to add to `tip`. */
  is_new: boolean;
  /** The person had all of it checked out when the review began. */
  is_own: boolean;
}

/** The commit of the target branch at which a run started. */
export function startOf({ base, review }: Origin): string {
  return review?.tip ?? base;
}

/** The tip of a run's target branch; null if that is gone. */
export async function tipOfTarget(origin: Origin): Promise<string | null> {
  return await branchTip(origin, origin.branch) ?? (origin.review?.is_new ? origin.review.tip : null);
}

/** The last commit that two have in common; null if there is none. */
export async function mergeBase(repository: Repository, a: string, b: string): Promise<string | null> {
  return (await tryGit(shared(repository), ["merge-base", a, b])).stdout.trim() || null;
}

/** The merges of the target branch that are in the history of `head`. */
export async function mergesIn(origin: Origin, head: string): Promise<Origin["merges"]> {
  const isLive = await Promise.all(origin.merges.map(({ commit }) => isAncestor(origin, commit, head)));
  return origin.merges.filter((_, index) => isLive[index]);
}

/**
 * The commit of the target branch that the work at `head` builds on: where it started, or the one that was merged in last.
 * That holds even if the branch has since lost that commit, so the commit never passes for the run's work.
 */
export async function targetBase(origin: Origin, head: string): Promise<string> {
  const known = [startOf(origin), ...(await mergesIn(origin, head)).map(({ theirs }) => theirs)];
  const common = await mergeBase(origin, `refs/heads/${origin.branch}`, head);
  const isOlder = await Promise.all(known.map((commit) => common === null || isAncestor(origin, common, commit)));
  return common === null || isOlder.includes(true) ? known[known.length - 1] : common;
}

/** What work on the target's commit `tip` is measured from: that commit, or in a review the start of its branch. */
export async function measuredFrom(origin: Origin, tip: string): Promise<string> {
  const { review, base } = origin;
  if (!review) return tip;
  // A branch that has moved may have taken in more of the one that it is compared with.
  const fork = tip === review.tip ? null : await mergeBase(origin, review.against, tip);
  return fork !== null && await isAncestor(origin, base, fork) ? fork : base;
}

/** The commit that the work at `head` is measured from. */
export async function workBase(origin: Origin, head: string): Promise<string> {
  return await measuredFrom(origin, await targetBase(origin, head));
}

/** Whether the person has changes to tracked files that no commit holds. */
export async function hasUncommittedChanges({ root }: Repository): Promise<boolean> {
  return (await tryGit({ cwd: root }, ["status", "--porcelain", "--untracked-files=no"])).stdout !== "";
}

/** Whether git knows whose name to put on a commit made in `cwd`. */
export async function hasIdentity(cwd: string): Promise<boolean> {
  const answers = await Promise.all(
    ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"].map((name) => askGit(cwd, ["var", name])),
  );
  return answers.every(({ ok }) => ok);
}

/** The folder of the person's hooks. A relative `core.hooksPath` means their checkout, never one an agent wrote. */
export async function hooksFolder(repository: Repository): Promise<string> {
  const root = settingsFolder(repository);
  return resolve(root, (await askGit(root, ["rev-parse", "--git-path", "hooks"])).stdout.trimEnd());
}

/** The file of patterns that the person ignores in every repository. */
export async function globalIgnoreFile(repository: Repository): Promise<string> {
  const root = settingsFolder(repository);
  const configured = (await askGit(root, ["config", "--path", "core.excludesFile"])).stdout.trimEnd();
  return configured ? resolve(root, configured) : join(userConfigFolder(), "git/ignore");
}

/** `XDG_CONFIG_HOME`, or its default. */
export function userConfigFolder(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}
