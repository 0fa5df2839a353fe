/** The agent programs that Gatehouse can drive, in the order in which they are looked for on PATH. */
export const AGENT_KINDS = ["opencode", "claude", "codex", "copilot", "gemini", "command"] as const;
export type AgentKind = typeof AGENT_KINDS[number];

/** One entry of `agents`. */
export interface AgentSettings {
  name: string;
  kind: AgentKind;
  /** The program and its leading arguments. For a built-in kind it defaults to the kind's name. */
  command: string[];
  args: string[];
  env: Record<string, string>;
  model?: string;
  effort?: string;
  family?: string;
  fallback?: string;
  base_url?: string;
  api_key_env?: string;
}
