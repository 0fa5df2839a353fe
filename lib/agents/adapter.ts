// What an adapter is, and the tools that adapters share for starting a program and reading its JSON output.

import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import type { Writable } from "node:stream";
import { LineSplitter, type Outcome } from "../system/supervise.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import type { Judge } from "./judge.ts";
import { type AgentSettings, windowOf } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

/** Prepares one turn of one kind of agent. Its decoder tells `feed` what the agent does, and `judge` how it goes. */
export type Adapter = (request: TurnRequest, feed: ActivityFeed, judge: Judge) => Driver | Promise<Driver>;

/**
 * What to do with a line after decoding it. "text" shows it as it is. "fragment" keeps it out of the transcript: it is a
 * piece of streamed text that comes again whole, and a key that is split across two pieces could not be masked.
 */
export type LineUse = "text" | "fragment" | void;

/** One turn of a session, whatever the kind of agent: how to start its program, talk to it and read it. */
export interface Driver {
  /** What follows the agent's `command`; the agent's own `args` are among them. */
  args: string[];
  /** Defaults, which the agent's own `env` overrides. */
  env: Record<string, string | undefined>;
  /** Variables that override the agent's own `env`. */
  forcedEnv?: Record<string, string | undefined>;
  /** Talks to the program. Without this, the prompt is written to its stdin, which is then closed. */
  converse?(stdin: Writable, prompt: string): void;
  /** Decodes one event. */
  decode(event: JsonEvent): LineUse;
  /** Reads a line of stderr; false keeps it off the screen. */
  stderr?(line: string): boolean | void;
  /** Reads side files. Called a few times a second, and once more when the agent is gone. */
  poll?(): void;
  /** Asks the program to stop, before its processes are signalled. */
  askToStop?(): Promise<void>;
  /** Tidies up when the program is gone, however the turn went. */
  close?(): void | Promise<void>;
  /** The ending, if the exit code or a side file decides it. Undefined leaves it to the judge. */
  conclude?(outcome: Outcome): Ending | undefined;
}

/** `[name, value]`, or nothing without a value. */
export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}

/** What a tool call is about, from its input: the command, file or pattern. */
export function subjectOf(input: JsonEvent): string {
  return input.text("command", "filePath", "file_path", "pattern", "path", "dir_path", "url", "query", "description");
}

/** The agent's settings, for a program that Gatehouse does not know how to configure. */
export function settingsAsVariables(agent: AgentSettings): Record<string, string | undefined> {
  const { context, output } = windowOf(agent);
  return {
    GATEHOUSE_MODEL: agent.model,
    GATEHOUSE_EFFORT: agent.effort,
    GATEHOUSE_BASE_URL: agent.base_url,
    GATEHOUSE_CONTEXT: context?.toString(),
    GATEHOUSE_MAX_OUTPUT: output?.toString(),
  };
}

/** Those of these variables that have a value, as text. The others are left as the agent inherits them. */
export function givenVariables(variables: Record<string, string | number | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => value === undefined ? [] : [[name, String(value)]]),
  );
}

/** A dummy key for a local server that needs none, so that the agent does not send it a real one. */
export const NO_KEY = "none";

/** One line of an agent's JSON output. Reading a field never throws: one that is absent or mistyped reads as empty. */
export class JsonEvent {
  constructor(private readonly data: unknown) {}

  /** The event on this line, or null when the line is not a JSON object. */
  static parse(line: string): JsonEvent | null {
    if (!/^\s*\{/.test(line)) return null;
    try {
      return new JsonEvent(JSON.parse(line));
    } catch {
      return null;
    }
  }

  /** The raw value at a dotted path. */
  value(path: string): unknown {
    let value = this.data;
    for (const key of path.split(".")) {
      if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
      value = (value as Record<string, unknown>)[key];
    }
    return value;
  }

  /** The part of the event at a path. */
  at(path: string): JsonEvent {
    return new JsonEvent(this.value(path));
  }

  /** The first string at one of these paths that is not empty; else "". */
  text(...paths: string[]): string {
    return paths.map((path) => this.value(path)).find((value): value is string =>
      typeof value === "string" && !!value
    ) ??
      "";
  }

  /** The amount at a path; null unless it is a number from 0 to the largest safe integer. */
  amount(path: string): number | null {
    const value = this.value(path);
    return typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : null;
  }

  /** The total of the amounts at these paths, as a whole number. */
  sum(...paths: string[]): number {
    return Math.round(paths.reduce((total, path) => total + (this.amount(path) ?? 0), 0));
  }

  /** This data with `additions` laid over it: maps merge by key, lists are joined, and `undefined` changes nothing. */
  merged(additions: object): unknown {
    return merge(this.data, additions);
  }

  /** The items of the list, or the values of the map, at a path. */
  items(path: string): JsonEvent[] {
    const value = this.value(path);
    return typeof value === "object" && value !== null ? Object.values(value).map((item) => new JsonEvent(item)) : [];
  }
}

function merge(base: unknown, additions: unknown): unknown {
  if (Array.isArray(additions)) return Array.isArray(base) ? [...base, ...additions] : additions;
  if (typeof additions !== "object" || additions === null) return additions ?? base;
  const result: Record<string, unknown> = typeof base === "object" ? { ...base } : {};
  for (const [key, value] of Object.entries(additions)) result[key] = merge(result[key], value);
  return result;
}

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
