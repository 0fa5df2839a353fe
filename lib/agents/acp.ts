// The adapter for the Agent Client Protocol: the conversation, the connection that carries it, and the updates it streams.

import type { Writable } from "node:stream";
import {
  type AnyMessage,
  client,
  type ClientContext,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import { describeError } from "../errors.ts";
import { LineSplitter } from "../system/supervise.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, JsonEvent, type LineUse, settingsAsVariables, subjectOf } from "./adapter.ts";
import { cutoff, type Judge, LOST_SESSION, UNCONFIRMED } from "./judge.ts";
import { endingOfError } from "./provider_errors.ts";
import type { AgentSettings } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

/** Some programs answer `end_turn` after a reply that was cut off, so no finish is confirmed. */
const ENDINGS = new Map<string, Ending>([
  ["end_turn", UNCONFIRMED],
  ["max_tokens", cutoff("length")],
  ["max_turn_requests", cutoff("too many requests in one turn")],
  ["refusal", cutoff("content filter")],
  ["cancelled", cutoff("cancelled")],
]);

/** The protocol's code for "authentication required". */
const AUTHENTICATION_REQUIRED = -32000;

/** Any program that speaks the Agent Client Protocol. Each turn starts it, opens the session and sends one prompt. */
export function acp(request: TurnRequest, feed: ActivityFeed, judge: Judge): Driver {
  const { agent, session } = request;
  const updates = new AcpUpdates(feed, judge);
  const connection = new AcpConnection((question) => permit(question, judge));
  /** The session, from the moment that it is prompted. Updates that come earlier replay its history. */
  let prompted: string | undefined;
  let conversation: Promise<void> | undefined;

  async function converse(program: ClientContext, prompt: string): Promise<Ending> {
    const { protocolVersion, agentCapabilities: can } = await program.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      return fatal(agent, `speaks version ${protocolVersion} of ACP. Use a program that speaks ${PROTOCOL_VERSION}.`);
    }
    const reopen = can?.sessionCapabilities?.resume ? "session/resume" : can?.loadSession ? "session/load" : null;
    const opened = await open(program, reopen);
    if (opened === null) return LOST_SESSION;
    const sessionId = session?.id ?? opened.text("sessionId");
    // A program that cannot reopen a session is given the whole task in each turn.
    if (reopen) feed.session(sessionId);
    const refusal = await setModelOptions(program, sessionId, opened, agent, feed);
    if (refusal) return refusal;

    prompted = sessionId;
    const answer = new JsonEvent(
      await program.request("session/prompt", { sessionId, prompt: [{ type: "text", text: prompt }] }),
    );
    updates.finish(answer);
    return ENDINGS.get(answer.text("stopReason")) ?? cutoff(answer.text("stopReason") || "no finish reason");
  }

  /** The program's answer on opening the session; null when it no longer has it. */
  async function open(program: ClientContext, reopen: string | null): Promise<JsonEvent | null> {
    const folder = { cwd: request.workspace, mcpServers: [] };
    if (!session) return new JsonEvent(await program.request("session/new", folder));
    if (!reopen) return null;
    try {
      return new JsonEvent(await program.request(reopen, { ...folder, sessionId: session.id }));
    } catch (error) {
      // ACP has no error code for a lost session. If the cause is something else, the new session fails too.
      if (error instanceof RequestError && error.code !== AUTHENTICATION_REQUIRED) return null;
      throw error;
    }
  }

  function readFailure(error: unknown): void {
    // Unless the program itself answered with an error, the way that it exited tells what happened.
    if (!(error instanceof RequestError)) return connection.isOpen ? feed.text(describeError(error)) : undefined;
    const data = new JsonEvent(error.data);
    const message = [error.message, data.text("details", "message")].filter(Boolean).join(": ");
    updates.flush();
    feed.text(message);
    // Gemini gives the HTTP status as the code, but also gives 500 for any error that has no status.
    const given = error.code >= 400 && error.code < 600 && error.code !== 500 ? error.code : null;
    const status = error.code === AUTHENTICATION_REQUIRED ? 401 : given;
    judge.result(endingOfError(agent, { message, status, code: data.text("errorName") }));
  }

  return {
    args: agent.args,
    env: settingsAsVariables(agent),
    converse(stdin, prompt): void {
      conversation = converse(connection.open(stdin), prompt)
        .then((ending) => judge.result(ending), readFailure)
        .finally(() => stdin.end());
    },
    decode(event): LineUse {
      if (event.text("method") === "session/request_permission") updates.readCall(event.at("params.toolCall"), true);
      if (event.text("method") !== "session/update") return connection.receive(event) ? undefined : "text";
      return prompted === undefined ? "fragment" : updates.read(event.at("params.update"));
    },
    // Its stderr is a log, which is worth showing only if it fails to start.
    stderr: () => prompted === undefined,
    async askToStop(): Promise<void> {
      if (prompted === undefined) return;
      await connection.cancel(prompted);
      await conversation;
    },
    async close(): Promise<void> {
      connection.close();
      await conversation;
      updates.flush();
    },
  };
}

/** Nobody is there to ask, so a tool is allowed. It is allowed once, because "always" may be saved in the settings. */
function permit({ options, toolCall }: RequestPermissionRequest, judge: Judge): RequestPermissionResponse {
  const option = ["allow_once", "allow_always"].flatMap((kind) => options.filter((it) => it.kind === kind)).at(0);
  if (option) return { outcome: { outcome: "selected", optionId: option.optionId } };
  judge.refuse(toolCall.title ?? "");
  return { outcome: { outcome: "cancelled" } };
}

/** Sets the agent's `model` and `effort` where the session offers that choice. Returns an ending if one is refused. */
async function setModelOptions(
  program: ClientContext,
  sessionId: string,
  opened: JsonEvent,
  agent: AgentSettings,
  feed: ActivityFeed,
): Promise<Ending | null> {
  let offered = opened.items("configOptions");
  for (const [key, category] of [["model", "model"], ["effort", "thought_level"]] as const) {
    const value = agent[key];
    const option = offered.find((option) => option.text("category") === category);
    if (value === undefined || option?.text("currentValue") === value) continue;
    if (!option) {
      feed.text(`[The program offers no choice of ${key}, so its own setting is used.]`);
      continue;
    }
    try {
      const choice = { sessionId, configId: option.text("id"), value };
      // The levels of effort depend on the model.
      offered = new JsonEvent(await program.request("session/set_config_option", choice)).items("configOptions");
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      const values = option.items("options").flatMap((it) => [it, ...it.items("options")]).map((it) =>
        it.text("value")
      );
      return fatal(agent, `has no ${key} "${value}". Choose from: ${values.filter(Boolean).slice(0, 30).join(", ")}.`);
    }
  }
  return null;
}

function fatal({ name }: AgentSettings, problem: string): Ending {
  return { kind: "fatal", message: `Agent "${name}" ${problem}` };
}

// The SDK keeps a message port open if it can `unref` it, and else closes it after each use. Under Deno such a port
// still keeps the process from exiting.
if ("Deno" in globalThis) Object.assign(MessagePort.prototype, { unref: undefined });

/**
 * The SDK's client, joined to a supervised program. The SDK prints to the terminal about any message that it does not
 * expect, so it is given only the program's requests and the answers that it waits for.
 */
class AcpConnection {
  #program: ClientContext | undefined;
  #incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  readonly #awaited = new Set<unknown>();
  #cancelled = false;

  constructor(private readonly permit: (question: RequestPermissionRequest) => RequestPermissionResponse) {}

  /** Whether the program can still answer. */
  get isOpen(): boolean {
    return this.#incoming !== undefined;
  }

  /** Connects to the program, and returns the means to send it requests. */
  open(stdin: Writable): ClientContext {
    const readable = new ReadableStream<AnyMessage>({
      start: (controller) => void (this.#incoming = controller),
      cancel: () => this.#incoming = undefined,
    });
    const writable = new WritableStream<AnyMessage>({
      write: (message) => {
        if ("method" in message && "id" in message) this.#awaited.add(message.id);
        stdin.write(JSON.stringify(message) + "\n");
      },
    });
    return this.#program = client({ name: "gatehouse" })
      .onRequest(
        "session/request_permission",
        ({ params }) => this.#cancelled ? { outcome: { outcome: "cancelled" } } : this.permit(params),
      )
      .connect({ readable, writable }).agent;
  }

  /** Takes a line of the program's output. Returns false if it is not a message of the protocol. */
  receive(event: JsonEvent): boolean {
    if (event.text("jsonrpc") !== "2.0") return false;
    const id = event.value("id");
    if (typeof id !== "string" && typeof id !== "number") return true;
    const method = event.text("method");
    const result = event.value("result");
    if (method) this.#incoming?.enqueue({ jsonrpc: "2.0", id, method, params: event.value("params") });
    else if (!this.#awaited.delete(id)) return true;
    else if (result !== undefined) this.#incoming?.enqueue({ jsonrpc: "2.0", id, result });
    else {
      const code = Math.trunc(Number(event.value("error.code"))) || 0;
      const error = { code, message: event.text("error.message"), data: event.value("error.data") };
      this.#incoming?.enqueue({ jsonrpc: "2.0", id, error });
    }
    return true;
  }

  /** Asks the program to stop work on a session's prompt. No further tool is allowed. */
  async cancel(sessionId: string): Promise<void> {
    this.#cancelled = true;
    if (this.isOpen) await this.#program?.notify("session/cancel", { sessionId });
  }

  /** The program is gone: requests that it has not answered fail. */
  close(): void {
    this.#incoming?.close();
    this.#incoming = undefined;
  }
}

/** What the updates of one tool call have said so far. Each holds only what has changed. */
interface ToolCall {
  kind: string;
  subject: string;
  paths: string[];
}

const MOST_OPEN_CALLS = 1000;

/** Turns the `session/update` notifications of one ACP prompt into activities. */
class AcpUpdates {
  readonly #calls = new Map<string, ToolCall>();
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

  /** Reads an update of a tool call. A request for permission sets `isStarting`: some programs give no other sign. */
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
    if (hasStarted) this.feed.toolStarted(id, call.kind, call.subject, update.value("rawInput"));
    if (status !== "completed" && status !== "failed") return;
    this.#calls.delete(id);
    this.feed.toolEnded(id, update.value("content"), exitCodeOf(update.at("rawOutput")));
    if (status === "completed" && call.kind === "edit") new Set(call.paths).forEach((path) => this.feed.file(path));
  }
}

/** The protocol leaves a tool's output to the program. These are the places where opencode and Copilot put a command's status. */
function exitCodeOf(output: JsonEvent): number | null {
  return output.amount("metadata.exit") ?? output.amount("contents.0.exitCode");
}
