import type { ActivityFeed } from "../activity_feed.ts";
import { type Driver, flag, type LineUse, NO_KEY, subjectOf } from "../adapter.ts";
import { ownFolder, share, usualFolder, variableOf } from "../agent_home.ts";
import type { JsonEvent } from "../json_event.ts";
import { endingOfError } from "../provider_errors.ts";
import { apiKeyOf } from "../redactor.ts";
import type { AgentSettings } from "../settings.ts";
import type { Ending, TurnRequest } from "../turn.ts";
import { cutoff, FINISHED, LOST_SESSION, type Verdict } from "../verdict.ts";

const SETTINGS = /^(settings\.json|CLAUDE\.md|agents|commands|hooks|output-styles|plugins|rules|skills)$/;

/** Claude Code. A turn is complete when its `result` is no error and has `terminal_reason: completed`. */
export function claude(request: TurnRequest, feed: ActivityFeed, verdict: Verdict): Driver {
  const { agent, session } = request;
  let inputTokens = 0;

  /** The model's own stream: the only place that shows each reply's usage and how it stopped. */
  function readStream(event: JsonEvent): void {
    if (event.text("type") === "message_start") {
      verdict.working();
      inputTokens = event.at("message.usage").sum(
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
      );
    }
    if (event.text("type") !== "message_delta") return;
    feed.spent({ input_tokens: inputTokens, output_tokens: event.sum("usage.output_tokens"), cost_usd: null });
    inputTokens = 0;
    if (event.text("delta.stop_reason") === "max_tokens") verdict.unfinished(cutoff("length"));
    else verdict.replied();
  }

  function readSystem(event: JsonEvent): void {
    if (event.text("subtype") === "init") {
      feed.session(event.text("session_id"));
      verdict.working();
    }
    if (event.text("subtype") === "permission_denied") verdict.refuse(event.text("tool_name"));
    if (event.text("subtype") !== "api_retry") return;
    const status = event.amount("error_status");
    const message = status ? `${event.text("error")} (HTTP ${status})` : "the connection failed";
    feed.text(`Request failed: ${message}`);
    verdict.unfinished(endingOfError(agent, { message, status, retryAfterMs: event.sum("retry_delay_ms") }));
  }

  function readResult(result: JsonEvent): void {
    const models = result.items("modelUsage");
    const total = (...fields: string[]): number => models.reduce((sum, model) => sum + model.sum(...fields), 0);
    feed.sessionTotal({
      input_tokens: total("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
      output_tokens: total("outputTokens"),
      // It quotes Anthropic's prices for any server.
      cost_usd: agent.base_url ? null : result.amount("total_cost_usd") || null,
    });
    for (const denial of result.items("permission_denials")) verdict.refuse(denial.text("tool_name"));
    verdict.result(endingOf(result, agent));
  }

  return {
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
      // `--dangerously-skip-permissions` is refused to root.
      ...["--allowedTools", "Bash", "--permission-mode", "acceptEdits"],
      ...flag("--resume", session?.id),
      ...flag("--model", agent.model),
      ...flag("--effort", agent.effort),
      ...agent.args,
    ],
    env: { DISABLE_AUTOUPDATER: "1", ...providerSettings(agent) },
    forcedEnv: request.privateHistory ? privateHome(request) : {},
    decode(event): LineUse {
      switch (event.text("type")) {
        case "system":
          return readSystem(event);
        case "stream_event":
          readStream(event.at("event"));
          return event.text("event.type") === "content_block_delta" ? "fragment" : undefined;
        case "assistant":
          return event.items("message.content").forEach((block) => {
            if (block.text("type") === "tool_use") feed.tool(block.text("name"), subjectOf(block.at("input")));
            else feed.text(block.text("text"));
          });
        case "user":
          // Only a successful Write or Edit has a patch.
          return event.value("tool_use_result.structuredPatch")
            ? feed.file(event.text("tool_use_result.filePath"))
            : undefined;
        case "result":
          return readResult(event);
      }
    },
    stderr(line): boolean {
      if (session && line.includes("No conversation found")) verdict.decide(LOST_SESSION);
      return !line.startsWith("[claude-code:unrecognized_model]");
    },
  };
}

function endingOf(result: JsonEvent, agent: AgentSettings): Ending {
  const reason = result.text("terminal_reason");
  if (result.value("is_error") === false && (reason === "completed" || reason === "")) return FINISHED;
  if (result.text("startup_failure_reason") === "resume_target_not_found") return LOST_SESSION;
  if (result.text("subtype") === "error_max_turns") return cutoff("--max-turns");
  if (reason.startsWith("aborted")) return cutoff("killed by a signal");
  if (result.text("stop_reason") === "refusal") return cutoff("content filter");
  // Unless it is an error, `result` holds the model's own words.
  if (result.value("is_error") !== true) return cutoff(reason || "no finish reason");
  const message = `${result.text("result", "errors.0")} (${result.text("api_error") || reason})`;
  return endingOfError(agent, { message, status: result.amount("api_error_status") });
}

function providerSettings(agent: AgentSettings): Record<string, string | undefined> {
  const { base_url, model } = agent;
  if (!base_url) return agent.api_key_env ? { ANTHROPIC_API_KEY: apiKeyOf(agent) } : {};
  return {
    ANTHROPIC_BASE_URL: base_url.replace(/(\/v1)?\/?$/, ""),
    ANTHROPIC_API_KEY: apiKeyOf(agent) ?? NO_KEY,
    ANTHROPIC_AUTH_TOKEN: undefined,
    CLAUDE_CODE_USE_BEDROCK: undefined,
    CLAUDE_CODE_USE_VERTEX: undefined,
    CLAUDE_CODE_USE_FOUNDRY: undefined,
    // Side tasks would otherwise ask the server for a model that it does not have.
    ...(model && { ANTHROPIC_DEFAULT_HAIKU_MODEL: model, CLAUDE_CODE_SUBAGENT_MODEL: model }),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
  };
}

/** The sign-in stays where it is, in a file or the keychain: an empty storage folder means the default one. */
function privateHome({ agent, scratch }: TurnRequest): Record<string, string> {
  const home = ownFolder(scratch, "claude");
  share(usualFolder(agent, "CLAUDE_CONFIG_DIR", ".claude"), home, SETTINGS);
  const storage = variableOf(agent, "CLAUDE_SECURESTORAGE_CONFIG_DIR") ?? variableOf(agent, "CLAUDE_CONFIG_DIR") ?? "";
  return { CLAUDE_CONFIG_DIR: home, CLAUDE_SECURESTORAGE_CONFIG_DIR: storage };
}
