const CONFLICT = /^<{7,} .*\n([^]*?)(?:^\|{7,}.*\n[^]*?)?^={7,}\r?\n([^]*?)^>{7,} /gm;
const MARKER = /^(<{7,}|>{7,}|\|{7,})( |$)|^={7,}$/;

/** What is wrong with the way in which a file that conflicted was `resolved`; null if nothing. A null file is absent. */
export function resolutionProblem(marked: string | null, resolved: string | null): string | null {
  const hunks = [...marked?.matchAll(CONFLICT) ?? []];
  if (hunks.length === 0) {
    return marked !== null && marked === resolved ? "git could not merge this file, and it was left as it was" : null;
  }
  const [before, now] = [new Set(linesOf(marked)), new Set(linesOf(resolved))];
  // Two versions of one line may have been blended into a third.
  const newWords = new Set([...now.difference(before)].flatMap(wordsIn));
  const isDropped = ([, ours, theirs]: RegExpExecArray): boolean => {
    const onlyTheirs = new Set(linesOf(theirs)).difference(new Set(linesOf(ours)));
    const theirWords = new Set(wordsIn(theirs)).difference(new Set(wordsIn(ours)));
    return theirWords.size > 0 && onlyTheirs.isDisjointFrom(now) && theirWords.isDisjointFrom(newWords);
  };
  return hunks.some(isDropped) ? "the resolution of a conflict keeps nothing of the target's side" : null;
}

/** The number of the first line that is a conflict marker; null if there is none. The two `sides` may have had some. */
export function firstMarker(text: string | null, sides: (string | null)[]): number | null {
  const markers = (text: string | null): { line: string; number: number }[] =>
    (text ?? "").split(/\r?\n/).flatMap((line, index) => MARKER.test(line) ? [{ line, number: index + 1 }] : []);
  const [now, had] = [markers(text), sides.flatMap(markers)];
  const times = (list: typeof now, line: string): number => list.filter((other) => other.line === line).length;
  return now.find(({ line }) => times(now, line) > times(had, line))?.number ?? null;
}

function linesOf(text: string | null): string[] {
  return (text ?? "").split("\n").map((line) => line.trim()).filter((line) => wordsIn(line).length > 0);
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}_]+/gu) ?? [];
}
