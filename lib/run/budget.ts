import type { Usage } from "../agents/turn.ts";

/** A total with more spent. A cost that nobody reported stays unknown. */
export function sumUsage(total: Usage, spent: Usage): Usage {
  return {
    input_tokens: total.input_tokens + spent.input_tokens,
    output_tokens: total.output_tokens + spent.output_tokens,
    // Rounded to a billionth, so that sums of cents meet a limit exactly.
    cost_usd: spent.cost_usd === null
      ? total.cost_usd
      : Math.round(((total.cost_usd ?? 0) + spent.cost_usd) * 1e9) / 1e9,
  };
}

/** Which budget the usage has `reached`, or gone `beyond`, as a sentence; null if none. */
export function spentBudget(
  usage: Usage,
  limits: { tokens?: number; cost_usd?: number },
  how: "reached" | "beyond",
): string | null {
  const over = (used: number, limit?: number): boolean =>
    limit !== undefined && (how === "reached" ? used >= limit : used > limit);
  const tokens = usage.input_tokens + usage.output_tokens;
  if (over(tokens, limits.tokens)) return `The run has used ${tokens} tokens, and limits.tokens is ${limits.tokens}.`;
  if (!over(usage.cost_usd ?? 0, limits.cost_usd)) return null;
  return `The run has cost $${usage.cost_usd ?? 0}, and limits.cost_usd is ${limits.cost_usd}.`;
}
