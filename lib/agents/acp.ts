import {
  type ClientContext,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from "@agentclientprotocol/sdk";
import { describeError } from "../errors.ts";
import { AcpConnection } from "./acp_connection.ts";
import { AcpUpdates } from "./acp_updates.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, type LineUse, settingsAsVariables } from "./adapter.ts";
import { JsonEvent } from "./json_event.ts";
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
    const refusal = await choose(program, sessionId, opened, agent, feed);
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
    const place = { cwd: request.workspace, mcpServers: [] };
    if (!session) return new JsonEvent(await program.request("session/new", place));
    if (!reopen) return null;
    try {
      return new JsonEvent(await program.request(reopen, { ...place, sessionId: session.id }));
    } catch (error) {
      // Programs have no common word for a lost session. Any other fault shows again in the new one.
      if (error instanceof RequestError) return null;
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
    const status = error.code >= 400 && error.code < 600 && error.code !== 500 ? error.code : null;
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
async function choose(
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
