import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, namesAsBytes, statOf, textOf, writeDurably } from "../system/files.ts";
import { isCacheFile, isCacheFolder } from "./ignore.ts";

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
