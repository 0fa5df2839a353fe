import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { namesAsBytes, textOf } from "../system/files.ts";
import { entries, git, type GitPlace } from "./git.ts";
import { globalIgnoreFile, type Repository } from "./repository.ts";

/** Caches that count as ignored even in projects that have not thought to ignore them. */
const ALWAYS_IGNORED = ["__pycache__/", ".pytest_cache/", "node_modules/"];

/** Among ignored files, those that tools make again at will. Nobody's work is in them. */
const CACHE_FOLDER =
  /^(__pycache__|node_modules|\.(\w+[-_])?cache|\.(git|tox|nox|gradle|next|nuxt|turbo|hypothesis|nyc_output)|.*\.egg-info)$/;
const CACHE_FILE = /\.(py[co]|[oad]|obj|class|tsbuildinfo|gc(da|no))$|(^|\/)(\.coverage|\.eslintcache|\.DS_Store)$/;
const CACHE_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

/** What builds and test runs usually write. Someone may have put work there, but seldom has. */
const OUTPUT =
  /(^|\/)(dist|build|out|target|bin|obj|coverage|htmlcov|tmp|logs?)\/|\.(log|out|so|dylib|exe)$|(^|\/)(coverage|junit)[^/]*$/;

/** Beyond this many untracked files, whole folders are named: git tries every pattern on every path. */
const MOST_FILES = 200;

const globalPatterns = new Map<string, Promise<string>>();

/** Writes a file for `core.excludesFile`: the person's own patterns, common caches, and exactly these paths. */
export async function writeIgnoreFile(file: string, repository: Repository, paths: string[]): Promise<void> {
  const own = globalPatterns.get(repository.root) ?? globalIgnoreFile(repository).then((path) => textOf(path) ?? "");
  globalPatterns.set(repository.root, own);
  const literal = paths.map((path) => "/" + path.replace(/[\\*?[\] ]/g, "\\$&").replace(/[\r\n]/g, "?"));
  writeFileSync(file, namesAsBytes([await own, ...ALWAYS_IGNORED, ...literal, ""].join("\n")));
}

/** Whether an ignored folder under `root` is a cache or a virtual environment. */
export function isCacheFolder(root: string, folder: string): boolean {
  return CACHE_FOLDER.test(basename(folder)) || CACHE_MARKS.some((name) => existsSync(join(root, folder, name)));
}

/** Whether an ignored file is one that a tool makes again at will. */
export function isCacheFile(path: string): boolean {
  return CACHE_FILE.test(path);
}

/** Whether an ignored file stands where builds and test runs usually write. */
export function looksLikeOutput(path: string): boolean {
  return OUTPUT.test(path);
}

/** The files that are neither in the index nor ignored. A nested repository is one entry that ends in a slash. */
export async function untrackedFiles(place: GitPlace): Promise<string[]> {
  return entries(await git(place, ["ls-files", "-z", "--others", "--exclude-standard"]));
}

/** A short list of paths that covers every untracked file. */
export async function untrackedPaths(place: GitPlace): Promise<string[]> {
  const files = await untrackedFiles(place);
  if (files.length <= MOST_FILES) return files;
  return entries(
    await git(place, ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"]),
  );
}

/** The ignored files that are not in the index. A folder that holds nothing else is one entry that ends in a slash. */
export async function ignoredPaths(place: GitPlace): Promise<string[]> {
  return entries(await git(place, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]));
}
