import { EXIT } from "../../errors.ts";
import type { RunEvent } from "../../run/events.ts";
import type { RunStatus } from "../../run/status.ts";

let closed: boolean | undefined;

/** Writes text to standard output. A reader that has gone away is no error: a run must go on without it. */
export function write(text: string): void {
  if (closed === undefined) {
    closed = false;
    process.stdout.on("error", () => closed = true);
  }
  try {
    if (!closed && text !== "") process.stdout.write(text);
  } catch {
    closed = true;
  }
}

/** Writes text to standard output, and resolves when the reader has taken it or gone away. */
export function writeAndWait(text: string): Promise<void> {
  write("");
  return new Promise((resolve) => closed ? resolve() : process.stdout.write(text, () => resolve()));
}

/** Writes lines to standard output. */
export function print(lines: string[]): void {
  write(lines.map((line) => line + "\n").join(""));
}

/** Whether nobody reads standard output any more. */
export function outputClosed(): boolean {
  return closed === true;
}

/** An event as a line of `--json`. */
export function jsonLine(event: RunEvent, runId: string): string {
  return JSON.stringify({ ...event, run_id: runId });
}

/** The exit code of a command that leaves a run in this state. */
export function exitCodeOf({ status }: RunStatus): number {
  return {
    queued: EXIT.ok,
    running: EXIT.ok,
    delivered: EXIT.ok,
    failed: EXIT.failed,
    waiting: EXIT.waiting,
    aborted: EXIT.discarded,
    rejected: EXIT.discarded,
    interrupted: EXIT.interrupted,
  }[status];
}
