// An agent's settings, and what follows from them without running it: its model family, its project files and its
// context window.

import { basename } from "node:path";

/** The agent programs that Gatehouse knows by name, in the order in which they are looked for on PATH. */
export const PROGRAM_KINDS = ["opencode", "claude", "codex", "copilot", "gemini"] as const;
export type ProgramKind = typeof PROGRAM_KINDS[number];

/** Every kind of agent. The last two are protocols, which any program may speak. */
export const AGENT_KINDS = [...PROGRAM_KINDS, "acp", "command"] as const;
export type AgentKind = typeof AGENT_KINDS[number];

/** One entry of `agents`. */
export interface AgentSettings {
  name: string;
  kind: AgentKind;
  /** The program and its leading arguments. For a program kind it defaults to the kind's name. */
  command: string[];
  args: string[];
  env: Record<string, string>;
  model?: string;
  effort?: string;
  family?: string;
  fallback?: string;
  base_url?: string;
  api_key_env?: string;
  /** The size of the model's context window, in tokens. */
  context?: number;
  /** The most tokens in one reply. */
  max_output?: number;
}

/** Whether a kind names one program, and not a protocol. */
export function isProgramKind(kind: AgentKind): kind is ProgramKind {
  return PROGRAM_KINDS.some((known) => known === kind);
}

/** Each program's npm package, the version that is tested, and the command that signs in. */
export const AGENT_PROGRAMS: Record<ProgramKind, { npm: string; tested: string; signIn: string }> = {
  opencode: { npm: "opencode-ai", tested: "1.19.5", signIn: "opencode auth login" },
  claude: { npm: "@anthropic-ai/claude-code", tested: "2.1.358", signIn: "claude auth login" },
  codex: { npm: "@openai/codex", tested: "0.177.3", signIn: "codex login" },
  copilot: { npm: "@github/copilot", tested: "1.0.102", signIn: "copilot login" },
  gemini: { npm: "@google/gemini-cli", tested: "0.72.0", signIn: "gemini" },
};

/** The files and folders of a project that hold a program's permissions or instructions, and that are often not committed. */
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

/** The agent as it is shown: "opencode local/qwen3". */
export function agentLabel(agent: AgentSettings): string {
  const detail = agent.model ?? (isProgramKind(agent.kind) ? undefined : basename(agent.command[0]));
  return detail ? `${agent.kind} ${detail}` : agent.kind;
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
    : `Install it with \`npm install -g ${AGENT_PROGRAMS[kind].npm}\`, or give its path as the agent's \`command\`.`;
}

/** How a model's context window is divided, in tokens. A figure is undefined if the settings do not give it. */
interface ContextWindow {
  context?: number;
  /** The most for one reply. */
  output?: number;
  /** What that leaves for a request. */
  input?: number;
  /** When to summarize a conversation. It is less than `input`, to leave room for the last tool's output. */
  summarizeAt?: number;
}

/** No agent asks for more than this by itself. */
const LARGEST_DEFAULT_OUTPUT = 32_000;
/** The window of a typical hosted model, taken for an agent that has no `context`. */
const USUAL_CONTEXT = 200_000;
/** What an agent's own instructions and tools take: between 8,000 and 13,000 tokens for the five that are tested. */
const AGENT_TOKENS = 13_000;
/** A low estimate, right for source code. Bytes, unlike characters, also work for non-Latin text. */
const BYTES_PER_TOKEN = 3;

/** The agent's window. Without `max_output`, a reply may take a quarter of it. */
export function windowOf({ context, max_output }: AgentSettings): ContextWindow {
  if (context === undefined) return { output: max_output };
  const output = max_output ?? Math.min(Math.floor(context / 4), LARGEST_DEFAULT_OUTPUT);
  return { context, output, input: context - output, summarizeAt: Math.floor(0.8 * (context - output)) };
}

/** How many bytes of files a prompt may hold: half of the room that the agent has, so that the rest is left for work. */
export function pasteLimit(agent: AgentSettings): number {
  // A script may have no model at all.
  if (agent.kind === "command" && agent.context === undefined) return Infinity;
  const { input = 0 } = windowOf({ ...agent, context: agent.context ?? USUAL_CONTEXT });
  return Math.max(0, Math.floor((input - AGENT_TOKENS) / 2) * BYTES_PER_TOKEN);
}

/** Gatehouse's own instructions fit in this many bytes, and are given whole however small the window. */
const SMALLEST_PROMPT_LIMIT = 12_000;

/** How many bytes a whole prompt may have: three quarters of the room that the agent has. */
export function promptLimit(agent: AgentSettings): number {
  return Math.max(SMALLEST_PROMPT_LIMIT, Math.floor(1.5 * pasteLimit(agent)));
}
