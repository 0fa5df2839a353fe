import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, flag, givenVariables, type JsonEvent, type LineUse, NO_KEY, subjectOf } from "./adapter.ts";
import { claudeHome } from "./claude_home.ts";
import { cutoff, FINISHED, type Judge, LOST_SESSION } from "./judge.ts";
import { endingOfError } from "./provider_errors.ts";
import { apiKeyOf } from "./redactor.ts";
import { type AgentSettings, windowOf } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

/** The tokens that it keeps free in a context window. */
const RESERVE = { fixed: 13_000, mostForReply: 20_000 };

/** Claude Code. A turn is complete when its `result` is no error and has `terminal_reason: completed`. */
export function claude(request: TurnRequest, feed: ActivityFeed, judge: Judge): Driver {
  const { agent, session } = request;
  let inputTokens = 0;
  /** When a subscription's limit resets, if one has been reached. */
  let resetsAt: number | null = null;
  let background: string[] = [];

  /** A rate limit lasts until the subscription's reset, whatever delay the agent itself would use. */
  function untilReset(ending: Ending): Ending {
    if (ending.kind !== "rate-limit" || ending.cause || resetsAt === null || resetsAt <= Date.now()) return ending;
    return { ...ending, retryAfterMs: resetsAt - Date.now() };
  }

  /** `overageStatus` is "rejected" for everyone who has not bought extra usage, so only `status` counts. */
  function readLimit(limit: JsonEvent): void {
    resetsAt = limit.text("status") === "rejected" ? limit.sum("resetsAt") * 1000 : null;
  }

  function readToolResults(event: JsonEvent): void {
    for (const block of event.items("message.content")) {
      const id = block.text("tool_use_id");
      const failed = block.value("is_error") === true && /^Exit code (\d{1,3})\b/.exec(block.text("content"));
      // It gives no exit code for a command that succeeded.
      feed.toolEnded(id, block.value("content"), failed ? Number(failed[1]) : null);
    }
    // Only a successful Write or Edit has a patch.
    if (event.value("tool_use_result.structuredPatch")) feed.file(event.text("tool_use_result.filePath"));
  }

  /** The model's own stream: the only place that shows each reply's usage and how it stopped. */
  function readStream(event: JsonEvent): void {
    if (event.text("type") === "message_start") {
      judge.working();
      inputTokens = event.at("message.usage").sum(
        "input_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
      );
    }
    if (event.text("type") !== "message_delta") return;
    feed.spent({ input_tokens: inputTokens, output_tokens: event.sum("usage.output_tokens"), cost_usd: null });
    inputTokens = 0;
    if (event.text("delta.stop_reason") === "max_tokens") judge.unfinished(cutoff("length"));
    else judge.replied();
  }

  function readSystem(event: JsonEvent): void {
    if (event.text("subtype") === "init") {
      feed.session(event.text("session_id"));
      judge.working();
    }
    if (event.text("subtype") === "permission_denied") judge.refuse(event.text("tool_name"));
    if (event.text("subtype") === "background_tasks_changed") {
      background = event.items("tasks").map((task) => task.text("task_type"));
    }
    if (event.text("subtype") !== "api_retry") return;
    const status = event.amount("error_status");
    const message = status ? `${event.text("error")} (HTTP ${status})` : "the connection failed";
    feed.text(`Request failed: ${message}`);
    // After other errors the delay is only its own guess, and Gatehouse's waits grow longer than those.
    const retryAfterMs = status === 429 ? event.sum("retry_delay_ms") : undefined;
    judge.unfinished(untilReset(endingOfError(agent, { message, status, retryAfterMs })));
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
    for (const denial of result.items("permission_denials")) judge.refuse(denial.text("tool_name"));
    const ending = untilReset(endingOf(result, agent));
    // It continues when a background task ends. A subagent will end, but a shell command may be a server that does not.
    if (ending.kind !== "finished" || background.length === 0) judge.result(ending);
    else if (background.every((type) => type === "local_bash")) judge.result(ending, { lingers: true });
    else judge.pending(ending);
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
    env: { DISABLE_AUTOUPDATER: "1", ...providerSettings(agent), ...windowSettings(agent) },
    forcedEnv: request.privateHistory ? claudeHome(request) : {},
    decode(event): LineUse {
      switch (event.text("type")) {
        case "system":
          return readSystem(event);
        case "stream_event":
          readStream(event.at("event"));
          return event.text("event.type") === "content_block_delta" ? "fragment" : undefined;
        case "assistant":
          return event.items("message.content").forEach((block) => {
            if (block.text("type") !== "tool_use") return feed.text(block.text("text"));
            feed.toolStarted(block.text("id"), block.text("name"), subjectOf(block.at("input")), block.value("input"));
          });
        case "user":
          return readToolResults(event);
        case "rate_limit_event":
          return readLimit(event.at("rate_limit_info"));
        case "result":
          return readResult(event);
      }
    },
    stderr(line): boolean {
      if (session && line.includes("No conversation found")) judge.decide(LOST_SESSION);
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

/**
 * Claude Code summarizes when the free part of the window falls to its reserve. In a small window that happens after
 * every reply, and it soon gives up. So we report a larger window, which makes it summarize at the right size.
 */
function windowSettings(agent: AgentSettings): Record<string, string> {
  const { context, output, summarizeAt = 0 } = windowOf(agent);
  const reserve = Math.min(output ?? 0, RESERVE.mostForReply) + RESERVE.fixed;
  const told = context && Math.max(context, summarizeAt + reserve);
  return givenVariables({ CLAUDE_CODE_MAX_CONTEXT_TOKENS: told, CLAUDE_CODE_MAX_OUTPUT_TOKENS: output });
}
