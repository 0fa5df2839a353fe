import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode, GatehouseError } from "../../errors.ts";
import { ownFolder, share, usualFolder } from "../agent_home.ts";
import { JsonEvent } from "../json_event.ts";
import type { TurnRequest } from "../turn.ts";

/** Everything but the settings, which are replaced, and the folders that hold conversations. */
const SHARED = /^(?!(settings\.json|projects\.json|tmp|history)(\.|$))/;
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
 */
export function geminiHome({ agent, scratch }: TurnRequest): { home: string; reasons: string } {
  const usual = usualFolder(agent, "GEMINI_CLI_HOME", "");
  const home = ownFolder(scratch, "gemini");
  const folder = ownFolder(home, ".gemini");
  share(usual, home, /^\.(env|agents)$/);
  share(join(usual, ".gemini"), folder, SHARED);

  const theirs = readSettings(join(usual, ".gemini/settings.json"));
  const settings = theirs.merged({
    hooks: { AfterModel: [{ hooks: [{ type: "command", name: "gatehouse", command: HOOK }] }] },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    ...((agent.base_url || agent.api_key_env) && { security: { auth: { selectedType: "gemini-api-key" } } }),
    ...(agent.base_url && { privacy: { usageStatisticsEnabled: false }, telemetry: { enabled: false } }),
    ...(agent.effort && { modelConfigs: { customOverrides: [thinking(agent.effort)] } }),
  });
  const path = join(folder, "settings.json");
  rmSync(path, { force: true, recursive: true });
  writeFileSync(path, JSON.stringify(settings), { flag: "wx", mode: 0o600 });
  return { home, reasons: join(home, "finish-reasons.jsonl") };
}

/** `effort` is a thinking level, or for the older models a number of thinking tokens. */
function thinking(effort: string): object {
  const thinkingConfig = /^\d+$/.test(effort)
    ? { thinkingBudget: Number(effort) }
    : { thinkingLevel: effort.toUpperCase() };
  return { match: { overrideScope: "core" }, modelConfig: { generateContentConfig: { thinkingConfig } } };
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
  if (!settings) throw new GatehouseError(`${path} is not valid JSON. Mend it, then run \`gatehouse resume\`.`);
  return settings;
}
