import { entries, git } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** Where a run keeps its own documents. Delivery leaves the folder out. */
export const RUN_FOLDER = ".gatehouse";

/** The mode of a submodule or nested repository in a tree. */
export const GITLINK = "160000";

/** The mode of a path that is absent from one side of a change. */
export const ABSENT = "000000";

/** One path that differs between two trees. */
export interface Change {
  path: string;
  oldMode: string;
  oldObject: string;
  newMode: string;
}

/** The size of a change. */
export interface DiffStat {
  files: number;
  added: number;
  removed: number;
}

/** Whether the path is one of a run's own documents. */
export function isRunDocument(path: string): boolean {
  return path === RUN_FOLDER || path.startsWith(RUN_FOLDER + "/");
}

/** The paths that differ between two trees or commits. */
export function changesBetween(repository: Repository, from: string, to: string): Change[] {
  if (from === to) return [];
  const fields = entries(git(shared(repository), ["diff-tree", "-r", "-z", "--ignore-submodules=none", from, to]));
  const changes: Change[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode, oldObject] = fields[index].slice(1).split(" ");
    changes.push({ path: fields[index + 1], oldMode, oldObject, newMode });
  }
  return changes;
}

/** Whether anything but a run's own documents differs between two trees or commits. */
export function sourceDiffers(repository: Repository, from: string, to: string): boolean {
  return changesBetween(repository, from, to).some(({ path }) => !isRunDocument(path));
}

/** Files and lines changed between two trees or commits, among the paths that `counts` accepts. */
export function diffStat(
  repository: Repository,
  from: string,
  to: string,
  counts: (path: string) => boolean = () => true,
): DiffStat {
  const stat = { files: 0, added: 0, removed: 0 };
  for (const line of entries(git(shared(repository), ["diff-tree", "-r", "-z", "--numstat", from, to]))) {
    const [added, removed, ...path] = line.split("\t");
    if (!counts(path.join("\t"))) continue;
    stat.files++;
    stat.added += Number(added) || 0;
    stat.removed += Number(removed) || 0;
  }
  return stat;
}

/**
 * The unified diff between two trees or commits, or with `stat` its summary; with `sourceOnly`, without a run's own
 * documents. The person's diff tools play no part.
 */
export function diffText(
  repository: Repository,
  from: string,
  to: string,
  { stat, sourceOnly }: { stat?: boolean; sourceOnly?: boolean },
): string {
  const paths = sourceOnly ? ["--", `:(top,exclude)${RUN_FOLDER}`] : [];
  const text = git(shared(repository), ["diff-tree", "-r", "-M", stat ? "--stat" : "--patch", from, to, ...paths]);
  return text === "" ? "" : text + "\n";
}

/** The tree of a commit. */
export function treeOf(repository: Repository, commit: string): string {
  return git(shared(repository), ["rev-parse", "--verify", `${commit}^{tree}`]);
}
