import { ABSENT, type FileChange } from "../../git/changes.ts";
import { filesAndNewFolders, objectSizes, readObjects } from "../../git/contents.ts";
import type { Repository } from "../../git/repository.ts";
import { type BulkFolder, bulkFolders, isInside, LARGE_FILE } from "./bulk.ts";
import type { ChangedFile, Version } from "./change.ts";

/** All that a run has changed. What lies in a folder that a tool made is not among the `files`. */
export interface WholeChange {
  files: ChangedFile[];
  folders: BulkFolder[];
  /** How many files were left unread because the change as a whole is too large. */
  unread: number;
}

/** The most that is read of one change. Small files come first. */
const MOST_BYTES = 64 * 1024 * 1024;
/** Git itself takes a file for binary if it has a zero byte this early. */
const SNIFFED = 8000;

/** Reads the change between two trees or commits. Git attributes play no part, so they can hide nothing. */
export async function readChange(repository: Repository, from: string, to: string): Promise<WholeChange> {
  const { files: all, newFolders } = await filesAndNewFolders(repository, from, to);
  const added = all.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path);
  const folders = bulkFolders(added, (folder) => !newFolders.has(folder));
  const bulk = new Set(folders.map(({ path }) => path));
  const changes = all.filter(({ path }) => !isInside(path, bulk));

  const sizes = await objectSizes(repository, [...new Set(changes.flatMap(regularFiles))]);
  const readable = [...sizes].filter(([, size]) => size <= LARGE_FILE).sort(([, a], [, b]) => a - b);
  let total = 0;
  const read = readable.filter(([, size]) => (total += size) <= MOST_BYTES).map(([id]) => id);
  const contents = await readObjects(repository, read);
  const version = (mode: string, id: string): Version | null => {
    if (mode === ABSENT) return null;
    const bytes = contents.get(id);
    const binary = bytes?.subarray(0, SNIFFED).includes(0) ?? false;
    return { id, size: sizes.get(id) ?? 0, binary, text: bytes && !binary ? new TextDecoder().decode(bytes) : null };
  };
  const files = changes.map(({ path, oldMode, oldObject, newMode, newObject }) => ({
    path,
    before: version(oldMode, oldObject),
    after: version(newMode, newObject),
  }));
  return { files, folders, unread: readable.length - read.length };
}

/** The objects on either side of a change, leaving out links and submodules. */
function regularFiles({ oldMode, oldObject, newMode, newObject }: FileChange): string[] {
  return [[oldMode, oldObject], [newMode, newObject]].filter(([mode]) => mode.startsWith("100")).map(([, id]) => id);
}
