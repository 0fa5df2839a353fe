import type { AgentSettings } from "./settings.ts";

/** How a model's context window is divided, in tokens. What the agent's settings do not tell is undefined. */
export interface ContextWindow {
  context?: number;
  /** The most for one reply. */
  output?: number;
  /** What that leaves for a request. */
  input?: number;
  /** When to summarize a conversation. It is short of `input`, since the last tool output has not been counted by then. */
  summarizeAt?: number;
}

/** No agent asks for more than this by itself. */
const LARGEST_DEFAULT_OUTPUT = 32_000;
/** The window of a typical hosted model, taken for an agent that has no `context`. */
const USUAL_CONTEXT = 200_000;
/** What an agent's own instructions and tools take: between 8,000 and 13,000 tokens for the five that are tested. */
const AGENT_TOKENS = 13_000;
/** On the low side, as for source code. Counting bytes keeps it true for other scripts than Latin. */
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
