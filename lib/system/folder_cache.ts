import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { constants, existsSync, mkdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { namesIn, remove, statOf, textOf } from "./files.ts";

// An entry of the cache holds an original, which is only ever copied, and a few spares: copies that came back from a
// checkout unchanged, and are moved into the next one. No checkout shares a file with the cache or with another.

/**
 * A stamp for each file and folder under some paths. It starts with the mode. A file's stamp also has its ctime, which
 * no program can set.
 */
export type Inventory = Record<string, string>;

const ORIGINAL = "original";
const SPARES = ["spare-1", "spare-2", "spare-3"];
const MOST_ENTRIES = 3;
const ABANDONED_MS = 24 * 3_600_000;

/** Makes a copy of these paths under `root` the entry's original, and drops the entries that were used longest ago. */
export async function fillEntry(entry: string, root: string, paths: string[]): Promise<void> {
  await withDraft(entry, async (draft) => {
    await copyPaths(root, join(draft, "files"), paths);
    writeFileSync(join(draft, "inventory"), JSON.stringify(inventoryOf(join(draft, "files"), paths)));
    mkdirSync(entry, { recursive: true });
    tryRename(draft, join(entry, ORIGINAL));
  });
  const cache = dirname(entry);
  const usedAt = (name: string): number => statOf(join(cache, name))?.mtimeMs ?? 0;
  const { drafts = [], entries = [] } = Object.groupBy(
    namesIn(cache).sort((a, b) => usedAt(b) - usedAt(a)),
    (name) => name.startsWith("draft-") ? "drafts" : "entries",
  );
  const abandoned = drafts.filter((name) => Date.now() - usedAt(name) > ABANDONED_MS);
  for (const name of [...abandoned, ...entries.slice(MOST_ENTRIES)]) remove(join(cache, name));
}

/** Puts the entry's paths under `root`, and returns what they hold there. Null if it is empty or has been damaged. */
export async function takeFromEntry(entry: string, root: string, paths: string[]): Promise<Inventory | null> {
  const original = join(entry, ORIGINAL);
  if (!existsSync(original)) return null;
  utimesSync(entry, new Date(), new Date());
  return await withDraft(entry, async (draft) => {
    const files = join(draft, "files");
    let inventory = SPARES.some((name) => tryRename(join(entry, name), draft)) ? intactInventory(draft, paths) : null;
    if (inventory === null) {
      remove(draft);
      await copyPaths(join(original, "files"), files, paths);
      // Check the original after copying, so that a change made during the copy is noticed too.
      if (intactInventory(original, paths) === null) {
        remove(entry);
        return null;
      }
      inventory = inventoryOf(files, paths);
    }
    movePaths(files, root, paths);
    return inventory;
  });
}

/** Moves the paths from `root` to the entry as a spare, if they still hold all of `inventory`. Anything more is removed. */
export async function returnToEntry(entry: string, root: string, paths: string[], inventory: Inventory): Promise<void> {
  if (!existsSync(entry) || SPARES.every((name) => existsSync(join(entry, name)))) return;
  const now = inventoryOf(root, paths);
  if (Object.entries(inventory).some(([path, stamp]) => now[path] !== stamp)) return;
  for (const path of Object.keys(now)) if (!Object.hasOwn(inventory, path)) remove(join(root, path));
  await withDraft(entry, (draft) => {
    movePaths(root, join(draft, "files"), paths);
    writeFileSync(join(draft, "inventory"), JSON.stringify(inventory));
    SPARES.some((name) => tryRename(draft, join(entry, name)));
  });
}

/** What these paths under `root` hold. Links are not followed. */
export function inventoryOf(root: string, paths: string[]): Inventory {
  const inventory: Inventory = {};
  const add = (path: string): void => {
    const stat = statOf(`${root}/${path}`);
    if (!stat) return;
    if (stat.isDirectory()) {
      inventory[path] = `${stat.mode}`;
      for (const name of namesIn(`${root}/${path}`).sort()) add(`${path}/${name}`);
    } else if (stat.isFile() && paths.includes(path)) {
      // This file is itself moved, which changes its ctime, so its content is hashed.
      inventory[path] = `${stat.mode} ${createHash("sha256").update(readFileSync(join(root, path))).digest("hex")}`;
    } else inventory[path] = `${stat.mode} ${stat.size} ${stat.ctimeMs}`;
  };
  paths.forEach(add);
  return inventory;
}

/** Whether a path of an inventory is a symbolic link. */
export function isLink(inventory: Inventory, path: string): boolean {
  return (parseInt(inventory[path]) & constants.S_IFMT) === constants.S_IFLNK;
}

/** The inventory of an original or a spare; null unless it is what was stored. */
function intactInventory(folder: string, paths: string[]): Inventory | null {
  const inventory = inventoryOf(join(folder, "files"), paths);
  const stored = textOf(join(folder, "inventory"));
  return JSON.stringify(inventory) === stored ? inventory : null;
}

/** Does `work` with a folder that nobody else uses. Whatever is still there afterwards is removed. */
async function withDraft<T>(entry: string, work: (draft: string) => T | Promise<T>): Promise<T> {
  const draft = join(dirname(entry), `draft-${crypto.randomUUID()}`);
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  try {
    return await work(draft);
  } finally {
    remove(draft);
  }
}

/** `cp` keeps times and links, shares blocks where the file system can, and does not hold up the engine. */
async function copyPaths(from: string, to: string, paths: string[]): Promise<void> {
  for (const path of paths.filter((path) => statOf(join(from, path)))) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    await promisify(execFile)("cp", ["-a", join(from, path), join(to, path)]);
  }
}

function movePaths(from: string, to: string, paths: string[]): void {
  for (const path of paths.filter((path) => statOf(join(from, path)))) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    renameSync(join(from, path), join(to, path));
  }
}

/** False if another process was first: it has taken `from`, or filled `to`. */
function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}
