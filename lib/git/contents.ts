import { type FileChange, parseChanges } from "./changes.ts";
import { entries, git, gitBytes } from "./git.ts";
import { type Repository, shared } from "./repository.ts";

const FOLDER = "040000";

/** The files that differ between two trees or commits, and the folders that only the second has. */
export async function filesAndNewFolders(
  repository: Repository,
  from: string,
  to: string,
): Promise<{ files: FileChange[]; newFolders: Set<string> }> {
  const changes = from === to
    ? []
    : parseChanges(await git(shared(repository), ["diff-tree", "-r", "-t", "-z", from, to]));
  const added = changes.filter(({ oldMode, newMode }) => oldMode !== FOLDER && newMode === FOLDER);
  return {
    files: changes.filter(({ oldMode, newMode }) => oldMode !== FOLDER && newMode !== FOLDER),
    newFolders: new Set(added.map(({ path }) => path)),
  };
}

/** The path of every file in a tree or commit. */
export async function filesIn(repository: Repository, tree: string): Promise<string[]> {
  return entries(await git(shared(repository), ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tree]));
}

/** The size in bytes of each of these objects, without reading them. One that is missing has no entry. */
export async function objectSizes(repository: Repository, ids: string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const args = ["cat-file", "--batch-check=%(objectname) %(objectsize)"];
  const listing = await git(shared(repository), args, { input: ids.join("\n") + "\n" });
  return new Map([...listing.matchAll(/^(\w+) (\d+)$/gm)].map(([, id, size]) => [id, Number(size)]));
}

/** The content of each of these objects, which must exist. */
export async function readObjects(repository: Repository, ids: string[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (ids.length === 0) return contents;
  const args = ["cat-file", "--batch=%(objectsize)"];
  const output = await gitBytes(shared(repository), args, { input: ids.join("\n") + "\n" });
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const end = start + Number(output.toString("latin1", at, start));
    contents.set(id, output.subarray(start, end));
    at = end + 1;
  }
  return contents;
}
