import { gap, joinLines, type Line, lineWidth, span } from "../lines/line.ts";
import type { Key } from "../terminal/keyboard.ts";

/** What help and the footer say of a binding. */
export interface Described {
  /** Names as `Key` has them. */
  keys: readonly string[];
  help: string;
  /** Its keys and a word or two, for the footer. Without it, the binding is in the help only. */
  hint?: readonly [keys: string, action: string];
}

/** Keys and what they do. Handling, the footer and the help all come from these. */
export interface Binding<Model, Result> extends Described {
  when?: (model: Model) => boolean;
  /** Only a deliberate key will do: none that was typed ahead or pasted. */
  guarded?: boolean;
  act: (model: Model, key: Key) => Result;
}

const KEY_LABELS: Record<string, string> = {
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
  " ": "Space",
  pageup: "PgUp",
  pagedown: "PgDn",
};
/** The last hints, help and the way out, stay in a footer that is too narrow for all. */
const KEPT_HINTS = 2;

/** The bindings that work now. */
export function active<Model, Result>(
  bindings: readonly Binding<Model, Result>[],
  model: Model,
): Binding<Model, Result>[] {
  return bindings.filter(({ when }) => when?.(model) ?? true);
}

/** The result of the first binding that works now and has the key; undefined if there is none. */
export function dispatch<Model, Result>(
  bindings: readonly Binding<Model, Result>[],
  model: Model,
  key: Key,
): Result | undefined {
  const binding = active(bindings, model).find(({ keys }) => keys.includes(key.name));
  return binding && (key.deliberate || !binding.guarded) ? binding.act(model, key) : undefined;
}

/** A key's name as people write it: "Ctrl-E", "Enter", "j". */
export function keyLabel(name: string): string {
  return KEY_LABELS[name] ?? (name.length === 1 ? name : name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()));
}

/** As many of the bindings' hints as fit `width`. */
export function footer(bindings: readonly Described[], width: number): Line {
  const hints = bindings.flatMap(({ hint }) => hint ? [[span(hint[0], "heading"), span(` ${hint[1]}`)]] : []);
  const line = (): Line => [gap(1), ...joinLines(hints, gap(2))];
  while (hints.length > KEPT_HINTS && lineWidth(line()) > width) hints.splice(-KEPT_HINTS - 1, 1);
  return line();
}
