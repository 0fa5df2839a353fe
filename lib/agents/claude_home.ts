import { join } from "node:path";
import { textOf } from "../system/files.ts";
import { JsonEvent } from "./adapter.ts";
import { ownFolder, share, usualFolder, variableOf } from "./agent_home.ts";
import type { AgentSettings } from "./settings.ts";
import type { TurnRequest } from "./turn.ts";

const SETTINGS = /^(settings\.json|CLAUDE\.md|agents|commands|hooks|output-styles|plugins|rules|skills)$/;
/** Claude Code prefers each of these to a Console sign-in. */
const OTHER_KEYS = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];

/**
 * Makes a home for Claude Code in `scratch`, with the person's settings, and returns the variables that lead it there.
 * A subscription's sign-in stays where it is, in a file or the keychain: an empty storage folder means the default one.
 */
export function claudeHome({ agent, scratch }: TurnRequest): Record<string, string> {
  const usual = usualFolder(agent, "CLAUDE_CONFIG_DIR", ".claude");
  const home = ownFolder(scratch, "claude");
  share(usual, home, SETTINGS);
  const storage = variableOf(agent, "CLAUDE_SECURESTORAGE_CONFIG_DIR") ?? variableOf(agent, "CLAUDE_CONFIG_DIR") ?? "";
  const key = consoleKey(agent, usual);
  return { CLAUDE_CONFIG_DIR: home, CLAUDE_SECURESTORAGE_CONFIG_DIR: storage, ...(key && { ANTHROPIC_API_KEY: key }) };
}

/**
 * The key of a Console sign-in, if that is what the agent would use. It lies in `.claude.json`, which is not linked
 * like the settings, because Claude Code keeps backups of that file in its home.
 */
function consoleKey(agent: AgentSettings, usual: string): string {
  if (agent.base_url || agent.api_key_env || OTHER_KEYS.some((name) => variableOf(agent, name))) return "";
  const read = (path: string, key: string): string => JsonEvent.parse(textOf(path) ?? "")?.text(key) ?? "";
  if (read(join(usual, "settings.json"), "apiKeyHelper")) return "";
  return read(join(usualFolder(agent, "CLAUDE_CONFIG_DIR", ""), ".claude.json"), "primaryApiKey");
}
