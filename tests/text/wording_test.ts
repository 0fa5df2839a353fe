import assert from "node:assert/strict";
import { formatCost, formatDuration, formatTokens, suggest } from "../../lib/text/format.ts";
import { lastLines, oneLine, sanitize } from "../../lib/text/sanitize.ts";

Deno.test("escape sequences and direction overrides are removed, and the text between them stays", () => {
  assert.equal(sanitize("\x1b[31mred\x1b[0m\x1b]0;title\x07 \u202eé\x00\r\tz\n"), "red é\tz\n");
});

Deno.test("long text is cut at a whole character, and output keeps its end", () => {
  assert.equal(oneLine(" 🔒🔒\n🔒🔒🔒", 5), "🔒🔒 🔒…");
  assert.equal(lastLines("a\nb\nc\n", 2), "b\nc");
});

Deno.test("a suggestion is made for a slip or an abbreviation, and not for another word", () => {
  const keys = ["headings", "prompt", "prompt_file", "timeout"];
  const typed = ["heading", "promptFile", "tiemout", "head", "banana"];
  assert.deepEqual(typed.map((word) => suggest(word, keys)), [
    "headings",
    "prompt_file",
    "timeout",
    "headings",
    undefined,
  ]);
});

Deno.test("durations, tokens and costs are short, and an unknown cost is never zero", () => {
  assert.deepEqual([200, 134_000, 11_100_000].map(formatDuration), ["<1s", "2m 14s", "3h 5m"]);
  assert.deepEqual([950, 12_345, 999_999].map(formatTokens), ["950", "12.3k", "1.0M"]);
  assert.equal(formatCost({ cost_usd: null, unpriced_turns: 2 }), "unknown");
  assert.equal(formatCost({ cost_usd: 1.2, unpriced_turns: 1 }), "$1.20 + unknown");
});
