import type { Line, Span, Style, Tint } from "./line.ts";
import type { Shades } from "./shades.ts";
import type { Theme } from "./theme.ts";

/**
 * Each style's SGR parameters with and without colour. Only the terminal's own palette is used, so
 * that light and dark themes both stay readable.
 */
const RENDITIONS: Record<Style, [colour: string, monochrome: string]> = {
  plain: ["", ""],
  strong: ["1", "1"],
  faint: ["2", "2"],
  emphasis: ["3", "3"],
  struck: ["9", "9"],
  link: ["4", "4"],
  good: ["32", ""],
  bad: ["31", ""],
  warning: ["33", ""],
  accent: ["36", ""],
  heading: ["1;36", "1"],
  selected: ["1;7", "1;7"],
  match: ["7;33", "7"],
  gutter: ["2", "2"],
  keyword: ["35", ""],
  string: ["36", ""],
  constant: ["33", ""],
  definition: ["1", ""],
  comment: ["2;3", ""],
  cursor: ["", ""],
};

/** What stands for a tint where there are no shades. It takes the place of the style. */
const UNSHADED: Partial<Record<Tint, [colour: string, monochrome: string]>> = {
  "removed": ["31", ""],
  "removed-word": ["7;31", "1;4"],
  "added-word": ["7;32", "1;4"],
};

/** Each ASCII character, and the glyphs of the same width that it stands in for. */
const STAND_INS: Record<string, string> = {
  "+": "╔╗╚╝╠╣╭╮╰╯├┤┬┴┼✓",
  "=": "═━",
  "-": "─—–·◐",
  "|": "║│┃◑",
  "#": "█",
  ".": "░",
  "*": "●•",
  "/": "◒",
  "\\": "◓",
  "o": "○",
  "x": "✗",
  "?": "◆",
  ">": "▌▸›→",
  "<": "←‹",
  "^": "↑",
  "v": "↓",
  "~": "…↻",
  "'": "‘’",
  '"': "“”",
};
const ASCII = new Map(Object.entries(STAND_INS).flatMap(([plain, glyphs]) => [...glyphs].map((it) => [it, plain])));

/** `text` with lines, marks and punctuation in ASCII. Its width stays, and so do letters of any script. */
export function asciiGlyphs(text: string): string {
  return text.replace(/[^ -~]/g, (glyph) => ASCII.get(glyph) ?? glyph);
}

/** `text` between the escape sequences that give it `style`. */
export function styled(text: string, style: Style, colour: boolean): string {
  return rendered(text, RENDITIONS[style][colour ? 0 : 1]);
}

/** A span between the escape sequences that give it its style and its tint. */
export function tinted({ text, style, tint }: Span, colour: boolean, shades: Shades | null): string {
  if (tint === undefined || style === "selected" || style === "match") return styled(text, style, colour);
  const own = RENDITIONS[style][colour ? 0 : 1];
  if (shades) return rendered(text, own, tint === "unchanged" ? "" : shades[tint]);
  if (tint === "unchanged") return rendered(text, own, colour ? "2" : "");
  if (tint === "added" && (style === "gutter" || style === "comment")) return styled(text, "good", colour);
  return rendered(text, UNSHADED[tint]?.[colour ? 0 : 1] ?? own);
}

function rendered(text: string, own: string, added: string = ""): string {
  const rendition = own !== "" && added !== "" ? `${own};${added}` : own + added;
  return rendition === "" || text === "" ? text : `\x1b[${rendition}m${text}\x1b[0m`;
}

/** Lines as strings for ordinary, scrolling output. Without colour they hold no escape sequence at all. */
export function paint(lines: readonly Line[], theme: Theme): string[] {
  return lines.map((line) => {
    const row = line.map(({ text, style }) => theme.colour ? styled(text, style, true) : text).join("").trimEnd();
    return theme.ascii ? asciiGlyphs(row) : row;
  });
}
