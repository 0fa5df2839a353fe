import { createHash } from "node:crypto";
import { posix } from "node:path";
import { readBytes, UnreadableError } from "../text/decode.ts";
import type { Artifact, Fingerprints } from "./contract.ts";
import { expand } from "./glob.ts";
import { resolveInside } from "./workspace_file.ts";

/** A file that cannot be read is known by the reason, so that making one still counts as producing something. */
function hashOf(root: string, path: string): string {
  try {
    return createHash("sha256").update(readBytes(resolveInside(root, path))).digest("hex");
  } catch (error) {
    if (error instanceof UnreadableError) return error.reason;
    throw error;
  }
}

/** The content hash of every file that `artifacts` match. Clocks play no part. */
export function fingerprint(root: string, artifacts: Artifact[]): Fingerprints {
  const paths = new Set(artifacts.flatMap((artifact) => expand(root, artifact.path)));
  return Object.fromEntries([...paths].map((path) => [path, hashOf(root, path)]));
}

/** The files of `now` whose content differs from `before`, or which are among the relative paths `reported`. */
export function writtenSince(before: Fingerprints, now: Fingerprints, reported: string[]): string[] {
  const written = new Set(reported.map((path) => posix.normalize(path)));
  return Object.keys(now).filter((path) => now[path] !== before[path] || written.has(path)).sort();
}
