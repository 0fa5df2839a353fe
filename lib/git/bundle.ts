import { closeSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { holdObjects, makeCommit } from "./commits.ts";
import { entries, git, type GitPlace, streamGit, tryGit } from "./git.ts";
import { initBorrowing } from "./git_dirs.ts";
import { type Repository, resolveCommit, shared } from "./repository.ts";

/** The two refs of a bundle: a commit of the run's own files, and one that leads to all its commits and trees. */
const FILES = "refs/gatehouse/files";
const WORK = "refs/gatehouse/work";

const LONGEST_HEADER = 64 << 10;
/** These keep git's memory small, however large the work is. */
const FRUGAL = [
  "core.bigFileThreshold=16m",
  "core.packedGitLimit=32m",
  "core.packedGitWindowSize=8m",
  "core.deltaBaseCacheLimit=16m",
  "pack.windowMemory=32m",
  "pack.deltaCacheSize=16m",
  "pack.threads=1",
];
const MOST_UNPACKED_BYTES = 4 * 2 ** 30;

/** A bundle cannot be read because the repository lacks the commit that it builds on. */
export class MissingBase extends Error {
  constructor(readonly commit: string) {
    super(`the commit ${commit} is missing`);
  }
}

/**
 * A scratch repository in which a run is packed into a git bundle, or unpacked from one. It borrows the person's objects.
 * The run's own files, sealed tests among them, are in its folder `dir` and never enter the person's repository.
 */
export class Bundle {
  readonly #own: Repository;

  private constructor(private readonly repository: Repository, readonly dir: string) {
    this.#own = { root: dir, git_dir: join(dir, ".git") };
  }

  /** Makes an empty one in `dir`. `commit` is any of the repository's. */
  static async create(repository: Repository, dir: string, commit: string): Promise<Bundle> {
    await initBorrowing(repository, dir, commit);
    mkdirSync(join(dir, ".git/info"), { recursive: true });
    writeFileSync(join(dir, ".git/info/attributes"), "* -text -filter -ident -working-tree-encoding\n");
    return new Bundle(repository, dir);
  }

  /** Takes in those of `hashes` that name a commit or a tree, with their history back to `base`. */
  async addWork(base: string, hashes: string[]): Promise<void> {
    await holdObjects(this.#own, WORK, [base, ...hashes]);
  }

  /** Every version of the files that the work has changed since `base`, each after a line with `mark` and its path. */
  async *readWork(base: string, mark: string): AsyncGenerator<Buffer> {
    const objects = await git(this.#place, ["rev-list", "--objects", WORK, `^${base}`]);
    const input = objects.replace(/ [0-9a-f]{40,}\//g, " ") + "\n";
    yield* streamGit(this.#place, ["cat-file", `--batch=${mark}%(rest)`], { input });
  }

  /** Writes the work since `base`, and the files in the folder, as a bundle. */
  async pack(base: string, file: string): Promise<void> {
    await git(this.#place, ["add", "--all", "--force"]);
    const commit = await makeCommit(this.#own, await git(this.#place, ["write-tree"]), [], "A Gatehouse run");
    await git(this.#place, ["update-ref", FILES, commit]);
    await git(this.#place, ["bundle", "create", "--quiet", file, FILES, WORK, `^${base}`]);
  }

  /** Reads a bundle, whose every object git checks against its hash, and puts the run's files in the folder. */
  async unpack(file: string): Promise<void> {
    const { ok, stdout, stderr } = await tryGit(this.#place, ["bundle", "unbundle", file]);
    const missing = /lacks these prerequisite commits:\s+error: (\w+)/.exec(stderr);
    if (missing) throw new MissingBase(missing[1]);
    if (!ok) throw new Error(`git says: ${stderr.trim().split("\n")[0].replace(/^(error|fatal): /, "")}`);
    for (const ref of [FILES, WORK]) {
      const commit = new RegExp(`^(\\w+) ${ref}$`, "m").exec(stdout)?.[1];
      const isThere = commit !== undefined && (await tryGit(this.#place, ["update-ref", ref, commit])).ok;
      if (!isThere) throw new Error("it is a git bundle, but holds no run");
    }
    let bytes = 0;
    for (const entry of entries(await git(this.#place, ["ls-tree", "-r", "-l", "-z", FILES]))) {
      const [, size] = /^100\d+ blob \w+ +(\d+)\t/.exec(entry) ?? [];
      if (size === undefined) throw new Error(`${entry.slice(entry.indexOf("\t") + 1)} is a link, and not a file`);
      if ((bytes += Number(size)) > MOST_UNPACKED_BYTES) throw new Error("its files are over 4 GiB in all");
    }
    await this.checkTree(FILES);
    await git(this.#place, ["read-tree", "--reset", "-u", FILES]);
  }

  /** Throws `MissingBase` unless the person's repository itself has the commit. The bundle cannot vouch for it. */
  async checkBase(commit: string): Promise<void> {
    if (await resolveCommit(shared(this.repository), commit) !== commit) throw new MissingBase(commit);
  }

  /** Throws unless the commit or tree is here, and every path in it stays inside a checkout. */
  async checkTree(name: string): Promise<void> {
    const place = { ...this.#place, index: join(this.#own.git_dir, "trial-index") };
    const { ok, stderr } = await tryGit(place, ["read-tree", name]);
    const path = /invalid path '(.*)'/.exec(stderr)?.[1];
    if (!ok) throw new Error(path ? `the path ${path} leads outside the run` : `${name} is missing`);
  }

  /** Copies the work, and nothing else, into the person's repository. No ref moves there. */
  async handOverWork(): Promise<void> {
    const place = { ...shared(this.repository), config: ["protocol.file.allow=always", ...FRUGAL] };
    await git(place, ["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", this.dir, WORK]);
  }

  get #place(): GitPlace {
    return { cwd: this.dir, gitDir: this.#own.git_dir, workTree: true, config: FRUGAL };
  }
}

/** Whether a file starts as a packed `Bundle` does. */
export function isBundle(file: string): boolean {
  const [header, fd] = [Buffer.alloc(LONGEST_HEADER), openSync(file, "r")];
  try {
    readSync(fd, header);
  } finally {
    closeSync(fd);
  }
  return header.toString("latin1", 0, 3) === "# v" && header.includes(` ${FILES}\n`);
}

/** The refs below `prefix`, by the rest of their names, and their commits. */
export async function refsUnder(repository: Repository, prefix: string): Promise<Record<string, string>> {
  const listed = await git(shared(repository), ["for-each-ref", "--format=%(refname) %(objectname)", `${prefix}/`]);
  return Object.fromEntries(listed.split("\n").filter(Boolean).map((line) => line.slice(prefix.length + 1).split(" ")));
}
