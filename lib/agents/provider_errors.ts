import { apiKeyOf } from "./redactor.ts";
import type { AgentSettings } from "./settings.ts";
import { KINDS } from "./traits.ts";
import type { Ending } from "./turn.ts";

/** A failed request, as an agent reports it in an error event. The model's own words never come here. */
export interface ProviderError {
  message: string;
  /** The HTTP status, where the agent gives it apart from the message. */
  status?: number | null;
  retryAfterMs?: number;
}

const STATUS = /\b(?:status(?: ?code)?|HTTP|API Error|last error|"code")"?[:= ]{1,3}([45]\d\d)\b/i;
const SIGN_IN =
  /(invalid|incorrect|missing|no) (x-)?api[ -]key|api key (is )?(not valid|missing|expired)|not (logged|signed) in|no authentication|invalid auth method|set an auth method|unauthorized|missing environment variable|(log|sign) in again/i;
const OVERFLOW = /context.{0,30}(length|window|size|overflow)|prompt.{1,4}too.long|token count.{0,30}exceeds/i;
const RATE_LIMIT = /rate.?limit|too many requests|quota|usage limit|resource.exhausted/i;
const UNKNOWN_MODEL =
  /model.?not.?found|unknown model|model.{0,80}(not found|does not exist|not available|not supported)/i;
const CUTOFFS: [RegExp, string][] = [
  [/max_(output_)?tokens|output token max/i, "length"],
  [/content.?filter|refusal/i, "content filter"],
  [/finish.reason|closed before/i, "no finish reason"],
  [
    /ECONNREFUSED|connection refused|(not|unable to) connect|waiting for network|fetch failed|error sending request/i,
    "no connection to the model",
  ],
  [/disconnect|ECONNRESET|connection|terminated|socket|transport|decoding response/i, "dropped stream"],
];

/** The ending that a failed request would give a turn, if it were the last. */
export function endingOfError(agent: AgentSettings, error: ProviderError): Ending {
  const message = error.message.slice(0, 2000).trim();
  const status = error.status ?? (Number(STATUS.exec(message)?.[1]) || null);
  if (status === 429) return rateLimit(error.retryAfterMs ?? statedWait(message));
  if (status === 401 || status === 403 || SIGN_IN.test(message)) return signInFailure(agent, message);
  if (OVERFLOW.test(message)) return { kind: "cutoff", cause: "context overflow", sessionGone: true };
  if (RATE_LIMIT.test(message)) return rateLimit(error.retryAfterMs ?? statedWait(message));
  if (status === 404 || UNKNOWN_MODEL.test(message)) {
    const settings = agent.base_url ? "`model` and `base_url`" : "`model`";
    return fatal(`Agent "${agent.name}" cannot find its model: ${message}\nCheck its ${settings}.`);
  }
  if (status === 402) return fatal(`Agent "${agent.name}" was refused: ${message}\nCheck its billing.`);
  const cause = CUTOFFS.find(([pattern]) => pattern.test(message))?.[1];
  return { kind: "cutoff", cause: cause ?? (status ? `HTTP ${status}` : "provider error") };
}

/** What to say when the variable that should hold the agent's key does not; else null. */
export function missingKey(agent: AgentSettings): string | null {
  if (agent.api_key_env === undefined || apiKeyOf(agent)) return null;
  return `Agent "${agent.name}" takes its key from ${agent.api_key_env}, which is not set. Export it.`;
}

/** The wait that a `Retry-After` header asks for, in seconds or as a date. */
export function retryAfter(header: string): number | undefined {
  const wait = /^\d{1,9}(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait >= 0 ? wait : undefined;
}

/** The wait in a message such as "Please try again in 20s". */
function statedWait(message: string): number | undefined {
  const [, amount, unit] = /(?:retry(?:ing)?|try again) (?:in|after) (\d{1,9}(?:\.\d+)?) ?(ms|s|m|h)/i.exec(message) ??
    [];
  return amount ? Number(amount) * ({ ms: 1, m: 60_000, h: 3_600_000 }[unit.toLowerCase()] ?? 1000) : undefined;
}

function rateLimit(retryAfterMs: number | undefined): Ending {
  return retryAfterMs === undefined ? { kind: "rate-limit" } : { kind: "rate-limit", retryAfterMs };
}

function signInFailure({ name, kind, api_key_env, base_url }: AgentSettings, message: string): Ending {
  const fix = api_key_env
    ? `Check the key in ${api_key_env}.`
    : base_url || kind === "command"
    ? "Name the variable that holds its key as `api_key_env`."
    : `Run \`${KINDS[kind].signIn}\` to sign in, or check its key.`;
  return fatal(`Agent "${name}" could not sign in: ${message}\n${fix}`);
}

function fatal(message: string): Ending {
  return { kind: "fatal", message };
}
