// Reading, writing and removing files: durably where a crash matters, and with names that need not be UTF-8.

import { isUtf8 } from "node:buffer";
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
    flushDrive(fd);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  } finally {
    fs.closeSync(fd);
  }
  fs.renameSync(temporary, path);
  flush(dirname(path));
}

/** Puts a file's content, or a folder's list of names, on disk. A link, or a path that is not there, has none. */
export function flush(path: string): void {
  const stat = statOf(path);
  if (!stat?.isFile() && !stat?.isDirectory()) return;
  const fd = fs.openSync(namesAsBytes(path), "r");
  try {
    fs.fsyncSync(fd);
    // A file is always followed by its folder, and emptying the drive's cache once covers both.
    if (stat.isDirectory()) flushDrive(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** The part of `bun:ffi` that is used here. */
interface BunFfi {
  dlopen(library: string, functions: object): { symbols: { fcntl(fd: number, command: number): number } };
}

const F_FULLFSYNC = 51;
let libSystem: ReturnType<BunFfi["dlopen"]> | undefined;

/**
 * On macOS, fsync leaves the data in the drive's cache. Deno empties that too, but Bun does not. A file system that cannot,
 * such as a network share, returns an error, and fsync is then the best that there is.
 */
function flushDrive(fd: number): void {
  if (process.platform !== "darwin" || process.versions.bun === undefined) return;
  libSystem ??= (process.getBuiltinModule("bun:ffi") as BunFfi)
    .dlopen("libSystem.B.dylib", { fcntl: { args: ["i32", "i32"], returns: "i32" } });
  libSystem.symbols.fcntl(fd, F_FULLFSYNC);
}

/** Puts these files under `root` on disk, and every folder that leads to them. */
export function flushPaths(root: string, paths: string[]): void {
  const withFolders = paths.flatMap((path) =>
    path.split("/").map((_, index, names) => names.slice(0, index + 1).join("/"))
  );
  for (const path of new Set([...withFolders.reverse(), "."])) flush(join(root, path));
}

/** What is at `path`, without following a link; undefined if nothing is. */
export function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(namesAsBytes(path));
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Every file and link under `root`. Folders for which `enters` is false are skipped. */
export function filesUnder(
  root: string,
  enters: (folder: string) => boolean = () => true,
  folder: string = "",
): string[] {
  return namesIn(join(root, folder)).map((name) => join(folder, name)).flatMap((path) =>
    !statOf(join(root, path))?.isDirectory() ? [path] : enters(path) ? filesUnder(root, enters, path) : []
  );
}

/** Copies a file or a link, making its folder if need be. The copy is on disk on return. */
export function copyDurably(source: string, target: string, mode?: number): void {
  const [from, to] = [namesAsBytes(source), namesAsBytes(target)];
  fs.mkdirSync(namesAsBytes(dirname(target)), { recursive: true });
  if (statOf(source)?.isSymbolicLink()) {
    fs.rmSync(to, { force: true });
    fs.symlinkSync(fs.readlinkSync(from), to);
  } else fs.copyFileSync(from, to, mode);
  for (const path of [target, dirname(target)]) flush(path);
}

/** The names in a folder; none if it does not exist. */
export function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(namesAsBytes(folder), "buffer").map((name) => namesAsText(Buffer.from(name)));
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

// A file's name is bytes, and need not be UTF-8. To keep such a name in a string, each of its non-ASCII bytes is
// stored as a lone surrogate, which real text never has.

const ESCAPE = 0xdc00;

/** Zero-separated names as text, with nothing lost. */
export function namesAsText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").split("\0").map((name) => {
    const own = Buffer.from(name, "latin1");
    return isUtf8(own)
      ? own.toString()
      : name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
  }).join("\0");
}

/** The bytes that `namesAsText` was given. Text that is all Unicode stays a string. */
export function namesAsBytes(text: string): string | Buffer {
  if (text.isWellFormed()) return text;
  const parts = text.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, index) => Buffer.from(index % 2 ? Uint8Array.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}
