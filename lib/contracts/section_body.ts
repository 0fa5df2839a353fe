import type { Heading } from "./markdown.ts";

/** What stands under a heading, its subsections included. */
export interface Body {
  filled: boolean;
  items: number;
  /** The line of the heading that ends it; Infinity at the end of the document. */
  endLine: number;
}

/** Headings are in line order, so a document with very many is searched by halves. */
function indexOf(headings: Heading[], heading: Heading): number {
  let [low, high] = [0, headings.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (headings[middle].line < heading.line) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A subsection is one item, unless it only groups some: it holds just lists or tables, and its title has no number. */
function weight({ title, prose, items }: Heading): number {
  return items > 0 && !prose && !/\d/.test(title) ? items : 1;
}

/** The body of `heading`. It ends at the next heading of its level or higher. */
export function bodyOf(headings: Heading[], heading: Heading): Body {
  let { filled, items } = heading;
  let subsection: Heading | undefined;
  let counted = false;
  for (let index = indexOf(headings, heading) + 1; index < headings.length; index++) {
    const next = headings[index];
    if (next.level <= heading.level) return { filled, items, endLine: next.line };
    if (!subsection || next.level <= subsection.level) [subsection, counted] = [next, false];
    if (!next.filled) continue;
    if (!counted) items += weight(subsection);
    filled = counted = true;
  }
  return { filled, items, endLine: Infinity };
}
