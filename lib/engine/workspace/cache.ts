import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expand } from "../../contracts/glob.ts";
import { describeError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import { cacheFolder } from "../../store/folders.ts";
import { filesUnder, namesAsBytes, remove, statOf, textOf } from "../../system/files.ts";
import {
  fillEntry,
  type Inventory,
  inventoryOf,
  isLink,
  returnToEntry,
  takeFromEntry,
} from "../../system/folder_cache.ts";
import { installedInHome } from "../../system/sandbox/caches.ts";
import { listSome } from "../../text/format.ts";
import type { Run } from "../run.ts";
import { SHARE_ADVICE } from "../sandbox.ts";

/** What a checkout holds of the cache's entry `name`. */
export interface Lease {
  name: string;
  paths: string[];
  inventory: Inventory;
}

/** Where installers write the path of what they install. */
const MAY_HOLD_PATH = /(^|\/)\.?bin\/[^/]+$|\.(pth|egg-link)$/;
const LARGEST_SCRIPT = 64 << 10;

/**
 * Gives a checkout what set-up makes: from `workspace.cache` if that has it, else by doing `install`. Only an install on
 * untouched code fills the cache, so nothing that an agent wrote gets into it. A cache that fails costs only time.
 */
export async function throughCache(run: Run, checkout: Checkout, install: () => Promise<void>): Promise<Lease | null> {
  const paths = run.settings.workspace.cache?.paths ?? [];
  const isVacant = paths.every((path) => !statOf(join(checkout.dir, path)) && isInside(checkout, path));
  const name = isVacant ? entryName(run, checkout) : null;
  if (name === null) return await install().then(() => null);

  const entry = join(cacheFolder(run.dir), name);
  const inventory = await takeFromEntry(entry, checkout.dir, paths).catch((error: unknown) => {
    for (const path of paths) remove(join(checkout.dir, path));
    return giveUp(run, describeError(error));
  });
  if (inventory) return { name, paths, inventory };

  const before = await untouchedFiles(run, checkout);
  await install();
  if (before === null) return null;
  const made = inventoryOf(checkout.dir, paths);
  const problem = await whyIncomplete(run, checkout, paths, before) ?? whyUnusable(checkout, paths, made) ??
    await fillEntry(entry, checkout.dir, paths).then(() => null, describeError);
  return problem === null ? { name, paths, inventory: made } : giveUp(run, problem);
}

/** Lets the next checkout have what this one, which is about to go, has left unchanged. */
export async function returnLease(run: Run, checkout: Checkout, { name, paths, inventory }: Lease): Promise<void> {
  if (!paths.every((path) => isInside(checkout, path))) return;
  // Without this spare, the next checkout gets a copy.
  await returnToEntry(join(cacheFolder(run.dir), name), checkout.dir, paths, inventory).catch(() => {});
}

/** A hash of all that set-up's result is taken to depend on; null if there is no cache. */
function entryName(run: Run, { dir }: Checkout): string | null {
  const { setup, cache } = run.settings.workspace;
  if (!cache) return null;
  const files = cache.key.flatMap((pattern) => expand(dir, pattern));
  if (files.length === 0) return giveUp(run, `no file matches its key, ${cache.key.join(", ")}`);
  const hash = createHash("sha256").update(JSON.stringify([process.platform, process.arch, setup, cache.paths]));
  for (const path of files) {
    const stat = statOf(join(dir, path));
    if (!stat?.isFile()) return giveUp(run, `${path}, in its key, is not a regular file`);
    hash.update(`${path}\0${stat.size}\0`).update(readFileSync(join(dir, path)));
  }
  return hash.digest("hex").slice(0, 32);
}

/** The paths that git leaves out of a checkout which has the run's base and no one's work; null for any other. */
async function untouchedFiles(run: Run, checkout: Checkout): Promise<string[] | null> {
  const { changed, ignored } = await checkout.compare(run.state.repository.base);
  return changed.length === 0 && checkout.uncommitted.length === 0 ? ignored : null;
}

/** Why a copy of `paths` would lack some of what set-up has just written; null if it would not. */
async function whyIncomplete(
  run: Run,
  checkout: Checkout,
  paths: string[],
  before: string[],
): Promise<string | null> {
  const { dir } = checkout;
  const installed = installedInHome(dir);
  if (installed.length > 0) return `set-up also writes ${listSome(installed, 5)}. ${SHARE_ADVICE}`;
  const isCached = (path: string): boolean => paths.some((own) => `${path}/`.startsWith(`${own}/`));
  const { changed, ignored } = await checkout.compare(run.state.repository.base);
  // git names a folder that holds only ignored files as one entry, and that may be above a cached path.
  const opened = (path: string): string[] =>
    !isCached(path) && paths.some((own) => own.startsWith(path)) && path.endsWith("/")
      ? filesUnder(dir, (folder) => !isCached(folder), path)
      : [path];
  const others = [...changed, ...ignored.filter((path) => !before.includes(path)).flatMap(opened)]
    .filter((path) => !isCached(path));
  return others.length > 0 ? `set-up also writes ${listSome(others, 5)}, which its paths do not list` : null;
}

/** Why what set-up has `made` would be of no use in another checkout; null if it would work there. */
function whyUnusable({ dir }: Checkout, paths: string[], made: Inventory): string | null {
  if (Object.keys(made).length === 0) return `set-up makes none of its paths, ${paths.join(", ")}`;
  const namesCheckout = (path: string): boolean => {
    if (isLink(made, path)) return readlinkSync(namesAsBytes(join(dir, path))).startsWith(dir);
    const stat = MAY_HOLD_PATH.test(path) ? statOf(join(dir, path)) : undefined;
    return stat?.isFile() === true && stat.size <= LARGEST_SCRIPT && textOf(join(dir, path))?.includes(dir) === true;
  };
  const tied = Object.keys(made).find(namesCheckout);
  return tied === undefined ? null : `${tied} holds the path of its checkout, and would not work in another`;
}

/** Whether the way to `path` has no link, which could lead out of the checkout. */
function isInside(checkout: Checkout, path: string): boolean {
  const parent = dirname(path);
  return parent === "." || (statOf(join(checkout.dir, parent))?.isDirectory() !== false && isInside(checkout, parent));
}

function giveUp(run: Run, reason: string): null {
  run.warnOnce([`workspace.cache is not used, since ${reason}.`]);
  return null;
}
