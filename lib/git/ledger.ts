import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { clearPath, filesUnder, namesAsBytes, statOf, textOf, writeDurably } from "../system/files.ts";
import { entries, git, type GitPlace } from "./git.ts";
import { globalIgnoreFile, type Repository } from "./repository.ts";

interface Entries {
  /** New files and folders that commands left, and that the project does not ignore. */
  leftovers: string[];
  /** Tracked files that were replaced by the person's own versions. */
  held: string[];
  /** By path, a sign of each file's content, and whether an agent or a person has written it. */
  files: Record<string, { stamp: string; authored: boolean }>;
}

/** An agent or a person; set-up, a check or a test; or a `run` step, whose files are work unless git ignores them. */
export type Writer = "author" | "command" | "generator";

const LARGEST_HASHED = 1 << 20;
const LARGEST_STRAY = 4 << 20;
const MOST_STRAYS = 100;

/**
 * What is known of the files in a checkout that its commits leave out: ignored files, copied ones, and what commands
 * left behind. It tells those that someone wrote from those that a command did, so that no work is thrown away unseen.
 */
export class Ledger {
  #entries: Entries;
  #stored: string;

  /** `file` is where the ledger of the checkout at `root` is stored. */
  constructor(private readonly root: string, private readonly file: string) {
    this.#entries = JSON.parse(textOf(file) || '{"leftovers":[],"held":[],"files":{}}') as Entries;
    this.#stored = JSON.stringify(this.#entries);
  }

  get leftovers(): string[] {
    return this.#entries.leftovers;
  }

  get held(): string[] {
    return this.#entries.held;
  }

  /** The files that an agent or a person has written. */
  get authored(): string[] {
    return Object.entries(this.#entries.files).filter(([, { authored }]) => authored).map(([path]) => path).sort();
  }

  /** The newest small leftovers that do not look like output. A file that someone saved while a command ran is one. */
  get strays(): string[] {
    const enters = (folder: string): boolean =>
      !isCacheFolder(this.root, folder) && !looksLikeOutput(join(folder, "/"));
    return this.leftovers
      .flatMap((path) => !path.endsWith("/") ? [path] : enters(path) ? filesUnder(this.root, enters, path) : [])
      .filter((path) => !isCacheFile(path) && !looksLikeOutput(path))
      .flatMap((path) => {
        const stat = statOf(join(this.root, path));
        if (!stat?.isFile()) return [];
        const isReadable = (stat.mode & 0o400) !== 0;
        return isReadable && stat.size <= LARGEST_STRAY ? [{ path, time: stat.mtimeMs }] : [];
      })
      .sort((a, b) => b.time - a.time).slice(0, MOST_STRAYS).map(({ path }) => path);
  }

  /** Adds to the leftovers, or to the held files. */
  add(list: "leftovers" | "held", paths: string[]): void {
    this.#entries[list] = [...new Set([...this.#entries[list], ...paths])];
  }

  /** Whether a command left the file, or the folder that it is in. */
  isLeftover(path: string): boolean {
    return this.leftovers.some((entry) => entry === path || (entry.endsWith("/") && path.startsWith(entry)));
  }

  /** Drops files that commits hold from now on. */
  forget(paths: string[]): void {
    if (paths.length === 0) return;
    const gone = new Set(paths);
    this.#entries.leftovers = this.leftovers.filter((path) => !gone.has(path));
    for (const path of paths) delete this.#entries.files[path];
  }

  /** Looks at the `ignored` paths and the held files. Whatever has changed since the last look is the work of `writer`. */
  review(ignored: string[], writer: Writer): void {
    const known = new Map(Object.entries(this.#entries.files));
    const isWorthALook = (folder: string): boolean => !isCacheFolder(this.root, folder);
    const paths = ignored.flatMap((path) =>
      !path.endsWith("/") ? [path] : isWorthALook(path) ? filesUnder(this.root, isWorthALook, path) : []
    );
    const files = [...paths.filter((path) => !isCacheFile(path)), ...this.held].flatMap((path) => {
      const [stamp, before] = [this.#stampOf(path), known.get(path)];
      if (stamp === null) return [];
      const isWork = writer === "author" || (writer === "generator" && this.isLeftover(path));
      const authored = before?.authored === true || (isWork && stamp !== before?.stamp);
      return [[path, { stamp, authored }] as const];
    });
    this.#entries.files = Object.fromEntries(files);
  }

  /** Stores the ledger, if it has changed. */
  save(): void {
    const text = JSON.stringify(this.#entries);
    if (text !== this.#stored) writeDurably(this.file, this.#stored = text);
  }

  /** A leftover that is written again as it was, say by an agent that runs the tests, stays a leftover. */
  #stampOf(path: string): string | null {
    const stat = statOf(join(this.root, path));
    if (!stat?.isFile() && !stat?.isSymbolicLink()) return null;
    const byContent = stat.isFile() && stat.size <= LARGEST_HASHED && [...this.leftovers, ...this.held].includes(path);
    if (!byContent) return `${stat.size} ${stat.mtimeMs}`;
    return createHash("sha1").update(readFileSync(namesAsBytes(join(this.root, path)))).digest("base64");
  }
}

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
function isCacheFolder(root: string, folder: string): boolean {
  return CACHE_FOLDER.test(basename(folder)) || CACHE_MARKS.some((name) => existsSync(join(root, folder, name)));
}

/** Whether an ignored file is one that a tool makes again at will. */
function isCacheFile(path: string): boolean {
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
  const listed = await git(place, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
  // After a folder that has its own .gitignore, as many caches do, git lists the files in it too.
  let folder: string | undefined;
  return entries(listed).filter((path) => {
    if (folder !== undefined && path.startsWith(folder)) return false;
    if (path.endsWith("/")) folder = path;
    return true;
  });
}

/** Call this after replacing a file. Python takes its compiled copy for current if the size and the second are the same. */
export function dropBytecode(root: string, path: string): void {
  const cache = join(dirname(path), "__pycache__");
  if (path.endsWith(".py") && existsSync(join(root, cache))) clearPath(root, cache);
}
