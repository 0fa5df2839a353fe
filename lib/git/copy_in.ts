import {
  cpSync,
  existsSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { clearPath } from "../system/files.ts";
import { entries, git } from "./git.ts";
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
    for (const link of linksUnder(copy)) mendLink(join(source, relative(copy, link)), link, dir);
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
function mendLink(original: string, link: string, dir: string): void {
  const target = readlinkSync(link);
  const staysInside = resolve(dirname(link), target).startsWith(`${dir}/`);
  if (isAbsolute(target) || (staysInside && existsSync(link)) || !existsSync(original)) return;
  const real = realpathSync(original);
  unlinkSync(link);
  if (statSync(real).isFile()) cpSync(real, link);
  else symlinkSync(real, link);
}
