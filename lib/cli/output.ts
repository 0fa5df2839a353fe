import { resolve } from "node:path";
import { describeError, EXIT, UsageError } from "../errors.ts";
import type { RunEvent } from "../run/events.ts";
import type { RunStatus } from "../run/status.ts";
import { sanitize } from "../text/sanitize.ts";

/** The options that every command takes. */
export interface GlobalOptions {
  config?: string;
  plain?: boolean;
  ascii?: boolean;
}

/** The options of a command that concerns one run. */
export interface RunOptions extends GlobalOptions {
  run?: string;
  json?: boolean;
}

/** The options of a command that advances a run. */
export interface PresenterOptions extends RunOptions {
  detach?: boolean;
}

/** Makes the paths among these options absolute. A pipeline with a dot or a slash in it is a path, and else a name. */
export function resolvePaths(
  { config, pipeline }: { config?: string; pipeline?: string },
): { config?: string; pipeline?: string } {
  return {
    config: config === undefined ? undefined : resolve(config),
    pipeline: pipeline !== undefined && /[./]/.test(pipeline) ? resolve(pipeline) : pipeline,
  };
}

/** Throws inside an agent's turn or a run's command: only a person decides what becomes of a run. */
export function refuseInsideRun(): void {
  if (process.env.GATEHOUSE_RUN === undefined) return;
  throw new UsageError(
    "GATEHOUSE_RUN is set, so this is a process of a run, and only a person may decide on one. Use your own shell.",
  );
}

/** Whether the reader of standard output has gone; undefined before the first write. */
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

/** Tells the person of an error, on standard error and with no stack trace. */
export function complain(error: unknown): void {
  console.error("%s", `gatehouse: ${sanitize(describeError(error))}`);
}

/** Does `work` with a handler on each of these signals, and removes them afterwards. */
export async function withSignalHandlers<Result>(
  handlers: Record<string, () => void>,
  work: () => Promise<Result>,
): Promise<Result> {
  for (const [signal, handler] of Object.entries(handlers)) process.on(signal, handler);
  try {
    return await work();
  } finally {
    for (const [signal, handler] of Object.entries(handlers)) process.off(signal, handler);
  }
}

/** Does `work` with a signal that fires on Ctrl-C, SIGTERM or a hang-up, so that it can end its processes first. */
export function interruptibly<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  return withSignalHandlers({ SIGINT: interrupt, SIGTERM: interrupt, SIGHUP: interrupt }, () => work(stop.signal));
}
