import { escapeRegExp } from "../../contracts/glob.ts";
import { type Line, lineText, markRanges } from "../lines/line.ts";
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
  return markRanges(line, found.map(({ index, 0: { length } }) => [index, index + length]), { style: "match" });
}
