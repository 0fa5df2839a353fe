import type { EventEmitter } from "node:events";
import { closeSync, constants, openSync, readSync } from "node:fs";
import { holdWarnings, releaseWarnings } from "../../text/warnings.ts";

/** A screen's size in cells. */
export interface Size {
  columns: number;
  rows: number;
}

/** What a terminal reports while it is open. */
interface TerminalListener {
  input(bytes: Uint8Array): void;
  /** The size changed, or another program has used the screen: everything must be drawn again. */
  invalidated(): void;
  /** The connection dropped, the input ended, or the process was asked to end. */
  ended(): void;
  /** An error that nothing else caught. */
  crashed(error: unknown): void;
}

/** All of the full screen's input and output. */
export interface Terminal {
  /** The variables that tell its abilities and the person's editor. */
  readonly env: NodeJS.ProcessEnv;
  /** Takes over the screen and the keyboard. */
  open(listener: TerminalListener): void;
  /** Leaves the terminal as it was found. */
  close(): void;
  size(): Size;
  write(text: string): void;
  /** Input that has arrived and has not been reported yet. It will not be reported. */
  takeTypeAhead(): Uint8Array;
  /** Restores the terminal for another program, and takes it over again when `use` has settled. */
  lend<Result>(use: () => Promise<Result>): Promise<Result>;
  /** Stops the process as Ctrl-Z does, and resolves when it is continued. */
  suspend(): Promise<void>;
}

/** The alternate screen, no cursor, no wrapping, bracketed paste. Never the mouse: a dropped line would leave it on. */
const TAKE_OVER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const RESTORE = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
/** Long enough for a stop signal to take effect. Where no shell could continue the process, the kernel drops it. */
const STOP_MS = 100;

/** The process's own terminal. This is the one place that changes its modes, and the one that restores them. */
export class Tty implements Terminal {
  readonly env: NodeJS.ProcessEnv = process.env;
  readonly #output = process.stdout;
  #listener: TerminalListener | null = null;
  #held = false;
  readonly #unsubscribe: (() => void)[] = [];

  open(listener: TerminalListener): void {
    this.#listener = listener;
    // These stay for good: after a hang-up, whatever the command still prints fails too.
    for (const stream of [process.stdin, this.#output] as EventEmitter[]) {
      stream.on("error", () => this.#listener?.ended());
    }
    this.#take();
    this.#on(process.stdin, "data", (bytes) => listener.input(bytes as Uint8Array));
    this.#on(process.stdin, "end", () => listener.ended());
    this.#on(process, "SIGWINCH", () => listener.invalidated());
    for (const signal of ["SIGHUP", "SIGTERM"]) this.#on(process, signal, () => listener.ended());
    // While the terminal is lent, the keyboard's signals are meant for the borrower.
    for (const signal of ["SIGINT", "SIGQUIT"]) this.#on(process, signal, () => this.#held && listener.ended());
    this.#on(process, "SIGCONT", () => this.#retake());
    this.#on(process, "uncaughtException", (error) => listener.crashed(error));
    this.#on(process, "unhandledRejection", (error) => listener.crashed(error));
    this.#on(process, "exit", () => this.#release());
  }

  close(): void {
    this.#listener = null;
    this.#release();
    for (const unsubscribe of this.#unsubscribe.splice(0)) unsubscribe();
  }

  size(): Size {
    return { columns: this.#output.columns || 80, rows: this.#output.rows || 24 };
  }

  write(text: string): void {
    if (this.#held) this.#attempt(() => this.#output.write(text));
  }

  takeTypeAhead(): Uint8Array {
    return this.#held ? takeTypeAhead() : new Uint8Array();
  }

  async lend<Result>(use: () => Promise<Result>): Promise<Result> {
    this.#release();
    try {
      return await use();
    } finally {
      if (this.#listener) this.#take();
      this.#invalidate();
    }
  }

  suspend(): Promise<void> {
    return this.lend(async () => {
      // To the whole job, as the terminal would send it: a wrapper such as make must stop too.
      process.kill(0, "SIGTSTP");
      await new Promise((resolve) => setTimeout(resolve, STOP_MS));
    });
  }

  #take(): void {
    this.#held = true;
    holdWarnings();
    this.#attempt(() => process.stdin.setRawMode(true).resume());
    this.write(TAKE_OVER);
  }

  #release(): void {
    if (!this.#held) return;
    this.write(RESTORE);
    this.#held = false;
    this.#attempt(() => process.stdin.pause().setRawMode(false));
    releaseWarnings();
  }

  /** After a stop from outside, the shell has put the terminal into its own modes. */
  #retake(): void {
    if (!this.#held) return;
    this.#release();
    this.#take();
    this.#invalidate();
  }

  /** The size may have changed while another program had the terminal. The signal makes the runtime read it again. */
  #invalidate(): void {
    process.kill(process.pid, "SIGWINCH");
    this.#listener?.invalidated();
  }

  /** A terminal that cannot be written or configured is gone. */
  #attempt(action: () => unknown): void {
    try {
      action();
    } catch {
      this.#listener?.ended();
    }
  }

  #on(emitter: EventEmitter, name: string, handler: (value: unknown) => unknown): void {
    emitter.on(name, handler);
    this.#unsubscribe.push(() => emitter.off(name, handler));
  }
}

/** The terminal, opened anew so that reading it without blocking does not change stdin. */
const DEVICES = ["/proc/self/fd/0", "/dev/tty"];

/** Takes what was typed and not yet read, without waiting. Only in raw mode does that include an unfinished line. */
export function takeTypeAhead(): Buffer {
  const chunks: Buffer[] = [];
  for (const device of DEVICES) {
    let fd: number | undefined;
    try {
      fd = openSync(device, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
      const buffer = Buffer.alloc(4096);
      for (let read = readSync(fd, buffer); read > 0; read = readSync(fd, buffer)) {
        chunks.push(Buffer.from(buffer.subarray(0, read)));
      }
    } catch {
      // Either this system has no such device, or the terminal has nothing more to give.
    }
    if (fd === undefined) continue;
    closeSync(fd);
    break;
  }
  return Buffer.concat(chunks);
}
