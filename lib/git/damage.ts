import { closeSync, openSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesAsBytes, statOf } from "../system/files.ts";
import { GITLINK, parseChanges } from "./changes.ts";
import { git, type GitPlace, pathList } from "./git.ts";

const BLOCK = 4096;

/**
 * Restores the files that a power cut has emptied, cut short or lost since they were put in the index at `indexedMs`,
 * and returns their paths. An edit would have changed the file's time, or its folder's, and damage does not.
 */
export async function restoreDamaged(place: GitPlace, indexedMs: number): Promise<string[]> {
  const damaged = parseChanges(await git(place, ["diff-files", "--raw", "-z"]))
    .filter(({ oldMode }) => oldMode !== GITLINK).map(({ path }) => path)
    .filter((path) => changedAt(join(place.cwd, path)) <= indexedMs && looksUnwritten(join(place.cwd, path)));
  if (damaged.length > 0) await git(place, ["checkout-index", "--force", "-u", "-z", "--stdin"], pathList(damaged));
  return damaged;
}

/** Whether a file is missing, or ends as one does whose last blocks never reached the disk. */
function looksUnwritten(path: string): boolean {
  const stat = statOf(path);
  if (!stat?.isFile()) return stat === undefined;
  if (stat.size % BLOCK === 0) return true;
  const [fd, last] = [openSync(namesAsBytes(path), "r"), new Uint8Array(1)];
  try {
    return readSync(fd, last, 0, 1, stat.size - 1) === 1 && last[0] === 0;
  } finally {
    closeSync(fd);
  }
}

function changedAt(path: string): number {
  return statOf(path)?.ctimeMs ?? changedAt(dirname(path));
}
