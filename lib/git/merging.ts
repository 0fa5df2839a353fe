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

/** The first conflict marker in each of these files of `tree`. A line that either side already had is not one. */
export async function markersIn(
  repository: Repository,
  tree: string,
  { ours, theirs }: Omit<Sides, "base">,
  paths: string[],
): Promise<{ path: string; line: number }[]> {
  const place = { ...shared(repository), config: ["core.whitespace=-trailing-space,-space-before-tab"] };
  const addedSince = async (side: string): Promise<string[]> =>
    (await tryGit(place, ["diff-tree", "-r", "--check", side, tree])).stdout
      .match(/^.+:\d+(?=: leftover conflict marker$)/gm) ?? [];
  const [sinceOurs, sinceTheirs] = [await addedSince(ours), new Set(await addedSince(theirs))];
  const markers = sinceOurs.filter((marker) => sinceTheirs.has(marker)).map((marker) => {
    const colon = marker.lastIndexOf(":");
    return { path: marker.slice(0, colon), line: Number(marker.slice(colon + 1)) };
  });
  return paths.flatMap((path) => markers.find((marker) => marker.path === path) ?? []);
}
