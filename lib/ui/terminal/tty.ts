import type { EventEmitter } from "node:events";
import { holdWarnings, releaseWarnings } from "../../text/warnings.ts";
import type { Size, Terminal, TerminalListener } from "./terminal.ts";
import { takeTypeAhead } from "./type_ahead.ts";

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
