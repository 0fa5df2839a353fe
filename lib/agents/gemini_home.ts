import { readFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, GatehouseError } from "../errors.ts";
import { JsonEvent } from "./adapter.ts";
import { ownFile, ownFolder, returnSignIn, share, usualFolder } from "./agent_home.ts";
import { type AgentSettings, windowOf } from "./settings.ts";
import type { TurnRequest } from "./turn.ts";

/** Everything but the settings, which are replaced, and the folders that hold conversations. */
const SHARED = /^(?!(settings\.json|projects\.json|tmp|history)(\.|$))/;
const SIGN_IN = [
  "oauth_creds.json",
  "google_accounts.json",
  "gemini-credentials.json",
  "mcp-oauth-tokens.json",
  "a2a-oauth-tokens.json",
];
const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[^]*?\*\//g;

/** Gets each chunk of each reply, and appends its finish reason, or an empty object, to the side file. */
const HOOK = [
  `reason=$(grep -o '"finishReason":"[A-Z_]*"' | tail -n 1)`,
  `printf '{%s}\\n' "$reason" >>"$GEMINI_CLI_HOME/finish-reasons.jsonl"`,
  "echo {}",
].join("; ");

/**
 * Makes a home for Gemini CLI in `scratch`, with the person's sign-in, and their settings plus a hook that records finish
 * reasons in `reasons`. There is no other way to add a hook without changing their files or the workspace.
 * `close` gives back a sign-in that it renewed there.
 */
export function geminiHome({ agent, scratch }: TurnRequest): { home: string; reasons: string; close(): void } {
  const usual = usualFolder(agent, "GEMINI_CLI_HOME", "");
  const home = ownFolder(scratch, "gemini");
  const folder = ownFolder(home, ".gemini");
  const close = (): void => returnSignIn(join(usual, ".gemini"), folder, SIGN_IN);
  // The last turn may have been killed before it could do this.
  close();
  share(usual, home, /^\.(env|agents)$/);
  share(join(usual, ".gemini"), folder, SHARED);

  const theirs = readSettings(join(usual, ".gemini/settings.json"));
  const settings = theirs.merged({
    hooks: { AfterModel: [{ hooks: [{ type: "command", name: "gatehouse", command: HOOK }] }] },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    ...((agent.base_url || agent.api_key_env) && { security: { auth: { selectedType: "gemini-api-key" } } }),
    ...(agent.base_url && { privacy: { usageStatisticsEnabled: false }, telemetry: { enabled: false } }),
    modelConfigs: { customOverrides: overrides(agent) },
  });
  ownFile(folder, "settings.json", JSON.stringify(settings));
  return { home, reasons: join(home, "finish-reasons.jsonl"), close };
}

/** `effort` and `max_output`, as changes to the requests of the main conversation. It has no setting for `context`. */
function overrides(agent: AgentSettings): object[] {
  const { output } = windowOf(agent);
  if (!agent.effort && !output) return [];
  const generateContentConfig = { thinkingConfig: agent.effort && thinking(agent.effort), maxOutputTokens: output };
  return [{ match: { overrideScope: "core" }, modelConfig: { generateContentConfig } }];
}

/** `effort` is a thinking level, or for the older models a number of thinking tokens. */
function thinking(effort: string): object {
  return /^\d+$/.test(effort) ? { thinkingBudget: Number(effort) } : { thinkingLevel: effort.toUpperCase() };
}

function readSettings(path: string): JsonEvent {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return new JsonEvent({});
    throw error;
  }
  const settings = JsonEvent.parse(text.replace(STRING_OR_COMMENT, "$1").trim());
  if (!settings) throw new GatehouseError(`${path} is not valid JSON. Fix it, then run \`gatehouse resume\`.`);
  return settings;
}
