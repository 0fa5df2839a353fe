import { diffArrays } from "diff";

/** Parts of a line, as indexes into its text. */
export type Ranges = [start: number, end: number][];

const WORD = /[\p{L}\p{M}\p{N}_]+|\s+|[^]/gu;
const LONGEST_COMPARED = 400;
const MOST_EDITS = 40;
/** Lines that have less in common than this are different lines, and not two versions of one. */
const LEAST_SHARED = 0.45;
/** How many lines further on a line's other version is looked for. */
const REACH = 8;

/** The words that differ between two versions of a line; null if they have too little in common for that to help. */
export function changedWords(before: string, after: string): { removed: Ranges; added: Ranges } | null {
  if (Math.max(before.length, after.length) > LONGEST_COMPARED) return null;
  const parts = diffArrays<string>(before.match(WORD) ?? [], after.match(WORD) ?? [], { maxEditLength: MOST_EDITS });
  if (!parts) return null;
  const found: { removed: Ranges; added: Ranges } = { removed: [], added: [] };
  let [oldAt, newAt, shared] = [0, 0, 0];
  for (const { value, added, removed } of parts) {
    const text = value.join("");
    if (removed) extend(found.removed, before, oldAt, oldAt + text.length);
    else if (added) extend(found.added, after, newAt, newAt + text.length);
    else shared += ink(text);
    if (!added) oldAt += text.length;
    if (!removed) newAt += text.length;
  }
  return 2 * shared >= LEAST_SHARED * (ink(before) + ink(after)) ? found : null;
}

/** Pairs removed lines with the added lines that are versions of them, in order, as indexes into the two lists. */
export function pairLines(removed: readonly string[], added: readonly string[]): [old: number, now: number][] {
  const [oldWords, newWords] = [removed, added].map((lines) =>
    lines.map((line) => new Set(line.slice(0, LONGEST_COMPARED).match(/[\p{L}\p{N}_]+/gu)))
  );
  const pairs: [number, number][] = [];
  let next = 0;
  oldWords.forEach((words, old) => {
    const scores = newWords.slice(next, next + REACH).map((other) => likeness(words, other));
    const best = Math.max(...scores);
    const now = next + scores.indexOf(best);
    if (best < LEAST_SHARED || oldWords.slice(old + 1, old + REACH).some((it) => likeness(it, newWords[now]) > best)) {
      return;
    }
    pairs.push([old, now]);
    next = now + 1;
  });
  return pairs;
}

/** Changed words that only spaces keep apart are marked as one. */
function extend(ranges: Ranges, text: string, start: number, end: number): void {
  const last = ranges.at(-1);
  if (last && text.slice(last[1], start).trim() === "") last[1] = end;
  else ranges.push([start, end]);
}

function ink(text: string): number {
  return text.replace(/\s/g, "").length;
}

function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return 2 * [...one].filter((word) => other.has(word)).length / (one.size + other.size || 1);
}
