import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** The most characters that one turn adds to a transcript, before its last words. */
const TRANSCRIPT_LIMIT = 64 << 20;
const BUFFER_SIZE = 32 << 10;

/** The file that keeps a turn's output, with keys removed. Its methods throw when the disk is full. */
export class Transcript {
  readonly #file: number;
  #buffer = "";
  #room = TRANSCRIPT_LIMIT;

  constructor(path: string, private readonly redact: (text: string) => string) {
    mkdirSync(dirname(path), { recursive: true });
    this.#file = openSync(path, "a", 0o600);
  }

  /** Adds a line, unless the limit has been reached. */
  add(line: string): void {
    if (this.#room <= 0) return;
    this.#room -= line.length + 1;
    this.#buffer += line + "\n";
    if (this.#buffer.length >= BUFFER_SIZE) this.flush();
  }

  /** Writes the lines added so far. */
  flush(): void {
    const text = this.#buffer;
    this.#buffer = "";
    if (text !== "") writeFileSync(this.#file, this.redact(text));
  }

  /** Closes the file. One that reached the limit says so, and ends with `lastWords`. */
  close(lastWords: string): void {
    try {
      if (this.#room <= 0) this.#buffer += `[The transcript is full. The output ended with:]\n${lastWords}\n`;
      this.flush();
    } finally {
      closeSync(this.#file);
    }
  }
}
