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
