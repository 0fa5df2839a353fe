// Reads a change from git into the form that every flag's rule takes.
import { basename, dirname } from "node:path";
import { ABSENT, type FileChange } from "../../git/changes.ts";
import { filesAndNewFolders, objectSizes, readObjects } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";

/** A file as it is on one side of a change. */
interface FileText {
  /** Git's name for the content: equal for equal bytes. */
  id: string;
  size: number;
  binary: boolean;
  /** Null for a file that is binary, a link or a submodule, or that was too large to read. */
  text: string | null;
  /** Where it points, if it is a symbolic link. */
  link?: string;
}

/** One path that a run changed. A moved file is two of these: one deleted, one added. */
export interface ScannedFile {
  path: string;
  /** Null if the run added the file. */
  before: FileText | null;
  /** Null if the run deleted it. */
  after: FileText | null;
}

/** A line of a file, counted from 1. */
export interface NumberedLine {
  number: number;
  text: string;
}

/** The lines that the file has now and did not have before. A line that was only moved or indented is not new. */
export function newLines({ before, after }: ScannedFile): NumberedLine[] {
  const old = new Set(before?.text?.split("\n").map((line) => line.trim()));
  return (after?.text?.split("\n") ?? []).map((text, index) => ({ number: index + 1, text }))
    .filter(({ text }) => !old.has(text.trim()));
}

/** "added", "deleted" or "changed". */
export function whatHappened({ before, after }: ScannedFile): string {
  return before === null ? "added" : after === null ? "deleted" : "changed";
}

/** Everything that a run changed. Files inside a tool's folder, such as `node_modules`, are only counted in `folders`. */
export interface WholeChange {
  files: ScannedFile[];
  folders: BulkFolder[];
  /** How many files were left unread because the change as a whole is too large. */
  unread: number;
}

/** The most that is read of one change. Small files come first. */
const MOST_BYTES = 64 * 1024 * 1024;
/** As in git, a file is binary if it has a zero byte among this many first bytes. */
const SNIFFED = 8000;
/** Git's mode for a symbolic link. */
const LINK = "120000";

/** Reads the change between two trees or commits. It ignores git attributes, so `-diff` cannot hide a file. */
export async function readChange(repository: Repository, from: string, to: string): Promise<WholeChange> {
  const { files: all, newFolders } = await filesAndNewFolders(repository, from, to);
  const added = all.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path);
  const folders = bulkFolders(added, (folder) => !newFolders.has(folder));
  const bulk = new Set(folders.map(({ path }) => path));
  const changes = all.filter(({ path }) => !isInside(path, bulk));

  const sizes = await objectSizes(repository, [...new Set(changes.flatMap(blobsOf))]);
  const readable = [...sizes].filter(([, size]) => size <= LARGE_FILE).sort(([, a], [, b]) => a - b);
  let total = 0;
  const read = readable.filter(([, size]) => (total += size) <= MOST_BYTES).map(([id]) => id);
  const contents = await readObjects(repository, read);
  const version = (mode: string, id: string): FileText | null => {
    if (mode === ABSENT) return null;
    const bytes = contents.get(id);
    if (mode === LINK) return { id, size: 0, binary: false, text: null, link: new TextDecoder().decode(bytes) };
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

/** The objects on either side of a change, leaving out submodules. */
function blobsOf({ oldMode, oldObject, newMode, newObject }: FileChange): string[] {
  return [[oldMode, oldObject], [newMode, newObject]].filter(([mode]) => /^1[02]0/.test(mode)).map(([, id]) => id);
}

/** A file larger than this is flagged, and is not read. */
export const LARGE_FILE = 5 * 1024 * 1024;
/** This many files are more than a person reviews one by one. */
export const MANY_FILES = 20;

/** Folders that only tools write, by name. */
const TOOL_FOLDERS: [RegExp, string][] = [
  [/^(\.?venv|\.tox|\.nox|site-packages)$/, "a virtual environment"],
  [/^(node_modules|bower_components|\.pnpm-store)$/, "installed packages"],
  [/^(__pycache__|\.(pytest|mypy|ruff)_cache|\.gradle|\.bundle-cache|\.turbo)$/, "a cache"],
  [/^(\.next|\.nuxt|\.svelte-kit|\.nyc_output|htmlcov|CMakeFiles|.+\.egg-info)$/, "build output"],
];
/** Folders that people use too. One counts as output only if it holds many files, or one that a tool made. */
const OUTPUT_FOLDER = /^(dist|_?build|out|target|obj|coverage|cmake-build-.+)$/;
const PACKAGED = /\.(map|min\.js|bundle\.js|whl|tar\.gz|tgz|jar|rlib)$|^(lcov\.info|CACHEDIR\.TAG|CMakeCache\.txt)$/;
/** The extensions of files that a compiler writes. */
export const COMPILED = /\.(o|obj|a|so|dylib|dll|exe|class|pyc|test)$/;

/** A new folder that a tool made, and what it is. */
export interface BulkFolder {
  path: string;
  what: string;
  files: number;
}

/**
 * The folders among newly `added` paths that hold an environment, packages or build output. A project that already
 * keeps such a folder under version control (`existed`) may add to it.
 */
export function bulkFolders(added: string[], existed: (folder: string) => boolean): BulkFolder[] {
  const contents = new Map<string, string[]>();
  for (const path of added) {
    for (let folder = dirname(path); folder !== "." && !existed(folder); folder = dirname(folder)) {
      const paths = contents.get(folder) ?? [];
      contents.set(folder, paths);
      paths.push(path);
    }
  }
  const found = new Map<string, BulkFolder>();
  for (const [path, paths] of [...contents].sort(([a], [b]) => a.length - b.length)) {
    const what = describeFolder(path, paths);
    if (what && !isInside(path, found)) found.set(path, { path, what, files: paths.length });
  }
  return [...found.values()];
}

/** Whether `path` lies in one of the folders. */
function isInside(path: string, folders: { has(folder: string): boolean }): boolean {
  const parent = dirname(path);
  return parent !== "." && (folders.has(parent) || isInside(parent, folders));
}

function describeFolder(folder: string, paths: string[]): string | undefined {
  const name = basename(folder);
  if (paths.includes(`${folder}/pyvenv.cfg`)) return "a virtual environment";
  if (name === "vendor" && paths.length >= MANY_FILES) return "a copy of other projects' code";
  if (!OUTPUT_FOLDER.test(name)) return TOOL_FOLDERS.find(([pattern]) => pattern.test(name))?.[1];
  const made = paths.some((path) => PACKAGED.test(basename(path)) || COMPILED.test(path));
  return name === "dist" || made || paths.length >= MANY_FILES ? "build output" : undefined;
}
