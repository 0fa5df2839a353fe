import xterm from "@xterm/headless";
import { showRun } from "../../../lib/ui/screen.ts";
import { until } from "../../support/scene.ts";

export const KEYS = { enter: "\r", esc: "\x1b", tab: "\t", up: "\x1b[A", down: "\x1b[B", pageDown: "\x1b[6~" };

/** The byte that Ctrl and a letter send. */
export const ctrl = (letter) => String.fromCharCode(letter.charCodeAt(0) - 96);

/** `text` as a terminal sends a paste. */
export const pasted = (text) => `\x1b[200~${text}\x1b[201~`;

/** A terminal for the screen that is a headless xterm. It answers the screen's queries as a real one does. */
export class Headless {
  env = { LANG: "C.UTF-8", TERM: "xterm-256color", PATH: "/usr/bin:/bin" };
  output = "";
  isOpen = false;
  /** Typed, and not yet read by the program. */
  typeAhead = "";
  /** While this is a list, the terminal's answers collect in it, as on a slow line. */
  delayed = null;
  listener;

  constructor(columns = 80, rows = 24) {
    this.xterm = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
    this.xterm.onData((answer) => this.delayed ? this.delayed.push(answer) : this.send(answer));
  }

  open(listener) {
    this.listener = listener;
    this.isOpen = true;
  }
  close = () => this.isOpen = false;
  size = () => ({ columns: this.xterm.cols, rows: this.xterm.rows });
  suspend = () => Promise.resolve();

  write(text) {
    this.output += text;
    this.xterm.write(text);
  }

  takeTypeAhead() {
    const bytes = Buffer.from(this.typeAhead);
    this.typeAhead = "";
    return bytes;
  }

  async lend(use) {
    try {
      return await use();
    } finally {
      this.listener.invalidated();
    }
  }

  /** Gives the screen these bytes in one read. */
  send(text) {
    this.listener.input(Buffer.from(text));
  }

  /** Resolves when xterm has taken in all that was written. */
  settled() {
    return new Promise((resolve) => this.xterm.write("", resolve));
  }

  /** Presses each key in turn, having seen the result of the one before. */
  async press(...keys) {
    for (const key of keys) {
      await this.settled();
      const before = this.output.length;
      this.send(key);
      if (key === KEYS.esc) await until(() => this.output.length > before, "Esc to have an effect", 5000);
    }
    await this.settled();
  }

  async resize(columns, rows) {
    this.xterm.resize(columns, rows);
    this.listener.invalidated();
    await this.settled();
  }

  rows() {
    const { active } = this.xterm.buffer;
    return Array.from(
      { length: this.xterm.rows },
      (_, row) => active.getLine(active.baseY + row).translateToString(true),
    );
  }

  text() {
    return this.rows().join("\n");
  }

  /** The cell in which `text` starts, on a row without wide characters before it. */
  cellAt(text) {
    const row = this.rows().findIndex((line) => line.includes(text));
    return this.xterm.buffer.active.getLine(row).getCell(this.rows()[row].indexOf(text));
  }

  /** Waits until the screen holds every one of these strings and patterns. */
  async shows(...expected) {
    const holds = (it) => typeof it === "string" ? this.text().includes(it) : it.test(this.text());
    await until(
      () => expected.every(holds),
      () => `${expected.filter((it) => !holds(it))} in:\n${this.text()}`,
      10_000,
    );
    await this.settled();
  }

  /** Waits until the screen no longer holds `text`. */
  async lacks(text) {
    await until(() => !this.text().includes(text), () => `no "${text}" in:\n${this.text()}`, 10_000);
  }
}

/** Runs `show` on a headless terminal, and `body` beside it. `left` resolves when the screen has been left. */
export async function onTerminal(show, body, { columns, rows, env = {} } = {}) {
  const terminal = new Headless(columns, rows);
  Object.assign(terminal.env, env);
  const left = show(terminal);
  const over = left.catch(() => {});
  try {
    await terminal.settled();
    await body(terminal, left);
  } finally {
    terminal.listener.ended();
    await over;
    await terminal.settled();
    terminal.xterm.dispose();
  }
}

/** Shows `run` while `body` presses keys and reads the screen. */
export function onScreen(run, body, { ascii = false, leaveWhenFinished = false, ...options } = {}) {
  return onTerminal((terminal) => showRun(run, { ascii, leaveWhenFinished }, terminal), body, options);
}
