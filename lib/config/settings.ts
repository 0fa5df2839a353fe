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

/** `limits`, with durations in milliseconds. */
export interface Limits {
  retries: number;
  repairs: number;
  hardening: number;
  timeout: number;
  idle: number;
  wait: number;
  parallel: number;
  cost_usd?: number;
  tokens?: number;
}

/** `workspace`. */
export interface WorkspaceSettings {
  setup?: string;
  copy: string[];
  test?: string;
  sandbox: "auto" | "required" | "off";
}

/** The part of the configuration that is read again each time a run advances. */
export interface Settings {
  agents: Record<string, AgentSettings>;
  limits: Limits;
  workspace: WorkspaceSettings;
  notify?: string[];
  /** Nothing named a default agent, so it was found on PATH. */
  detected?: boolean;
}

/** The agent that a step's `agent` means: the one so named, else `default`. */
export function agentFor(settings: Settings, name: string): AgentSettings | undefined {
  return Object.hasOwn(settings.agents, name) ? settings.agents[name] : settings.agents.default;
}
