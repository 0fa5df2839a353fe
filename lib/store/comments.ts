import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { errorCode, GatehouseError, UsageError } from "../errors.ts";
import { namesIn, textOf, writeDurably } from "../system/files.ts";
import { count } from "../text/format.ts";
import { splitLines } from "../text/line_changes.ts";
import { type Comment, follow, formatPlace, pending, type PlacedComment, type Target } from "./comment.ts";

/** The longest comment, in characters. */
export const LONGEST_COMMENT = 64_000;

const RANGE = z.nullable(z.object({ first: z.int(), last: z.int() }));
const STORED = z.object({
  path: z.nullable(z.string()),
  range: RANGE,
  removed: RANGE,
  quote: z.array(z.string()),
  origin: z.nullable(z.string()),
  text: z.string(),
  sent: z.nullable(z.object({ at: z.string(), checkpoint: z.int() })),
  renamed_from: z.optional(z.string()),
  /** Names the copy of the file that `range` counts in. */
  version: z.string().check(z.regex(/^[\da-f]+$/)),
});

type Stored = Comment & { version: string };

/**
 * A run's comments. Each is a file of its own, so that a screen and a command can both write without the run's lock.
 * Beside them lies a copy of each file as it was commented on, from which its lines are followed to where they are now.
 */
export class Comments {
  readonly #folder: string;
  readonly #read: (path: string) => string | null;

  /** `read` gives the present text of one of the run's files: empty if there is none, null if that cannot be known. */
  constructor(runDir: string, read: (path: string) => string | null) {
    this.#folder = join(runDir, "review", "comments");
    this.#read = read;
  }

  /** Changes whenever a comment is written or deleted, by any process. */
  stamp(): number {
    return statSync(this.#folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** Every comment, oldest first, at the place where its lines are now. */
  list(): PlacedComment[] {
    return this.#ids().flatMap((id) => this.#load(id) ?? []).map((it) => this.#place(it, this.#present(it.path)));
  }

  /** Stores a pending comment, and returns its id. `seen` is the file's text as the person saw it. */
  add(target: Target, text: string, seen: string = this.#present(target.path) ?? ""): number {
    checkText(text);
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const version = this.#keep(seen);
    const id = this.#reserveId();
    this.#save({ ...target, id, text, sent: null, version });
    return id;
  }

  /** Replaces the text of a pending comment. */
  edit(id: number, text: string): void {
    checkText(text);
    const comment = this.#existing(id);
    if (comment.sent) throw new UsageError(`Comment ${id} has been sent already. Write a new one.`);
    this.#save({ ...comment, text });
  }

  /** Deletes a comment. Calling the result brings it back, and gives its new id. */
  delete(id: number): () => number {
    const comment = this.#existing(id);
    rmSync(this.#file(id));
    return () => {
      const restored = { ...comment, id: this.#reserveId() };
      this.#save(restored);
      return restored.id;
    };
  }

  /** By path, the text that each file with a comment had then. */
  files(): Map<string, string> {
    const all = this.#ids().flatMap((id) => this.#load(id) ?? []);
    return new Map(
      all.flatMap(({ path, version }) => path === null ? [] : [[path, textOf(join(this.#folder, version)) ?? ""]]),
    );
  }

  /** Moves the comments on each of these files to its new path. */
  rename(newPaths: ReadonlyMap<string, string>): void {
    for (const comment of this.#ids().flatMap((id) => this.#load(id) ?? [])) {
      const path = newPaths.get(comment.path ?? "");
      const first = comment.renamed_from ?? comment.path ?? path;
      if (path !== undefined) this.#save({ ...comment, path, renamed_from: first === path ? undefined : first });
    }
  }

  /**
   * Gives `deliver` one request that holds the feedback and every pending comment. They count as sent only once it has
   * succeeded, so a refusal or a crash loses none.
   */
  async send<Result>(
    feedback: string,
    checkpoint: number,
    deliver: (request: string, comments: PlacedComment[]) => Promise<Result>,
  ): Promise<Result> {
    const outgoing = pending(this.#ids().flatMap((id) => this.#load(id) ?? [])).map((comment) => {
      const text = this.#present(comment.path) ?? "";
      return { ...this.#place(comment, text), version: this.#keep(text), renamed_from: undefined };
    });
    const result = await deliver(modifyRequest(feedback, outgoing), outgoing);
    const sent = { at: new Date().toISOString(), checkpoint };
    for (const comment of outgoing) this.#save({ ...comment, sent });
    return result;
  }

  #place({ version, ...comment }: Stored, now: string | null): PlacedComment {
    const then = textOf(join(this.#folder, version));
    if (then === null || now === null || bare(then) === bare(now)) {
      return { ...comment, change: null, fileChanged: false };
    }
    const { range, removed, added } = follow(bareLines(then), bareLines(now), comment.range);
    const change = removed.length + added.length > 0 ? { removed, added } : null;
    return { ...comment, range, change, fileChanged: true };
  }

  #present(path: string | null): string | null {
    return path === null ? "" : this.#read(path);
  }

  #keep(text: string): string {
    const version = createHash("sha256").update(text).digest("hex");
    const copy = join(this.#folder, version);
    if (existsSync(copy)) return version;
    // Another process may be keeping the same text just now.
    writeDurably(`${copy}.${process.pid}`, text);
    renameSync(`${copy}.${process.pid}`, copy);
    return version;
  }

  #reserveId(): number {
    for (let id = (this.#ids().at(-1) ?? 0) + 1;; id++) {
      try {
        writeFileSync(this.#file(id), "", { flag: "wx", mode: 0o600 });
        return id;
      } catch (error) {
        if (errorCode(error) !== "EEXIST") throw error;
      }
    }
  }

  #ids(): number[] {
    return namesIn(this.#folder).filter((name) => /^\d+\.json$/.test(name)).map((name) => parseInt(name))
      .sort((a, b) => a - b);
  }

  #existing(id: number): Stored {
    const comment = this.#load(id);
    if (!comment) throw new UsageError(`This run has no comment ${id}. See them with: gatehouse comments`);
    return comment;
  }

  /** Null if there is no such comment, or if its id is only reserved. */
  #load(id: number): Stored | null {
    const text = textOf(this.#file(id));
    if (!text) return null;
    try {
      return { id, ...STORED.parse(JSON.parse(text)) };
    } catch {
      throw new GatehouseError(`The comment in ${this.#file(id)} is damaged. Fix that file or delete it.`);
    }
  }

  #save(comment: Stored): void {
    writeDurably(this.#file(comment.id), JSON.stringify(STORED.parse(comment)) + "\n");
  }

  #file(id: number): string {
    return join(this.#folder, `${id}.json`);
  }
}

/** The lines of a text without a byte order mark or carriage returns, which only some of its readers keep. */
export function bareLines(text: string): string[] {
  return splitLines(bare(text));
}

function bare(text: string): string {
  return text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
}

function checkText(text: string): void {
  if (text.trim() === "") throw new UsageError("A comment needs some text.");
  if (text.length > LONGEST_COMMENT) throw new UsageError(`A comment can have at most ${LONGEST_COMMENT} characters.`);
}

const QUOTED_LINES = 40;
const QUOTED_CHARACTERS = 400;

/** What Modify sends: the feedback, then each comment with its place and the lines that it is about. */
export function modifyRequest(feedback: string, comments: readonly PlacedComment[]): string {
  if (comments.length === 0) return feedback;
  const introduction = `The reviewer left ${
    count(comments.length, "comment")
  }. Act on each. A comment on an open question is its answer.`;
  return [feedback.trim(), introduction, ...comments.map(describe)].filter((part) => part !== "").join("\n\n");
}

function describe(comment: PlacedComment, index: number): string {
  const { quote, text, change } = comment;
  const outdated = quote.length > 0 && (change?.removed.length ?? 0) > 0 ? " (the lines have changed since)" : "";
  const heading = `Comment ${index + 1}, on ${formatPlace(comment)}${outdated}:`;
  const lines = quote.slice(0, QUOTED_LINES).map((line) =>
    `> ${line.length > QUOTED_CHARACTERS ? line.slice(0, QUOTED_CHARACTERS).toWellFormed() + " […]" : line}`.trimEnd()
  );
  if (quote.length > lines.length) lines.push(`> [and ${count(quote.length - lines.length, "more line")}]`);
  return [[heading, ...lines].join("\n"), text].join("\n\n");
}
