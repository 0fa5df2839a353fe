import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { GatehouseError } from "../errors.ts";
import type { SuiteId } from "../evidence/report.ts";
import { filesUnder, remove, writeDurably } from "../system/files.ts";
import type { SealedFile } from "../verify/suite.ts";

/** A suite is tests, not a data set: beyond this it is refused. */
const MOST_SEALED_BYTES = 64 << 20;

/** The folder of all that the builder must not see: a sealer's `tests/`, `recheck/`, `history/` and `transcripts/`. */
export function vaultFolder(runDir: string, by?: string): string {
  return join(runDir, "vault", by === undefined ? "" : `by-${by}`);
}

/** The folder of a suite. It stays with the run after Delivery. */
function folderOf(runDir: string, { by, isRecheck }: Omit<SuiteId, "hash">): string {
  return join(vaultFolder(runDir, by), isRecheck ? "recheck" : "tests");
}

/** The regular files among `paths`; null if together they are too large. Links are not followed. */
export function collectFiles(root: string, paths: string[]): SealedFile[] | null {
  const found = paths.map((path) => ({ path, stat: fs.lstatSync(join(root, path)) })).filter(({ stat }) =>
    stat.isFile()
  );
  if (found.reduce((sum, { stat }) => sum + stat.size, 0) > MOST_SEALED_BYTES) return null;
  return found.map(({ path, stat }) => ({
    path,
    content: fs.readFileSync(join(root, path)),
    executable: (stat.mode & 0o100) !== 0,
  }));
}

/** A hash of every file's path, executable bit and content, as "sha256:…". */
export function hashFiles(files: SealedFile[]): string {
  const hash = createHash("sha256");
  for (const { path, content, executable } of files.toSorted((a, b) => a.path < b.path ? -1 : 1)) {
    hash.update(`${path}\0${executable ? "x" : "-"}${content.length}\0`).update(content);
  }
  return "sha256:" + hash.digest("hex");
}

/** Makes `files` the sealed tests, in place of any earlier ones. */
export function storeFiles(runDir: string, suite: Omit<SuiteId, "hash">, files: SealedFile[]): void {
  const folder = folderOf(runDir, suite);
  remove(folder);
  for (const file of files) {
    fs.mkdirSync(dirname(join(folder, file.path)), { recursive: true, mode: 0o700 });
    writeDurably(join(folder, file.path), file.content, file.executable ? 0o700 : 0o600);
  }
}

/** The sealed tests, if they are still the ones that `hash` was taken of. */
export function openVault(runDir: string, { hash, ...suite }: SuiteId): SealedFile[] {
  const folder = folderOf(runDir, suite);
  const paths = filesUnder(folder);
  const files = collectFiles(folder, paths);
  if (files !== null && files.length === paths.length && hashFiles(files) === hash) return files;
  throw new GatehouseError(
    `The sealed tests in the vault, ${folder}, have changed: their hash is no longer ${hash}. Put them back and resume, ` +
      "or seal anew with: gatehouse rewind --to PHASE",
  );
}
