import stringWidth from "string-width";

/** Anything but Latin, Greek, Cyrillic, punctuation, arrows, box drawing and ticks, which all take one column. */
const UNCOMMON = /[^ -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u21ff\u2500-\u25fc✓✗]/;
/** A simple emoji takes two columns. The library would first compile its list of all emoji, a quarter of a `status`. */
const SIMPLE_EMOJI = /^(?:\p{Emoji_Presentation}|\p{Emoji}\ufe0f)$/u;
const MAX_REMEMBERED = 10_000;

const remembered = new Map<string, number>();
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
  const known = remembered.get(text);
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
  const width = remembered.get(grapheme) ?? (SIMPLE_EMOJI.test(grapheme) ? 2 : stringWidth(grapheme));
  if (remembered.size < MAX_REMEMBERED) remembered.set(grapheme, width);
  return width;
}
