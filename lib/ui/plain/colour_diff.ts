import type { Style } from "../lines/line.ts";
import { styled } from "../lines/paint.ts";

const BY_SIGN: Record<string, Style> = { "+": "good", "-": "bad", "@": "accent" };

/** A sanitized unified diff with git's colours, and its text unchanged. */
export function colourDiff(diff: string): string {
  let inHeader = false;
  return diff.split("\n").map((line) => {
    inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
    return styled(line, inHeader ? "strong" : BY_SIGN[line[0]] ?? "plain", true);
  }).join("\n");
}
