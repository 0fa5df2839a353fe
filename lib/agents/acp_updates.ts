import { LineSplitter } from "../system/line_splitter.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import { type LineUse, subjectOf } from "./adapter.ts";
import type { JsonEvent } from "./json_event.ts";
import type { Judge } from "./judge.ts";

/** What the updates of one tool call have said so far. Each holds only what has changed. */
interface Call {
  kind: string;
  subject: string;
  paths: string[];
}

const MOST_OPEN_CALLS = 1000;

/** Turns the `session/update` notifications of one ACP prompt into activities. */
export class AcpUpdates {
  readonly #calls = new Map<string, Call>();
  readonly #words: LineSplitter;

  constructor(private readonly feed: ActivityFeed, private readonly judge: Judge) {
    this.#words = new LineSplitter((line) => feed.joined(line));
  }

  /** Reads one update. Kinds that are not known here change nothing. */
  read(update: JsonEvent): LineUse {
    switch (update.text("sessionUpdate")) {
      case "agent_message_chunk":
        this.#words.push(new TextEncoder().encode(update.text("content.text")));
        return "fragment";
      case "agent_thought_chunk":
        return "fragment";
      case "tool_call":
      case "tool_call_update":
        return this.readCall(update);
      case "usage_update": {
        const cost_usd = update.text("cost.currency") === "USD" && update.amount("cost.amount") || null;
        return this.feed.sessionTotal({ input_tokens: 0, output_tokens: 0, cost_usd });
      }
    }
  }

  /** Reads the answer to the prompt. Not every program gives its tokens, which the protocol does not yet require. */
  finish(answer: JsonEvent): void {
    this.flush();
    const usage = answer.at("usage");
    const output_tokens = usage.sum("outputTokens", "thoughtTokens");
    // Programs differ on whether the input includes what was cached. The total always does.
    const input_tokens = Math.max(usage.sum("inputTokens"), usage.sum("totalTokens") - output_tokens);
    if (input_tokens + output_tokens > 0) this.feed.spent({ input_tokens, output_tokens, cost_usd: null });
  }

  /** Passes on the last, unfinished line of what the agent said. */
  flush(): void {
    this.#words.end();
  }

  /** Reads news of a tool call. One that asks for permission `isStarting`, and some programs say so in no other way. */
  readCall(update: JsonEvent, isStarting: boolean = false): void {
    this.flush();
    const [id, status] = [update.text("toolCallId"), update.text("status")];
    const known = this.#calls.get(id);
    const paths = [...update.items("locations"), ...update.items("content")].map((item) => item.text("path"))
      .filter(Boolean);
    const call = {
      kind: update.text("kind") || known?.kind || "tool",
      subject: subjectOf(update.at("rawInput")) || known?.subject || update.text("title"),
      paths: paths.length > 0 ? paths : known?.paths ?? [],
    };
    if (this.#calls.size >= MOST_OPEN_CALLS) this.#calls.clear();
    this.#calls.set(id, call);
    this.judge.replied();
    // A pending call may still be streaming from the model, unless its input is there.
    const hasStarted = isStarting || !["", "pending"].includes(status) || subjectOf(update.at("rawInput")) !== "";
    if (hasStarted) this.feed.toolStarted(id, call.kind, call.subject);
    if (status !== "completed" && status !== "failed") return;
    this.#calls.delete(id);
    this.feed.toolEnded(id, exitCodeOf(update.at("rawOutput")));
    if (status === "completed" && call.kind === "edit") new Set(call.paths).forEach((path) => this.feed.file(path));
  }
}

/** The protocol leaves a tool's output to the program. These are the places where opencode and Copilot put a command's status. */
function exitCodeOf(output: JsonEvent): number | null {
  return output.amount("metadata.exit") ?? output.amount("contents.0.exitCode");
}
