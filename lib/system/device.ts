import { isatty } from "node:tty";

/** Whether a person can both read and type: standard input and output are terminals. */
export function isInteractive(): boolean {
  return isatty(0) && isatty(1);
}
