import {
  closeSync,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Finding } from "../contracts/contract.ts";
import { flush, namesAsBytes, remove, statOf, textOf } from "../system/files.ts";
import { disposeSandbox } from "../system/sandbox/policy.ts";
import { changesBetween, GITLINK, isRunDocument, parseChanges, RUN_FOLDER } from "./changes.ts";
import { type TreeEntry, treeWith } from "./commits.ts";
import { copyIn, dirtySubmodules, gitlinksIn, initialiseSubmodules } from "./copy_in.ts";
import { entries, git, type GitPlace, pathList, tryGit } from "./git.ts";
import {
  addLinked,
  detachAt,
  initBorrowing,
  isReadable,
  isRegistered,
  linkedGitDir,
  returnToBranch,
  unregister,
} from "./git_dirs.ts";
import { dropBytecode, ignoredPaths, untrackedFiles } from "./ledger.ts";
import type { Repository } from "./repository.ts";
import { Snapshots } from "./snapshots.ts";

/** What a checkout is. */
interface CheckoutSpec {
  repository: Repository;
  dir: string;
  /** A linked worktree of the person's repository, on a branch or detached. Otherwise it is a repository of its own. */
  linked?: { branch: string | null };
  /** The paths that are copied in from the person's checkout. They are never committed. */
  copied: string[];
  /** A stranger wrote its `.gitmodules`, so the addresses there get none of the person's credentials. */
  isStrangers?: boolean;
  /** The last accepted commit. */
  head(): string;
}

/** git compares the times of files in whole seconds. */
const CLOCK_TICK_MS = 1050;

/** A folder with the files of a commit, in which agents and commands work. It may not exist yet. */
export class Checkout {
  readonly dir: string;
  readonly repository: Repository;
  readonly #spec: CheckoutSpec;
  readonly #gitDir: string;
  readonly #records: string;
  #known: Snapshots | null = null;

  constructor(spec: CheckoutSpec) {
    const { repository, dir, linked } = this.#spec = spec;
    this.dir = dir;
    this.repository = repository;
    this.#gitDir = linked ? linkedGitDir(repository, dir) : repository.git_dir;
    // The records are kept where whoever works in the checkout does not look.
    this.#records = linked ? join(this.#gitDir, "gatehouse-") : `${dir}.git/`;
  }

  /** Whether the files and git's records of them are there. */
  exists(): boolean {
    return existsSync(this.dir) && existsSync(this.#records + "index") &&
      (!this.#spec.linked || isRegistered(this.repository, this.dir));
  }

  /**
   * Checks out the last accepted commit, in place of whatever was there. It takes over the tracked files of `donor`, a
   * repository of its own without submodules, so that only those that differ are written.
   */
  async create(donor?: Checkout): Promise<void> {
    const { repository, dir } = this;
    const head = this.#spec.head();
    await this.remove();
    if (donor) {
      remove(join(donor.dir, ".git"));
      mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
      renameSync(donor.dir, dir);
    }
    await (this.#spec.linked ? addLinked : initBorrowing)(repository, dir, head);
    mkdirSync(dirname(this.#records + "index"), { recursive: true, mode: 0o700 });
    const place = { ...await this.#snapshots.place(), index: this.#records + "new-index" };
    if (donor) {
      renameSync(donor.#snapshots.index, place.index);
      const held = entries(await git(place, ["ls-files", "-z", "-t"])).filter((entry) => entry.startsWith("S "));
      await git(
        place,
        ["update-index", "--no-skip-worktree", "-z", "--stdin"],
        pathList(held.map((it) => it.slice(2))),
      );
    }
    const [gitlinks] = await Promise.all([gitlinksIn(place, head), git(place, ["read-tree", "--reset", "-u", head])]);
    if (donor) await git(place, ["clean", "-ffdxq"]);
    writeFileSync(this.#records + "gitlinks", gitlinks.join("\0"));
    // A file that was committed against its attributes (with CRLF, or outside LFS) looks changed whenever git reads it,
    // and git reads every file that is as new as the index. So the index is made newer.
    if (!(await tryGit(place, ["diff-files", "--quiet"])).ok) {
      await sleep(CLOCK_TICK_MS);
      utimesSync(place.index, new Date(), new Date());
    }
    if (this.#spec.linked) { for (const path of [place.index, join(dir, ".git")]) flush(path); }
    this.#share(place.index);
    await initialiseSubmodules(repository.root, dir, !this.#spec.isStrangers);
    if (this.#spec.linked) await this.settle();
    // From here on, it exists.
    renameSync(place.index, this.#snapshots.index);
  }

  async remove(): Promise<void> {
    this.#known = null;
    disposeSandbox(this.dir);
    remove(this.dir);
    if (this.#spec.linked) await unregister(this.repository, this.dir);
    else remove(this.#records);
  }

  /**
   * Puts it in order after the engine or the machine has stopped, and returns the files that had to be restored. If the
   * engine `wasAtWork`, a lock on HEAD is its git's and not the person's.
   */
  async recover(wasAtWork: boolean): Promise<string[]> {
    const { index } = this.#snapshots;
    const locked = this.#spec.linked?.branch && wasAtWork ? [join(this.#gitDir, "HEAD")] : [];
    for (const path of [index, ...locked]) rmSync(path + ".lock", { force: true });
    if (!this.#spec.linked && !await isReadable(this.dir)) {
      await initBorrowing(this.repository, this.dir, this.#spec.head());
      this.#share(index);
    }
    const indexedMs = statOf(index)?.mtimeMs ?? 0;
    const place = await this.#snapshots.place();
    return await restoreDamaged(place, indexedMs).catch(async () => {
      await this.#snapshots.rebuildIndex();
      await tryGit(place, ["update-index", "-q", "--refresh"]);
      this.#share(index);
      return await restoreDamaged(place, indexedMs);
    });
  }

  /** Says that the files may have changed since the last snapshot. */
  changed(): void {
    this.#snapshots.changed();
  }

  /** After an agent's turn: HEAD goes back to the last accepted commit, and the files stay. */
  async settle(): Promise<void> {
    const { repository, dir, linked, head } = this.#spec;
    this.changed();
    if (linked?.branch) await returnToBranch(repository, dir, linked.branch, head());
    else if (!linked && textOf(join(dir, ".git/HEAD")) !== head() + "\n") await detachAt(repository, dir, head());
  }

  /** The git tree of the files as they are, with `artifacts` in it even if git ignores them. */
  snapshot(artifacts: string[] = []): Promise<string> {
    return this.#snapshots.take(artifacts);
  }

  /** The tree of the files as they are, for a process that does not hold the run's lock; null if it cannot be had. */
  async peek(): Promise<string | null> {
    return this.exists() ? await this.#snapshots.peek().catch(() => null) : null;
  }

  /** After the last snapshot has been accepted as a commit, makes `git status` in the checkout agree. */
  async publish(): Promise<void> {
    const { repository, dir, linked, head } = this.#spec;
    if (linked?.branch) await returnToBranch(repository, dir, linked.branch, head());
    else await detachAt(repository, dir, head());
    this.#share(this.#snapshots.index);
    this.#snapshots.mayHoldLinks = false;
  }

  /** Makes the files those of `tree`, by default the last accepted commit's. What snapshots leave out stays. */
  async reset(tree: string = this.#spec.head()): Promise<void> {
    await this.snapshot();
    await git(await this.#snapshots.place(), ["read-tree", "--reset", "-u", tree]);
    this.changed();
    await this.publish();
  }

  /** Puts these files in place of its own. Unlike `reset`, this takes nothing in the checkout among git's objects. */
  async overlay(files: TreeEntry[]): Promise<void> {
    if (files.length === 0) return;
    const indexed = await git(await this.#snapshots.place(), ["write-tree"]);
    await this.#checkOut(await treeWith(this.repository, indexed, files));
  }

  /** Makes the files those of `tree`, and deletes every other that is not ignored. Nothing enters git's objects. */
  async restore(tree: string): Promise<void> {
    await this.#checkOut(tree);
    await git(await this.#snapshots.place(), ["clean", "-ffdq"]);
  }

  /** Whether nobody has changed a tracked file here, or written an ignored one. Nothing enters git's objects. */
  async isOnlyAddedTo(): Promise<boolean> {
    await this.#snapshots.review("author");
    return this.uncommitted.every(isRunDocument) &&
      (await tryGit(await this.#snapshots.place(), ["diff", "--quiet"])).ok;
  }

  /** Applies what changed from `base` to `theirs` to the files of `ours`. Gives the tree, or the paths that conflict. */
  async merge(base: string, ours: string, theirs: string): Promise<{ tree: string } | { conflicts: string[] }> {
    const place = await this.#snapshots.place();
    await git(place, ["read-tree", "--reset", "-u", ours]);
    this.changed();
    const { ok, stderr } = await tryGit(place, ["merge-recursive", base, "--", ours, theirs]);
    if (ok) {
      this.#share(this.#snapshots.index);
      return { tree: await git(place, ["write-tree"]) };
    }
    const unmerged = entries(await git(place, ["ls-files", "-z", "--unmerged"]));
    const paths = [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
    return { conflicts: paths.length > 0 ? paths : [stderr.trim()] };
  }

  /** Copies in the person's files, and returns the paths that they do not have. Call it within `leaving`. */
  async copyIn(): Promise<string[]> {
    const absent = copyIn(this.repository, this.dir, this.#spec.copied);
    await this.#holdCopies();
    return absent;
  }

  /** Runs commands. The new files that they leave are not committed, unless someone writes them afterwards. */
  async leaving<T>(commands: () => Promise<T>): Promise<T> {
    this.#snapshots.beginCommands();
    try {
      return await commands();
    } finally {
      if (this.exists()) await this.#snapshots.endCommands();
    }
  }

  /** Says that the ignored files which have changed since the last snapshot were generated, and are nobody's work. */
  async disown(): Promise<void> {
    await this.#snapshots.review("generator");
  }

  /** Takes over a checkout that has no ledger, where these paths are known to be leftovers. */
  async adopt(leftovers: string[]): Promise<void> {
    await this.#holdCopies();
    await this.#snapshots.endCommands(leftovers);
  }

  /** What commands have left, and is not committed. */
  get leftovers(): string[] {
    return this.#snapshots.ledger.leftovers;
  }

  /** The leftovers that may be someone's work. */
  get strays(): string[] {
    return this.#snapshots.ledger.strays;
  }

  /** The files that an agent or a person has written and that snapshots leave out, as of the last one. */
  get uncommitted(): string[] {
    return this.#snapshots.ledger.authored;
  }

  /** Those of `paths` that git ignores, tracked or not. */
  ignored(paths: string[]): Promise<string[]> {
    return this.#snapshots.ignored(paths);
  }

  /** The untracked files that git ignores. A folder that holds nothing else stands for its files. */
  async ignoredPaths(): Promise<string[]> {
    return await ignoredPaths(await this.#snapshots.place());
  }

  /** The new files, found without putting anything among git's objects. Of ignored ones, only a run's documents count. */
  async addedFiles(): Promise<string[]> {
    const place = await this.#snapshots.place();
    const documents = ["ls-files", "-z", "--others", "--exclude=__pycache__/", "--", RUN_FOLDER];
    const paths = [...await untrackedFiles(place), ...entries(await git(place, documents))];
    return [...new Set(paths)].filter((path) => !path.endsWith("/")).sort();
  }

  /** The files that differ from `commit`, and those that snapshots leave out. It may be called within `leaving`. */
  async compare(commit: string): Promise<{ changed: string[]; ignored: string[] }> {
    const place = await this.#snapshots.place();
    const [edited, added, ignored] = await Promise.all([
      git(place, ["diff", "--name-only", "--no-renames", "-z", commit, "--"]),
      untrackedFiles(place),
      ignoredPaths(place),
    ]);
    return { changed: [...entries(edited), ...added], ignored };
  }

  /** Work since the commit `since` that a commit would silently lose: nested repositories, and changes in submodules. */
  async uncommittable(since: string = this.#spec.head()): Promise<Finding[]> {
    const tree = await this.snapshot();
    const { refused, mayHoldLinks } = this.#snapshots;
    const place = await this.#snapshots.place();
    const changes = mayHoldLinks || since !== this.#spec.head()
      ? await changesBetween(this.repository, since, tree)
      : [];
    const links = changes.filter(({ newMode }) => newMode === GITLINK);
    const nested = links.filter(({ oldMode }) => oldMode !== GITLINK).map(({ path }) => path);
    const moved = links.filter(({ oldMode }) => oldMode === GITLINK).map(({ path }) => path);
    if (nested.length > 0) {
      // Left in the index, the folder would still count as a submodule after its .git had been removed.
      await git(place, ["update-index", "--force-remove", "-z", "--stdin"], pathList(nested));
      this.changed();
    }
    const dirty = await dirtySubmodules(place, entries(textOf(this.#records + "gitlinks") ?? ""));
    const finding = (message: string) => (path: string): Finding => ({ path, line: null, rule: "writes", message });
    return [
      ...[...nested, ...refused].map(
        finding("is a nested git repository, whose files cannot be delivered; remove its .git folder"),
      ),
      ...[...new Set([...moved, ...dirty])].map(
        finding("is a submodule, and changes inside it cannot be delivered; undo them"),
      ),
    ];
  }

  /** Where git sees the checkout as whoever works in it does, through the ordinary index. */
  async ordinaryPlace(): Promise<GitPlace> {
    return { ...await this.#snapshots.place(), index: undefined };
  }

  get #snapshots(): Snapshots {
    return this.#known ??= new Snapshots({ ...this.#spec, gitDir: this.#gitDir, records: this.#records });
  }

  async #checkOut(tree: string): Promise<void> {
    const place = await this.#snapshots.place();
    const replaced = entries(await git(place, ["diff-index", "--cached", "--name-only", "-z", tree]));
    const differs = replaced.length > 0 || !(await tryGit(place, ["diff-files", "--quiet"])).ok;
    if (differs) await git(place, ["read-tree", "--reset", "-u", tree]);
    for (const path of replaced) dropBytecode(this.dir, path);
    this.changed();
    this.#share(this.#snapshots.index);
  }

  /** A copied file that git tracks is ordinary work, unless the person's version differs from the committed one. */
  async #holdCopies(): Promise<void> {
    const specs = this.#spec.copied.map((path) => `:(literal)${path}`);
    if (specs.length === 0) return;
    const differing = await git(await this.#snapshots.place(), ["ls-files", "-z", "--modified", "--", ...specs]);
    await this.#snapshots.hold(entries(differing));
  }

  /** Makes `index` the ordinary index too. git replaces an index and never writes into one, so two names can share it. */
  #share(index: string): void {
    if (!this.#spec.linked) return copyFileSync(index, join(this.dir, ".git/index"));
    const link = this.#records + "link";
    rmSync(link, { force: true });
    linkSync(index, link);
    renameSync(link, join(this.#gitDir, "index"));
    rmSync(link, { force: true });
    // On one file system, storing the run's state puts this on disk as well.
    if (statOf(this.#gitDir)?.dev !== statOf(this.dir)?.dev) { for (const path of [index, this.#gitDir]) flush(path); }
  }
}

const BLOCK = 4096;

/**
 * Restores the files that a power cut has emptied, cut short or lost since they were put in the index at `indexedMs`,
 * and returns their paths. An edit would have changed the file's time, or its folder's, and damage does not.
 */
async function restoreDamaged(place: GitPlace, indexedMs: number): Promise<string[]> {
  const damaged = parseChanges(await git(place, ["diff-files", "--raw", "-z"]))
    .filter(({ oldMode }) => oldMode !== GITLINK).map(({ path }) => path)
    .filter((path) => changedAt(join(place.cwd, path)) <= indexedMs && looksUnwritten(join(place.cwd, path)));
  if (damaged.length > 0) await git(place, ["checkout-index", "--force", "-u", "-z", "--stdin"], pathList(damaged));
  return damaged;
}

/** Whether a file is missing, or ends as one does whose last blocks never reached the disk. */
function looksUnwritten(path: string): boolean {
  const stat = statOf(path);
  if (!stat?.isFile()) return stat === undefined;
  if (stat.size % BLOCK === 0) return true;
  const [fd, last] = [openSync(namesAsBytes(path), "r"), new Uint8Array(1)];
  try {
    return readSync(fd, last, 0, 1, stat.size - 1) === 1 && last[0] === 0;
  } finally {
    closeSync(fd);
  }
}

function changedAt(path: string): number {
  return statOf(path)?.ctimeMs ?? changedAt(dirname(path));
}
