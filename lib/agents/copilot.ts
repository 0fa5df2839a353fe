import { join } from "node:path";
import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, flag, givenVariables, JsonEvent, type LineUse, SideFile, subjectOf } from "./adapter.ts";
import { ownFolder, share, usualFolder } from "./agent_home.ts";
import { cutoff, endingOfReason, FINISHED, type Judge, LOST_SESSION } from "./judge.ts";
import { endingOfError } from "./provider_errors.ts";
import { apiKeyOf } from "./redactor.ts";
import { type AgentSettings, windowOf } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

const SETTINGS = /^((.*-)?config\.json|settings\.json|copilot-instructions\.md|agents|hooks|instructions|skills)$/;

/** GitHub Copilot CLI. It reports a cut-off reply as success: the finish reason and usage are only in its session's file. */
export function copilot(
  { agent, session, scratch, privateHistory }: TurnRequest,
  feed: ActivityFeed,
  judge: Judge,
): Driver {
  const id = session?.id ?? crypto.randomUUID();
  const usual = usualFolder(agent, "COPILOT_HOME", ".copilot");
  const home = privateHistory ? ownFolder(scratch, "copilot") : usual;
  if (privateHistory) share(usual, home, SETTINGS);

  let lastReason: string | null = null;
  let failed = false;
  const records = new SideFile(join(home, "session-state", id, "events.jsonl"), (record) => {
    if (record.text("type") !== "session.usage_record") return;
    const usage = record.at("data.usage");
    feed.spent({ input_tokens: usage.sum("inputTokens"), output_tokens: usage.sum("outputTokens"), cost_usd: null });
    lastReason = usage.text("finishReason") || null;
    judge.count(endingOfReason(lastReason));
  });

  function readFailure(data: JsonEvent): Ending {
    const body = data.text("message", "errorMessage");
    const error = JsonEvent.parse(body);
    const message = error?.text("message") || body;
    feed.text(message);
    return endingOfError(agent, { message, status: data.amount("statusCode"), code: error?.text("code") });
  }

  function readToolStart(call: JsonEvent): void {
    const subject = subjectOf(call.at("arguments"));
    feed.toolStarted(call.text("toolCallId"), call.text("toolName"), subject, call.value("arguments"));
  }

  function readToolResult(result: JsonEvent): void {
    // It numbers the shell of each command.
    const output = result.text("result.content", "error.message").replace(/shellId: \w+/, "");
    const tool = feed.toolEnded(result.text("toolCallId"), output, result.amount("shellExecution.exitCode"));
    if (result.text("error.code") === "denied") judge.refuse(tool);
    if (result.value("success") === true) result.items("fileEdits").forEach((edit) => feed.file(edit.text("path")));
  }

  return {
    args: [
      ...["--output-format", "json", "--allow-all-tools", "--no-ask-user", "--no-auto-update"],
      ...(session ? [`--resume=${id}`] : ["--session-id", id]),
      ...flag("--model", agent.model),
      ...flag("--reasoning-effort", agent.effort),
      ...agent.args,
    ],
    env: { ...providerSettings(agent), ...windowSettings(agent) },
    forcedEnv: privateHistory ? { COPILOT_HOME: home } : {},
    decode(event): LineUse {
      const [type, data] = [event.text("type"), event.at("data")];
      if (type.endsWith("_delta")) {
        judge.working();
        return "fragment";
      }
      switch (type) {
        case "user.message":
          return feed.session(id);
        case "assistant.message":
          failed = false;
          judge.working();
          return feed.text(data.text("content"));
        case "tool.execution_start":
          return readToolStart(data);
        case "tool.execution_complete":
          return readToolResult(data);
        case "model.call_failure":
          return judge.unfinished(readFailure(data));
        case "session.error":
          failed = true;
          return judge.result(readFailure(data));
        case "abort":
          return judge.decide(cutoff("killed by a signal"));
        case "result":
          return failed ? undefined : judge.result(event.amount("exitCode") === 0 ? FINISHED : cutoff("agent error"));
      }
    },
    stderr(line): void {
      if (session && line.includes("No session, task, or name matched")) judge.decide(LOST_SESSION);
      else if (line.startsWith("Error: ")) judge.pending(endingOfError(agent, { message: line }));
    },
    poll: () => records.read(),
    conclude: () => judge.ending?.kind === "finished" ? endingOfReason(lastReason) : undefined,
  };
}

function providerSettings(agent: AgentSettings): Record<string, string | undefined> {
  if (!agent.base_url) return agent.api_key_env ? { COPILOT_GITHUB_TOKEN: apiKeyOf(agent) } : {};
  return {
    COPILOT_OFFLINE: "true",
    COPILOT_MODEL: agent.model ?? "default",
    COPILOT_PROVIDER_BASE_URL: agent.base_url,
    COPILOT_PROVIDER_API_KEY: apiKeyOf(agent),
  };
}

function windowSettings(agent: AgentSettings): Record<string, string> {
  const { input, output } = windowOf(agent);
  return givenVariables({ COPILOT_PROVIDER_MAX_PROMPT_TOKENS: input, COPILOT_PROVIDER_MAX_OUTPUT_TOKENS: output });
}
