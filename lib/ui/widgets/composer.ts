import { type Line, span } from "../lines/line.ts";
import type { Key } from "../terminal/keyboard.ts";
import { type Binding, dispatch } from "./bindings.ts";
import { frame, FRAME_EDGES } from "./frame.ts";
import { edit, insert, type TextBox, textBoxRows } from "./text_box.ts";

/** A message being written, and what the last key asked to be done with it. */
export interface Composed {
  box: TextBox;
  wish?: "send" | "cancel" | "editor";
}

const LEAST_ROWS = 3;

/** The keys of a box for feedback or a goal, beside those that edit it. */
export const COMPOSING: readonly Binding<TextBox, Composed>[] = [
  {
    keys: ["enter"],
    help: "send",
    hint: ["Enter", "send"],
    act: (box) => ({ box, wish: "send" }),
  },
  {
    keys: ["alt-enter", "ctrl-j"],
    help: "add a line",
    hint: ["Alt-Enter", "new line"],
    act: (box) => ({ box: insert(box, "\n") }),
  },
  { keys: ["ctrl-e"], help: "write in $EDITOR", hint: ["Ctrl-E", "editor"], act: (box) => ({ box, wish: "editor" }) },
  {
    keys: ["esc", "ctrl-c"],
    help: "cancel; the text is kept for next time",
    hint: ["Esc", "cancel"],
    act: (box) => ({ box, wish: "cancel" }),
  },
];

/** The message after a key. An empty one is sent only if it `mayBeEmpty`. */
export function compose(box: TextBox, key: Key, mayBeEmpty: boolean = false): Composed {
  const composed = dispatch(COMPOSING, box, key) ?? { box: edit(box, key) };
  return composed.wish === "send" && !mayBeEmpty && box.text.trim() === "" ? { box } : composed;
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
  const rows = Math.min(height, Math.max(labels.leastRows ?? LEAST_ROWS, body.length) + 2);
  return frame({ title: [span(labels.title, "heading")], body, status: labels.status, border: "accent" }, width, rows);
}
