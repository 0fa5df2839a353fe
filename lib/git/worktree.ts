import { existsSync, linkSync, lstatSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "../contracts/contract.ts";
import { GatehouseError } from "../errors.ts";
import type { State } from "../store/state.ts";
import { clearPath, remove, textOf } from "../system/files.ts";
import { type Change, changesBetween, GITLINK } from "./changes.ts";
import { setRef } from "./commits.ts";
import { copyIn, dirtySubmodules, gitlinksIn, initialiseSubmodules } from "./furnish.ts";
import { entries, git, type Place, tryGit } from "./git.ts";
import { IGNORE_FILE, untrackedFiles, untrackedPaths, writeIgnoreFile } from "./ignore.ts";
import { addLinked, linkedPlace } from "./linked.ts";

/** What an unfinished merge or rebase leaves in a git directory, and with it what a killed git does. */
const MERGING = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
const UNFINISHED = [...MERGING, "index.lock"];
const GITLINKS_FILE = "gatehouse-gitlinks";

/**
 * The run's own worktree. Snapshots go through an index that only Gatehouse uses, so nothing that an agent stages,
 * hides or locks in the ordinary one has any effect.
 */
export class Worktree {
  readonly dir: string;
  readonly #state: State;
  readonly #copied: string[];
  readonly #gitDir: string;
  readonly #ownIndex: string;
  #ignoring: string | null = null;
  #tree: string | null = null;
  /** Paths that are known to be in the index as they are on disk. */
  #indexed = new Set<string>();
  /** Nothing but files has entered the index since it matched the last accepted commit. */
  #onlyFilesAdded = false;
  #uncommittable: string[] = [];

  /** `copied` paths are never committed. */
  constructor(state: State, copied: string[]) {
    this.dir = state.worktree_path;
    this.#state = state;
    this.#copied = copied;
    this.#gitDir = linkedPlace(state.repository, this.dir).gitDir;
    this.#ownIndex = join(this.#gitDir, "gatehouse-index");
  }

  /** Whether both the files and their git directory are still there. */
  exists(): boolean {
    return existsSync(this.dir) && existsSync(this.#ownIndex);
  }

  /** What to tell the person when it does not exist. */
  describeLoss(): string {
    return `The run's worktree, ${this.dir}, is gone or damaged. Finished steps are safe on the branch ` +
      `${this.#state.branch}. Check them out again with: gatehouse resume --restore`;
  }

  /** Whether the person is in the middle of a merge or a rebase here. */
  isMerging(): boolean {
    return MERGING.some((name) => existsSync(join(this.#gitDir, name)));
  }

  /** Checks out the run's last accepted commit afresh. */
  async create(): Promise<void> {
    const { repository, head } = this.#state;
    await addLinked(repository, this.dir, head);
    initialiseSubmodules(repository.root, this.dir);
    writeFileSync(join(this.#gitDir, GITLINKS_FILE), gitlinksIn(linkedPlace(repository, this.dir), head).join("\0"));
    linkSync(join(this.#gitDir, "index"), this.#ownIndex);
    this.#ignoring = null;
    this.changed();
    this.returnToBranch();
  }

  /** Removes the lock files of a git that was killed with the engine. Only the holder of the run's lock may. */
  clearStaleLocks(): void {
    const { repository, branch } = this.#state;
    const locked = [this.#ownIndex, join(this.#gitDir, "HEAD"), join(repository.git_dir, "refs/heads", branch)];
    for (const path of locked) rmSync(path + ".lock", { force: true });
  }

  /** Says that the files may have changed since the last snapshot. */
  changed(): void {
    this.#tree = null;
    this.#indexed.clear();
  }

  /** The git tree of the files as they are, with `artifacts` in it even if git ignores them. */
  snapshot(artifacts: string[] = []): string {
    if (this.#tree !== null && artifacts.every((path) => this.#indexed.has(path))) return this.#tree;
    const place = this.#place();
    this.#stage(place, artifacts);
    const { ok, stdout } = tryGit(place, ["write-tree"]);
    if (ok) return this.#tree = stdout.trim();
    // `git gc` does not know this index, and may have pruned what only it held. The files are read anew.
    git(place, ["read-tree", this.#state.head]);
    this.changed();
    this.#stage(place, artifacts);
    return this.#tree = git(place, ["write-tree"]);
  }

  /** The tree of the files as they are, for a process that does not hold the run's lock; null if it cannot be had. */
  peek(): string | null {
    if (!this.exists()) return null;
    const index = `${this.#ownIndex}.${process.pid}`;
    const config = [`core.excludesFile=${join(this.#gitDir, IGNORE_FILE)}`];
    const place = { ...linkedPlace(this.#state.repository, this.dir), index, config };
    try {
      linkSync(this.#ownIndex, index);
      tryGit(place, ["add", "--all", "--ignore-errors"]);
      return git(place, ["write-tree"]);
    } catch {
      return null;
    } finally {
      rmSync(index, { force: true });
    }
  }

  /** The paths that have appeared since the last snapshot and that git does not ignore. */
  newPaths(): string[] {
    return untrackedPaths(this.#place());
  }

  /** Those of `paths` that git ignores, tracked or not. */
  ignored(paths: string[]): string[] {
    if (paths.length === 0) return [];
    const input = paths.map((path) => `./${path}\0`).join("");
    const { stdout } = tryGit(this.#place(), ["check-ignore", "--no-index", "-z", "--stdin"], { input });
    return entries(stdout).map((path) => path.slice(2));
  }

  /** The changes in the last snapshot, `tree`, that `uncommittable` must see; none if it is known to hold only files. */
  suspectChanges(tree: string): Change[] {
    return this.#onlyFilesAdded ? [] : changesBetween(this.#state.repository, this.#state.head, tree);
  }

  /** Work that a commit would silently lose: nested repositories, and changes inside submodules. */
  uncommittable(changes: Change[]): Finding[] {
    const links = changes.filter(({ newMode }) => newMode === GITLINK);
    const nested = links.filter(({ oldMode }) => oldMode !== GITLINK).map(({ path }) => path);
    const moved = links.filter(({ oldMode }) => oldMode === GITLINK).map(({ path }) => path);
    if (nested.length > 0) {
      // Left in the index, the folder would still count as a submodule after its .git had been removed.
      git(this.#place(), ["update-index", "--force-remove", "--", ...nested]);
      this.changed();
    }
    const dirty = dirtySubmodules(this.#place(), entries(textOf(join(this.#gitDir, GITLINKS_FILE)) ?? ""));
    const finding = (message: string) => (path: string): Finding => ({ path, line: null, rule: "writes", message });
    return [
      ...[...nested, ...this.#uncommittable].map(
        finding("is a nested git repository, whose files cannot be delivered; remove its .git folder"),
      ),
      ...[...new Set([...moved, ...dirty])].map(
        finding("is a submodule, and changes inside it cannot be delivered; undo them"),
      ),
    ];
  }

  /** Puts HEAD back on the run's branch and the branch back on the last accepted commit. The files stay. */
  returnToBranch(): void {
    const { repository, branch, head } = this.#state;
    const ref = `refs/heads/${branch}`;
    if (textOf(join(repository.git_dir, ref)) !== head + "\n") setRef(repository, ref, head);
    if (textOf(join(this.#gitDir, "HEAD")) !== `ref: ${ref}\n`) git(this.#place(), ["symbolic-ref", "HEAD", ref]);
    const pointer = `gitdir: ${this.#gitDir}\n`;
    if (textOf(join(this.dir, ".git")) !== pointer) writeFileSync(clearPath(this.dir, ".git"), pointer);
    for (const name of UNFINISHED) if (existsSync(join(this.#gitDir, name))) remove(join(this.#gitDir, name));
  }

  /** After the last snapshot was accepted as a commit, makes `git status` in the worktree agree. */
  publish(): void {
    this.returnToBranch();
    // git replaces an index and never writes into one, so the two names can share a file.
    const link = this.#ownIndex + ".link";
    rmSync(link, { force: true });
    linkSync(this.#ownIndex, link);
    renameSync(link, join(this.#gitDir, "index"));
    this.#onlyFilesAdded = true;
  }

  /** Makes the files those of the last accepted commit. What git ignores stays, and so do the copied paths. */
  reset(): void {
    this.snapshot();
    const place = this.#place();
    git(place, ["read-tree", "--reset", "-u", this.#state.head]);
    const isTracked = (path: string): boolean => git(place, ["ls-files", "--", `:(literal)${path}`]) !== "";
    copyIn(this.#state.repository, this.dir, this.#copied.filter(isTracked));
    this.changed();
    this.publish();
  }

  #stage(place: Place, artifacts: string[]): void {
    if (this.#tree === null) this.#addAll(place);
    const unforced = artifacts.filter((path) => !this.#indexed.has(path));
    // This fails for a path beyond a symbolic link or inside a submodule, which validation reports in its own words.
    if (unforced.length > 0) tryGit(place, ["update-index", "--add", "-z", "--stdin"], { input: unforced.join("\0") });
    for (const path of unforced) this.#indexed.add(path);
    if (this.#copied.length > 0) {
      git(place, ["reset", "--quiet", this.#state.head, "--", ...this.#copied.map((path) => `:(literal)${path}`)]);
    }
  }

  #addAll(place: Place): void {
    const { ok, stdout, stderr } = tryGit(place, ["add", "--all", "--ignore-errors", "--verbose"]);
    for (const line of stdout.split("\n").slice(0, -1)) {
      const [, verb, path] = /^(add|remove) '(.*)'$/.exec(line) ?? [];
      if (verb === "add" && lstatSync(join(this.dir, path), { throwIfNoEntry: false })?.isFile()) {
        this.#indexed.add(path);
      } else if (verb !== "remove") this.#onlyFilesAdded = false;
    }
    // git refuses a nested repository that has no commit. Anything else that it refuses would be lost.
    const refused = ok ? [] : untrackedFiles(place);
    if (!ok && (refused.length === 0 || refused.some((path) => !path.endsWith("/")))) {
      throw new GatehouseError(`git cannot record the files in ${this.dir}: ${stderr.trim()}`);
    }
    this.#uncommittable = refused.map((path) => path.slice(0, -1));
  }

  #place(): Place {
    const { repository, byproducts } = this.#state;
    const file = join(this.#gitDir, IGNORE_FILE);
    const paths = [...this.#copied, ...byproducts];
    if (this.#ignoring !== paths.join("\0")) writeIgnoreFile(file, repository, paths);
    this.#ignoring = paths.join("\0");
    return { ...linkedPlace(repository, this.dir), index: this.#ownIndex, config: [`core.excludesFile=${file}`] };
  }
}
