import { sanitize } from "../../text/sanitize.ts";
import { graphemes, type Line, span, takeColumns, textWidth } from "../lines/line.ts";
import type { Key } from "../terminal/keyboard.ts";
import { around, frame, FRAME_EDGES } from "./blocks.ts";
import { type Binding, dispatch } from "./page.ts";

/** Text being typed. */
export interface TextBox {
  readonly text: string;
  /** An index into `text`, between two graphemes. */
  readonly cursor: number;
  /** What Ctrl-Y puts back. */
  readonly cut: string;
}

/** Where a key moves the cursor to. */
type Motion = (box: TextBox) => number;

/** More UTF-16 units than any real grapheme has. */
const REACH = 64;

const previous: Motion = ({ text, cursor }) =>
  cursor - ([...graphemes(text.slice(Math.max(0, cursor - REACH), cursor))].at(-1)?.length ?? 0);
const next: Motion = ({ text, cursor }) =>
  cursor + (graphemes(text.slice(cursor, cursor + REACH)).next().value?.length ?? 0);
const lineStart: Motion = ({ text, cursor }) => text.slice(0, cursor).lastIndexOf("\n") + 1;
const lineEnd: Motion = ({ text, cursor }) => (text + "\n").indexOf("\n", cursor);
const wordEnd: Motion = ({ text, cursor }) => cursor + (/^\s*\S*/.exec(text.slice(cursor))?.[0].length ?? 0);
const wordStart: Motion = ({ text, cursor }) => {
  let start = text.slice(0, cursor).trimEnd().length;
  while (start > 0 && /\S/.test(text[start - 1])) start--;
  return start;
};
const above: Motion = (box) => lineStart(box) === 0 ? 0 : sameColumn(box, lineStart(box) - 1);
const below: Motion = (box) => lineEnd(box) === box.text.length ? box.text.length : sameColumn(box, lineEnd(box) + 1);

/** Readline's keys, but for Ctrl-E, which opens an editor. */
export const EDIT_KEYS: readonly Binding<TextBox, TextBox>[] = [
  { keys: ["left", "ctrl-b"], help: "back a character", act: move(previous) },
  { keys: ["right", "ctrl-f"], help: "forward a character", act: move(next) },
  { keys: ["alt-b", "ctrl-left", "alt-left"], help: "back a word", act: move(wordStart) },
  { keys: ["alt-f", "ctrl-right", "alt-right"], help: "forward a word", act: move(wordEnd) },
  { keys: ["up", "ctrl-p"], help: "up a line", act: move(above) },
  { keys: ["down", "ctrl-n"], help: "down a line", act: move(below) },
  { keys: ["home", "ctrl-a"], help: "to the start of the line", act: move(lineStart) },
  { keys: ["end"], help: "to the end of the line", act: move(lineEnd) },
  { keys: ["backspace"], help: "delete backward", act: erase(previous) },
  { keys: ["delete", "ctrl-d"], help: "delete forward", act: erase(next) },
  { keys: ["ctrl-w", "alt-backspace"], help: "cut the word before", act: cutTo(wordStart) },
  { keys: ["alt-d"], help: "cut the word after", act: cutTo(wordEnd) },
  { keys: ["ctrl-u"], help: "cut to the start of the line", act: cutTo(lineStart) },
  { keys: ["ctrl-k"], help: "cut to the end of the line", act: cutTo(lineEnd) },
  { keys: ["ctrl-y"], help: "put back what was cut", act: (box) => insert(box, box.cut) },
];

/** A box that holds `text`, with the cursor at its end. */
export function textBox(text: string = ""): TextBox {
  return insert({ text: "", cursor: 0, cut: "" }, text);
}

/** The box after an editing key, a typed character or a paste. */
export function edit(box: TextBox, key: Key): TextBox {
  return dispatch(EDIT_KEYS, box, key) ?? insert(box, key.text);
}

/** The box with `text`, made safe, at its cursor. */
function insert(box: TextBox, text: string): TextBox {
  const added = sanitize(text);
  return {
    ...box,
    text: box.text.slice(0, box.cursor) + added + box.text.slice(box.cursor),
    cursor: box.cursor + added.length,
  };
}

/** At most `height` rows of the text around the cursor, broken between words. */
export function textBoxRows({ text, cursor }: TextBox, width: number, height: number): Line[] {
  const rows: Line[] = [];
  let focus = 0;
  let start = 0;
  for (const line of text.replaceAll("\t", " ").split("\n")) {
    const end = start + line.length;
    let rest = line;
    do {
      const row = firstRow(rest, width - 1);
      const column = cursor - start;
      rest = rest.slice(row.length);
      if (column >= 0 && (column < row.length || (column === row.length && rest === ""))) {
        focus = rows.length;
        rows.push([span(row.slice(0, column)), span("", "cursor"), span(row.slice(column))]);
      } else rows.push([{ text: row, style: "plain" }]);
      start += row.length;
    } while (rest !== "");
    start = end + 1;
  }
  return around(rows, focus, height);
}

function firstRow(text: string, width: number): string {
  const fitting = takeColumns(text, width) || text.slice(0, next({ text, cursor: 0, cut: "" }));
  return fitting.length === text.length ? fitting : fitting.slice(0, fitting.lastIndexOf(" ") + 1) || fitting;
}

/** The index in the cursor's column, on the line that holds the index `within`. */
function sameColumn(box: TextBox, within: number): number {
  const other = { ...box, cursor: within };
  const column = textWidth(box.text.slice(lineStart(box), box.cursor));
  return lineStart(other) + takeColumns(box.text.slice(lineStart(other), lineEnd(other)), column).length;
}

function move(motion: Motion): (box: TextBox) => TextBox {
  return (box) => ({ ...box, cursor: motion(box) });
}

function erase(motion: Motion): (box: TextBox) => TextBox {
  return (box) => ({ ...cutTo(motion)(box), cut: box.cut });
}

function cutTo(motion: Motion): (box: TextBox) => TextBox {
  return (box) => {
    const [start, end] = [box.cursor, motion(box)].sort((a, b) => a - b);
    return {
      text: box.text.slice(0, start) + box.text.slice(end),
      cursor: start,
      cut: box.text.slice(start, end) || box.cut,
    };
  };
}

/** A message being written, and what the last key asked to be done with it. */
interface ComposerResult {
  box: TextBox;
  action?: "send" | "cancel" | "editor";
}

const MIN_ROWS = 3;

/** The keys of a box for feedback or a goal, beside those that edit it. */
export const COMPOSER_KEYS: readonly Binding<TextBox, ComposerResult>[] = [
  { keys: ["enter"], help: "send", hint: ["Enter", "send"], act: (box) => ({ box, action: "send" }) },
  {
    keys: ["alt-enter", "shift-enter", "ctrl-enter", "ctrl-j"],
    help: "add a line",
    hint: ["Alt-Enter", "new line"],
    act: (box) => ({ box: insert(box, "\n") }),
  },
  { keys: ["ctrl-e"], help: "write in $EDITOR", hint: ["Ctrl-E", "editor"], act: (box) => ({ box, action: "editor" }) },
  {
    keys: ["esc", "ctrl-c"],
    help: "cancel; the text is kept for next time",
    hint: ["Esc", "cancel"],
    act: (box) => ({ box, action: "cancel" }),
  },
];

/** The message after a key. An empty one is sent only if it `mayBeEmpty`. */
export function compose(box: TextBox, key: Key, mayBeEmpty: boolean = false): ComposerResult {
  const composed = dispatch(COMPOSER_KEYS, box, key) ?? { box: edit(box, key) };
  return composed.action === "send" && !mayBeEmpty && box.text.trim() === "" ? { box } : composed;
}

/** The box in a frame that grows with its text, up to `height` rows. An empty one shows `placeholder`. */
export function viewComposer(
  box: TextBox,
  labels: { title: string; placeholder: string; status?: Line; leastRows?: number },
  width: number,
  height: number,
): Line[] {
  const body = box.text === ""
    ? [[span("", "cursor"), span(labels.placeholder, "faint")]]
    : textBoxRows(box, width - FRAME_EDGES, Math.max(1, height - 2));
  const rows = Math.min(height, Math.max(labels.leastRows ?? MIN_ROWS, body.length) + 2);
  return frame({ title: [span(labels.title, "heading")], body, status: labels.status, border: "accent" }, width, rows);
}
