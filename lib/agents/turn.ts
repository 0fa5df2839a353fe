import type { SandboxPolicy } from "../system/sandbox/policy.ts";
import type { AgentSettings } from "./settings.ts";

/** Tokens and money. A cost that the agent did not report is null, never 0. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
}

/** A conversation that an agent can continue. */
interface AgentSession {
  id: string;
  /** The usage reported so far. Some agents give only a running total, from which this is subtracted. */
  counted: Usage;
}

/** How a turn ended, judged from events, errors and side files, and never from the model's prose. */
export type Ending =
  /** `confirmed` is false if the agent reports success, but there is no finish reason to check that against. */
  | { kind: "finished"; confirmed: boolean }
  /** `cause` is a few words: "length", "dropped stream", "silence". `sessionGone` if it was lost or overflowed. */
  | { kind: "cutoff"; cause: string; sessionGone?: boolean }
  /** Waiting will help. `cause` is a few words, such as "overloaded", when it is not the account's rate limit. */
  | { kind: "rate-limit"; retryAfterMs?: number; cause?: string }
  /** `message` says what happened and how to fix it. */
  | { kind: "fatal"; message: string }
  /** The caller's signal ended it. */
  | { kind: "interrupted" };

/** What an agent does during a turn. Text is sanitized, free of keys and bounded in length. */
export type AgentActivity =
  | { type: "session"; id: string }
  | { type: "text"; text: string }
  | { type: "tool"; name: string; detail: string }
  /** A command ended with this status, by the agent's report. `name` and `detail` repeat its `tool` activity. */
  | { type: "exit"; name: string; detail: string; code: number }
  /** A successful write; the path is relative to the workspace. */
  | { type: "file"; path: string }
  /** Spent since the previous `usage` of this session: the caller only adds. */
  | ({ type: "usage" } & Usage);

/** All that one turn needs. */
export interface TurnRequest {
  agent: AgentSettings;
  /** The other configured agents. This one inherits their keys, so those are masked in its output too. */
  peers: AgentSettings[];
  /** More values to mask, beside the agents' keys. */
  secrets?: string[];
  prompt: string;
  /** The agent's working directory. */
  workspace: string;
  session: AgentSession | null;
  /** Added to the environment: `GATEHOUSE_RUN`, `GATEHOUSE_STEP`, `GATEHOUSE_TURN`, `GATEHOUSE_REASON`, and so on. */
  env: Record<string, string>;
  /** The file that receives the agent's output, with keys removed. */
  transcript: string;
  /** A folder outside the workspace for side files. It is the same for every turn of a session. */
  scratch: string;
  /** Keep the agent's saved sessions in `scratch` too, where the agent allows it. */
  privateHistory: boolean;
  /** Null runs the agent as any other program, with the whole environment. */
  sandbox: SandboxPolicy | null;
  /** The folder where live processes are recorded, for `endSurvivors`. */
  records: string;
  timeoutMs: number;
  idleMs: number;
  signal: AbortSignal;
  onActivity: (activity: AgentActivity) => void;
}

/** What is known when a turn's whole process tree is gone. */
export interface TurnResult {
  ending: Ending;
  /** The end of what the agent said, or of its errors. */
  lastWords: string;
  /** Tools that the agent was not permitted to use. */
  refused: string[];
}
