import { entries, git, streamGit } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

/** Where a run keeps its own documents. Delivery leaves the folder out. */
export const RUN_FOLDER = ".gatehouse";

/** The mode of a submodule or nested repository in a tree. */
export const GITLINK = "160000";

/** The mode of a path that is absent from one side of a change. */
export const ABSENT = "000000";

/** One path that differs between two trees. */
export interface FileChange {
  path: string;
  oldMode: string;
  oldObject: string;
  newMode: string;
  newObject: string;
}

/** The size of a change. */
export interface DiffStat {
  files: number;
  added: number;
  removed: number;
  /** The files, those with the most changed lines first. */
  paths: string[];
}

/** What a diff shows. */
interface DiffOptions {
  /** A summary by file, in place of the lines. */
  stat?: boolean;
  /** Without a run's own documents. */
  sourceOnly?: boolean;
  /** Only these files or folders, from the repository's root. */
  paths?: string[];
}

/** Whether the path is one of a run's own documents. */
export function isRunDocument(path: string): boolean {
  return path === RUN_FOLDER || path.startsWith(RUN_FOLDER + "/");
}

/** The changes in the output of a diff command that was given `--raw -z`. */
export function parseChanges(output: string): FileChange[] {
  const fields = entries(output);
  const changes: FileChange[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode, oldObject, newObject] = fields[index].slice(1).split(" ");
    changes.push({ path: fields[index + 1], oldMode, oldObject, newMode, newObject });
  }
  return changes;
}

/** The latest comparisons of two hashes, whose results cannot change. */
const compared = new Map<string, string>();
const MOST_COMPARED = 8;

/** The paths that differ between two trees or commits. */
export async function changesBetween(repository: Repository, from: string, to: string): Promise<FileChange[]> {
  if (from === to) return [];
  const key = `${from} ${to}`;
  const output = compared.get(key) ??
    await git(shared(repository), ["diff-tree", "-r", "-z", "--ignore-submodules=none", from, to]);
  if (/^[0-9a-f]{40,} [0-9a-f]{40,}$/.test(key)) compared.set(key, output);
  if (compared.size > MOST_COMPARED) compared.delete([...compared.keys()][0]);
  return parseChanges(output);
}

/** The new path of each file that was renamed between two trees or commits, by its old one. */
export async function renamesBetween(repository: Repository, from: string, to: string): Promise<Map<string, string>> {
  const args = ["diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", from, to];
  const fields = entries(await git(shared(repository), args));
  return new Map(fields.flatMap((_, index) => index % 3 === 0 ? [[fields[index + 1], fields[index + 2]]] : []));
}

/** Whether anything but a run's own documents differs between two trees or commits. */
export async function sourceDiffers(repository: Repository, from: string, to: string): Promise<boolean> {
  return (await changesBetween(repository, from, to)).some(({ path }) => !isRunDocument(path));
}

/** Files and lines changed between two trees or commits, among the paths that `counts` accepts. */
export async function diffStat(
  repository: Repository,
  from: string,
  to: string,
  counts: (path: string) => boolean = () => true,
): Promise<DiffStat> {
  const stat = { files: 0, added: 0, removed: 0 };
  const lines = new Map<string, number>();
  for (const line of entries(await git(shared(repository), ["diff-tree", "-r", "-z", "--numstat", from, to]))) {
    const [added, removed, ...path] = line.split("\t");
    if (!counts(path.join("\t"))) continue;
    stat.files++;
    stat.added += Number(added) || 0;
    stat.removed += Number(removed) || 0;
    lines.set(path.join("\t"), Number(added) + Number(removed) || 0);
  }
  return { ...stat, paths: [...lines].sort(([, a], [, b]) => b - a).map(([path]) => path) };
}

/** The unified diff between two trees or commits, piece by piece. The person's diff tools play no part. */
export async function* streamDiff(
  repository: Repository,
  from: string,
  to: string,
  { stat, sourceOnly, paths = [] }: DiffOptions = {},
): AsyncGenerator<string> {
  const specs = [...paths.map((path) => `:(top,literal)${path}`), ...sourceOnly ? [`:(top,exclude)${RUN_FOLDER}`] : []];
  const args = ["diff-tree", "-r", "-M", stat ? "--stat" : "--patch", from, to, "--", ...specs];
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  for await (const bytes of streamGit(shared(repository), args)) yield decoder.decode(bytes, { stream: true });
}

/** The start of a diff: whole lines, up to about `limit` characters. `cut` says that there is more. */
export async function startOfDiff(
  pieces: AsyncIterable<string>,
  limit: number,
): Promise<{ text: string; cut: boolean }> {
  let text = "";
  for await (const piece of pieces) {
    text += piece;
    if (text.length > limit) return { text: text.slice(0, text.lastIndexOf("\n", limit) + 1), cut: true };
  }
  return { text, cut: false };
}
