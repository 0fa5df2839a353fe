import { KeyDecoder, type Stroke } from "./keys.ts";
import type { Terminal } from "./terminal.ts";

/** A key as the screen gets it. */
export interface Key extends Stroke {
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
    const isInnerBreak = ({ name }: Stroke, index: number): boolean => name === "enter" && index < strokes.length - 1;
    this.#report(strokes.map((it, index) => isInnerBreak(it, index) ? { name: "paste", text: "\n" } : it), false);
  }

  /**
   * Writes `frame`, and takes no key as deliberate that was typed before the person could see it. Keys may still
   * be on their way over a slow line, so the terminal is asked for its status: what comes before its answer is older.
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

  #report(strokes: Stroke[], deliberate: boolean): void {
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
