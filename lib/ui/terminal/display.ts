import { clip, graphemes, isNarrow, type Line, lineWidth, textWidth } from "../lines/line.ts";
import {
  asciiGlyphs,
  canShade,
  detectTheme,
  type Shades,
  shadesFor,
  styled,
  type Theme,
  tinted,
} from "../lines/paint.ts";
import { type Key, Keyboard } from "./keyboard.ts";
import type { Size, Terminal } from "./terminal.ts";

/** What fills the screen. The display calls it, and then draws what it shows. */
export interface Page {
  /** Looks for changes in the world. */
  poll(): void;
  press(key: Key): void;
  /** The rows to show. The same array while nothing has changed. */
  view(size: Size): readonly Line[];
  /** Names the question on the screen. When it changes, keys that were typed before do not answer it. */
  question(): string;
}

const POLL_MS = 50;
const BACKGROUND_QUERY = "\x1b]11;?\x1b\\";

/** Runs pages on a terminal: feeds them keys and time, and draws them. */
export class Display {
  readonly theme: Theme;
  readonly #terminal: Terminal;
  readonly #canvas: Canvas;
  readonly #keyboard: Keyboard;
  #showing: { page: Page; resolve: () => void; reject: (error: unknown) => void } | null = null;
  #drawn: readonly Line[] | null = null;
  #question: string | null = null;
  #mayAskBackground: boolean;
  #lent = false;
  #ended = false;
  #acting = false;

  constructor(terminal: Terminal, ascii: boolean) {
    this.theme = detectTheme({ ascii }, { isTTY: true }, terminal.env);
    this.#terminal = terminal;
    this.#mayAskBackground = this.theme.colour && canShade(terminal.env);
    this.#canvas = new Canvas(this.theme);
    this.#keyboard = new Keyboard(terminal, (keys) => this.act(() => keys.forEach((key) => this.#press(key))));
  }

  /** The terminal's present size. */
  size(): Size {
    return this.#terminal.size();
  }

  /** Holds the terminal while `use` shows its pages, and restores it however that ends. */
  async hold<Result>(use: () => Promise<Result>): Promise<Result> {
    const timer = setInterval(() => this.#lent || this.act(() => this.#showing?.page.poll()), POLL_MS);
    try {
      this.#terminal.open({
        input: (bytes) => this.#keyboard.receive(bytes),
        invalidated: () => this.act(() => this.#forget()),
        ended: () => {
          this.#ended = true;
          this.leave();
        },
        crashed: (error) => this.#showing?.reject(error),
      });
      return await use();
    } finally {
      clearInterval(timer);
      this.#showing = null;
      await this.#keyboard.quiet();
      this.#terminal.close();
    }
  }

  /** Shows a page until `leave` is called. Fails if the page throws. */
  show(page: Page): Promise<void> {
    if (this.#ended) return Promise.resolve();
    return new Promise((resolve, reject) => {
      this.#showing = { page, resolve, reject };
      this.#question = null;
      this.act(() => page.poll());
    });
  }

  /** Ends the present `show`. */
  leave(): void {
    this.#showing?.resolve();
    this.#showing = null;
  }

  /** Runs `change`, then draws the result. */
  act(change: () => void): void {
    // Deno runs waiting promises while it loads a module, and a paint may load one.
    if (this.#acting) return void setTimeout(() => this.act(change));
    this.#acting = true;
    try {
      change();
      this.#draw();
    } catch (error) {
      this.#showing?.reject(error);
      this.#showing = null;
    } finally {
      this.#acting = false;
    }
  }

  /** Lends the terminal to another program, such as an editor. */
  lend<Result>(use: (env: NodeJS.ProcessEnv) => Promise<Result>): Promise<Result> {
    return this.#away(() => this.#terminal.lend(() => use(this.#terminal.env)));
  }

  async #away<Result>(until: () => Promise<Result>): Promise<Result> {
    this.#lent = true;
    try {
      await this.#keyboard.quiet();
      return await until();
    } finally {
      this.#lent = false;
      this.#question = null;
    }
  }

  #press(key: Key): void {
    if (key.name.startsWith("rgb:")) {
      this.#canvas.shades = shadesFor(key.name, this.#terminal.env);
      return this.#forget();
    }
    if (this.#lent) return;
    const page = this.#showing?.page;
    if (key.name === "ctrl-z") this.#away(() => this.#terminal.suspend()).catch(this.#showing?.reject);
    else if (key.name === "ctrl-l") this.#forget();
    else page?.press({ ...key, deliberate: key.deliberate && page.question() === this.#question });
  }

  #forget(): void {
    this.#canvas.forget();
    this.#drawn = null;
  }

  #draw(): void {
    const page = this.#showing?.page;
    if (!page || this.#lent) return;
    const size = this.#terminal.size();
    const lines = page.view(size);
    const frame = lines === this.#drawn ? "" : this.#canvas.draw(lines, size);
    this.#drawn = lines;
    const asks = this.#mayAskBackground && frame !== "" && lines.some((line) => line.some(({ tint }) => tint));
    if (asks) this.#mayAskBackground = false;
    if (asks || page.question() !== this.#question) {
      this.#question = page.question();
      this.#keyboard.fence(asks ? frame + BACKGROUND_QUERY : frame);
    } else if (frame !== "") this.#terminal.write(frame);
  }
}

/** Terminals that know this mode show the rows between them at once; the others ignore it. */
const BEGIN_UPDATE = "\x1b[?2026h\x1b[?25l";
const END_UPDATE = "\x1b[?2026l";

/** Remembers what is on the screen, so that only rows that changed are written. */
class Canvas {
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
    const { ascii, colour } = this.#theme;
    let encoded = "";
    let column = 1;
    for (const { text, style, tint } of line) {
      // Where an emoji is drawn narrower, this keeps the mark of a selection unbroken.
      if (style === "selected" && !isNarrow(text)) {
        encoded += `${styled(" ".repeat(textWidth(text)), style, colour)}\x1b[${column}G`;
      }
      encoded += tinted({ text: ascii ? onlyAscii(text) : text, style, tint }, colour, this.shades);
      column += textWidth(text);
      if (!ascii && !isNarrow(text)) encoded += `\x1b[${column}G`;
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
