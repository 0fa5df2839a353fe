import { Buffer } from "node:buffer";

/** The most bytes of one line that are kept. */
export const LONGEST_LINE = 2 << 20;
const CUT_NOTE = " [the rest of this line was dropped]";
const NEWLINE = 10;

/**
 * Turns a stream of bytes into lines, without their endings, in bounded memory. An unfinished line waits in one reused
 * buffer and is decoded once: joining strings would leave several times its size for the garbage collector.
 */
export class LineSplitter {
  #pending: Buffer = Buffer.alloc(0);
  #length = 0;
  #dropping = false;

  constructor(private readonly onLine: (line: string) => void) {}

  /** Passes on every line that `chunk` completes. */
  push(chunk: Uint8Array): void {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
      if (this.#length === 0 && !this.#dropping && end - start <= LONGEST_LINE) this.#emit(bytes, start, end);
      else {
        this.#keep(bytes.subarray(start, end));
        this.end();
      }
      start = end + 1;
    }
    this.#keep(bytes.subarray(start));
  }

  /** Passes on a last line that has no ending. */
  end(): void {
    const length = this.#length;
    this.#length = 0;
    this.#dropping = false;
    if (length > 0) this.#emit(this.#pending, 0, length);
  }

  #keep(bytes: Buffer): void {
    if (this.#dropping) return;
    const needed = this.#length + bytes.length;
    if (needed > this.#pending.length && this.#pending.length < LONGEST_LINE) {
      this.#pending = Buffer.concat([this.#pending], Math.min(2 * needed, LONGEST_LINE));
    }
    this.#length += bytes.copy(this.#pending, this.#length);
    if (needed <= LONGEST_LINE) return;
    this.#length = 0;
    this.#dropping = true;
    this.onLine(this.#pending.toString("utf8") + CUT_NOTE);
  }

  #emit(bytes: Buffer, start: number, end: number): void {
    this.onLine(bytes.toString("utf8", start, end > start && bytes[end - 1] === 13 ? end - 1 : end));
  }
}
