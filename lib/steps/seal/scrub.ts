import { sanitize } from "../../text/sanitize.ts";

const MOST_LINES = 20;
const MOST_CHARACTERS = 300;

/** A line this short, such as `done` or `});`, is removed only where it stands alone: it may be part of any sentence. */
const DISTINCTIVE = 8;

/** What runners put before a quoted line: pytest's `>` and `E`, TAP's `#`, a shell trace's `+`, a line number. */
const QUOTING = /^(?:[>E#+❯-] )*(?:\d+ ?[|:] ?)?/;

/** A function that shortens a failure's message and removes from it every line of the sealed `sources`. */
export function scrubber(sources: string[]): (message: string) => string {
  const lines = new Set(sources.flatMap((source) => source.split("\n")).map(tidy).filter((line) => line !== ""));
  const longestFirst = [...lines].filter((line) => line.length >= DISTINCTIVE).sort((a, b) => b.length - a.length);
  const everything = [...lines].join("\n");

  /** The whole of a string is not code: it is a message that the sealer wrote for the builder, or a value. */
  function isPieceOfCode(text: string): boolean {
    return text.length >= DISTINCTIVE && /[(=;{]/.test(text) && everything.includes(text) &&
      !['"', "'", "`"].some((quote) => everything.includes(quote + text + quote));
  }

  function scrubLine(line: string): string {
    const quoted = line.replace(QUOTING, "").replace(/(…|\.\.\.)$/, "");
    if (lines.has(line) || lines.has(quoted) || isPieceOfCode(quoted)) return "";
    return longestFirst.reduce((rest, source) => rest.replaceAll(source, "[…]"), line).slice(0, MOST_CHARACTERS);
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

function tidy(line: string): string {
  return sanitize(line).replace(/\s+/g, " ").trim();
}
