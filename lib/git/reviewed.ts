// Finds the change that `gatehouse review` is aimed at: where it starts, where it ends, and which branch takes its fixes.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../errors.ts";
import { oneLine } from "../text/sanitize.ts";
import { changesBetween } from "./changes.ts";
import { makeCommit, treeOf } from "./commits.ts";
import { askGit, git, tryGit } from "./git.ts";
import { MERGING } from "./git_dirs.ts";
import {
  branchTip,
  isAncestor,
  measuredFrom,
  mergeBase,
  type Origin,
  type Repository,
  requireRoomForRuns,
  resolveCommit,
  type Reviewed,
  shared,
} from "./repository.ts";
import { readCheckout } from "./uncommitted.ts";

const USUAL_NAMES = ["main", "master", "trunk"];

/** A commit, and the branch that would take a commit on top of it. */
interface Subject {
  tip: string;
  branch: string;
  is_new: boolean;
}

/**
 * The change of the branch or commit `name` since it left `against`. Without a name it is the person's checkout, with its
 * uncommitted work but for the untracked files among `copied`. Throws `UsageError` if there is no such change.
 */
export async function findChange(
  repository: Repository,
  { name, against, copied }: { name?: string; against?: string; copied: string[] },
): Promise<Origin & { review: Reviewed }> {
  await requireRoomForRuns(repository);
  if (name === undefined) await refuseUnfinishedMerge(repository);
  const { tip, branch, is_new } = await subjectOf(repository, name ?? "HEAD");
  const what = name ?? (is_new ? "HEAD" : branch);
  if (branch.startsWith("gatehouse/")) {
    throw new UsageError(`${branch} is a run's own branch. See it with: gatehouse attach`);
  }
  const files = name === undefined ? await readCheckout(repository, copied) : null;
  const tipTree = await treeOf(repository, tip);
  const isDirty = files !== null && files.tree !== tipTree;
  const refs = against === undefined ? await mainBranches(repository) : [against];
  if (refs.length === 0 && !isDirty) {
    throw new UsageError(`No branch is named ${USUAL_NAMES.join(", ")}. Say what ${what} builds on with: --base REF`);
  }
  const { ref, base } = refs.length === 0 ? { ref: tip, base: tip } : await latestFork(repository, refs, tip, what);
  if ((files?.tree ?? tipTree) === await treeOf(repository, base)) {
    throw new UsageError(
      `There is nothing to review: ${what} has no changes that ${ref} lacks${
        files ? ", and none that are uncommitted" : ""
      }. ` +
        "Name another branch, or another start with --base REF.",
    );
  }
  const given = isDirty ? await makeCommit(repository, files.tree, [tip], "Uncommitted work") : tip;
  const is_own = await isCheckedOut(repository, tip);
  const review = { name: what, against: ref, tip, given, staged: isDirty ? files.staged : null, is_new, is_own };
  return { ...repository, branch, base, merges: [], review };
}

async function refuseUnfinishedMerge({ root }: Repository): Promise<void> {
  const gitDir = await git({ cwd: root }, ["rev-parse", "--absolute-git-dir"]);
  const isUnfinished = MERGING.some((name) => existsSync(join(gitDir, name))) ||
    await git({ cwd: root }, ["ls-files", "--unmerged"]) !== "";
  if (isUnfinished) throw new UsageError(`A merge or rebase is in progress in ${root}. Finish it or abort it first.`);
}

/** A remote's branch gets a local one of its name. Where that is taken, and for a bare commit, a name is made up. */
async function subjectOf(repository: Repository, name: string): Promise<Subject> {
  const local = await branchTip(repository, name);
  if (local !== null && await fullName(repository, `refs/heads/${name}`) !== "") {
    return { tip: local, branch: name, is_new: false };
  }
  const [known = name, ...others] = await commitNamed(repository, name) === null
    ? await onRemotes(repository, name)
    : [];
  if (others.length > 0) throw new UsageError(`"${name}" could be any of: ${[known, ...others].join(", ")}`);
  const tip = await commitNamed(repository, known);
  if (tip === null) {
    throw new UsageError(
      name === "HEAD"
        ? 'This repository has no commit yet. Make one with: git commit --allow-empty -m "First commit"'
        : `There is no branch or commit "${oneLine(name)}". If it is on a remote, fetch it first.`,
    );
  }
  const [, kind, short] = /^refs\/(heads|remotes\/[^/]+)\/(.+)$/.exec(await fullName(repository, known)) ?? [];
  const own = kind === undefined ? undefined : await branchTip(repository, short);
  if (own === tip || own === null) return { tip, branch: short, is_new: own === null };
  return { tip, branch: `review/${tip.slice(0, 7)}`, is_new: true };
}

function commitNamed({ root }: Repository, name: string): Promise<string | null> {
  return name.startsWith("-") ? Promise.resolve(null) : resolveCommit({ cwd: root }, name);
}

/** The ref that `name` stands for; empty, or "HEAD", if it is only a commit. */
async function fullName({ root }: Repository, name: string): Promise<string> {
  return (await tryGit({ cwd: root }, ["rev-parse", "--verify", "--symbolic-full-name", name])).stdout.trim();
}

/** The remote-tracking branches with one of these names, as "origin/NAME". */
async function onRemotes(repository: Repository, ...names: string[]): Promise<string[]> {
  const all = await git(shared(repository), ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes"]);
  return all.split("\n").filter((ref) => ref !== "" && names.includes(ref.slice(ref.indexOf("/") + 1)));
}

/** The repository's main branch, here and on its own remotes. What a contributor's fork has on it is yet to be reviewed. */
async function mainBranches(repository: Repository): Promise<string[]> {
  const [remote, configured] = await Promise.all([
    tryGit(shared(repository), ["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]),
    askGit(repository.root, ["config", "init.defaultBranch"]),
  ]);
  const names = [remote.stdout.trim().replace("refs/remotes/origin/", ""), ...USUAL_NAMES, configured.stdout.trim()];
  for (const name of names.filter(Boolean)) {
    const tracked = (await askGit(repository.root, ["config", `branch.${name}.remote`])).stdout.trim();
    const copies = await onRemotes(repository, name);
    const refs = [
      ...await branchTip(repository, name) === null ? [] : [name],
      ...copies.filter((ref) => ["origin", "upstream", tracked].includes(ref.split("/")[0])),
    ];
    if (refs.length > 0) return refs;
    if (copies.length === 1) return copies;
  }
  return [];
}

/** Any copy of the main branch may be out of date, so the one that has most of the history of `tip` counts. */
async function latestFork(
  repository: Repository,
  refs: string[],
  tip: string,
  what: string,
): Promise<{ ref: string; base: string }> {
  let latest: { ref: string; base: string } | undefined;
  for (const name of refs) {
    const [ref = name] = await commitNamed(repository, name) === null ? await onRemotes(repository, name) : [];
    const commit = await commitNamed(repository, ref);
    if (commit === null) {
      throw new UsageError(
        `--base: there is no branch or commit "${oneLine(ref)}". If it is on a remote, fetch it first.`,
      );
    }
    const base = await mergeBase(repository, commit, tip);
    if (base !== null && !(latest && await isAncestor(repository, base, latest.base))) latest = { ref, base };
  }
  if (latest) return latest;
  throw new UsageError(
    existsSync(join(repository.git_dir, "shallow"))
      ? `This clone is shallow, and hides where ${what} left ${refs[0]}. Get the history with: git fetch --unshallow`
      : `${what} and ${refs[0]} have no history in common. Say what it builds on with: --base REF`,
  );
}

async function isCheckedOut(repository: Repository, commit: string): Promise<boolean> {
  const head = existsSync(repository.root) ? await resolveCommit({ cwd: repository.root }, "HEAD") : null;
  return head !== null && await isAncestor(repository, commit, head);
}

/** Whether `commit` is under review, and the person has not checked it out. Its code must stay in the sandbox. */
export async function isStrangers(origin: Origin, commit: string): Promise<boolean> {
  const { review } = origin;
  return review !== undefined && !(review.is_own && commit === review.tip) && !await isCheckedOut(origin, commit);
}

/** Throws `UsageError` if the reviewed code is a stranger's. Call it before that would run without a sandbox. */
export async function refuseStrangersCode(origin: Origin): Promise<void> {
  if (!origin.review || !await isStrangers(origin, origin.review.tip)) return;
  throw new UsageError(
    `The sandbox is off, so the code of ${origin.review.name} would run with all your rights. If you trust it, check ` +
      "it out, and review it there.",
  );
}

/** The commit that the person has checked out, if it has commits of the reviewed change; else null. */
export async function checkedOutPart(origin: Origin): Promise<string | null> {
  const head = existsSync(origin.root) ? await resolveCommit({ cwd: origin.root }, "HEAD") : null;
  const common = head && origin.review && await mergeBase(origin, head, origin.review.tip);
  return common && !await isAncestor(origin, common, origin.base) ? head : null;
}

/** Whether the person's checkout has its `gatehouse.yaml` from commits that are under review. */
export async function hasReviewedConfig(origin: Origin): Promise<boolean> {
  const head = await checkedOutPart(origin);
  if (head === null) return false;
  const changes = await changesBetween(origin, await measuredFrom(origin, head), head);
  return changes.some(({ path }) => /^gatehouse\.ya?ml$/i.test(path));
}

/** The ids of the runs whose trailers the reviewed commits have, the newest first. */
export async function runsBehind(origin: Origin, tip: string): Promise<string[]> {
  const messages = await git(shared(origin), [
    "log",
    "--no-show-signature",
    "--format=%B",
    tip,
    `^${origin.base}`,
    "--",
  ]);
  return [...messages.matchAll(/^\s*Gatehouse-Run: ([\w-]+)\s*$/gm)].map(([, id]) => id);
}

/** The commits after `base` and up to `tip`, without merges, that `remote` is not known to have. */
export async function commitsNotOn(
  repository: Repository,
  remote: string,
  base: string,
  tip: string,
): Promise<string[]> {
  const range = [tip, "--not", base, `--remotes=${remote}`, "--"];
  const commits = await git(shared(repository), ["rev-list", "--min-parents=1", "--max-parents=1", ...range]);
  return commits.split("\n").filter(Boolean);
}
