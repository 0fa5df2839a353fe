import { clip, type Line, lineWidth } from "../lines/line.ts";
import { asciiGlyphs, styled, tinted } from "../lines/paint.ts";
import type { Shades } from "../lines/shades.ts";
import type { Theme } from "../lines/theme.ts";
import { graphemes, isNarrow, textWidth } from "../lines/width.ts";
import type { Size } from "./terminal.ts";

/** Terminals that know this mode show the rows between them at once; the others ignore it. */
const BEGIN_UPDATE = "\x1b[?2026h\x1b[?25l";
const END_UPDATE = "\x1b[?2026l";

/** Remembers what is on the screen, so that only rows that changed are written. */
export class Canvas {
  /** The backgrounds for a diff, once the terminal has told its own. */
  shades: Shades | null = null;
  readonly #theme: Theme;
  #rows: string[] = [];
  #cursor = "";

  constructor(theme: Theme) {
    this.#theme = theme;
  }

  /** Makes the next `draw` write every row. */
  forget(): void {
    this.#rows = [];
  }

  /** What to write to show `lines`, clipped to `size`; empty if they are on the screen already. */
  draw(lines: readonly Line[], size: Size): string {
    let output = "";
    let cursor = "";
    for (let row = 0; row < size.rows; row++) {
      const line = clip(lines[row] ?? [], size.columns);
      const caret = line.findIndex(({ style }) => style === "cursor");
      if (caret >= 0) cursor = `\x1b[${row + 1};${lineWidth(line.slice(0, caret)) + 1}H\x1b[?25h`;
      const encoded = this.#encode(line);
      if (encoded !== this.#rows[row]) output += `\x1b[${row + 1};1H\x1b[2K${encoded}`;
      this.#rows[row] = encoded;
    }
    if (output === "" && cursor === this.#cursor) return "";
    this.#cursor = cursor;
    return BEGIN_UPDATE + output + cursor + END_UPDATE;
  }

  /** Terminals disagree on the width of emoji, so whatever follows one is placed by its column. */
  #encode(line: Line): string {
    let encoded = "";
    let column = 1;
    for (const { text, style, tint } of line) {
      // Where an emoji is drawn narrower, this keeps the mark of a selection unbroken.
      if (style === "selected" && !isNarrow(text)) {
        encoded += `${styled(" ".repeat(textWidth(text)), style, this.#theme.colour)}\x1b[${column}G`;
      }
      encoded += tinted(
        { text: this.#theme.ascii ? onlyAscii(text) : text, style, tint },
        this.#theme.colour,
        this.shades,
      );
      column += textWidth(text);
      if (!this.#theme.ascii && !isNarrow(text)) encoded += `\x1b[${column}G`;
    }
    return encoded;
  }
}

/** Letters lose their accents, and each column of anything else becomes a question mark. */
function onlyAscii(text: string): string {
  const drawn = asciiGlyphs(text);
  if (!/[^ -~]/.test(drawn)) return drawn;
  return [...graphemes(drawn)].map((grapheme) => {
    const [base] = grapheme.normalize("NFKD");
    const width = textWidth(grapheme);
    return width === 1 && base <= "~" ? base : "?".repeat(width);
  }).join("");
}
