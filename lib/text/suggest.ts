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
