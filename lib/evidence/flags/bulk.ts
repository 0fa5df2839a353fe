import { basename, dirname } from "node:path";
import { count } from "../../text/format.ts";
import type { Flag } from "../evidence.ts";
import type { ChangedFile } from "./change.ts";

const MIB = 1024 * 1024;
/** A file larger than this is flagged, and is not read. */
export const LARGE_FILE = 5 * MIB;
const MANY_FILES = 20;

/** Folders that only tools write, by name. */
const TOOL_FOLDERS: [RegExp, string][] = [
  [/^(\.?venv|\.tox|\.nox|site-packages)$/, "a virtual environment"],
  [/^(node_modules|bower_components|\.pnpm-store)$/, "installed packages"],
  [/^(__pycache__|\.(pytest|mypy|ruff)_cache|\.gradle|\.parcel-cache|\.turbo)$/, "a cache"],
  [/^(\.next|\.nuxt|\.svelte-kit|\.nyc_output|htmlcov|CMakeFiles|.+\.egg-info)$/, "build output"],
];
/** Folders that people use too. One counts as output only if it holds many files, or one that a tool made. */
const OUTPUT_FOLDER = /^(dist|_?build|out|target|obj|coverage|cmake-build-.+)$/;
const PACKAGED = /\.(map|min\.js|bundle\.js|whl|tar\.gz|tgz|jar|rlib)$|^(lcov\.info|CACHEDIR\.TAG|CMakeCache\.txt)$/;
const COMPILED = /\.(o|obj|a|so|dylib|dll|exe|class|pyc|test)$/;
const LOCK_FILE = /(\.lock|[.-]lock\.(json|ya?ml)|^go\.sum|^npm-shrinkwrap\.json)$/;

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
export function isInside(path: string, folders: { has(folder: string): boolean }): boolean {
  const parent = dirname(path);
  return parent !== "." && (folders.has(parent) || isInside(parent, folders));
}

/**
 * Flags for what nobody can review: the `folders` that tools made, and among the other `files` compiled programs, large
 * files and mass deletion. A test may have any binary file as its data.
 */
export function bulkFlags(files: ChangedFile[], folders: BulkFolder[], isTest: (path: string) => boolean): Flag[] {
  const flag = (path: string, message: string): Flag => ({ kind: "bulk", path, message });
  const compiled = files.filter((file) => isCompiled(file) && !isTest(file.path));
  const large = files.filter((file) => hasBecomeLarge(file) && !compiled.includes(file));
  const deleted = deletedForGood(files);
  return [
    ...folders.map(({ path, what, files }) =>
      flag(path, `${what} ${what.endsWith("s") ? "were" : "was"} added (${count(files, "file")})`)
    ),
    ...compiled.map(({ path }) => flag(path, "a compiled file was added")),
    ...large.map(({ path, after }) =>
      flag(path, `a large file was added (${((after?.size ?? 0) / MIB).toFixed(1)} MiB)`)
    ),
    ...deleted.length >= MANY_FILES ? [flag(commonFolder(deleted), `${deleted.length} files were deleted`)] : [],
  ];
}

function describeFolder(folder: string, paths: string[]): string | undefined {
  const name = basename(folder);
  if (paths.includes(`${folder}/pyvenv.cfg`)) return "a virtual environment";
  if (name === "vendor" && paths.length >= MANY_FILES) return "a copy of other projects' code";
  if (!OUTPUT_FOLDER.test(name)) return TOOL_FOLDERS.find(([pattern]) => pattern.test(name))?.[1];
  const made = paths.some((path) => PACKAGED.test(basename(path)) || COMPILED.test(path));
  return name === "dist" || made || paths.length >= MANY_FILES ? "build output" : undefined;
}

/** Compilers on Unix give a program no extension. */
function isCompiled({ path, before, after }: ChangedFile): boolean {
  if (before !== null || after === null || !after.binary) return false;
  return COMPILED.test(path) || basename(path) === "a.out" || !basename(path).includes(".");
}

function hasBecomeLarge({ path, before, after }: ChangedFile): boolean {
  return (after?.size ?? 0) > LARGE_FILE && (before?.size ?? 0) <= LARGE_FILE && !LOCK_FILE.test(basename(path));
}

/** A deleted file was moved if a new one has its content, or its name but for the extension. */
function deletedForGood(files: ChangedFile[]): string[] {
  const stem = (path: string): string => basename(path).replace(/(?<=.)\.[^.]*$/, "");
  const arrived = new Set(files.flatMap(({ path, before, after }) => !before && after ? [after.id, stem(path)] : []));
  return files.filter(({ path, before, after }) =>
    before && !after && !arrived.has(before.id) && !arrived.has(stem(path))
  )
    .map(({ path }) => path);
}

function commonFolder(paths: string[]): string {
  let folder = dirname(paths[0]);
  while (folder !== "." && !paths.every((path) => path.startsWith(`${folder}/`))) folder = dirname(folder);
  return folder === "." ? "" : folder;
}
