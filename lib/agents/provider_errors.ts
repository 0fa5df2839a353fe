import { meaningOf, NO_CREDIT } from "./error_table.ts";
import { apiKeyOf } from "./redactor.ts";
import { statedWait } from "./reset_time.ts";
import { type AgentSettings, isProgramKind } from "./settings.ts";
import { KINDS } from "./traits.ts";
import type { Ending } from "./turn.ts";

/** A failed request, as an agent reports it in an error event. The model's own words never come here. */
export interface ProviderError {
  message: string;
  /** The HTTP status, where the agent gives it apart from the message. */
  status?: number | null;
  /** The provider's name for the error, such as `insufficient_quota`. */
  code?: string;
  retryAfterMs?: number;
}

/** The cause of a cutoff whose request did not fit the model's context window. */
export const OVERFLOW = "context overflow";
/** The cause of a cutoff whose error is not in the table, and has no status. */
export const UNKNOWN_ERROR = "provider error";

const STATUS = /\b(?:status(?: ?code)?|HTTP|API Error|last error|"code")"?[:= ]{1,3}([45]\d\d)\b/i;

/** The ending that a failed request would give a turn, if it were the last. */
export function endingOfError(agent: AgentSettings, error: ProviderError, now: number = Date.now()): Ending {
  const message = error.message.slice(0, 2000).trim();
  const status = error.status ?? (Number(STATUS.exec(message)?.[1]) || null);
  const meaning = meaningOf(`${message}\n${error.code?.slice(0, 200) ?? ""}`, status);
  const fatal = ({ problem, fix }: { problem: string; fix: string }): Ending => ({
    kind: "fatal",
    message: `Agent "${agent.name}" ${problem}: ${message}\n${fix}`,
  });
  switch (meaning?.is) {
    case "wait":
      return rateLimit(error.retryAfterMs ?? statedWait(message, agent.env.TZ, now), meaning.cause);
    case "fatal":
      return fatal(meaning);
    case "sign-in":
      return fatal({ problem: "could not sign in", fix: signInFix(agent) });
    case "spent":
      return agent.fallback === undefined ? fatal(NO_CREDIT) : rateLimit(undefined, "no quota left");
    case "overflow":
      return { kind: "cutoff", cause: OVERFLOW, sessionGone: true };
    default:
      return { kind: "cutoff", cause: meaning?.cause ?? (status ? `HTTP ${status}` : UNKNOWN_ERROR) };
  }
}

/** An ending that is waited out. `cause` says what else than a rate limit it is. */
export function rateLimit(retryAfterMs?: number, cause?: string): Ending {
  return { kind: "rate-limit", ...(retryAfterMs !== undefined && { retryAfterMs }), ...(cause && { cause }) };
}

/** The ending when not even a session's first request fits, so that a new session would do no better. */
export function firstRequestTooLong({ name, kind, base_url, context }: AgentSettings): Ending {
  const shorten = "shorten the goal, the prompt or the step's `inputs`";
  const fix = kind === "acp"
    ? `Tell the program the size of the window in its own settings, give the server a larger one, or ${shorten}.`
    : context !== undefined
    ? `Check that the server's window really holds ${context} tokens, as \`context\` says. ` +
      `If it does, make it larger, lower \`max_output\`, or ${shorten}.`
    : base_url
    ? "Set the agent's `context` to the size of the server's window, such as `context: 32768`. " +
      "Agents need a window of about that size or more."
    : `Set the agent's \`context\` to the size of the window, or ${shorten}.`;
  return { kind: "fatal", message: `The first request of agent "${name}" overflows the context window.\n${fix}` };
}

/** What to say when the variable that should hold the agent's key does not; else null. */
export function missingKey(agent: AgentSettings): string | null {
  if (agent.api_key_env === undefined || apiKeyOf(agent)) return null;
  return `Agent "${agent.name}" takes its key from ${agent.api_key_env}, which is not set. Export it.`;
}

function signInFix({ kind, api_key_env, base_url }: AgentSettings): string {
  if (api_key_env) return `Check the key in ${api_key_env}.`;
  if (kind === "acp") return "Run the program by itself and sign in, or check its key.";
  if (base_url || !isProgramKind(kind)) return "Name the variable that holds its key as `api_key_env`.";
  return `Run \`${KINDS[kind].signIn}\` to sign in, or check its key.`;
}
