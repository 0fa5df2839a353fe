import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { LineSplitter } from "../system/line_splitter.ts";
import { JsonEvent } from "./json_event.ts";

/** A file of JSON lines that an agent appends to beside its output. Only what is added from now on is read. */
export class SideFile {
  #offset = 0;
  readonly #lines: LineSplitter;

  constructor(private readonly path: string, onEvent: (event: JsonEvent) => void) {
    this.#lines = new LineSplitter((line) => {
      const event = JsonEvent.parse(line);
      if (event) onEvent(event);
    });
    this.#open((_, size) => this.#offset = size);
  }

  /** Passes on the events added since the last call. A file that is missing, or is no regular file, has none. */
  read(): void {
    this.#open((file, size) => {
      const buffer = new Uint8Array(64 << 10);
      while (this.#offset < size) {
        const length = readSync(file, buffer, 0, buffer.length, this.#offset);
        if (length === 0) return;
        this.#offset += length;
        this.#lines.push(buffer.subarray(0, length));
      }
    });
  }

  #open(use: (file: number, size: number) => void): void {
    let file: number;
    try {
      file = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
    } catch {
      return;
    }
    try {
      const status = fstatSync(file);
      if (status.isFile()) use(file, status.size);
    } finally {
      closeSync(file);
    }
  }
}
