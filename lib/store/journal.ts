import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../errors.ts";
import type { EventBody, RunEvent } from "../run/events.ts";
import { namesIn } from "../system/files.ts";

const NEWLINE = 0x0a;
const READ_BYTES = 1 << 20;

/** The journal's path in a run's folder. */
export function journalPath(runDir: string): string {
  return join(runDir, "events.jsonl");
}

/** Appends events to a run's journal. Only the holder of the run's lock writes. */
export class Journal {
  readonly #fd: number;

  constructor(runDir: string) {
    this.#fd = openSync(journalPath(runDir), "a+", 0o600);
    const { size } = fstatSync(this.#fd);
    const last = new Uint8Array(1);
    // A crash may have torn the last line; ending it keeps the next event whole.
    if (size > 0 && readSync(this.#fd, last, 0, 1, size - 1) === 1 && last[0] !== NEWLINE) this.#write("\n");
  }

  /** Writes the event and returns it with its time. */
  append(body: EventBody): RunEvent {
    const event = { at: new Date().toISOString(), ...body };
    this.#write(JSON.stringify(event) + "\n");
    return event;
  }

  close(): void {
    closeSync(this.#fd);
  }

  #write(line: string): void {
    try {
      appendFileSync(this.#fd, line);
    } catch (error) {
      // The journal only tells the story. A full disk is reported by the next write of the state, which is the truth.
      if (errorCode(error) !== "ENOSPC" && errorCode(error) !== "EDQUOT") throw error;
    }
  }
}

/** Follows a journal that may be growing, missing or torn. */
export class JournalReader {
  readonly #path: string;
  readonly #backlog: number;
  #offset = 0;
  #partial: Buffer = Buffer.alloc(0);

  /** A reader that is more than `backlog` bytes behind skips ahead, so a long journal opens at once. */
  constructor(runDir: string, backlog: number = Infinity) {
    this.#path = journalPath(runDir);
    this.#backlog = backlog;
  }

  /** The next whole events, about a mebibyte at most; empty when there are no more for now. */
  read(): RunEvent[] {
    for (let chunk = this.#nextChunk(); chunk.length > 0; chunk = this.#nextChunk()) {
      const bytes = Buffer.concat([this.#partial, chunk]);
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      this.#partial = bytes.subarray(end);
      const events = bytes.toString("utf8", 0, end).split("\n").flatMap(parseEvent);
      if (events.length > 0) return events;
    }
    return [];
  }

  #nextChunk(): Buffer {
    let fd: number;
    try {
      fd = openSync(this.#path, "r");
    } catch (error) {
      if (errorCode(error) === "ENOENT") return Buffer.alloc(0);
      throw error;
    }
    try {
      const { size } = fstatSync(fd);
      if (size - this.#offset > this.#backlog) {
        this.#offset = size - this.#backlog;
        this.#partial = Buffer.alloc(0);
      }
      const chunk = Buffer.allocUnsafe(Math.max(0, Math.min(READ_BYTES, size - this.#offset)));
      const read = chunk.length === 0 ? 0 : readSync(fd, chunk, 0, chunk.length, this.#offset);
      this.#offset += read;
      return chunk.subarray(0, read);
    } finally {
      closeSync(fd);
    }
  }
}

function parseEvent(line: string): RunEvent[] {
  if (!line.startsWith('{"at":')) return [];
  try {
    const event = JSON.parse(line) as RunEvent;
    return typeof event.type === "string" ? [event] : [];
  } catch {
    return [];
  }
}

const ENDING = ".prompt.md";

/** Stores the prompt of the turn called `name` beside its transcript, in the run's folder or a secret one inside it. */
export function storePrompt(folder: string, name: string, prompt: string): void {
  mkdirSync(join(folder, "transcripts"), { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, "transcripts", name + ENDING), prompt, { mode: 0o600 });
}

/** The prompts that a run has sent, oldest first. Those in a secret folder are for the person's eyes only. */
export function storedPrompts(runDir: string, withSecrets: boolean): { name: string; path: string }[] {
  const below = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  const folders = [runDir, ...withSecrets ? below(runDir).flatMap((folder) => [folder, ...below(folder)]) : []];
  return folders.map((folder) => join(folder, "transcripts")).flatMap((folder) =>
    namesIn(folder).filter((name) => name.endsWith(ENDING)).map((name) => {
      const path = join(folder, name);
      return { name: name.slice(0, -ENDING.length), path, at: statSync(path).mtimeMs };
    })
  ).sort((a, b) => a.at - b.at).map(({ name, path }) => ({ name, path }));
}
