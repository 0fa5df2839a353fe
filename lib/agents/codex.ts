import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, flag, type JsonEvent, type LineUse } from "./adapter.ts";
import { ownFolder, share, usualFolder } from "./agent_home.ts";
import { FINISHED, type Judge, LOST_SESSION } from "./judge.ts";
import { endingOfError } from "./provider_errors.ts";
import { apiKeyOf } from "./redactor.ts";
import { type AgentSettings, windowOf } from "./settings.ts";
import type { TurnRequest } from "./turn.ts";

const SETTINGS = /^(auth\.json|\.env|(.*\.)?config\.toml|AGENTS.*\.md|hooks\.json|agents|prompts|rules|skills)$/;
const KEYRING_SIGN_IN = /^\s*cli_auth_credentials_store\s*=\s*["'](keyring|auto)/m;
const TOOL_NAMES = new Map([["command_execution", "shell"], ["file_change", "patch"]]);

/** Codex CLI. A turn is complete at `turn.completed`; `error` events also occur in good turns. */
export function codex(request: TurnRequest, feed: ActivityFeed, judge: Judge): Driver {
  const { agent, session } = request;
  const isSandboxed = (request.sandbox?.level ?? "off") !== "off";

  function blocked(tool: string): string {
    return isSandboxed
      ? tool
      : `${tool} (if Codex's sandbox cannot start here, add args: [--sandbox, danger-full-access])`;
  }

  function readItem(item: JsonEvent, completed: boolean): void {
    const type = item.text("type");
    if (type === "error") return feed.text(item.text("message").replace(/^Model metadata for .*/s, ""));
    judge.working();
    judge.replied();
    if (!completed) {
      const subject = item.text("command", "changes.0.path", "query", "tool");
      // A list of things to do stays open for the whole turn, and is no tool at work.
      feed.toolStarted(item.text("id"), TOOL_NAMES.get(type) ?? type, subject, item.value("arguments") ?? subject);
      if (type === "todo_list") feed.toolEnded(item.text("id"), item.value("items"));
      return;
    }
    // It does not show what a patch holds, so no two are taken for the same.
    const result = type === "file_change" ? item.text("id") : item.value("aggregated_output") ?? item.value("result");
    feed.toolEnded(item.text("id"), result, item.amount("exit_code"));
    if (type === "agent_message") feed.text(item.text("text"));
    if (type === "file_change" && item.text("status") === "completed") {
      for (const change of item.items("changes")) if (change.text("kind") !== "delete") feed.file(change.text("path"));
    }
    if (type === "file_change" && item.text("status") === "failed") judge.refuse(blocked("patch"));
    if (item.text("status") === "declined") judge.refuse("shell");
    if (item.text("status") === "failed" && item.text("aggregated_output").startsWith("bwrap: ")) {
      judge.refuse(blocked("shell"));
    }
  }

  function readError(text: string): void {
    feed.text(text);
    const message = text.replace(/^Reconnecting\.\.\. \d+\/\d+ \((.*)\)$/s, "$1");
    // Where a proxy refuses WebSockets, it goes over to HTTP by itself after five attempts.
    if (!/\bwss?:\/\/|websocket/i.test(message)) judge.unfinished(endingOfError(agent, { message }));
  }

  const { context, summarizeAt } = windowOf(agent);
  const settings = {
    approval_policy: "never",
    // Its own sandbox cannot start inside Gatehouse's, and is not needed there.
    sandbox_mode: isSandboxed ? "danger-full-access" : "workspace-write",
    "sandbox_workspace_write.network_access": true,
    model_reasoning_effort: agent.effort,
    model_context_window: context,
    // It sets no limit on a reply, so room for one is kept by summarizing the conversation in time.
    model_auto_compact_token_limit: summarizeAt,
    ...providerSettings(agent),
  };
  return {
    args: [
      ...["exec", "--json", "--skip-git-repo-check", "--cd", request.workspace],
      ...Object.entries(settings).flatMap(([key, value]) =>
        value === undefined ? [] : ["-c", `${key}=${JSON.stringify(value)}`]
      ),
      ...flag("--model", agent.model),
      ...agent.args,
      ...flag("resume", session?.id),
      "-",
    ],
    env: agent.api_key_env && !agent.base_url ? { CODEX_API_KEY: apiKeyOf(agent) } : {},
    forcedEnv: request.privateHistory && canMoveCodexHome(agent) ? privateHome(request) : {},
    decode(event): LineUse {
      switch (event.text("type")) {
        case "thread.started":
          // Asked for a thread that it does not know, it may silently start a new one.
          if (session && event.text("thread_id") !== session.id) return judge.decide(LOST_SESSION);
          return feed.session(event.text("thread_id"));
        case "item.started":
        case "item.completed":
          return readItem(event.at("item"), event.text("type") === "item.completed");
        case "error":
          return readError(event.text("message"));
        case "turn.failed":
          return judge.result(endingOfError(agent, { message: event.text("error.message") }));
        case "turn.completed":
          feed.sessionTotal({
            input_tokens: event.sum("usage.input_tokens"),
            output_tokens: event.sum("usage.output_tokens"),
            cost_usd: null,
          });
          return judge.result(FINISHED);
      }
    },
    stderr(line): boolean {
      if (session && line.includes("no rollout found")) judge.decide(LOST_SESSION);
      if (line.includes("patch rejected")) judge.refuse("patch");
      return !line.startsWith("WARNING: proceeding");
    },
  };
}

function providerSettings({ base_url, api_key_env }: AgentSettings): Record<string, string | boolean | undefined> {
  if (!base_url) return {};
  return {
    model_provider: "gatehouse",
    "model_providers.gatehouse.name": "local",
    "model_providers.gatehouse.base_url": base_url,
    "model_providers.gatehouse.env_key": api_key_env,
    "model_providers.gatehouse.wire_api": "responses",
    check_for_update_on_startup: false,
    web_search: "disabled",
    "analytics.enabled": false,
    "feedback.enabled": false,
    "features.plugins": false,
    "features.apps": false,
    "features.unbounded_connection_retries": false,
  };
}

/** A sign-in in the system's keyring is tied to the usual home folder, so Codex would lose it in another. */
export function canMoveCodexHome(agent: AgentSettings): boolean {
  if (agent.base_url || agent.api_key_env) return true;
  const settings = join(usualFolder(agent, "CODEX_HOME", ".codex"), "config.toml");
  return !existsSync(settings) || !KEYRING_SIGN_IN.test(readFileSync(settings, "utf8"));
}

function privateHome({ agent, scratch }: TurnRequest): Record<string, string> {
  const home = ownFolder(scratch, "codex");
  share(usualFolder(agent, "CODEX_HOME", ".codex"), home, SETTINGS);
  return { CODEX_HOME: home, CODEX_SQLITE_HOME: home };
}
