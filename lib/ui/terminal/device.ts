// The binary sets up a stream of its own much sooner than it does `process.stdout`.
import { isatty, WriteStream } from "node:tty";

/** What is known of an output. */
export interface Device {
  isTTY?: boolean;
  columns?: number;
}

let output: WriteStream | undefined;

/** Whether a person can both read and type. */
export function isInteractive(): boolean {
  return isatty(0) && isatty(1);
}

/** Standard output, which must be a terminal. */
export function terminalOutput(): WriteStream {
  return output ??= new WriteStream(1);
}

/** Standard output, whatever it is. */
export function outputDevice(): Device {
  return isatty(1) ? terminalOutput() : {};
}

/** Reads the terminal's size again, as `process.stdout` does after SIGWINCH. */
export function refreshSize(): void {
  (terminalOutput() as WriteStream & { _refreshSize(): void })._refreshSize();
}
