// Words for messages: counts, lists, durations, costs, and "did you mean".

/** "1 repair", "2 repairs". */
export function count(amount: number, noun: string, plural: string = noun + "s"): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** The first `most` names, and how many are left out: "a, b and 3 more". */
export function listSome(names: string[], most: number): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** A length of time in its two largest units: "14s", "2m 14s", "3h 5m". */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return ms > 0 && seconds === 0 ? "<1s" : `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** A token count for a narrow column: "950", "12.3k", "1.2M". */
export function formatTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  return tokens < 999_950 ? `${(tokens / 1000).toFixed(1)}k` : `${(tokens / 1e6).toFixed(1)}M`;
}

/** What was spent, as "$1.20". Cost that no agent reported is "unknown"; where only some did, "$1.20 + unknown". */
export function formatCost(usage: { cost_usd: number | null; unpriced_turns: number }): string {
  if (usage.cost_usd === null) return "unknown";
  const known = usage.cost_usd > 0 && usage.cost_usd < 0.01 ? "<$0.01" : `$${usage.cost_usd.toFixed(2)}`;
  return usage.unpriced_turns > 0 ? `${known} + unknown` : known;
}

const LONGEST_WORD = 100;

/** The number of insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
export function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1);
    }
    [older, previous] = [previous, row];
  }
  return previous[b.length];
}

function fold(word: string): string {
  return word.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");
}

/** The candidate that `word` most likely misspells or abbreviates, if any is close. */
export function suggest(word: string, candidates: readonly string[]): string | undefined {
  if (word.length > LONGEST_WORD) return undefined;
  const typed = fold(word);
  const tolerance = Math.max(1, Math.floor(typed.length / 3));
  let best: string | undefined;
  let least = tolerance + 1;
  for (const candidate of candidates) {
    const known = fold(candidate);
    const near = Math.abs(known.length - typed.length) <= tolerance;
    const prefix = Math.min(known.length, typed.length) >= 4 && (known.startsWith(typed) || typed.startsWith(known));
    const distance = Math.min(near ? editDistance(typed, known) : Infinity, prefix ? tolerance + 0.5 : Infinity);
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best;
}

/** ` (did you mean "x"?)` for the close candidate, else nothing. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const meant = suggest(word, candidates);
  return meant === undefined ? "" : ` (did you mean "${meant}"?)`;
}

/** `text` in a code fence that nothing in it can close. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** The parts that are there, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.flatMap((part) => part ? [part.trim()] : []).join("\n\n") + "\n";
}
