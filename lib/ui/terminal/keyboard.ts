// deno-lint-ignore-file no-control-regex
import type { Terminal } from "./terminal.ts";

/** A key, a paste, or the terminal's answer to a query. */
interface Keystroke {
  /**
   * The character itself, or a name: "enter", "up", "ctrl-a", "alt-enter", "paste", "status-report". The terminal's
   * background colour is named as it was reported: "rgb:ffff/ffff/dddd".
   */
  name: string;
  /** What it would insert into a text box. */
  text: string;
}

/** A key as the screen gets it. */
export interface Key extends Keystroke {
  /** False if it was typed before the person could see the present question, or came in a burst like pasted text. */
  deliberate: boolean;
}

const STATUS_QUERY = "\x1b[5n";
const ESC_MS = 30;
const ANSWER_MS = 3000;
const LEAVE_MS = 300;
/** This many characters in one read were pasted by a terminal that does not mark pastes. */
const BURST = 4;

/** Decodes a terminal's input, and knows which keys were typed ahead. */
export class Keyboard {
  readonly #terminal: Terminal;
  readonly #onKeys: (keys: Key[]) => void;
  readonly #decoder = new KeyDecoder();
  #escTimer: ReturnType<typeof setTimeout> | undefined;
  #answers = false;
  #unanswered = 0;
  #askedAt = 0;
  #onAnswer: () => void = () => {};

  constructor(terminal: Terminal, onKeys: (keys: Key[]) => void) {
    this.#terminal = terminal;
    this.#onKeys = onKeys;
  }

  /** Reports the keys in `bytes`. */
  receive(bytes: Uint8Array, typedAhead: boolean = false): void {
    clearTimeout(this.#escTimer);
    const strokes = this.#decoder.decode(bytes);
    if (this.#decoder.undecided) this.#escTimer = setTimeout(() => this.#report(this.#decoder.settle(), true), ESC_MS);
    if (strokes.filter(({ text }) => text !== "").length < BURST) return this.#report(strokes, !typedAhead);
    const isInnerBreak = ({ name }: Keystroke, index: number): boolean =>
      name === "enter" && index < strokes.length - 1;
    this.#report(strokes.map((it, index) => isInnerBreak(it, index) ? { name: "paste", text: "\n" } : it), false);
  }

  /**
   * Writes `frame`, and marks the keys typed before the person could see it as not deliberate. Over a slow line some are
   * still on their way, so it also sends a status query: whatever arrives before the reply was typed earlier.
   */
  fence(frame: string): void {
    const typedAhead = this.#terminal.takeTypeAhead();
    this.#terminal.write(frame + STATUS_QUERY);
    this.#unanswered += 1;
    this.#askedAt = Date.now();
    this.receive(typedAhead, true);
  }

  /** Waits briefly for answers that are on their way, which would otherwise be typed into the next program. */
  async quiet(): Promise<void> {
    clearTimeout(this.#escTimer);
    const patience = this.#askedAt + LEAVE_MS - Date.now();
    if (this.#unanswered === 0 || patience <= 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, patience);
      this.#onAnswer = (): void => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #report(strokes: Keystroke[], deliberate: boolean): void {
    const keys: Key[] = [];
    for (const stroke of strokes) {
      if (Date.now() - this.#askedAt > ANSWER_MS) this.#unanswered = 0;
      if (stroke.name === "status-report") {
        this.#answers = true;
        this.#unanswered = Math.max(0, this.#unanswered - 1);
        if (this.#unanswered === 0) this.#onAnswer();
      } else {
        // A terminal that has never answered may never do so, and is not waited for.
        keys.push({ ...stroke, deliberate: deliberate && !(this.#answers && this.#unanswered > 0) });
      }
    }
    if (keys.length > 0) this.#onKeys(keys);
  }
}

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
const SEQUENCE = /^\x1b(?:\[\[?([0-?]*)[ -/]*([@-~])|O([@-~]))/;
const BACKGROUND = /^\x1b\]11;rgba?:([\da-f/]+)(?:\x07|\x1b\\)/i;
const UNFINISHED = /^\x1b(?:\[[0-?]*[ -/]*|O|\]1{0,2}|\]11;[\w:/]{0,24}\x1b?)?$/;

const CONTROLS: Record<string, string> = {
  "\r": "enter",
  "\t": "tab",
  "\x7f": "backspace",
  "\b": "backspace",
  "\x1b": "esc",
};
const BY_LETTER: Record<string, string> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "home",
  F: "end",
  M: "enter",
  Z: "shift-tab",
  n: "status-report",
};
const BY_NUMBER: Record<string, string> = {
  1: "home",
  3: "delete",
  4: "end",
  5: "pageup",
  6: "pagedown",
  7: "home",
  8: "end",
};
/** What the keys of the keypad send in kitty's protocol, from this code on. */
const FIRST_KEYPAD_CODE = 57399;
const KEYPAD = [..."0123456789./*-+\r=,", ..."left right up down pageup pagedown home end insert delete".split(" ")];
/** A sequence gives its modifiers as one more than the sum of these. */
const [SHIFT, ALT, CTRL, LOCKS] = [1, 2, 4, 64 | 128];
const RELEASED = "3";
const UNKNOWN: Keystroke = { name: "unknown", text: "" };

/** Turns a terminal's bytes into strokes, however they are split. A bracketed paste is one stroke. */
export class KeyDecoder {
  readonly #utf8 = new TextDecoder();
  #pending = "";

  /** Whether input stopped where only time can tell the Esc key from the start of a sequence. */
  get undecided(): boolean {
    return UNFINISHED.test(this.#pending);
  }

  /** The strokes that these bytes complete. */
  decode(bytes: Uint8Array): Keystroke[] {
    this.#pending += this.#utf8.decode(bytes, { stream: true });
    const strokes: Keystroke[] = [];
    for (let next = firstStroke(this.#pending); next; next = firstStroke(this.#pending)) {
      strokes.push(next.stroke);
      this.#pending = this.#pending.slice(next.length);
    }
    return strokes;
  }

  /** Call when nothing followed undecided input. A lone ESC was the key; a longer start keeps waiting for its end. */
  settle(): Keystroke[] {
    if (this.#pending !== "\x1b") return [];
    this.#pending = "";
    return [{ name: "esc", text: "" }];
  }
}

function firstStroke(input: string): { stroke: Keystroke; length: number } | null {
  if (input === "" || UNFINISHED.test(input)) return null;
  const named = (name: string, length: number, text: string = ""): { stroke: Keystroke; length: number } => {
    return { stroke: { name, text }, length };
  };
  if (input.startsWith(PASTE_START)) {
    const end = input.indexOf(PASTE_END);
    if (end < 0) return null;
    return named("paste", end + PASTE_END.length, input.slice(PASTE_START.length, end).replace(/\r\n?/g, "\n"));
  }
  const background = BACKGROUND.exec(input);
  if (background) return named(`rgb:${background[1]}`, background[0].length);
  const sequence = SEQUENCE.exec(input);
  if (sequence) return { stroke: strokeOf(sequence[1] ?? "", sequence[2] ?? sequence[3]), length: sequence[0].length };
  const alt = input[0] === "\x1b" && input[1] !== "\x1b";
  const character = String.fromCodePoint(input.codePointAt(alt ? 1 : 0) ?? 0);
  return { stroke: typed(character, alt), length: Number(alt) + character.length };
}

/** The key that sends this character. */
function typed(character: string, alt: boolean): Keystroke {
  const control = character < " " ? `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` : undefined;
  const name = CONTROLS[character] ?? control;
  return { name: (alt ? "alt-" : "") + (name ?? character), text: alt || name ? "" : character };
}

/** The key that sends a sequence with these parameters and this last character. */
function strokeOf(parameters: string, final: string): Keystroke {
  const [[number, shifted], [modifier, event] = [], [third] = []] = parameters.split(";").map((it) => it.split(":"));
  if (event === RELEASED) return UNKNOWN;
  const held = (Number(modifier || 1) - 1) & ~LOCKS;
  if (final === "u") return extended(Number(held & SHIFT && shifted ? shifted : number), held);
  if (final === "~" && number === "27") return extended(Number(third), held);
  const name = final === "~" ? BY_NUMBER[number] : BY_LETTER[final];
  return name ? { name: (held & CTRL ? "ctrl-" : held & ALT ? "alt-" : "") + name, text: "" } : UNKNOWN;
}

/**
 * A key as `CSI u` and xterm's modifyOtherKeys give it: a code point and the modifiers. Gatehouse asks for neither, but
 * tmux and some terminals send them anyway. It is named as it would be without them, but for Enter with Shift or Ctrl.
 */
function extended(code: number, held: number): Keystroke {
  if (!(code > 0 && code <= 0x10ffff) || held & ~(SHIFT | ALT | CTRL)) return UNKNOWN;
  const key = KEYPAD[code - FIRST_KEYPAD_CODE] ?? String.fromCodePoint(code);
  // The other private codes are keys such as Shift itself.
  if (/[\p{Co}\p{Cs}]/u.test(key)) return UNKNOWN;
  if ([...key].length > 1) return { name: key, text: "" };
  if (key === "\r" && held & (SHIFT | CTRL)) return { name: held & CTRL ? "ctrl-enter" : "shift-enter", text: "" };
  if (key === "\t" && held & SHIFT) return { name: "shift-tab", text: "" };
  const alt = (held & ALT) !== 0;
  if (!(held & CTRL) || key === " " || key in CONTROLS) {
    return typed(held & SHIFT && key.toUpperCase().length === key.length ? key.toUpperCase() : key, alt);
  }
  return /[a-z[]/i.test(key) ? typed(String.fromCharCode(code & 31), alt) : { name: `ctrl-${key}`, text: "" };
}
