import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { textOf, writeDurably } from "../system/files.ts";
import type { Target } from "./comment.ts";

/** A comment that is still being typed. */
interface Draft {
  /** The diff or artifact that it is written in. */
  tab: string;
  target: Target;
  text: string;
  /** The comment that it will replace. */
  id: number | null;
  /** Its box is on the screen. Otherwise the person has cancelled it, and may come back to it. */
  open: boolean;
}

/** Where a person has got to, so that the screen can be opened there again. */
export interface Bookmark {
  /** The line under the cursor in each diff and artifact, with the latest last. Line 0 is a file's heading. */
  places: { tab: string; path: string; line: number }[];
  /** Whether the diff is side by side; null leaves that to the screen's width. */
  split: boolean | null;
  draft: Draft | null;
  /** What has been typed into the box of Modify. */
  feedback: string;
}

/** Before anything has been read. */
const NO_BOOKMARK: Bookmark = { places: [], split: null, draft: null, feedback: "" };

/** A run's read marks and bookmark. They are written without the run's lock, and a damaged file counts as none. */
export class Bookmarks {
  readonly #folder: string;

  constructor(runDir: string) {
    this.#folder = join(runDir, "review");
  }

  /** For each file that was marked as read, the version of it that was. */
  readMarks(): Map<string, string> {
    return new Map(Object.entries(this.#load<Record<string, string>>("read.json") ?? {}));
  }

  /** Marks that version of a file as read, or with null takes its mark away. */
  markRead(path: string, version: string | null): void {
    const marks = this.readMarks();
    if (version === null) marks.delete(path);
    else marks.set(path, version);
    writeDurably(this.#file("read.json"), JSON.stringify(Object.fromEntries(marks)));
  }

  bookmark(): Bookmark {
    return { ...NO_BOOKMARK, ...this.#load<Bookmark>("bookmark.json") };
  }

  /** This follows typing, so it does not wait for the disk. It outlives the process, though not a power cut. */
  keep(bookmark: Bookmark): void {
    const temporary = this.#file(`bookmark.${process.pid}`);
    writeFileSync(temporary, JSON.stringify(bookmark), { mode: 0o600 });
    renameSync(temporary, this.#file("bookmark.json"));
  }

  #load<Content>(name: string): Content | null {
    try {
      return JSON.parse(textOf(join(this.#folder, name)) ?? "null");
    } catch {
      return null;
    }
  }

  /** The run's own folder is never made here: a run that was removed meanwhile stays removed. */
  #file(name: string): string {
    if (!existsSync(this.#folder)) mkdirSync(this.#folder, { mode: 0o700 });
    return join(this.#folder, name);
  }
}
