import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import type { State } from "../store/state.ts";
import { namesIn, remove, textOf } from "../system/files.ts";
import { ABSENT, changesBetween, isRunDocument } from "./changes.ts";
import { exclusively, makeCommit } from "./commits.ts";
import { initialiseSubmodules } from "./furnish.ts";
import { configArguments, entries, git, type GitResult, NO_UPKEEP, tryGit, waitForGit } from "./git.ts";
import { IGNORE_FILE, writeIgnoreFile } from "./ignore.ts";
import { addLinked, checkoutsOf, linkedPlace } from "./linked.ts";
import { branchTip, hooksFolder, isAncestor, type Repository, shared } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

/** Something that the person must clear before the work can land. Nothing of theirs or the run's has changed. */
export class Obstacle extends GatehouseError {}

/** What Delivery would add to the target branch. */
export interface Deliverable {
  /** The commit of the target branch that the work builds on. */
  base: string;
  tree: string;
  /** New files that are left out because git ignores them. */
  ignored: string[];
}

/** How long a lock that the person's own git holds is waited for. */
const LOCK_PATIENCE_MS = 5000;

/** The run's work without its own documents and the artifacts that git ignores. */
export function deliverable(state: State, worktree: Worktree): Deliverable {
  const { repository, head } = state;
  const base = workBase(state);
  const changes = changesBetween(repository, base, head);
  const added = changes.filter(({ path, oldMode }) => oldMode === ABSENT && !isRunDocument(path));
  const ignored = new Set(worktree.ignored(added.map(({ path }) => path)));
  const input = changes.filter(({ path }) => isRunDocument(path) || ignored.has(path))
    .map(({ path, oldMode, oldObject }) => `${oldMode} ${oldObject}\t${path}\0`).join("");
  const place = { ...linkedPlace(repository, worktree.dir), index: worktree.dir + ".index" };
  remove(place.index + ".lock");
  git(place, ["read-tree", head]);
  git(place, ["update-index", "-z", "--index-info"], { input });
  return { base, tree: git(place, ["write-tree"]), ignored: [...ignored] };
}

/** The commit that the run started from, or a later one of the target branch if the person has merged that in. */
export function workBase({ repository, head }: State): string {
  const common = tryGit(shared(repository), ["merge-base", `refs/heads/${repository.branch}`, head]).stdout.trim();
  return common !== "" && isAncestor(repository, repository.base, common) ? common : repository.base;
}

/** Makes `scratch` a worktree at `tip` with the work staged, and returns the tree that a commit there would have. */
export async function stageWork(state: State, scratch: string, tip: string, work: Deliverable): Promise<string> {
  const { repository, worktree_path } = state;
  await addLinked(repository, scratch, tip);
  const place = {
    ...linkedPlace(repository, scratch),
    config: ["rerere.enabled=false", "merge.autoStash=false", "user.name=Gatehouse", "user.email=gatehouse@localhost"],
  };
  // Picking, unlike merging, brings only the run's changes even where the branch's history was rewritten.
  const picked = tryGit(place, ["cherry-pick", "--no-commit", makeCommit(repository, work.tree, [work.base], "Work")]);
  if (!picked.ok) {
    const conflicts = entries(git(place, ["diff", "--name-only", "-z", "--diff-filter=U"]));
    throw new Obstacle(
      conflicts.length === 0
        ? `git could not apply the work to ${repository.branch}: ${picked.stderr.trim()}`
        : `The work conflicts with ${repository.branch} in ${conflicts.join(", ")}. Resolve it in the run's worktree ` +
          `(git -C ${worktree_path} merge ${repository.branch}), commit there, and approve again.`,
    );
  }
  initialiseSubmodules(repository.root, scratch);
  return git(place, ["write-tree"]);
}

/** The command that commits what is staged in `scratch` as the person would, with the message on its input. */
export function commitCommand(repository: Repository, scratch: string, copied: string[]): string[] {
  const ignoreFile = join(linkedPlace(repository, scratch).gitDir, IGNORE_FILE);
  writeIgnoreFile(ignoreFile, repository, copied);
  const settings = [`core.hooksPath=${hooksFolder(repository)}`, `core.excludesFile=${ignoreFile}`, ...NO_UPKEEP];
  return ["git", ...configArguments(settings), "commit", "--cleanup=whitespace", "--file=-"];
}

/** The commit that HEAD of `scratch` is at. */
export function scratchHead(repository: Repository, scratch: string): string {
  return git(linkedPlace(repository, scratch), ["rev-parse", "--verify", "HEAD"]);
}

/**
 * Moves the target branch from `tip` to `commit`, with its checkout if it has one. False if the branch is no longer at
 * `tip`. Never stashes, resets, switches or overwrites.
 */
export function land({ repository }: State, tip: string, commit: string, timeoutMs: number): Promise<boolean> {
  const ref = `refs/heads/${repository.branch}`;
  const attempt = (): GitResult | Promise<GitResult> => {
    const checkout = checkoutOf(repository, ref);
    if (checkout === null) {
      return tryGit(shared(repository), ["update-ref", "-m", "gatehouse: delivery", ref, commit, tip]);
    }
    const settings = ["merge.autoStash=false", `branch.${repository.branch}.mergeOptions=`, ...NO_UPKEEP];
    const merge = ["merge", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", "--quiet", commit];
    return waitForGit(checkout, [...configArguments(settings), ...merge], timeoutMs);
  };
  return exclusively(repository, async () => {
    for (const deadline = Date.now() + LOCK_PATIENCE_MS; branchTip(repository, repository.branch) === tip;) {
      const { ok, stderr } = await attempt();
      if (ok || branchTip(repository, repository.branch) === commit) return true;
      if (!/\.lock\b/.test(stderr) || Date.now() > deadline) throw refusal(repository.branch, stderr);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    return branchTip(repository, repository.branch) === commit;
  });
}

function refusal(branch: string, stderr: string): Obstacle {
  const files = stderr.split("\n").filter((line) => line.startsWith("\t")).map((line) => line.trim());
  return new Obstacle(
    files.length > 0
      ? `Merging would overwrite uncommitted work in your checkout: ${files.join(", ")}. ` +
        "Commit it or move it away, and approve again."
      : `git would not move ${branch}: ${stderr.trim()}`,
  );
}

/** The folder where `ref` is checked out; null if it is nowhere. */
function checkoutOf(repository: Repository, ref: string): string | null {
  const linked = join(repository.git_dir, "worktrees");
  for (const gitDir of [repository.git_dir, ...namesIn(linked).map((name) => join(linked, name))]) {
    if (["rebase-merge", "rebase-apply"].some((dir) => textOf(join(gitDir, dir, "head-name"))?.trim() === ref)) {
      throw new Obstacle(`A rebase of ${ref} is in progress. Finish it, and approve again.`);
    }
  }
  return checkoutsOf(repository, ref)[0] ?? null;
}
