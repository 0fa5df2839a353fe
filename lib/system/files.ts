import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../errors.ts";

/** Replaces a file so that a crash or a full disk leaves the old content or the new, and the new is on disk on return. */
export function writeDurably(path: string, content: string | Uint8Array, mode: number = 0o600): void {
  const temporary = path + ".new";
  const fd = fs.openSync(temporary, "w", mode);
  try {
    fs.writeFileSync(fd, content);
    fs.fsyncSync(fd);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  } finally {
    fs.closeSync(fd);
  }
  fs.renameSync(temporary, path);
  const folder = fs.openSync(dirname(path), "r");
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
}

/** The names in a folder; none if it does not exist. */
export function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return [];
    throw error;
  }
}

/** A file's text; null if there is no such file. */
export function textOf(path: string): string | null {
  try {
    return fs.readFileSync(path, "utf8");
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(errorCode(error) ?? "")) return null;
    throw error;
  }
}

/** Removes a file or a folder, if it exists, read-only folders inside it included. Links are not followed. */
export function remove(path: string): void {
  try {
    fs.rmSync(path, { recursive: true, force: true });
  } catch {
    makeRemovable(path);
    fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * Clears the way for a new file at `path` under `root`, and returns its full path. Whatever stands in the way goes, so
 * a link that an agent left cannot lead the write outside `root`.
 */
export function clearPath(root: string, path: string): string {
  let folder = root;
  for (const name of path.split("/").slice(0, -1)) {
    folder = join(folder, name);
    if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    remove(folder);
    fs.mkdirSync(folder);
  }
  remove(join(root, path));
  return join(root, path);
}

function makeRemovable(path: string): void {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  fs.chmodSync(path, 0o700);
  for (const name of fs.readdirSync(path)) makeRemovable(join(path, name));
}
