import { writeFileSync } from "node:fs";
import { textOf } from "../system/files.ts";
import { entries, git, type Place } from "./git.ts";
import { globalIgnoreFile, type Repository } from "./repository.ts";

/** The name, in a linked worktree's git directory, of the file that `writeIgnoreFile` writes for it. */
export const IGNORE_FILE = "gatehouse-ignore";

/** Caches that running tests leaves behind, in projects that have not thought to ignore them. */
const CACHES = ["__pycache__/", ".pytest_cache/", "node_modules/"];

/** Beyond this many untracked files, whole folders are named: git tries every pattern on every path. */
const MOST_FILES = 200;

/** Writes a file for `core.excludesFile`: the person's own patterns, common caches, and exactly these paths. */
export function writeIgnoreFile(file: string, repository: Repository, paths: string[]): void {
  const literal = paths.map((path) => "/" + path.replace(/[\\*?[\] ]/g, "\\$&").replace(/[\r\n]/g, "?"));
  writeFileSync(file, [textOf(globalIgnoreFile(repository)) ?? "", ...CACHES, ...literal, ""].join("\n"));
}

/** The files that are neither in the index nor ignored. A nested repository is one entry that ends in a slash. */
export function untrackedFiles(place: Place): string[] {
  return entries(git(place, ["ls-files", "-z", "--others", "--exclude-standard"]));
}

/** A short list of paths that covers every untracked file. */
export function untrackedPaths(place: Place): string[] {
  const files = untrackedFiles(place);
  if (files.length <= MOST_FILES) return files;
  return entries(
    git(place, ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"]),
  );
}
