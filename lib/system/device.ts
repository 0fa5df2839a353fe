// The binary sets up a stream of its own much sooner than it does `process.stdout`.
import { fstatSync, statSync } from "node:fs";
import type { WriteStream } from "node:tty";

/** What is known of an output. */
export interface Device {
  isTTY?: boolean;
  columns?: number;
}

let output: WriteStream | undefined;

/** Whether a person can both read and type. */
export function isInteractive(): boolean {
  return isTerminal(0) && isTerminal(1);
}

/** Standard output, which must be a terminal. */
export function terminalOutput(): WriteStream {
  return output ??= new (process.getBuiltinModule("node:tty").WriteStream)(1);
}

/** Standard output, whatever it is. */
export function outputDevice(): Device {
  return isTerminal(1) ? terminalOutput() : {};
}

/** Reads the terminal's size again, as `process.stdout` does after SIGWINCH. */
export function refreshSize(): void {
  (terminalOutput() as WriteStream & { _refreshSize(): void })._refreshSize();
}

/** Loading `node:tty` is a quarter of `status`, so pipes, files and /dev/null are told from a terminal without it. */
function isTerminal(fd: number): boolean {
  const stat = fstatSync(fd);
  if (!stat.isCharacterDevice() || stat.rdev === statSync("/dev/null", { throwIfNoEntry: false })?.rdev) return false;
  return process.getBuiltinModule("node:tty").isatty(fd);
}
