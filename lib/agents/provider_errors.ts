// What a failed request to a model means for the turn: the table of known errors, and how long a rate limit lasts.

import { apiKeyOf } from "./redactor.ts";
import { AGENT_PROGRAMS, type AgentSettings, isProgramKind } from "./settings.ts";
import type { Ending } from "./turn.ts";

/** A failed request, as an agent reports it in an error event. The model's own words never come here. */
interface ProviderError {
  message: string;
  /** The HTTP status, where the agent gives it apart from the message. */
  status?: number | null;
  /** The provider's name for the error, such as `insufficient_quota`. */
  code?: string;
  retryAfterMs?: number;
  /** The agent says that asking again would not help. */
  isFinal?: boolean;
}

/** The cause of a cutoff whose request did not fit the model's context window. */
export const OVERFLOW = "context overflow";
/** The cause of a cutoff whose error is not in the table, and has no status. */
export const UNKNOWN_ERROR = "provider error";
const NO_CONNECTION = "no connection to the model";

const STATUS = /(?:\b(?:status(?: ?code)?|HTTP|API Error|last error)|"code")"?[:= ]{1,3}([45]\d\d)\b/i;

/** The ending that a failed request would give a turn, if it were the last. */
export function endingOfError(agent: AgentSettings, error: ProviderError, now: number = Date.now()): Ending {
  const message = error.message.slice(0, 2000).trim();
  const status = error.status ?? (Number(STATUS.exec(message)?.[1]) || null);
  const meaning = meaningOf(`${message}\n${error.code?.slice(0, 200) ?? ""}`, status, error.isFinal);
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
    case "certificate":
      return fatal({ problem: "does not trust its server's certificate", fix: certificateFix(agent) });
    case "overflow":
      return { kind: "cutoff", cause: OVERFLOW, sessionGone: true };
    default:
      return { kind: "cutoff", cause: meaning?.cause ?? (status ? `HTTP ${status}` : UNKNOWN_ERROR) };
  }
}

/** An ending after which Gatehouse waits and tries again. `cause` is given if that is not for a rate limit. */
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
  return `Run \`${AGENT_PROGRAMS[kind].signIn}\` to sign in, or check its key.`;
}

/** What to check after a cutoff with this cause, if anything. Codex and Gemini report a refused certificate so. */
export function connectionAdvice(agent: AgentSettings, cause: string): string[] {
  if (!cause.startsWith(NO_CONNECTION) || agent.base_url?.startsWith("http:")) return [];
  return [`The server may be out of reach, or the agent may not trust its certificate. ${certificateFix(agent)}`];
}

function certificateFix({ kind }: AgentSettings): string {
  const variable = kind === "codex" ? "SSL_CERT_FILE" : "NODE_EXTRA_CA_CERTS";
  return `If it is your proxy's or your own, set ${variable} in the agent's \`env\` to its authority's PEM file.`;
}

/** What a failed request means for the run. */
type ErrorMeaning =
  /** Waiting helps. `cause` is left out for a plain rate limit. */
  | { is: "wait"; cause?: string }
  /** Only a person can help. `problem` follows the agent's name, and `fix` says what to do. */
  | { is: "fatal"; problem: string; fix: string }
  /** The key or the sign-in was refused. */
  | { is: "sign-in" }
  /** The server's certificate was refused. */
  | { is: "certificate" }
  /** A quota that lasts for weeks is used up: fatal, unless a fallback can take over. */
  | { is: "spent" }
  /** The request does not fit the model's context window. */
  | { is: "overflow" }
  /** Another try may go better. */
  | { is: "cutoff" | "bad-reply"; cause: string };

/** A row applies to an error that has one of its HTTP statuses, or whose message or code has its words. */
type KnownError = ErrorMeaning & { status?: number[]; words?: RegExp };

/** What to say when an account has no credit. */
const NO_CREDIT = { problem: "has no credit", fix: "Check the account's billing, or use another agent." };

/** What a refusal means when the table does not know its words. */
const REFUSED: ErrorMeaning = {
  is: "fatal",
  problem: "had its request refused",
  fix: "Asking again would not help. Fix what the provider names, or use another agent.",
};
/** These say that a request came at a bad moment. Any other status from 400 to 499 says that it is wrong. */
const PASSING_STATUSES = [408, 409, 421, 423, 425, 429, 499];
/** The names that providers give to a wrong request, for agents that leave the status out. */
const REFUSAL_CODES = /invalid_request|permission_(error|denied)|INVALID_ARGUMENT|FAILED_PRECONDITION/i;

/**
 * Every error that Gatehouse knows. The first row that applies decides.
 * To teach it another, add the words here and the provider's message to fixtures/provider_errors.tsv.
 */
const KNOWN_ERRORS: KnownError[] = [
  // Some providers send these with status 429.
  {
    is: "fatal",
    ...NO_CREDIT,
    words: /insufficient.(quota|balance|credit|funds)|credit balance is too low|out of credits|billing_error/i,
  },
  { is: "fatal", ...NO_CREDIT, words: /quota exceeded\. check your plan|current quota.*platform\.openai\.com/i },
  { is: "spent", words: /you have no quota|spend(ing)?.(cap|limit)|specified .{0,20}usage limit|key limit exceeded/i },
  { is: "spent", words: /billing.hard.limit|budget.(has been )?exceeded/i },
  { is: "fatal", ...NO_CREDIT, status: [402] },
  { is: "wait", status: [429] },

  {
    is: "certificate",
    words:
      /self.signed.cert|certificate.{0,40}(verif|expired|trust|chain)|(issuer|first|peer) certificate|ERR_TLS_CERT/i,
  },
  { is: "sign-in", status: [401, 403] },
  { is: "sign-in", words: /(invalid|incorrect|missing|no) (x-)?api[ -]key|api key (is )?(not valid|missing|expired)/i },
  { is: "sign-in", words: /not (logged|signed) in|(log|sign) in again|unauthorized|missing environment variable/i },
  { is: "sign-in", words: /no authentication|authentication required|invalid auth method|set an auth method/i },

  // Local servers send some of these with status 500.
  { is: "overflow", words: /context.{0,30}(length|window|size|overflow)|prompt.{1,4}too.long/i },
  { is: "overflow", status: [413], words: /token count.{0,30}exceeds|n_keep.{0,30}n_ctx/i },
  {
    is: "fatal",
    words: /--enable-auto-tool-choice|--tool-call-parser|requires --jinja/i,
    problem: "has a server that cannot call tools",
    fix: "Start the server again with the options that it names.",
  },
  {
    is: "fatal",
    words: /does not support tools|support tool use/i,
    problem: "has a model that cannot call tools",
    fix: "Set its `model` to one that can.",
  },
  {
    is: "fatal",
    words: /no models? loaded/i,
    problem: "has a server with no model",
    fix: "Load the model on the server.",
  },
  {
    is: "fatal",
    words: /requires more system memory/i,
    problem: "has a model that is too large for its server",
    fix: "Set its `model` to a smaller one, or give the server a smaller context window.",
  },

  { is: "wait", words: /rate.?limit|too many requests|quota|usage limit|hit your .{0,30}limit|resource.exhausted/i },
  { is: "wait", cause: "model loading", words: /loading model|model is (still |currently )?loading/i },
  { is: "wait", cause: "overloaded", status: [529], words: /overloaded|at capacity|high demand|server (is )?busy/i },
  {
    is: "fatal",
    status: [404],
    words:
      /model.?not.?found|(unknown|invalid) model|model.{0,80}(not found|does not exist|not available|not supported)/i,
    problem: "cannot find its model",
    fix: "Check its `model`, and its `base_url` if it has one.",
  },

  // A server that is down is not waited for, even where a proxy reports that with a 5xx.
  {
    is: "cutoff",
    cause: NO_CONNECTION,
    words:
      /ECONNREFUSED|connection refused|(not|unable to) connect|waiting for network|fetch failed|error sending req/i,
  },
  {
    is: "wait",
    cause: "server error",
    status: [500, 502, 503, 504, 520, 522, 524],
    words: /internal server error|bad gateway|service unavailable|gateway time-?out/i,
  },

  // These are about one reply, so the next may be better, whatever their status.
  { is: "bad-reply", cause: "malformed tool call", words: /tool_use_failed|(parse|parsing) tool call/i },
  { is: "bad-reply", cause: "content filter", words: /content.?filter|refusal/i },
  { is: "cutoff", cause: "length", words: /max_(output_)?tokens|output token max/i },
  { is: "cutoff", cause: "no finish reason", words: /finish.reason|closed before/i },
  {
    is: "cutoff",
    cause: "dropped stream",
    words: /disconnect|ECONNRESET|connection|terminated|socket|transport|decoding response/i,
  },
];

/**
 * What an error means; undefined if nothing tells. Where its status, its code or the agent says that it is a refusal, its
 * words can only say what kind: they never lead to a wait or a plain retry.
 */
function meaningOf(words: string, status: number | null, isFinal = false): ErrorMeaning | undefined {
  const isRefusal = isFinal ||
    (status === null ? REFUSAL_CODES.test(words) : status >= 400 && status < 500 && !PASSING_STATUSES.includes(status));
  const rows = KNOWN_ERRORS.filter(({ is }) => !isRefusal || (is !== "wait" && is !== "cutoff"));
  const known = rows.find((row) => row.status?.includes(status ?? 0) || row.words?.test(words));
  return known ?? (isRefusal ? REFUSED : undefined);
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = String.raw`(\d{1,9}(?:\.\d+)?) ?(ms|milli|[smhd])[a-z]*`;
const AMOUNTS = `((?:${AMOUNT}(?:,? and |,? )?){1,4})`;
/** A time to retry is preferred to a time of reset. An agent that gives both has added a margin to the first. */
const DURATIONS = ["retry(?:ing)?|try again", "resets?"].map((verb) =>
  new RegExp(`(?:${verb}) (?:in|after) ${AMOUNTS}`, "i")
);
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DATE = String.raw`(?<month>${MONTHS.join("|")})[a-z]* (?<day>\d\d?)[a-z]*,?(?: (?<year>\d{4}),?)?(?: at)? `;
const CLOCK_TIME = new RegExp(
  String.raw`(?:try again at|resets(?: at)?) (?:${DATE})?(?<hour>\d\d?)(?::(?<minute>\d\d))?\s?(?<half>[ap])m` +
    String.raw`(?: \((?<zone>[\w/+-]+)\))?`,
  "i",
);

/** The wait that a `Retry-After` header asks for, in seconds or as a date. */
export function retryAfter(header: string): number | undefined {
  const wait = /^\d{1,9}(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait >= 0 ? wait : undefined;
}

/**
 * The milliseconds to wait by a message such as "try again in 15 hours 23 minutes" or "resets Dec 28, 4:25pm (UTC)".
 * A time with no zone of its own is in `zone`, by default this machine's.
 */
export function statedWait(message: string, zone: string | undefined, now: number): number | undefined {
  const amounts = DURATIONS.map((pattern) => pattern.exec(message)?.[1]).find(Boolean);
  if (amounts) {
    return [...amounts.toLowerCase().matchAll(new RegExp(AMOUNT, "g"))]
      .reduce((total, [, amount, unit]) => total + Math.round(Number(amount) * (UNIT_MS[unit] ?? 1)), 0);
  }
  const time = CLOCK_TIME.exec(message)?.groups;
  try {
    const wait = time && momentOf(time, time.zone ?? zone, now) - now;
    return wait && wait > 0 ? wait : undefined;
  } catch {
    return undefined; // The zone is not one that the runtime knows.
  }
}

/** The next moment at which clocks in `zone` show this time, or the last one if that was within the hour. */
function momentOf(time: Record<string, string | undefined>, zone: string | undefined, now: number): number {
  const today = new Date(now + offsetAt(now, zone));
  const shown = new Date(today);
  const hour = Number(time.hour) % 12 + (time.half?.toLowerCase() === "p" ? 12 : 0);
  shown.setUTCHours(hour, Number(time.minute ?? 0), 0, 0);
  if (time.month) {
    const month = MONTHS.indexOf(time.month.toLowerCase());
    const isNextYear = month < today.getUTCMonth() - 1;
    shown.setUTCFullYear(Number(time.year ?? today.getUTCFullYear() + Number(isNextYear)), month, Number(time.day));
  } else if (shown.getTime() < today.getTime() - UNIT_MS.h) shown.setUTCDate(shown.getUTCDate() + 1);
  // Summer time may begin or end before then.
  return shown.getTime() - offsetAt(shown.getTime() - offsetAt(now, zone), zone);
}

/** How far clocks in a zone are ahead of UTC at a moment. */
function offsetAt(moment: number, timeZone: string | undefined): number {
  const shown = new Date(moment).toLocaleString("sv-SE", { timeZone });
  return Date.parse(`${shown.replace(" ", "T")}Z`) - Math.floor(moment / 1000) * 1000;
}
