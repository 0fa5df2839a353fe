import { existsSync, linkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GatehouseError } from "../errors.ts";
import { statOf } from "../system/files.ts";
import { isRunDocument } from "./changes.ts";
import { askGit, entries, git, type GitPlace, pathList, tryGit } from "./git.ts";
import {
  ignoredPaths,
  Ledger,
  looksLikeOutput,
  untrackedFiles,
  untrackedPaths,
  writeIgnoreFile,
  type Writer,
} from "./ledger.ts";
import { type Repository, settingsFolder } from "./repository.ts";

/** What a checkout's snapshots are made of. */
interface Layout {
  repository: Repository;
  dir: string;
  /** The git directory whose filters and attributes apply. */
  gitDir: string;
  /** The start of the path of each of Gatehouse's own records of the checkout. */
  records: string;
  /** The paths that are copied in from the person's checkout. */
  copied: string[];
  /** The last accepted commit. */
  head(): string;
}

/**
 * Turns a checkout's files into git trees, through an index that only Gatehouse uses, so that nothing which an agent
 * stages, hides or locks in the ordinary one has any effect.
 */
export class Snapshots {
  readonly index: string;
  readonly ledger: Ledger;
  /** Nested repositories that git refused to add. */
  refused: string[] = [];
  /** Something other than a file may have entered the index since it matched the last accepted commit. */
  mayHoldLinks = true;
  #tree: string | null = null;
  /** Paths that are known to be in the index as they are on disk. */
  #indexed = new Set<string>();
  #ignoring: string | null = null;
  #drivers: Promise<string[]> | null = null;

  constructor(private readonly layout: Layout) {
    this.index = layout.records + "index";
    this.ledger = new Ledger(layout.dir, layout.records + "ledger");
  }

  /** Says that the files may have changed since the last snapshot. */
  changed(): void {
    this.#tree = null;
    this.#indexed.clear();
  }

  /** Where git sees the files through this index, and ignores what commands have left. */
  async place(): Promise<GitPlace> {
    const { repository, dir, gitDir, records, copied } = this.layout;
    const paths = [...copied, ...this.ledger.leftovers];
    if (this.#ignoring !== paths.join("\0")) await writeIgnoreFile(records + "ignore", repository, paths);
    this.#ignoring = paths.join("\0");
    const config = [`core.excludesFile=${records}ignore`];
    const drivers = await (this.#drivers ??= driverSettings(repository));
    return { cwd: dir, gitDir, workTree: true, index: this.index, config, drivers };
  }

  /** The git tree of the files as they are, with `artifacts` in it even if git ignores them. */
  async take(artifacts: string[] = []): Promise<string> {
    if (this.#tree !== null && artifacts.every((path) => this.#indexed.has(path))) return this.#tree;
    if (existsSync(this.#mark)) await this.endCommands();
    try {
      return this.#tree = await this.#write(artifacts);
    } catch {
      // `git gc` does not know this index, and may have pruned what only it held. The files are read anew.
      await this.rebuildIndex();
      return this.#tree = await this.#write(artifacts);
    }
  }

  /** The tree of the files as they are, for a process that does not hold the run's lock. No record is changed. */
  async peek(): Promise<string> {
    const { repository, dir, gitDir, records } = this.layout;
    const drivers = await driverSettings(repository);
    const index = `${this.index}.${crypto.randomUUID()}`;
    const place = { cwd: dir, gitDir, workTree: true, index, config: [`core.excludesFile=${records}ignore`], drivers };
    try {
      linkSync(this.index, index);
      await tryGit(place, ["add", "--all", "--ignore-errors"]);
      return await git(place, ["write-tree"]);
    } finally {
      rmSync(index, { force: true });
    }
  }

  /** Makes the index that of the last accepted commit. */
  async rebuildIndex(): Promise<void> {
    rmSync(this.index, { force: true });
    await git(await this.place(), ["read-tree", this.layout.head()]);
    await this.hold(this.ledger.held);
    this.changed();
  }

  /** Keeps tracked files out of all snapshots, however they change. */
  async hold(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    await tryGit(await this.place(), ["update-index", "--skip-worktree", "-z", "--stdin"], pathList(paths));
    this.ledger.add("held", paths);
  }

  /** Says that until `endCommands`, new files are written by commands. That outlasts a crash. */
  beginCommands(): void {
    writeFileSync(this.#mark, "");
  }

  /** Notes what the commands have left. It is never committed, unless someone writes it afterwards. */
  async endCommands(leftovers?: string[]): Promise<void> {
    this.changed();
    this.ledger.add("leftovers", leftovers ?? await untrackedPaths(await this.place()));
    await this.review("command");
    rmSync(this.#mark, { force: true });
  }

  /** Notes who has changed the files that snapshots leave out. */
  async review(writer: Writer): Promise<void> {
    this.ledger.review(await ignoredPaths(await this.place()), writer);
    this.ledger.save();
  }

  /** Those of `paths` that the project ignores, tracked or not, or that are copied in. */
  async ignored(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const { repository, records, copied } = this.layout;
    await writeIgnoreFile(records + "own-ignore", repository, copied);
    const place = { ...await this.place(), config: [`core.excludesFile=${records}own-ignore`] };
    const args = ["check-ignore", "--no-index", "-z", "--stdin"];
    const { stdout } = await tryGit(place, args, pathList(paths.map((path) => `./${path}`)));
    return entries(stdout).map((path) => path.slice(2));
  }

  get #mark(): string {
    return this.layout.records + "commands";
  }

  async #write(artifacts: string[]): Promise<string> {
    const place = await this.place();
    const isNew = this.#tree === null;
    if (isNew) await this.#addAll(place);
    await this.#force(place, artifacts);
    const [tree, ignored] = await Promise.all([git(place, ["write-tree"]), isNew ? ignoredPaths(place) : null]);
    if (ignored) this.ledger.review(ignored, "author");
    const forced = await this.#force(place, await this.#reclaimed());
    this.ledger.save();
    return forced ? await git(place, ["write-tree"]) : tree;
  }

  /** The files that count as work though git would pass over them: a run's documents, and leftovers that someone wrote. */
  async #reclaimed(): Promise<string[]> {
    const { authored, leftovers } = this.ledger;
    const rewritten = authored.filter((path) =>
      leftovers.includes(path) || (this.ledger.isLeftover(path) && !looksLikeOutput(path))
    );
    const ignored = new Set(await this.ignored(rewritten));
    return [...authored.filter(isRunDocument), ...rewritten.filter((path) => !ignored.has(path))];
  }

  /** Puts files in the index whether or not they are ignored. False if there was nothing to do. */
  async #force(place: GitPlace, paths: string[]): Promise<boolean> {
    const unforced = paths.filter((path) => !this.#indexed.has(path));
    if (unforced.length === 0) return false;
    // This fails for a path beyond a symbolic link or inside a submodule, which validation reports in its own words.
    await tryGit(place, ["update-index", "--add", "-z", "--stdin"], pathList(unforced));
    for (const path of unforced) this.#indexed.add(path);
    this.ledger.forget(unforced.filter((path) => !this.ledger.held.includes(path)));
    return true;
  }

  async #addAll(place: GitPlace): Promise<void> {
    const { ok, stdout, stderr } = await tryGit(place, ["add", "--all", "--ignore-errors", "--verbose"]);
    for (const line of stdout.split("\n").slice(0, -1)) {
      const [, verb, path] = /^(add|remove) '(.*)'$/.exec(line) ?? [];
      if (verb === "add" && statOf(join(place.cwd, path))?.isFile()) this.#indexed.add(path);
      else if (verb !== "remove") this.mayHoldLinks = true;
    }
    // git refuses a nested repository that has no commit. Anything else that it refuses would be lost.
    const refused = ok ? [] : await untrackedFiles(place);
    if (!ok && (refused.length === 0 || refused.some((path) => !path.endsWith("/")))) {
      const remedy = /No space left/.test(stderr) ? "\nThe disk is full. Free some space and try again." : "";
      throw new GatehouseError(`git cannot record the files in ${place.cwd}: ${stderr.trim()}${remedy}`);
    }
    this.refused = refused.map((path) => path.slice(0, -1));
  }
}

// git runs filters and merge drivers in the checkout that it is working on. There, a command such as `sh tools/clean.sh`
// would be the agent's version of the script, outside the sandbox. So they are run in the person's checkout instead.

const DRIVER_KEYS = "^(filter\\..*\\.(clean|smudge|process)|merge\\..*\\.driver)$";
/** These read the filtered file from disk, so they must stay where it is. Neither runs anything from the checkout. */
const READS_IN_PLACE = /^git[- ](lfs|annex) /;

/** Settings that make the person's filters and merge drivers run in their own checkout. */
async function driverSettings(repository: Repository): Promise<string[]> {
  const root = settingsFolder(repository);
  const { stdout } = await askGit(root, ["config", "-z", "--get-regexp", DRIVER_KEYS]);
  // The last value of a key is the one that counts.
  const commands = new Map(
    entries(stdout).map((entry) => {
      const [key, ...lines] = entry.split("\n");
      return [key, lines.join("\n")];
    }),
  );
  return [...commands].filter(([, command]) => command !== "" && !READS_IN_PLACE.test(command))
    .map(([key, command]) => `${key}=${runIn(root, key, command)}`);
}

function runIn(root: string, key: string, command: string): string {
  const quoted = `'${root.replaceAll("'", "'\\''")}'`;
  // git expands % in every command but a long-running filter's.
  const folder = key.endsWith(".process") ? quoted : quoted.replaceAll("%", "%%");
  // A merge driver's three files are named relative to the folder that git started it in.
  const moved = key.startsWith("merge.") ? command.replace(/(["']?)(%[OAB])\1/g, '"$GATEHOUSE_MERGING"/$2') : command;
  return `export GATEHOUSE_MERGING="$PWD"; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; cd ${folder} || exit; ${moved}`;
}
