/** What a failed request means for the run. */
export type Meaning =
  /** Waiting helps. `cause` is left out for a plain rate limit. */
  | { is: "wait"; cause?: string }
  /** Only a person can help. `problem` follows the agent's name, and `fix` says what to do. */
  | { is: "fatal"; problem: string; fix: string }
  /** The key or the sign-in was refused. */
  | { is: "sign-in" }
  /** A quota that lasts for weeks is used up: fatal, unless a fallback can take over. */
  | { is: "spent" }
  /** The request does not fit the model's context window. */
  | { is: "overflow" }
  /** Another try may go better. */
  | { is: "cutoff"; cause: string };

/** A row applies to an error that has one of its HTTP statuses, or whose message or code has its words. */
type Row = Meaning & { status?: number[]; words?: RegExp };

/** What to say when an account has no credit. */
export const NO_CREDIT = { problem: "has no credit", fix: "Check the account's billing, or use another agent." };

/**
 * Every error that Gatehouse knows. The first row that applies decides, and an error that none fits is a cutoff.
 * To teach it another, add the words here and the provider's message to fixtures/provider_errors.tsv.
 */
const ROWS: Row[] = [
  // Some providers send these with status 429.
  {
    is: "fatal",
    ...NO_CREDIT,
    words: /insufficient.(quota|balance|credit|funds)|credit balance is too low|out of credits|billing_error/i,
  },
  { is: "fatal", ...NO_CREDIT, words: /quota exceeded\. check your plan|current quota.*platform\.openai\.com/i },
  { is: "spent", words: /you have no quota/i },
  { is: "fatal", ...NO_CREDIT, status: [402] },
  { is: "wait", status: [429] },

  { is: "sign-in", status: [401, 403] },
  { is: "sign-in", words: /(invalid|incorrect|missing|no) (x-)?api[ -]key|api key (is )?(not valid|missing|expired)/i },
  { is: "sign-in", words: /not (logged|signed) in|(log|sign) in again|unauthorized|missing environment variable/i },
  { is: "sign-in", words: /no authentication|authentication required|invalid auth method|set an auth method/i },

  // Local servers send some of these with status 500.
  { is: "overflow", words: /context.{0,30}(length|window|size|overflow)|prompt.{1,4}too.long/i },
  { is: "overflow", words: /token count.{0,30}exceeds|n_keep.{0,30}n_ctx/i },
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
    words: /model.?not.?found|unknown model|model.{0,80}(not found|does not exist|not available|not supported)/i,
    problem: "cannot find its model",
    fix: "Check its `model`, and its `base_url` if it has one.",
  },

  // A server that is down is not waited for, even where a proxy reports that with a 5xx.
  {
    is: "cutoff",
    cause: "no connection to the model",
    words:
      /ECONNREFUSED|connection refused|(not|unable to) connect|waiting for network|fetch failed|error sending req/i,
  },
  {
    is: "wait",
    cause: "server error",
    status: [500, 502, 503, 504, 520, 522, 524],
    words: /internal server error|bad gateway|service unavailable|gateway time-?out/i,
  },

  { is: "cutoff", cause: "length", words: /max_(output_)?tokens|output token max/i },
  { is: "cutoff", cause: "content filter", words: /content.?filter|refusal/i },
  { is: "cutoff", cause: "no finish reason", words: /finish.reason|closed before/i },
  {
    is: "cutoff",
    cause: "dropped stream",
    words: /disconnect|ECONNRESET|connection|terminated|socket|transport|decoding response/i,
  },
];

/** What an error with these words and this HTTP status means; undefined when the table does not know it. */
export function meaningOf(words: string, status: number | null): Meaning | undefined {
  return ROWS.find((row) => row.status?.includes(status ?? 0) || row.words?.test(words));
}
