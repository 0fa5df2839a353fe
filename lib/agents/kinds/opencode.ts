import { join } from "node:path";
import type { ActivityFeed } from "../activity_feed.ts";
import { type Driver, flag, type LineUse, subjectOf } from "../adapter.ts";
import { ownFolder, share, usualFolder, variableOf } from "../agent_home.ts";
import { JsonEvent } from "../json_event.ts";
import { endingOfError, retryAfter } from "../provider_errors.ts";
import type { AgentSettings } from "../settings.ts";
import type { TurnRequest } from "../turn.ts";
import { cutoff, FINISHED, LOST_SESSION, type Verdict } from "../verdict.ts";

const OFFLINE = {
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  npm_config_offline: "true",
};
const LOGGED_ERROR = / (?:error\.)?error="((?:[^"\\]|\\.)*)/;
const REFUSAL = /^The user (rejected permission|has specified a rule)/;

/** opencode. A turn is complete when its last event is a step that finished with `stop`. */
export function opencode(request: TurnRequest, feed: ActivityFeed, verdict: Verdict): Driver {
  const { agent, session, workspace } = request;
  let usedTool = false;
  let compacting = false;
  let streaming = false;
  let logged = "";

  function readTool(part: JsonEvent): void {
    const [tool, state] = [part.text("tool"), part.at("state")];
    usedTool = true;
    feed.tool(tool, subjectOf(state.at("input")));
    if (REFUSAL.test(state.text("error"))) verdict.refuse(tool);
    if (state.text("status") !== "completed") return;
    if (tool === "write" || tool === "edit") feed.file(state.text("input.filePath"));
    if (tool === "apply_patch") { for (const file of state.items("metadata.files")) feed.file(file.text("filePath")); }
  }

  function readStep(part: JsonEvent): void {
    streaming = false;
    feed.spent({
      input_tokens: part.sum("tokens.input", "tokens.cache.read", "tokens.cache.write"),
      output_tokens: part.sum("tokens.output", "tokens.reasoning"),
      // It reports 0 for a model whose prices it does not know.
      cost_usd: part.amount("cost") || null,
    });
    const reason = part.text("reason");
    if (reason !== "stop" && reason !== "tool-calls") {
      return verdict.unfinished(cutoff(reason === "unknown" || reason === "" ? "no finish reason" : reason));
    }
    // The summary after an overflow is no progress: the next request may overflow again.
    if (!compacting) verdict.replied();
    if (reason === "tool-calls") verdict.pending(cutoff("tool-calls"));
    else if (usedTool) verdict.pending(FINISHED);
    else if (!compacting) verdict.result(FINISHED);
    compacting = false;
  }

  function readError(error: JsonEvent): void {
    const told = `${error.text("name")}: ${error.text("data.message")}`;
    const message = told.startsWith("UnknownError: Unexpected server error") ? logged || told : told;
    feed.text(message);
    streaming = false;
    compacting = error.text("name") === "ContextOverflowError";
    const retryAfterMs = retryAfter(error.text("data.responseHeaders.retry-after"));
    verdict.unfinished(endingOfError(agent, { message, status: error.amount("data.statusCode"), retryAfterMs }));
  }

  /** It retries a failed request with no event, for as long as the provider asks. Only its log tells of that. */
  function readLog(line: string): void {
    logged = LOGGED_ERROR.exec(line)?.[1] ?? "";
    const ending = endingOfError(agent, { message: logged });
    if (ending.kind === "fatal" && line.includes(" message=failed ")) verdict.pending(ending);
    if (!/ message="stream error" .* small=false /.test(line)) return;
    feed.text(`Request failed: ${logged}`);
    if (ending.kind === "rate-limit") verdict.unfinished(ending);
  }

  return {
    args: [
      ...["run", "--format", "json", "--dir", workspace, "--auto", "--print-logs", "--log-level", "ERROR"],
      ...(session ? ["--session", session.id] : ["--title", "Gatehouse"]),
      ...flag("--model", agent.base_url ? `local/${servedModel(agent)}` : agent.model),
      ...flag("--variant", agent.effort),
      ...agent.args,
    ],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_PERMISSION: process.env.OPENCODE_PERMISSION ?? '{"external_directory":"deny"}',
      ...(agent.base_url && OFFLINE),
    },
    forcedEnv: { ...providerSettings(agent), ...(request.privateHistory && privateData(request)) },
    decode(event): LineUse {
      feed.session(event.text("sessionID"));
      switch (event.text("type")) {
        case "step_start":
          if (streaming) feed.text("The reply broke off, and was asked for again.");
          [usedTool, streaming] = [false, true];
          return verdict.working();
        case "text":
          return event.value("part.synthetic") ? verdict.working() : feed.text(event.text("part.text"));
        case "tool_use":
          return readTool(event.at("part"));
        case "step_finish":
          return readStep(event.at("part"));
        case "error":
          return readError(event.at("error"));
      }
    },
    stderr(line): boolean {
      if (session && line.includes("Session not found")) verdict.decide(LOST_SESSION);
      if (!line.startsWith("timestamp=")) return true;
      readLog(line.slice(0, 4000));
      return false;
    },
  };
}

/** The model's name at the server, which may itself hold a slash. `local/` is opencode's name for that server. */
function servedModel({ model = "default" }: AgentSettings): string {
  return model.replace(/^local\//, "");
}

/** `base_url` and `api_key_env` as inline configuration, added to any that the person has. */
function providerSettings(agent: AgentSettings): Record<string, string> {
  const { base_url, api_key_env, effort, model } = agent;
  const id = base_url ? "local" : api_key_env && model?.split("/")[0];
  if (!id) return {};
  const theirs = JsonEvent.parse(variableOf(agent, "OPENCODE_CONFIG_CONTENT") ?? "") ?? new JsonEvent({});
  const options = { baseURL: base_url, apiKey: api_key_env && `{env:${api_key_env}}` };
  const variants = effort && { [effort]: { reasoningEffort: effort } };
  const provider = base_url
    ? { npm: "@ai-sdk/openai-compatible", options, models: { [servedModel(agent)]: { variants } } }
    : { options };
  const offline = base_url && { share: "disabled", enabled_providers: [id] };
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify(theirs.merged({ ...offline, provider: { [id]: provider } })) };
}

/** Its database, snapshots, logs and long tool output all lie in the data folder, which other programs need too. */
function privateData({ agent, scratch }: TurnRequest): Record<string, string> {
  const [usual, data] = [usualFolder(agent, "XDG_DATA_HOME", ".local/share"), ownFolder(scratch, "data")];
  const own = ownFolder(data, "opencode");
  share(usual, data, /./);
  share(join(usual, "opencode"), own, /auth\.json$|^account\.json$|^bin$/);
  return { XDG_DATA_HOME: data, OPENCODE_DB: join(own, "opencode.db") };
}
