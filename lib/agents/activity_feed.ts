// Where an agent's output goes: a bounded feed of activities for the journal, and all of it to the transcript.

import { createHash } from "node:crypto";
import { closeSync, mkdirSync, openSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { lastLines, oneLine, sanitize } from "../text/sanitize.ts";
import type { Judge } from "./judge.ts";
import type { AgentActivity, TurnRequest, Usage } from "./turn.ts";

/** A turn may report this many activities at once, and `REFILL` more at each tick. */
const BURST = 2000;
const REFILL = 2;
const LONGEST_TEXT = 2000;
const MOST_FILES = 10_000;
const MOST_RUNNING_TOOLS = 1000;
const LAST_LINES = 30;
const NO_USAGE: Usage = { input_tokens: 0, output_tokens: 0, cost_usd: null };

/**
 * Reports what an agent does, sanitized, with keys masked, and limited in length and rate. Over the rate limit, text and
 * tool calls go only to the transcript. Usage and the session id are delayed, and never dropped.
 */
export class ActivityFeed {
  #allowance = BURST;
  #warned = false;
  #session: string | undefined;
  #unsentSession = false;
  #unsentUsage: Usage | null = null;
  #counted: Usage;
  readonly #files = new Set<string>();
  /** The tools that have started and not ended, by the id of the call. */
  readonly #running = new Map<string, { name: string; detail: string; input: string }>();
  #said: string[] = [];

  constructor(
    private readonly request: Pick<TurnRequest, "workspace" | "session" | "onActivity">,
    private readonly redact: (text: string) => string,
    private readonly transcript: Transcript,
    private readonly judge: Pick<Judge, "called">,
  ) {
    this.#session = request.session?.id;
    this.#counted = request.session?.counted ?? NO_USAGE;
  }

  /** The id of the agent's session. Repeats are ignored, and so is an id that masking or sanitizing would change. */
  session(id: string): void {
    if (id === this.#session || !/^[^\p{Cc}]{1,500}$/u.test(id) || this.#clean(id) !== id) return;
    this.#session = id;
    this.#counted = NO_USAGE;
    this.#unsentSession = true;
    if (this.#maySend()) this.flush();
  }

  /** Something that the agent said, or an error that it reported. */
  text(text: string): void {
    if (text.includes("\n")) return text.split("\n").forEach((line) => this.text(line));
    if (text === "") return;
    // Mask first and cut to the final length after, so that a key which crosses that point is still found.
    const kept = text.length > 2 * LONGEST_TEXT ? detached(text.slice(0, 2 * LONGEST_TEXT)) : text;
    if (this.#said.push(kept) >= 2 * LAST_LINES) this.#said = this.#said.slice(-LAST_LINES);
    if (!this.#maySend()) return this.#warn();
    const clean = this.#clean(kept).trimEnd();
    if (clean === "") return;
    this.#send({ type: "text", text: clean.length > LONGEST_TEXT ? clean.slice(0, LONGEST_TEXT) + "…" : clean });
  }

  /** A line of text that came in fragments, none of which is in the transcript. */
  joined(line: string): void {
    this.transcript.add(JSON.stringify({ type: "joined_text", text: line }));
    this.text(line);
  }

  /** Whether a tool has started and not yet ended. */
  get isToolRunning(): boolean {
    return this.#running.size > 0;
  }

  /** The agent uses a tool on `subject`. `id` names the call; one that is already running is not reported again. */
  toolStarted(id: string, name: string, subject: string, input: unknown): void {
    if (this.#running.has(id)) return;
    if (this.#running.size >= MOST_RUNNING_TOOLS) this.#running.clear();
    const short = this.#clean(subject.slice(0, 2 * LONGEST_TEXT)).replaceAll(this.request.workspace + "/", "");
    const tool = { name: oneLine(this.#clean(name), 60), detail: oneLine(short) };
    this.#running.set(id, { ...tool, input: digestOf(input) });
    if (this.#maySend()) this.#send({ type: "tool", ...tool });
    else this.#warn();
  }

  /** A call is over. `code` is the exit status of a command, if the agent tells it. Returns the tool's name. */
  toolEnded(id: string, result: unknown, code: number | null = null): string {
    const tool = this.#running.get(id);
    if (!tool) return "";
    const { name, detail, input } = tool;
    this.#running.delete(id);
    if (code !== null && this.#maySend()) this.#send({ type: "exit", name, detail, code });
    this.judge.called(digestOf([name, detail, input, result, code]));
    return name;
  }

  /** A successful write. Paths outside the workspace are ignored. */
  file(path: string): void {
    const inside = path.length > 4096 ? null : insideWorkspace(this.request.workspace, path);
    if (inside === null || this.#clean(inside) !== inside) return;
    const isNew = !this.#files.has(inside) && this.#files.size < MOST_FILES;
    if (isNew) this.#files.add(inside);
    if (this.#maySend() || isNew) this.#send({ type: "file", path: inside });
  }

  /** Usage that has not been reported before. */
  spent(usage: Usage): void {
    this.#counted = addUsage(this.#counted, usage);
    this.#unsentUsage = addUsage(this.#unsentUsage ?? NO_USAGE, usage);
    if (this.#maySend()) this.flush();
  }

  /** The whole session's usage, of which only the part not yet counted is passed on. */
  sessionTotal(total: Usage): void {
    const counted = this.#counted;
    const rest = {
      input_tokens: Math.max(0, total.input_tokens - counted.input_tokens),
      output_tokens: Math.max(0, total.output_tokens - counted.output_tokens),
      cost_usd: total.cost_usd === null ? null : Math.max(0, total.cost_usd - (counted.cost_usd ?? 0)),
    };
    if (rest.input_tokens + rest.output_tokens > 0 || rest.cost_usd !== null) this.spent(rest);
  }

  /** Lets a little more through. Call it a few times a second. */
  tick(): void {
    this.#allowance = Math.min(BURST, this.#allowance + REFILL);
    this.flush();
  }

  /** Sends what was delayed. */
  flush(): void {
    const usage = this.#unsentUsage;
    if (this.#unsentSession && this.#session) this.#send({ type: "session", id: this.#session });
    this.#unsentSession = false;
    this.#unsentUsage = null;
    if (usage) this.#send({ type: "usage", ...usage });
  }

  /** The end of what was said. */
  lastWords(): string {
    return lastLines(this.#clean(this.#said.join("\n")), LAST_LINES);
  }

  #clean(text: string): string {
    return this.redact(sanitize(text));
  }

  #maySend(): boolean {
    return this.#allowance > 0 && this.#allowance-- > 0;
  }

  #warn(): void {
    if (!this.#warned) this.#send({ type: "text", text: "[Too much output to show all of it: see the transcript.]" });
    this.#warned = true;
  }

  #send(activity: AgentActivity): void {
    this.request.onActivity(activity);
  }
}

function digestOf(data: unknown): string {
  return createHash("sha1").update(JSON.stringify(data ?? null)).digest("hex");
}

/** A copy that does not keep alive the long string that `text` was sliced from. */
function detached(text: string): string {
  return new TextDecoder().decode(new TextEncoder().encode(text));
}

function addUsage(a: Usage, b: Usage): Usage {
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cost_usd: a.cost_usd === null && b.cost_usd === null ? null : (a.cost_usd ?? 0) + (b.cost_usd ?? 0),
  };
}

/** `path` relative to the workspace, which an agent may know by its real path; null when it lies outside. */
function insideWorkspace(workspace: string, path: string): string | null {
  const within = (root: string): string | null => {
    const inside = relative(root, resolve(root, path));
    return inside === "" || inside === ".." || inside.startsWith("../") ? null : inside;
  };
  try {
    return within(workspace) ?? within(realpathSync(workspace));
  } catch {
    return null; // The agent has removed its own workspace.
  }
}

/** The most characters that one turn adds to a transcript, before its last words. */
const TRANSCRIPT_LIMIT = 64 << 20;
const BUFFER_SIZE = 32 << 10;

/** The file that keeps a turn's output, with keys removed. Its methods throw when the disk is full. */
export class Transcript {
  readonly #file: number;
  #buffer = "";
  #room = TRANSCRIPT_LIMIT;

  constructor(path: string, private readonly redact: (text: string) => string) {
    mkdirSync(dirname(path), { recursive: true });
    this.#file = openSync(path, "a", 0o600);
  }

  /** Adds a line, unless the limit has been reached. */
  add(line: string): void {
    if (this.#room <= 0) return;
    this.#room -= line.length + 1;
    this.#buffer += line + "\n";
    if (this.#buffer.length >= BUFFER_SIZE) this.flush();
  }

  /** Writes the lines added so far. */
  flush(): void {
    const text = this.#buffer;
    this.#buffer = "";
    if (text !== "") writeFileSync(this.#file, this.redact(text));
  }

  /** Closes the file. One that reached the limit says so, and ends with `lastWords`. */
  close(lastWords: string): void {
    try {
      if (this.#room <= 0) this.#buffer += `[The transcript is full. The output ended with:]\n${lastWords}\n`;
      this.flush();
    } finally {
      closeSync(this.#file);
    }
  }
}
