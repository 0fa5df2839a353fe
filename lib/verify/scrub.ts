import { sanitize } from "../text/sanitize.ts";

const MOST_LINES = 20;
const MOST_CHARACTERS = 300;

/** A line this short, such as `done` or `});`, is removed only where it stands alone: it may be part of any sentence. */
const DISTINCTIVE = 8;

/** What runners put before a quoted line: pytest's `>` and `E`, TAP's `#`, a shell trace's `+`, a line number. */
const QUOTING = /^(?:[>E#+❯-] )*(?:\d+ ?[|:] ?)?/;

/** A function that shortens a failure's message and removes from it every line of the sealed `sources`. */
export function scrubber(sources: string[], longestLine: number = MOST_CHARACTERS): (message: string) => string {
  const lines = new Set(sources.flatMap((source) => source.split("\n")).map(tidy).filter((line) => line !== ""));
  const linesIn = finder([...lines].filter((line) => line.length >= DISTINCTIVE));
  const everything = [...lines].join("\n");

  /** The whole of a string is not code: it is a message that the sealer wrote for the builder, or a value. */
  function isPieceOfCode(text: string): boolean {
    return text.length >= DISTINCTIVE && /[(=;{]/.test(text) && everything.includes(text) &&
      !['"', "'", "`"].some((quote) => everything.includes(quote + text + quote));
  }

  function scrubLine(line: string): string {
    const quoted = line.replace(QUOTING, "").replace(/(…|\.\.\.)$/, "");
    if (lines.has(line) || lines.has(quoted) || isPieceOfCode(quoted)) return "";
    const longestFirst = linesIn(line).sort((a, b) => b.length - a.length);
    return longestFirst.reduce((rest, source) => rest.replaceAll(source, "[…]"), line).slice(0, longestLine);
  }

  return (message) =>
    message
      // Node quotes the failed expression after these words, on the same line in its JUnit reports.
      .replace(/(evaluated to a falsy value):[^]*/, "$1")
      // So does Rust, unless it goes on to give the two values.
      .replace(/^(assertion failed): (?!`).*\(.*/gm, "$1")
      .split("\n", MOST_LINES * 10).map(tidy)
      .filter((line) => !/^(at .*:\d+|[\^~| ]*$)/.test(line))
      .map(scrubLine).filter((line) => line !== "").slice(0, MOST_LINES).join("\n");
}

/** A line as the scrubber gives it back, if it has nothing to remove. */
export function tidy(line: string): string {
  return sanitize(line).replace(/\s+/g, " ").trim();
}

/** A function that gives those of `needles` that occur in a text. Its time does not grow with their number. */
export function finder(needles: string[]): (text: string) => string[] {
  const known = new Set(needles);
  const shortest = needles.reduce((least, { length }) => Math.min(least, length), DISTINCTIVE);
  const lengths = new Map<string, Set<number>>();
  for (const needle of known) {
    const start = needle.slice(0, shortest);
    lengths.set(start, (lengths.get(start) ?? new Set<number>()).add(needle.length));
  }
  return (text) => {
    const found = new Set<string>();
    for (let at = 0; at + shortest <= text.length; at++) {
      for (const length of lengths.get(text.slice(at, at + shortest)) ?? []) {
        if (known.has(text.slice(at, at + length))) found.add(text.slice(at, at + length));
      }
    }
    return [...found];
  };
}
