import type { Line, Style } from "./line.ts";
import type { Theme } from "./theme.ts";

/**
 * Each style's SGR parameters with and without colour. Only the terminal's own palette is used, and no background
 * colour, so that light and dark themes both stay readable.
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
  cursor: ["", ""],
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
  ">": "▸›→",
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
  const rendition = RENDITIONS[style][colour ? 0 : 1];
  return rendition === "" || text === "" ? text : `\x1b[${rendition}m${text}\x1b[0m`;
}

/** Lines as strings for ordinary, scrolling output. Without colour they hold no escape sequence at all. */
export function paint(lines: readonly Line[], theme: Theme): string[] {
  return lines.map((line) => {
    const row = line.map(({ text, style }) => theme.colour ? styled(text, style, true) : text).join("").trimEnd();
    return theme.ascii ? asciiGlyphs(row) : row;
  });
}
