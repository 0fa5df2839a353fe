import { StringDecoder } from "node:string_decoder";

/** The most characters of one line that are kept. */
export const LONGEST_LINE = 2 << 20;
const CUT_NOTE = " [the rest of this line was dropped]";

/** Turns a stream of bytes into lines, without their endings, in bounded memory. */
export class LineSplitter {
  readonly #decoder = new StringDecoder("utf8");
  #pending = "";
  #dropping = false;

  constructor(private readonly onLine: (line: string) => void) {}

  /** Passes on every line that `bytes` completes. */
  push(bytes: Uint8Array): void {
    if (this.#dropping) {
      const end = bytes.indexOf(10);
      if (end === -1) return;
      this.#dropping = false;
      this.#decoder.end();
      bytes = bytes.subarray(end + 1);
    }
    const text = this.#decoder.write(bytes);
    let start = 0;
    for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", start)) {
      this.#emit(this.#pending + text.slice(start, end));
      start = end + 1;
    }
    this.#pending += text.slice(start);
    if (this.#pending.length > LONGEST_LINE) {
      this.#dropping = true;
      this.#emit(this.#pending);
    }
  }

  /** Passes on a last line that has no ending. */
  end(): void {
    const rest = this.#pending + this.#decoder.end();
    if (rest !== "" && !this.#dropping) this.#emit(rest);
    this.#dropping = false;
  }

  #emit(line: string): void {
    this.#pending = "";
    if (line.length > LONGEST_LINE) this.onLine(line.slice(0, LONGEST_LINE) + CUT_NOTE);
    else this.onLine(line.endsWith("\r") ? line.slice(0, -1) : line);
  }
}
