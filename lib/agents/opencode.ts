// The adapter for opencode: its events, the settings that it is given, and the plugin that fills the gaps in its output.

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, flag, givenVariables, JsonEvent, type LineUse, subjectOf } from "./adapter.ts";
import { ownFile, ownFolder, share, usualFolder, variableOf } from "./agent_home.ts";
import { cutoff, FINISHED, type Judge, LOST_SESSION } from "./judge.ts";
import { endingOfError, rateLimit, retryAfter, UNKNOWN_ERROR } from "./provider_errors.ts";
import { type AgentSettings, windowOf } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

const OFFLINE = {
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  npm_config_offline: "true",
};
const LOGGED_ERROR = / (?:error\.)?error="((?:[^"\\]|\\.)*)/;
/** OpenAI says this when there is no credit, and Google at a rate limit. Only the error's code tells them apart. */
const AMBIGUOUS = /exceeded your current quota/i;
const REFUSAL = /^The user (rejected permission|has specified a rule)/;

/** opencode. A turn is complete when its last event is a step that finished with `stop`. */
export function opencode(request: TurnRequest, feed: ActivityFeed, judge: Judge): Driver {
  const { agent, session, workspace } = request;
  let usedTool = false;
  let compacting = false;
  let logged = "";

  function readToolStart(part: JsonEvent): void {
    feed.toolStarted(part.text("id"), part.text("tool"), subjectOf(part.at("state.input")), part.value("state.input"));
  }

  function readTool(part: JsonEvent): void {
    const [tool, state] = [part.text("tool"), part.at("state")];
    readToolStart(part);
    feed.toolEnded(part.text("id"), state.text("output", "error"), state.amount("metadata.exit"));
    if (REFUSAL.test(state.text("error"))) judge.refuse(tool);
    if (state.text("status") !== "completed") return;
    if (tool === "write" || tool === "edit") feed.file(state.text("input.filePath"));
    if (tool === "apply_patch") { for (const file of state.items("metadata.files")) feed.file(file.text("filePath")); }
  }

  function readUsage(part: JsonEvent): void {
    feed.spent({
      input_tokens: part.sum("tokens.input", "tokens.cache.read", "tokens.cache.write"),
      output_tokens: part.sum("tokens.output", "tokens.reasoning"),
      // It reports 0 for a model whose prices it does not know.
      cost_usd: part.amount("cost") || null,
    });
  }

  function readSubagent(part: JsonEvent): void {
    judge.working();
    if (part.text("type") === "tool") return readTool(part);
    readUsage(part);
    judge.count(/^(stop|tool-calls)$/.test(part.text("reason")) ? FINISHED : cutoffOf(part.text("reason")));
  }

  function readStep(part: JsonEvent): void {
    readUsage(part);
    const reason = part.text("reason");
    if (reason !== "stop" && reason !== "tool-calls") return judge.unfinished(cutoffOf(reason));
    // The summary after an overflow is no progress: the next request may overflow again.
    if (!compacting) judge.replied();
    if (reason === "tool-calls") judge.pending(cutoff("tool-calls"));
    else if (usedTool) judge.pending(FINISHED);
    else if (!compacting) judge.result(FINISHED);
    compacting = false;
  }

  function readError(error: JsonEvent): void {
    const told = `${error.text("name")}: ${error.text("data.message")}`;
    const message = told.startsWith("UnknownError: Unexpected server error") ? logged || told : told;
    feed.text(message);
    compacting = error.text("name") === "ContextOverflowError";
    const retryAfterMs = retryAfter(error.text("data.responseHeaders.retry-after"));
    const code = JsonEvent.parse(error.text("data.responseBody"))?.text("error.code");
    const status = error.amount("data.statusCode");
    // It also says "not retryable" of an error in the middle of a stream, which has no status.
    const isFinal = status !== null && status >= 400 && error.value("data.isRetryable") === false;
    judge.unfinished(endingOfError(agent, { message, status, code, retryAfterMs, isFinal }));
  }

  /** It retries after a lost connection, a 429 or a 5xx. It reports the status and the code only when it gives up. */
  function readRetry(retry: JsonEvent): void {
    const [message, wait] = [retry.text("message"), retry.sum("wait")];
    feed.text(`Request failed: ${message}`);
    // Its own waits start at two seconds and double, so one that is much longer is the provider's.
    const retryAfterMs = wait > 2000 * 2 ** retry.sum("attempt") ? wait : undefined;
    const ending = endingOfError(agent, { message, retryAfterMs });
    if (ending.kind === "rate-limit" && ending.retryAfterMs === undefined && AMBIGUOUS.test(message)) return;
    const isUnknown = ending.kind === "cutoff" && ending.cause === UNKNOWN_ERROR;
    judge.unfinished(isUnknown ? rateLimit(retryAfterMs, "server error") : ending);
  }

  /** For some failures, such as an unknown model, only the log has the reason. */
  function readLog(line: string): void {
    logged = LOGGED_ERROR.exec(line)?.[1] ?? "";
    const ending = endingOfError(agent, { message: logged });
    if (ending.kind === "fatal" && line.includes(" message=failed ")) judge.pending(ending);
  }

  return {
    args: [
      ...["run", "--format", "json", "--dir", workspace, "--auto", "--print-logs", "--log-level", "ERROR"],
      ...(session ? ["--session", session.id] : ["--title", "Gatehouse"]),
      ...flag("--model", modelName(agent)),
      ...flag("--variant", agent.effort),
      ...agent.args,
    ],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_PERMISSION: process.env.OPENCODE_PERMISSION ?? '{"external_directory":"deny"}',
      ...(agent.base_url ? OFFLINE : SHORT_NPM_TIMEOUT),
    },
    forcedEnv: opencodeSettings(request),
    decode(event): LineUse {
      feed.session(event.text("sessionID"));
      switch (event.text("type")) {
        case "step_start":
          usedTool = false;
          return judge.working();
        case "text":
          return event.value("part.synthetic") ? judge.working() : feed.text(event.text("part.text"));
        case "tool_use":
          usedTool = true;
          return readTool(event.at("part"));
        case "step_finish":
          return readStep(event.at("part"));
        case "error":
          return readError(event.at("error"));
        // The rest come from Gatehouse's plugin.
        case "tool_start":
          return readToolStart(event.at("part"));
        case "subagent":
          return readSubagent(event.at("part"));
        case "retry":
          return readRetry(event);
        case "streaming":
          judge.working();
          return "fragment";
      }
    },
    stderr(line): boolean {
      if (session && line.includes("Session not found")) judge.decide(LOST_SESSION);
      if (!line.startsWith("timestamp=")) return true;
      readLog(line.slice(0, 4000));
      return false;
    },
  };
}

function cutoffOf(reason: string): Ending {
  return cutoff(reason === "unknown" || reason === "" ? "no finish reason" : reason);
}

/** The agent's model as opencode names it: "provider/model". The server at `base_url` is the provider `local`. */
function modelName({ base_url, model }: AgentSettings): string | undefined {
  return base_url ? `local/${model?.replace(/^local\//, "") ?? "default"}` : model;
}

/** The variables that give opencode the agent's settings and Gatehouse's plugin, beside the person's own. */
function opencodeSettings(request: TurnRequest): Record<string, string> {
  const { agent, scratch, privateHistory } = request;
  const theirs = JsonEvent.parse(variableOf(agent, "OPENCODE_CONFIG_CONTENT") ?? "") ?? new JsonEvent({});
  const config = theirs.merged({ plugin: [opencodePlugin(scratch)], ...providerSettings(agent) });
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    // Without this it asks for no more than 32,000, whatever the model's limit.
    ...givenVariables({ OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX: agent.max_output }),
    ...(privateHistory && privateData(request)),
  };
}

function providerSettings(agent: AgentSettings): object {
  const { base_url, api_key_env, effort } = agent;
  const [, id, model] = /^(.+?)\/(.+)$/.exec(modelName(agent) ?? "") ?? [];
  const { context, output } = windowOf(agent);
  if (!id || !(base_url || api_key_env || context)) return {};
  const options = { baseURL: base_url, apiKey: api_key_env && `{env:${api_key_env}}` };
  const limit = context && { context, output };
  if (!base_url) return { provider: { [id]: { options, models: limit && { [model]: { limit } } } } };
  const variants = effort && { [effort]: { reasoningEffort: effort } };
  const provider = { npm: "@ai-sdk/openai-compatible", options, models: { [model]: { variants, limit } } };
  return { share: "disabled", enabled_providers: [id], provider: { [id]: provider } };
}

/** Its database, snapshots, logs and long tool output all lie in the data folder, which other programs need too. */
function privateData({ agent, scratch }: TurnRequest): Record<string, string> {
  const [usual, data] = [usualFolder(agent, "XDG_DATA_HOME", ".local/share"), ownFolder(scratch, "data")];
  const own = ownFolder(data, "opencode");
  share(usual, data, /./);
  share(join(usual, "opencode"), own, /auth\.json$|^account\.json$|^bin$/);
  return { XDG_DATA_HOME: data, OPENCODE_DB: join(own, "opencode.db") };
}

/**
 * opencode loads no plugin until it has tried to fetch a package from npm, which takes minutes on a machine with no
 * network. These variables cut that short. The plugin removes them again, so that they do not reach the agent's commands.
 */
const SHORT_NPM_TIMEOUT = { npm_config_fetch_timeout: "2000", npm_config_fetch_retries: "0" };

/**
 * opencode prints nothing while a tool runs, a reply streams or a request is retried, and nothing of its subagents.
 * This plugin adds those to its output, as events of the types `tool_start`, `streaming`, `retry` and `subagent`.
 */
const PLUGIN = `
export const Gatehouse = async () => {
  for (const [name, value] of Object.entries(${JSON.stringify(SHORT_NPM_TIMEOUT)})) {
    if (process.env[name] === value) delete process.env[name];
  }
  const started = new Set();
  let main;
  let streamed = 0;
  const print = (event) => process.stdout.write(JSON.stringify(event) + "\\n");
  return {
    async event({ event: { type, properties: { sessionID, status, part } = {} } }) {
      if (type === "session.status") {
        main ??= sessionID;
        if (status.type === "retry") print({ ...status, wait: Math.max(0, status.next - Date.now()) });
      }
      if (type === "message.part.delta" && performance.now() - streamed > 500) {
        streamed = performance.now();
        print({ type: "streaming" });
      }
      if (type !== "message.part.updated" || main === undefined) return;
      const state = part.state?.status;
      if (state === "running" && !started.has(part.id)) {
        started.add(part.id);
        print({ type: "tool_start", sessionID: main, part });
      }
      const counts = part.type === "step-finish" || state === "completed" || state === "error";
      if (counts && part.sessionID !== main) print({ type: "subagent", part });
    },
  };
};
`;

/** Writes the plugin into `scratch`, and returns its address for opencode's configuration. */
function opencodePlugin(scratch: string): string {
  return pathToFileURL(ownFile(scratch, "opencode-plugin.js", PLUGIN)).href;
}
