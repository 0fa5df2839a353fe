import type { Writable } from "node:stream";
import type { Outcome } from "../system/supervise.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import { windowOf } from "./context_window.ts";
import type { JsonEvent } from "./json_event.ts";
import type { Judge } from "./judge.ts";
import type { AgentSettings } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

/** Prepares one turn of one kind of agent. Its decoder tells `feed` what the agent does, and `judge` how it goes. */
export type Adapter = (request: TurnRequest, feed: ActivityFeed, judge: Judge) => Driver | Promise<Driver>;

/**
 * What else becomes of a decoded line. "text" shows it as it is. "fragment" keeps it out of the transcript, for a piece of
 * streamed text that is repeated whole later: a key split between two pieces could not be removed.
 */
export type LineUse = "text" | "fragment" | void;

/** One turn of a session, whatever the kind of agent: how to start its program, talk to it and read it. */
export interface Driver {
  /** What follows the agent's `command`; the agent's own `args` are among them. */
  args: string[];
  /** The agent's own `env` is laid over this, but for the variables in `forcedEnv`. */
  env: Record<string, string | undefined>;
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
  /** The ending, where the exit code or a side file has a part in it; otherwise the judge's stands. */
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

/** Stands for the key of a local server that wants none, so that the agent sends it no real one. */
export const NO_KEY = "none";
