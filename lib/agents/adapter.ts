import type { Outcome } from "../system/supervise.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import type { JsonEvent } from "./json_event.ts";
import type { Ending, TurnRequest } from "./turn.ts";
import type { Verdict } from "./verdict.ts";

/** Prepares one turn of one kind of agent. Its decoder tells `feed` what the agent does, and `verdict` how it goes. */
export type Adapter = (request: TurnRequest, feed: ActivityFeed, verdict: Verdict) => Driver;

/**
 * What else becomes of a decoded line. "text" shows it as it is. "fragment" keeps it out of the transcript, for a piece of
 * streamed text that is repeated whole later: a key split between two pieces could not be removed.
 */
export type LineUse = "text" | "fragment" | void;

/** How to start an agent, and how to read it. The prompt always goes to stdin. */
export interface Driver {
  /** What follows the agent's `command`; the agent's own `args` are among them. */
  args: string[];
  /** The agent's own `env` is laid over this, but for the variables in `forcedEnv`. */
  env: Record<string, string | undefined>;
  forcedEnv?: Record<string, string | undefined>;
  /** Decodes one event. */
  decode(event: JsonEvent): LineUse;
  /** Reads a line of stderr; false keeps it off the screen. */
  stderr?(line: string): boolean | void;
  /** Reads side files. Called a few times a second, and once more when the agent is gone. */
  poll?(): void;
  /** The ending, where the exit code or a side file has a part in it; otherwise the verdict's stands. */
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

/** Stands for the key of a local server that wants none, so that the agent sends it no real one. */
export const NO_KEY = "none";
