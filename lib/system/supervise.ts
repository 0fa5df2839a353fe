// Runs a command within time limits, reads its output by lines, and leaves none of its processes behind.

import { Buffer } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { describeError } from "../errors.ts";
import { inheritedEnvironment } from "./environment.ts";
import {
  currentPids,
  forgetTree,
  identify,
  ProcessTree,
  recordTree,
  Stopwatch,
  TICK_MS,
  TREE_VARIABLE,
} from "./processes.ts";
import { discarded } from "./runtime_hints.ts";

/** One of a process's two outputs. */
export type Stream = "stdout" | "stderr";

/** A command to run to its end. */
export interface Job {
  command: string[];
  cwd: string;
  /** Added to the inherited environment; `undefined` removes a variable. */
  env: Record<string, string | undefined>;
  /** Written to stdin, which is then closed. A function is handed stdin instead, and closes it when it is done. */
  input?: string | ((stdin: Writable) => void);
  /** Like `idleMs`, this does not count time for which Gatehouse itself was paused. */
  timeoutMs: number;
  /** The longest silence on both outputs. */
  idleMs?: number;
  /** While this is true, the command is known to be at work, and its silence is not counted. */
  isBusy?(): boolean;
  signal: AbortSignal;
  /** The folder where its processes are recorded for `endSurvivors`. */
  records: string | null;
  /** Gets each line, cut at `LONGEST_LINE`. If it throws, the tree is ended and `supervise` rejects. */
  onLine(line: string, stream: Stream): void;
  /** Told that a limit was reached, before the processes are ended. They may still print after that. */
  onLimit?(outcome: Outcome): void;
  /** Told the name of each process that outlived the command, and is about to be ended. */
  onLingerer?(name: string): void;
  /** Asks the command to stop in its own way. It has a second for that before its processes are signalled. */
  askToStop?(): Promise<void>;
}

/** How a job ended. */
export interface Outcome {
  end: "exit" | "timeout" | "idle" | "aborted" | "unstartable";
  /** Null unless it exited by itself, and not by a signal. */
  code: number | null;
  /** The signal that killed it, or why it could not start. */
  detail?: string;
}

const TRACK_EVERY_MS = 1000;
const STOP_GRACE_MS = 1000;
/** How long output may still come from children once the command itself has exited. */
const LINGER_MS = 200;
/** After a command this short, pids that existed before it are not examined: they cannot have been reused yet. */
const YOUNG_MS = 500;

/** Runs a command in a session of its own, and resolves only when every process that it started is gone. */
export async function supervise(job: Job): Promise<Outcome> {
  if (job.signal.aborted) return { end: "aborted", code: null };
  const tree = new ProcessTree(crypto.randomUUID());
  if (job.records !== null) recordTree(job.records, tree);
  try {
    return await run(job, tree);
  } finally {
    if (job.records !== null) forgetTree(job.records, tree);
  }
}

async function run(job: Job, tree: ProcessTree): Promise<Outcome> {
  const started = performance.now();
  const earlierPids = currentPids();
  let child: ChildProcessWithoutNullStreams;
  try {
    child = await start(job, tree.marker);
  } catch (error) {
    return { end: "unstartable", code: null, detail: describeError(error) };
  }
  tree.leader = child.pid ?? null;

  const { promise: ended, resolve: end, reject: fail } = Promise.withResolvers<Outcome>();
  const output = readOutput(child, job, fail);
  const abort = (): void => end({ end: "aborted", code: null });
  child.on("exit", (code, signal) => end({ end: "exit", code, ...(signal && { detail: signal }) }));
  job.signal.addEventListener("abort", abort);
  if (job.signal.aborted) abort();

  // One short timer serves both limits, so that no limit is too long for `setTimeout`.
  const stopwatch = new Stopwatch();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let [lastHeard, lastTracked] = [0, 0];
  const watch = (): void => {
    const now = stopwatch.read();
    if (output.heard || job.isBusy?.()) lastHeard = now;
    output.heard = false;
    const toTimeout = job.timeoutMs - now;
    const toIdle = lastHeard + (job.idleMs ?? Infinity) - now;
    if (toTimeout <= 0 || toIdle <= 0) return end({ end: toTimeout <= 0 ? "timeout" : "idle", code: null });
    const isFirst = timer === undefined;
    timer = setTimeout(watch, Math.min(toTimeout, toIdle, TICK_MS));
    if (!isFirst && now - lastTracked < TRACK_EVERY_MS) return;
    lastTracked = now;
    try {
      if (isFirst) tree.known = [identify(child.pid ?? 0) ?? []].flat();
      else tree.track();
      if (job.records !== null) recordTree(job.records, tree);
    } catch (error) {
      fail(error);
    }
  };
  watch();

  const outcome = await ended.catch((error) => void (output.failure ??= { error }));
  clearTimeout(timer);
  job.signal.removeEventListener("abort", abort);
  if (outcome?.end === "timeout" || outcome?.end === "idle") job.onLimit?.(outcome);
  if (outcome?.end !== "exit") {
    if (job.askToStop) await within(STOP_GRACE_MS, job.askToStop().catch(() => {}));
    await tree.end();
  } else if (tree.members(performance.now() - started < YOUNG_MS ? earlierPids : undefined).length > 0) {
    await (job.onLingerer ? sleep(LINGER_MS) : within(LINGER_MS, output.closed));
    if (job.onLingerer) tree.members().forEach(({ name }) => job.onLingerer?.(name));
    await tree.end();
  }
  await output.finish();
  if (output.failure || !outcome) throw output.failure?.error;
  return outcome;
}

async function start(job: Job, marker: string): Promise<ChildProcessWithoutNullStreams> {
  const markers = `${process.env[TREE_VARIABLE] ?? ""} ${marker}`.trim();
  const variables: Job["env"] = { ...inheritedEnvironment(), PWD: job.cwd, ...job.env, [TREE_VARIABLE]: markers };
  const env = Object.fromEntries(Object.entries(variables).filter(([, value]) => value !== undefined));
  // Deno takes whatever follows its own path for Node's arguments, and rewrites them, unless the path is spelt differently.
  const [program, ...args] = job.command.map((word) => word === process.execPath ? `/.${word}` : word);
  const child = spawn(program, args, { cwd: job.cwd, env, detached: true });
  const failure = new Promise<never>((_, reject) => child.on("error", reject));
  if (child.pid === undefined) return await failure;
  failure.catch(() => {});
  // A command may exit without reading its input.
  child.stdin.on("error", () => {});
  if (typeof job.input === "function") job.input(child.stdin);
  else child.stdin.end(job.input ?? "");
  return child;
}

interface Output {
  /** Set whenever the command prints anything. */
  heard: boolean;
  /** What `onLine` threw; it is not called again. */
  failure: { error: unknown } | null;
  closed: Promise<unknown>;
  /** Reads what is left in the pipes, without waiting for a process outside the tree that holds them open. */
  finish(): Promise<void>;
}

function readOutput(child: ChildProcessWithoutNullStreams, job: Job, fail: (error: unknown) => void): Output {
  const guarded = (action: () => void): void => {
    try {
      if (!output.failure) action();
    } catch (error) {
      output.failure = { error };
      fail(error);
    }
  };
  const pipes = (["stdout", "stderr"] as const).map((stream) => {
    const lines = new LineSplitter((line) => job.onLine(line, stream));
    const pipe = child[stream].on("data", (bytes: Uint8Array) => {
      output.heard = true;
      guarded(() => lines.push(bytes));
      discarded(bytes.length);
    });
    return { pipe, lines, closed: new Promise((resolve) => pipe.on("end", resolve).on("error", resolve)) };
  });
  const output: Output = {
    heard: false,
    failure: null,
    closed: Promise.all(pipes.map(({ closed }) => closed)),
    async finish(): Promise<void> {
      // Several short waits and not one long one: on a busy machine a timer can fire before the pipes are polled.
      for (let round = 0; round < 5 && !await within(LINGER_MS, output.closed); round++);
      child.stdin.destroy();
      for (const { pipe, lines } of pipes) {
        pipe.destroy();
        guarded(() => lines.end());
      }
    },
  };
  return output;
}

/** Whether `event` happens within `ms`. */
function within(ms: number, event: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    event.then(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}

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
