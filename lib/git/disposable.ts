import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../system/files.ts";
import { RUN_FOLDER } from "./changes.ts";
import { initialiseSubmodules } from "./furnish.ts";
import { entries, git, type Place } from "./git.ts";
import { untrackedFiles, untrackedPaths, writeIgnoreFile } from "./ignore.ts";
import type { Repository } from "./repository.ts";

/**
 * A throw-away copy of one commit. It is a repository of its own that borrows the person's objects, so nothing that is
 * added or committed in it reaches theirs.
 */
export class DisposableCopy {
  readonly dir: string;
  readonly #repository: Repository;
  /** Gatehouse's records of the copy, where whoever works in it does not look. */
  readonly #side: string;

  constructor(repository: Repository, dir: string) {
    this.dir = dir;
    this.#repository = repository;
    this.#side = dir + ".git";
  }

  /** Checks out `commit`, replacing whatever was there. */
  create(commit: string): void {
    const { root, git_dir } = this.#repository;
    const own = join(this.dir, ".git");
    this.remove();
    for (const folder of [this.dir, this.#side]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    git({ cwd: this.dir }, [
      "init",
      "--quiet",
      "--template=",
      `--object-format=${commit.length > 40 ? "sha256" : "sha1"}`,
    ]);
    mkdirSync(join(own, "objects/info"), { recursive: true });
    writeFileSync(join(own, "objects/info/alternates"), join(git_dir, "objects") + "\n");
    if (existsSync(join(git_dir, "shallow"))) copyFileSync(join(git_dir, "shallow"), join(own, "shallow"));
    git({ cwd: this.dir }, ["update-ref", "--no-deref", "HEAD", commit]);
    git(this.#place(), ["read-tree", "--reset", "-u", commit]);
    copyFileSync(join(this.#side, "index"), join(own, "index"));
    initialiseSubmodules(root, this.dir);
  }

  /** Notes what set-up has left, so that `addedFiles` does not count it. */
  markReady(copied: string[]): void {
    const file = join(this.#side, "ignore");
    writeIgnoreFile(file, this.#repository, copied);
    writeIgnoreFile(file, this.#repository, [...copied, ...untrackedPaths(this.#place())]);
  }

  /** Whether `markReady` was reached, and the copy is still there. */
  isReady(): boolean {
    return existsSync(this.dir) && existsSync(join(this.#side, "ignore"));
  }

  /** The files added since `markReady`. Of those that git ignores, only a run's own documents count. */
  addedFiles(): string[] {
    const documents = ["ls-files", "-z", "--others", "--exclude=__pycache__/", "--", RUN_FOLDER];
    const paths = [...untrackedFiles(this.#place()), ...entries(git(this.#place(), documents))];
    return [...new Set(paths)].filter((path) => !path.endsWith("/")).sort();
  }

  remove(): void {
    remove(this.#side);
    remove(this.dir);
  }

  /** The person's git directory, for their filters and attributes; no command run with it writes an object. */
  #place(): Place {
    return {
      cwd: this.dir,
      gitDir: this.#repository.git_dir,
      workTree: true,
      index: join(this.#side, "index"),
      config: [`core.excludesFile=${join(this.#side, "ignore")}`],
    };
  }
}
