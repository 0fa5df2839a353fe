import stringWidth from "string-width";
import { sanitize } from "../../text/sanitize.ts";

/** What a piece of text means. `paint.ts` decides how that looks. */
export type Style =
  | "plain"
  | "strong"
  | "faint"
  | "emphasis"
  | "struck"
  | "link"
  | "good"
  | "bad"
  | "warning"
  | "accent"
  | "heading"
  | "selected"
  | "match"
  /** A line's number. */
  | "gutter"
  | "keyword"
  | "string"
  | "constant"
  | "definition"
  | "comment"
  /** An empty span that shows where the terminal's cursor belongs. */
  | "cursor";

/** What a piece of text is in a diff. It sets the background, under the text's style. */
export type Tint = "unchanged" | "added" | "removed" | "added-word" | "removed-word";

/** Text in one style, free of control characters. Only `span` makes one from outside text. */
export interface Span {
  readonly text: string;
  readonly style: Style;
  readonly tint?: Tint;
}

/** One row of output. */
export type Line = readonly Span[];

/** Any text, made safe for one row of a terminal. */
export function span(text: string, style: Style = "plain"): Span {
  return { text: sanitize(text).replaceAll("\t", "    ").replaceAll("\n", " ").toWellFormed(), style };
}

/** `columns` spaces; none if that is negative. */
export function gap(columns: number): Span {
  return { text: " ".repeat(Math.max(0, columns)), style: "plain" };
}

/** `glyph` repeated across `columns`. */
export function rule(glyph: string, columns: number, style: Style = "faint"): Span {
  return { text: glyph.repeat(Math.max(0, columns)), style };
}

/** The columns that a line takes. */
export function lineWidth(line: Line): number {
  return line.reduce((sum, { text }) => sum + textWidth(text), 0);
}

/** The width of the widest line; 0 if there is none. */
export function widest(lines: readonly Line[]): number {
  return lines.reduce((most, line) => Math.max(most, lineWidth(line)), 0);
}

/** A line without its styles. */
export function lineText(line: Line): string {
  return line.map(({ text }) => text).join("");
}

/** The line in one style. */
export function restyle(line: Line, style: Style): Line {
  return line.map(({ text }) => ({ text, style }));
}

/** The line within `width` columns. An ellipsis stands for what was cut. */
export function clip(line: Line, width: number): Line {
  if (width <= 0) return [];
  if (lineWidth(line) <= width) return line;
  const kept: Span[] = [];
  let room = width - 1;
  for (const piece of line) {
    const start = takeColumns(piece.text, room);
    kept.push({ ...piece, text: start });
    room -= textWidth(start);
    if (start.length < piece.text.length) return [...kept, { ...piece, text: "…" }];
  }
  return kept;
}

/** The part of the line from one index of its text up to another. */
export function sliceLine(line: Line, start: number, end: number = Infinity): Line {
  let offset = 0;
  return line.flatMap((piece) => {
    const text = piece.text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
    offset += piece.text.length;
    return text === "" ? [] : [{ ...piece, text }];
  });
}

/** The line with `look` given to these ranges of its text, which are in order and do not overlap. */
export function markRanges(
  line: Line,
  ranges: readonly (readonly [start: number, end: number])[],
  look: Partial<Omit<Span, "text">>,
): Line {
  if (ranges.length === 0) return line;
  const marked = ranges.flatMap(([start, end], index) => [
    ...sliceLine(line, ranges[index - 1]?.[1] ?? 0, start),
    ...sliceLine(line, start, end).map((piece) => ({ ...piece, ...look })),
  ]);
  return [...marked, ...sliceLine(line, ranges[ranges.length - 1][1])];
}

/** The line in exactly `width` columns, clipped or padded. */
export function fit(line: Line, width: number): Line {
  const clipped = clip(line, width);
  return [...clipped, gap(width - lineWidth(clipped))];
}

/** `left` and `right` at the two ends of `width` columns. `left` gives way first. */
export function spread(left: Line, right: Line, width: number): Line {
  const taken = lineWidth(right);
  return taken === 0 ? fit(left, width) : clip([...fit(left, width - taken - 1), gap(1), ...right], width);
}

/** The parts that are not empty, with `separator` between them. */
export function joinLines(parts: readonly Line[], separator: Span): Line {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => index === 0 ? part : [separator, ...part]);
}

/** Rows of cells as lines, with each column as wide as its widest cell. */
export function columns(rows: readonly (readonly Line[])[]): Line[] {
  const widths = (rows[0] ?? []).map((_, index) => widest(rows.map((row) => row[index] ?? [])));
  return rows.map((row) => row.flatMap((cell, index) => index < row.length - 1 ? fit(cell, widths[index] + 2) : cell));
}

/** Anything but Latin, Greek, Cyrillic, punctuation, arrows, box drawing and ticks, which all take one column. */
const UNCOMMON = /[^ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u21ff\u2500-\u25fc✓✗]/;
/** These take two columns. Testing for them first spares the library's very large pattern of all emoji. */
const SIMPLE_EMOJI = /^(?:\p{Emoji_Presentation}|\p{Emoji}\ufe0f)$/u;
const MAX_CACHED = 10_000;

const widthCache = new Map<string, number>();
const segmenter = new Intl.Segmenter();

/** Whether every terminal gives each UTF-16 unit of `text` exactly one column. */
export function isNarrow(text: string): boolean {
  return !UNCOMMON.test(text);
}

/** The characters of `text` as a reader sees them: a joined emoji or an accented letter is one. */
export function* graphemes(text: string): Generator<string> {
  if (isNarrow(text)) return yield* text;
  for (const { segment } of segmenter.segment(text)) yield segment;
}

/** The columns that sanitized `text` takes. */
export function textWidth(text: string): number {
  if (isNarrow(text)) return text.length;
  const known = widthCache.get(text);
  if (known !== undefined) return known;
  let width = 0;
  for (const grapheme of graphemes(text)) width += graphemeWidth(grapheme);
  return width;
}

/** The longest start of `text` that fits `columns`, in whole graphemes. */
export function takeColumns(text: string, columns: number): string {
  if (columns <= 0) return "";
  if (isNarrow(text.slice(0, columns + 1))) return text.slice(0, columns);
  let width = 0;
  let end = 0;
  for (const grapheme of graphemes(text.slice(0, columns * 32))) {
    width += graphemeWidth(grapheme);
    if (width > columns) break;
    end += grapheme.length;
  }
  return text.slice(0, end);
}

function graphemeWidth(grapheme: string): number {
  if (isNarrow(grapheme)) return grapheme.length;
  const width = widthCache.get(grapheme) ?? (SIMPLE_EMOJI.test(grapheme) ? 2 : stringWidth(grapheme));
  if (widthCache.size < MAX_CACHED) widthCache.set(grapheme, width);
  return width;
}
