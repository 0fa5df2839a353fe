import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { usualFolder } from "./agent_home.ts";
import { type AgentKind, type AgentSettings, isProgramKind, PROGRAM_KINDS, type ProgramKind } from "./settings.ts";

/** What is known of each kind without running it. */
export const KINDS: Record<ProgramKind, { npm: string; tested: string; signIn: string }> = {
  opencode: { npm: "opencode-ai", tested: "1.19.5", signIn: "opencode auth login" },
  claude: { npm: "@anthropic-ai/claude-code", tested: "2.1.358", signIn: "claude auth login" },
  codex: { npm: "@openai/codex", tested: "0.177.3", signIn: "codex login" },
  copilot: { npm: "@github/copilot", tested: "1.0.102", signIn: "copilot login" },
  gemini: { npm: "@google/gemini-cli", tested: "0.72.0", signIn: "gemini" },
};

/** The files and folders of a project that hold a program's permissions or instructions, and that people often ignore. */
const PROJECT_SETTINGS: Record<ProgramKind, string[]> = {
  opencode: ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc", "AGENTS.md"],
  claude: [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/rules",
    ".claude/hooks",
    "CLAUDE.md",
    "CLAUDE.local.md",
  ],
  codex: [".codex/config.toml", ".codex/rules", "AGENTS.md", "AGENTS.override.md"],
  copilot: [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".github/copilot-instructions.md",
    "AGENTS.md",
  ],
  gemini: [".gemini/settings.json", ".gemini/policies", ".geminiignore", "GEMINI.md"],
};

/** The first match wins, so that a distilled "deepseek-r1-qwen" counts as its base. */
const MODEL_FAMILIES: [RegExp, string][] = [
  [/claude|\b(sonnet|opus|haiku)/, "anthropic"],
  [/\bgpt|codex|\bo[134]\b/, "openai"],
  [/gemini|gemma/, "google"],
  [/qwen|\bqwq/, "qwen"],
  [/(?<!o)llama/, "meta"],
  [/deepseek/, "deepseek"],
  [/[a-z]stral|mixtral/, "mistral"],
  [/\bgrok/, "xai"],
  [/\bkimi/, "moonshot"],
  [/\bglm/, "zhipu"],
  [/\bphi-?\d/, "microsoft"],
  [/granite/, "ibm"],
  [/minimax/, "minimax"],
];
const KIND_FAMILIES: Partial<Record<AgentKind, string>> = { claude: "anthropic", codex: "openai", gemini: "google" };
const KEYRING_SIGN_IN = /^\s*cli_auth_credentials_store\s*=\s*["'](keyring|auto)/m;

function familyOfName(name: string): string | undefined {
  return MODEL_FAMILIES.find(([pattern]) => pattern.test(name))?.[1];
}

/** The model's family under one name ("claude" and "anthropic" are the same), or null when it is not known. */
export function familyOf(agent: AgentSettings): string | null {
  const stated = agent.family?.trim().toLowerCase();
  if (stated) return familyOfName(stated) ?? stated;
  if (agent.model) return familyOfName(agent.model.toLowerCase().replace(/^.*\//, "")) ?? null;
  return agent.base_url ? null : KIND_FAMILIES[agent.kind] ?? null;
}

/** The agent for a person's eyes: "opencode local/qwen3". */
export function agentLabel(agent: AgentSettings): string {
  const detail = agent.model ?? (isProgramKind(agent.kind) ? undefined : basename(agent.command[0]));
  return detail ? `${agent.kind} ${detail}` : agent.kind;
}

/**
 * Whether `privateHistory` really keeps the agent's saved sessions in the turn's `scratch`. It does not for a Codex whose
 * sign-in is in the system's keyring: that entry belongs to the usual home folder. Nor does it for kind `acp`,
 * whose protocol has no say in where sessions are saved. Kind `command` is taken on trust.
 */
export function keepsHistoryPrivate(agent: AgentSettings): boolean {
  if (agent.kind === "acp") return false;
  if (agent.kind !== "codex" || agent.base_url || agent.api_key_env) return true;
  const settings = join(usualFolder(agent, "CODEX_HOME", ".codex"), "config.toml");
  return !existsSync(settings) || !KEYRING_SIGN_IN.test(readFileSync(settings, "utf8"));
}

/** Where in a project these agents look for settings. Kind `acp` may be any of the programs. */
export function projectSettings(agents: AgentSettings[]): string[] {
  const kinds = agents.flatMap(({ kind }) => kind === "acp" ? PROGRAM_KINDS : isProgramKind(kind) ? [kind] : []);
  return [...new Set(kinds.flatMap((kind) => PROJECT_SETTINGS[kind]))];
}

/** What to do when a kind's program is missing. */
export function installHint(kind: AgentKind): string {
  return !isProgramKind(kind)
    ? "Check the agent's `command` in gatehouse.yaml."
    : `Install it with \`npm install -g ${KINDS[kind].npm}\`, or give its path as the agent's \`command\`.`;
}
