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
