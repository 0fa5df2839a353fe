import { isatty } from "node:tty";
import type { Line, Span, Style, Tint } from "./line.ts";

/** What the output device can show. */
export interface Theme {
  colour: boolean;
  ascii: boolean;
  /** Columns that a box or a table may fill. */
  width: number;
}

const DEFAULT_WIDTH = 80;

/**
 * The theme for `stream`. Colour needs a terminal and no `NO_COLOR`. ASCII is used when asked for, in a locale that is
 * not UTF-8, and on a terminal with no locale at all, which POSIX takes as "C".
 */
export function detectTheme(
  options: { ascii?: boolean },
  stream: { isTTY?: boolean; columns?: number } = process.stdout,
  env: NodeJS.ProcessEnv = process.env,
): Theme {
  const { LC_ALL, LC_CTYPE, LANG, NO_COLOR, TERM } = env;
  const terminal = stream.isTTY === true;
  const locale = LC_ALL || LC_CTYPE || LANG;
  return {
    colour: terminal && !NO_COLOR && TERM !== "dumb",
    ascii: options.ascii === true || (locale ? !/utf-?8/i.test(locale) : terminal),
    width: (terminal && stream.columns) || DEFAULT_WIDTH,
  };
}

/** Whether a person is at a terminal that can move its cursor. */
export function canUseFullScreen(): boolean {
  return isInteractive() && process.env.TERM !== "dumb";
}

/** The SGR parameters of the backgrounds that a diff's lines and words get. */
export type Shades = Record<Exclude<Tint, "unchanged">, string>;

type Rgb = readonly number[];

const GREEN: Rgb = [46, 160, 67];
const RED: Rgb = [248, 81, 73];
/** How much of its colour is mixed into the terminal's background, for a line and for a changed word. */
const [LINE, WORD] = [0.16, 0.4];

/** The nearest of the 256 colours, for a terminal that has no more. Their dark ones are too loud to read on. */
const ON_LIGHT: Shades = {
  "added": "48;5;194",
  "added-word": "48;5;157",
  "removed": "48;5;224",
  "removed-word": "48;5;217",
};

/** Whether the terminal has enough colours for shades. */
export function canShade(env: NodeJS.ProcessEnv): boolean {
  return hasTrueColour(env) || /256color/.test(env.TERM ?? "");
}

/** Shades on which the terminal's text stays readable, if any, given its background as "rgb:1e1e/1e1e/2e2e". */
export function shadesFor(background: string, env: NodeJS.ProcessEnv): Shades | null {
  const rgb = background.slice("rgb:".length).split("/").slice(0, 3)
    .map((digits) => 255 * parseInt(digits, 16) / (16 ** digits.length - 1));
  if (!hasTrueColour(env)) return 0.3 * rgb[0] + 0.6 * rgb[1] + 0.1 * rgb[2] > 128 ? ON_LIGHT : null;
  const mix = (colour: Rgb, share: number): string =>
    `48;2;${rgb.map((own, index) => Math.round(own + (colour[index] - own) * share)).join(";")}`;
  return {
    "added": mix(GREEN, LINE),
    "added-word": mix(GREEN, WORD),
    "removed": mix(RED, LINE),
    "removed-word": mix(RED, WORD),
  };
}

function hasTrueColour({ COLORTERM }: NodeJS.ProcessEnv): boolean {
  return COLORTERM === "truecolor" || COLORTERM === "24bit";
}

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

/** How a tint is drawn on a terminal without background shades. It replaces the style. */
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

/** Whether a person can both read and type: standard input and output are terminals. */
export function isInteractive(): boolean {
  return isatty(0) && isatty(1);
}
