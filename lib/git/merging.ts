import type { Checkout } from "./checkout.ts";
import { makeCommit, treeOf } from "./commits.ts";
import { entries, git, pathList, tryGit } from "./git.ts";
import { isAncestor, type Repository, settingsFolder, shared } from "./repository.ts";

/** Two commits to merge, and the commit that their changes are counted from. */
export interface Sides {
  base: string;
  ours: string;
  theirs: string;
}

/** The result of a merge. In `tree`, the files that conflict hold git's markers. */
export interface MarkedMerge {
  tree: string;
  conflicts: string[];
  /** git's own line about each conflict. */
  report: string[];
}

/** The paths that would conflict, found without a checkout or a lock. Null if git cannot tell, as before 2.38. */
export async function conflictsOf(repository: Repository, { base, ours, theirs }: Sides): Promise<string[] | null> {
  // merge-tree finds the base by itself, so a branch whose history was rewritten is first put back on top of it.
  const onBase = await isAncestor(repository, base, theirs)
    ? theirs
    : await makeCommit(repository, await treeOf(repository, theirs), [base], "Rewritten branch");
  // In the person's checkout, git sees the attributes that choose a merge driver.
  const place = { cwd: settingsFolder(repository), gitDir: repository.git_dir };
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, onBase];
  const [tree, ...paths] = entries((await tryGit(place, args)).stdout);
  return tree === undefined ? null : paths;
}

/** Merges in `scratch`, a new checkout of `ours`. The markers call each side by its label. */
export async function mergeWithMarkers(
  scratch: Checkout,
  { base, ours, theirs }: Sides,
  labels: { ours: string; theirs: string },
): Promise<MarkedMerge> {
  const place = await scratch.ordinaryPlace();
  const env = { [`GITHEAD_${ours}`]: labels.ours, [`GITHEAD_${theirs}`]: labels.theirs };
  const { ok, stdout, stderr } = await tryGit(place, ["merge-recursive", base, "--", ours, theirs], { env });
  const unmerged = entries(await git(place, ["ls-files", "-z", "--unmerged"]))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
  // Where a file meets a folder of the same name, git puts the file beside it under a new one.
  const conflicts = ok ? [] : [...new Set([...unmerged, ...entries(await git(place, ["ls-files", "-z", "--others"]))])];
  if (!ok && conflicts.length === 0) throw new Error(`git could not merge ${labels.theirs}: ${stderr.trim()}`);
  if (!ok) {
    const specs = pathList(conflicts.map((path) => `:(literal)${path}`));
    await git(place, ["add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"], specs);
  }
  const report = stdout.split("\n").filter((line) => /^CONFLICT|Cannot merge binary/.test(line));
  return { tree: await git(place, ["write-tree"]), conflicts, report };
}

/** The commits in the history of `head`, and not in that of `base`, whose subject passes `test`. The newest come first. */
export async function commitsAbout(
  repository: Repository,
  { base, head }: { base: string; head: string },
  test: (subject: string) => boolean,
): Promise<string[]> {
  const args = [
    "log",
    "-z",
    "--topo-order",
    "--no-merges",
    "--no-show-signature",
    "--format=%H %s",
    head,
    `^${base}`,
    "--",
  ];
  return entries(await git(shared(repository), args)).filter((entry) => test(entry.slice(base.length + 1)))
    .map((entry) => entry.slice(0, base.length));
}
