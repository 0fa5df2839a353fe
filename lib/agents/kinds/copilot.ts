import { join } from "node:path";
import type { ActivityFeed } from "../activity_feed.ts";
import { type Driver, flag, type LineUse, subjectOf } from "../adapter.ts";
import { ownFolder, share, usualFolder } from "../agent_home.ts";
import { JsonEvent } from "../json_event.ts";
import { endingOfError } from "../provider_errors.ts";
import { apiKeyOf } from "../redactor.ts";
import type { AgentSettings } from "../settings.ts";
import { SideFile } from "../side_file.ts";
import type { Ending, TurnRequest } from "../turn.ts";
import { cutoff, endingOfReason, FINISHED, LOST_SESSION, type Verdict } from "../verdict.ts";

const SETTINGS = /^((.*-)?config\.json|settings\.json|copilot-instructions\.md|agents|hooks|instructions|skills)$/;

/** GitHub Copilot CLI. It reports a cut-off reply as success: the finish reason and usage are only in its session's file. */
export function copilot(
  { agent, session, scratch, privateHistory }: TurnRequest,
  feed: ActivityFeed,
  verdict: Verdict,
): Driver {
  const id = session?.id ?? crypto.randomUUID();
  const usual = usualFolder(agent, "COPILOT_HOME", ".copilot");
  const home = privateHistory ? ownFolder(scratch, "copilot") : usual;
  if (privateHistory) share(usual, home, SETTINGS);

  let lastReason: string | null = null;
  let lastTool = "";
  let failed = false;
  const records = new SideFile(join(home, "session-state", id, "events.jsonl"), (record) => {
    if (record.text("type") !== "session.usage_record") return;
    const usage = record.at("data.usage");
    feed.spent({ input_tokens: usage.sum("inputTokens"), output_tokens: usage.sum("outputTokens"), cost_usd: null });
    lastReason = usage.text("finishReason") || null;
    verdict.count(endingOfReason(lastReason));
  });

  function readFailure(data: JsonEvent): Ending {
    const body = data.text("message", "errorMessage");
    const message = JsonEvent.parse(body)?.text("message") || body;
    feed.text(message);
    return endingOfError(agent, { message, status: data.amount("statusCode") });
  }

  return {
    args: [
      ...["--output-format", "json", "--allow-all-tools", "--no-ask-user", "--no-auto-update"],
      ...(session ? [`--resume=${id}`] : ["--session-id", id]),
      ...flag("--model", agent.model),
      ...flag("--reasoning-effort", agent.effort),
      ...agent.args,
    ],
    env: providerSettings(agent),
    forcedEnv: privateHistory ? { COPILOT_HOME: home } : {},
    decode(event): LineUse {
      const [type, data] = [event.text("type"), event.at("data")];
      if (type.endsWith("_delta")) {
        verdict.working();
        return "fragment";
      }
      switch (type) {
        case "user.message":
          return feed.session(id);
        case "assistant.message":
          failed = false;
          verdict.working();
          return feed.text(data.text("content"));
        case "tool.execution_start":
          lastTool = data.text("toolName");
          return feed.tool(lastTool, subjectOf(data.at("arguments")));
        case "tool.execution_complete":
          if (data.text("error.code") === "denied") verdict.refuse(lastTool);
          if (data.value("success") === true) {
            for (const edit of data.items("fileEdits")) {
              feed.file(edit.text("path"));
            }
          }
          return;
        case "model.call_failure":
          return verdict.unfinished(readFailure(data));
        case "session.error":
          failed = true;
          return verdict.result(readFailure(data));
        case "abort":
          return verdict.decide(cutoff("killed by a signal"));
        case "result":
          return failed ? undefined : verdict.result(event.amount("exitCode") === 0 ? FINISHED : cutoff("agent error"));
      }
    },
    stderr(line): void {
      if (session && line.includes("No session, task, or name matched")) verdict.decide(LOST_SESSION);
      else if (line.startsWith("Error: ")) verdict.pending(endingOfError(agent, { message: line }));
    },
    poll: () => records.read(),
    conclude: () => verdict.ending?.kind === "finished" ? endingOfReason(lastReason) : undefined,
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
