import { lstatSync, mkdirSync, readlinkSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { clearPath } from "../files.ts";
import type { Mount, Mounts } from "./mounts.ts";

/**
 * Readies the folder that takes the place of the home folder, and returns the mounts that are left for bubblewrap to
 * make. An earlier process could write there, so every mount point is made here, where no link is followed.
 */
export function prepareHome(mounts: Mounts, files: Record<string, string>): [string, Mount][] {
  const all = mounts.ordered();
  const [home, own] = all.find(([, mount]) => mount.is === "home") ?? [];
  if (home === undefined || own?.is !== "home") return all;
  mkdirSync(own.from, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(files)) {
    if (!mounts.has(join(home, name)) && !isPlain(own.from, name, "isFile")) {
      writeFileSync(clearPath(own.from, name), text);
    }
  }
  return all.filter(([at, mount]) => {
    if (at === home || mounts.around(dirname(at)).at !== home) return true;
    makePlace(own.from, relative(home, at), at, mount);
    return mount.is !== "link";
  });
}

function makePlace(home: string, path: string, at: string, mount: Mount): void {
  if (mount.is === "link") {
    const isRight = isPlain(home, path, "isSymbolicLink") && readlinkSync(join(home, path)) === mount.to;
    if (!isRight) symlinkSync(mount.to, clearPath(home, path));
  } else if (statSync(at).isDirectory()) {
    if (!isPlain(home, path, "isDirectory")) mkdirSync(clearPath(home, path));
  } else if (!isPlain(home, path, "isFile")) writeFileSync(clearPath(home, path), "");
}

/** Whether `path` is of this type, and reached through real folders only. */
function isPlain(home: string, path: string, type: "isFile" | "isDirectory" | "isSymbolicLink"): boolean {
  return (dirname(path) === "." || isPlain(home, dirname(path), "isDirectory")) &&
    (lstatSync(join(home, path), { throwIfNoEntry: false })?.[type]() ?? false);
}
