import { homedir } from "node:os";
import { join } from "node:path";
import { hasSegment } from "../contracts/glob.ts";

/** `path` with a leading `~/` spelt out. */
export function expandHome(path: string): string {
  return path.startsWith("~/") ? join(process.env.HOME || homedir(), path.slice(2)) : path;
}

/** A path or glob in its plain form, without `./` or a last slash. Fails at `place` unless it stays in the workspace. */
export function workspacePath(written: string, place: { fail(message: string): never }): string {
  const path = written.trim();
  if (/\\[^\\*?[\]{}]/.test(path) && !/^[A-Za-z]:\\/.test(path)) {
    place.fail(`"${path}" has a backslash; separate folders with "/"`);
  }
  if (/^(?:\/|~(?:\/|$)|[A-Za-z]:[\\/])/.test(path) || hasSegment(path, "..")) {
    place.fail(`"${path}" is outside the workspace; give a path from the repository's root, without ".."`);
  }
  if (hasSegment(path, ".git")) place.fail(`"${path}" is inside .git, which is no part of the workspace`);
  if (path.startsWith("!")) place.fail(`"${path}": a glob cannot be negated; list what is included`);
  if (path.includes("\n")) place.fail("a path must be one line; write several as a list");
  const plain = path.split("/").filter((part) => part !== "" && part !== ".").join("/");
  return plain || place.fail(`"${path}" names no file; write "**" for every file`);
}
