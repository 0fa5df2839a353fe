import { escapeRegExp } from "../../contracts/glob.ts";
import { type Line, lineText, type Span } from "../lines/line.ts";
import type { Block } from "../widgets/blocks.ts";

/** Finds `query` as it is written. Case matters only if the query has a capital. */
export function searchPattern(query: string): RegExp {
  return new RegExp(escapeRegExp(query), query === query.toLowerCase() ? "giu" : "gu");
}

/** The indexes of the blocks that hold `query`. */
export function findBlocks(blocks: readonly Block[], query: string): number[] {
  const pattern = searchPattern(query);
  return query === "" ? [] : blocks.flatMap(({ text }, index) => text.search(pattern) >= 0 ? [index] : []);
}

/** The line with every occurrence of `query` marked, across styles too. */
export function highlight(line: Line, query: string): Line {
  if (query === "") return line;
  const found = [...lineText(line).matchAll(searchPattern(query))];
  let offset = 0;
  return line.flatMap(({ text, style }) => {
    const pieces: Span[] = [];
    let done = 0;
    for (const { index, 0: { length } } of found) {
      const [start, end] = [Math.max(0, index - offset), Math.min(text.length, index + length - offset)];
      if (start >= end) continue;
      pieces.push({ text: text.slice(done, start), style }, { text: text.slice(start, end), style: "match" });
      done = end;
    }
    offset += text.length;
    return [...pieces, { text: text.slice(done), style }];
  });
}
