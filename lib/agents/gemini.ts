import { LineSplitter } from "../system/supervise.ts";
import type { ActivityFeed } from "./activity_feed.ts";
import { type Driver, flag, type JsonEvent, type LineUse, NO_KEY, SideFile, subjectOf } from "./adapter.ts";
import { geminiHome } from "./gemini_home.ts";
import { cutoff, endingOfReason, FINISHED, type Judge, LOST_SESSION } from "./judge.ts";
import { endingOfError } from "./provider_errors.ts";
import { apiKeyOf } from "./redactor.ts";
import type { AgentSettings } from "./settings.ts";
import type { Ending, TurnRequest } from "./turn.ts";

const REFUSAL = /^(tool_not_registered|policy_violation|path_not_in_workspace|\w+: Path not in workspace):/;
const NOISE =
  /^(\s+at |\s+status: \d+$|\}$|YOLO mode is enabled|Hook |Created execution plan|Expanding hook|Ripgrep is not|Warning: .*color)/;

/** Gemini CLI. It reports a cut-off reply as success: the finish reason comes from a hook. */
export function gemini(request: TurnRequest, feed: ActivityFeed, judge: Judge): Driver {
  const { agent, session } = request;
  const { home, reasons, close } = geminiHome(request);
  const writes = new Map<string, string>();
  let lastError = "";
  let lastReason: string | null = null;
  const chunks = new SideFile(reasons, (chunk) => {
    lastReason = chunk.text("finishReason");
    if (lastReason !== "") judge.count(endingOfReason(lastReason));
  });
  // Its words come only in pieces.
  const words = new LineSplitter((line) => feed.joined(line));

  function readToolUse(call: JsonEvent): void {
    const tool = call.text("tool_name");
    judge.working();
    judge.hasReplied = true;
    feed.toolStarted(call.text("tool_id"), tool, subjectOf(call.at("parameters")), call.value("parameters"));
    if (writes.size > 1000) writes.clear();
    if (/^(write_file|replace)$/.test(tool)) writes.set(call.text("tool_id"), call.text("parameters.file_path"));
  }

  function readToolResult(result: JsonEvent): void {
    const tool = feed.toolEnded(result.text("tool_id"), result.text("output", "error.message"));
    if (result.text("status") === "success") feed.file(writes.get(result.text("tool_id")) ?? "");
    writes.delete(result.text("tool_id"));
    if (REFUSAL.test(`${result.text("error.type")}: ${result.text("error.message")}`)) judge.refuse(tool);
  }

  function readResult(result: JsonEvent): void {
    const [input_tokens, output_tokens] = [result.sum("stats.input_tokens"), result.sum("stats.output_tokens")];
    feed.spent({ input_tokens, output_tokens, cost_usd: null });
    feed.text(result.text("error.message"));
    lastError = result.text("error.message") || lastError;
    judge.result(result.text("status") === "success" ? FINISHED : endingOfError(agent, { message: lastError }));
  }

  return {
    args: [
      ...["--output-format", "stream-json", "--skip-trust", "--approval-mode", "yolo"],
      ...flag("--resume", session?.id),
      ...flag("--model", agent.model),
      ...agent.args,
    ],
    env: providerSettings(agent),
    forcedEnv: { GEMINI_CLI_HOME: home },
    decode(event): LineUse {
      if (event.text("type") === "message" && event.text("role") === "assistant") {
        judge.working();
        words.push(new TextEncoder().encode(event.text("content")));
        return "fragment";
      }
      words.end();
      switch (event.text("type")) {
        case "init":
          return feed.session(event.text("session_id"));
        case "tool_use":
          return readToolUse(event);
        case "tool_result":
          return readToolResult(event);
        case "error":
          return feed.text(lastError = event.text("message"));
        case "result":
          return readResult(event);
      }
    },
    stderr(line): boolean {
      if (session && line.startsWith("Error resuming session")) judge.decide(LOST_SESSION);
      if (/^Attempt \d+ failed/.test(line)) judge.unfinished(endingOfError(agent, { message: line }));
      return !NOISE.test(line);
    },
    poll: () => chunks.read(),
    close,
    conclude({ code }): Ending | undefined {
      words.end();
      const status = statusOfExit(code ?? 0);
      if (status) return endingOfError(agent, { message: lastError || feed.lastWords().slice(-500), status });
      if (judge.ending?.kind !== "finished") return undefined;
      return lastReason === "" ? cutoff("no finish reason") : endingOfReason(lastReason);
    },
  };
}

/** It exits with the HTTP status modulo 256, or 41 when it cannot sign in. Only a status from 400 to 499 is told so. */
function statusOfExit(code: number): number | null {
  if (code === 41) return 401;
  return code + 256 >= 400 && code + 256 < 500 ? code + 256 : null;
}

function providerSettings(agent: AgentSettings): Record<string, string | undefined> {
  if (!agent.base_url) return agent.api_key_env ? { GEMINI_API_KEY: apiKeyOf(agent) } : {};
  return {
    GOOGLE_GEMINI_BASE_URL: agent.base_url.replace(/(\/v1(beta)?)?\/?$/, ""),
    GEMINI_API_KEY: apiKeyOf(agent) ?? NO_KEY,
    GOOGLE_API_KEY: undefined,
  };
}
