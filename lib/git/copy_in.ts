import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { GatehouseError } from "../errors.ts";
import { clearPath, namesIn } from "../system/files.ts";
import { warn } from "../text/warnings.ts";
import { GITLINK } from "./changes.ts";
import { entries, git, type GitPlace, tryGit } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Copies these paths from the person's checkout to `dir`, and returns those that it does not have. */
export function copyIn(repository: Repository, dir: string, paths: string[]): string[] {
  const present = paths.filter((path) => existsSync(join(repository.root, path)));
  const copies = present.map((path) => {
    const [source, copy] = [realpathSync(join(repository.root, path)), clearPath(dir, path.replace(/\/+$/, ""))];
    cpSync(source, copy, { recursive: true, verbatimSymlinks: true });
    return { source, copy };
  });
  // Only now, because a link may lead into another of the copies.
  for (const { source, copy } of copies) {
    for (const link of linksUnder(copy)) fixLink(join(source, relative(copy, link)), link, dir);
  }
  return paths.filter((path) => !present.includes(path));
}

/** Those of `paths` that the person's checkout has, and of which git tracks nothing there. */
export async function untrackedAmong({ root }: Repository, paths: string[]): Promise<string[]> {
  const present = paths.filter((path) => existsSync(join(root, path)));
  if (present.length === 0) return [];
  const tops = present.map((path) => path.split("/")[0]);
  const tracked = entries(await git({ cwd: root }, ["ls-files", "-z", "--", ...tops]));
  // A tracked link may stand in place of one of a path's folders.
  const overlap = (a: string, b: string): boolean => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
  return present.filter((path) => !tracked.some((other) => overlap(path, other)));
}

function linksUnder(folder: string): string[] {
  if (!statSync(folder).isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isSymbolicLink() ? [path] : entry.isDirectory() ? linksUnder(path) : [];
  });
}

/**
 * A relative link that leads to something in the checkout `dir` stays as it is. One whose target did not come along is
 * replaced: by a copy if that is a file, and by a link to where it lies if it is a folder, which may be huge.
 */
function fixLink(original: string, link: string, dir: string): void {
  const target = readlinkSync(link);
  const staysInside = resolve(dirname(link), target).startsWith(`${dir}/`);
  if (isAbsolute(target) || (staysInside && existsSync(link)) || !existsSync(original)) return;
  const real = realpathSync(original);
  unlinkSync(link);
  if (statSync(real).isFile()) cpSync(real, link);
  else symlinkSync(real, link);
}

/** The submodules in a commit. `.gitmodules` does not name a repository that was committed by accident. */
export async function gitlinksIn(place: GitPlace, commit: string): Promise<string[]> {
  return entries(await git(place, ["ls-tree", "-r", "-d", "-z", commit])).filter((entry) => entry.startsWith(GITLINK))
    .map((entry) => entry.slice(entry.indexOf("\t") + 1));
}

/** The submodules, declared or among `gitlinks`, that hold uncommitted work. */
export async function dirtySubmodules(place: GitPlace, gitlinks: string[]): Promise<string[]> {
  const dirty: string[] = [];
  for (const path of new Set([...(await submodulesOf(place.cwd)).map(({ path }) => path), ...gitlinks])) {
    if (await isDirty(place, path)) dirty.push(path);
  }
  return dirty;
}

/** The submodules that could not be fetched. Each further try could wait minutes for the network. */
const unreachable = new Set<string>();

/**
 * Checks out the submodules of a new checkout, at every depth. Each is cloned from the person's own copy in `source`
 * where they have one, so no network is needed. The repository's configuration is not written. The others stay empty,
 * as they are for the person, unless it `mayFetch` them and can.
 */
export async function initialiseSubmodules(source: string, dir: string, mayFetch: boolean): Promise<void> {
  for (const { name, path } of await submodulesOf(dir)) {
    if (!(await tryGit({ cwd: dir }, ["ls-files", "--error-unmatch", "--", `:(literal)${path}`])).ok) continue;
    const own = join(source, path);
    const local = existsSync(join(own, ".git")) ? [`submodule.${name}.url=${own}`, "protocol.file.allow=always"] : [];
    if (local.length === 0 && (!mayFetch || unreachable.has(own))) continue;
    const place = { cwd: dir, config: [`submodule.${name}.active=true`, ...local] };
    const update = ["submodule", "--quiet", "update", "--checkout", "--", `:(literal)${path}`];
    const { ok, stderr } = await tryGit(place, update);
    const fix = "fetch it in your own checkout, with: git submodule update --init --recursive";
    if (ok) await initialiseSubmodules(own, join(dir, path), mayFetch);
    else if (local.length > 0) {
      throw new GatehouseError(`The submodule ${path} could not be checked out: ${stderr.trim()}\nFirst ${fix}`);
    } else {
      unreachable.add(own);
      mkdirSync(clearPath(dir, path));
      warn(`The submodule ${path} could not be fetched, and stays empty. If the work needs it, ${fix}`);
    }
  }
}

async function isDirty(place: GitPlace, path: string): Promise<boolean> {
  const dir = join(place.cwd, path);
  if (existsSync(join(dir, ".git"))) {
    const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
    return (await tryGit({ cwd: dir, drivers: place.drivers }, status)).stdout !== "";
  }
  // Without its .git it is still a submodule to git, which passes over the files in it.
  return namesIn(dir).length > 0 &&
    (await tryGit(place, ["ls-files", "--stage", "--", `:(literal)${path}`])).stdout.startsWith(GITLINK);
}

/** The submodules that `.gitmodules` in `dir` declares. */
async function submodulesOf(dir: string): Promise<{ name: string; path: string }[]> {
  if (!existsSync(join(dir, ".gitmodules"))) return [];
  const args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"];
  return entries((await tryGit({ cwd: dir }, args)).stdout).map((entry) => {
    const [key, path] = entry.split("\n");
    return { name: key.slice("submodule.".length, -".path".length), path };
  });
}
