import { describeError } from "../../errors.ts";
import { clip, gap, joinLines, type Line, lineWidth, span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import type { Display, Page } from "../terminal/display.ts";
import type { Key } from "../terminal/keyboard.ts";
import type { Size } from "../terminal/terminal.ts";
import { fill, type Viewport } from "./blocks.ts";

/** Something to tell the person, until their next key. */
interface Notice {
  text: string;
  level: "info" | "error";
}

/** What every page's model has. */
export interface PageModel {
  readonly size: Size;
  readonly notice: Notice | null;
  /** What is being waited for, as "Stopping". */
  readonly busy: string | null;
}

/** The model after a key, and the effect to carry out. */
export interface KeyResult<Model, Effect> {
  model: Model;
  effect?: Effect;
}

/** What help and the footer say of a binding. */
export interface KeyHelp {
  /** Names as `Key` has them. */
  keys: readonly string[];
  help: string;
  /** Its keys and a word or two, for the footer. Without it, the binding is in the help only. */
  hint?: readonly [keys: string, action: string];
}

/** Keys and what they do. Handling, the footer and the help all come from these. */
export interface Binding<Model, Result> extends KeyHelp {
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
function footer(bindings: readonly KeyHelp[], width: number): Line {
  const hints = bindings.flatMap(({ hint }) => hint ? [[span(hint[0], "heading"), span(` ${hint[1]}`)]] : []);
  const line = (): Line => [gap(1), ...joinLines(hints, gap(2))];
  while (hints.length > KEPT_HINTS && lineWidth(line()) > width) hints.splice(-KEPT_HINTS - 1, 1);
  return line();
}

const HEADER_ROWS = 2;
const NOTICE_ROWS = 6;
/** A lower screen has no room for a header. */
const MIN_ROWS_WITH_HEADER = 12;

/** The room between a page's header and its footer. */
export function bodyArea({ columns, rows }: Size): Viewport {
  return { width: columns, height: Math.max(0, rows - 1 - (rows >= MIN_ROWS_WITH_HEADER ? HEADER_ROWS : 0)) };
}

/** A whole page, which never exceeds its size: two rows of header, the body, any notice, and the keys that work. */
export function viewPage(
  { size, notice, busy }: PageModel,
  header: Line[],
  body: (area: Viewport) => Line[],
  bindings: readonly KeyHelp[],
): Line[] {
  const { width, height } = bodyArea(size);
  const told = noticeLines(notice, width).slice(0, Math.min(NOTICE_ROWS, height));
  const room = height - told.length;
  return [
    ...fill(header, size.rows - 1 - height),
    ...fill(body({ width, height: room }), room),
    ...told,
    busy === null ? footer(bindings, width) : [gap(1), span(`${busy}…`, "accent")],
  ].slice(0, size.rows).map((line) => clip(line, width));
}

function noticeLines(notice: Notice | null, width: number): Line[] {
  if (!notice) return [];
  const mark = notice.level === "error" ? span(" ✗ ", "bad") : span(" • ", "accent");
  return wrapText(notice.text, width - 1, "strong", [mark]);
}

const BUSY_DELAY_MS = 150;

/** Joins a pure model, update and view to a display. Only `poll` and `perform` touch the world. */
export abstract class ModelPage<Model extends PageModel, Effect> implements Page {
  protected readonly display: Display;
  protected model: Model;
  /** The keys that are held back, and how many calls of `holdingKeys` are under way. */
  readonly #held: Key[] = [];
  #holds = 0;
  #viewed: { model: Model; lines: Line[] } | null = null;

  constructor(display: Display, model: Model) {
    this.display = display;
    this.model = model;
  }

  abstract poll(): void;
  abstract question(): string;
  protected abstract update(model: Model, key: Key): KeyResult<Model, Effect>;
  protected abstract render(model: Model): Line[];
  protected abstract perform(effect: Effect): Promise<void>;

  /** Whether keys are waiting for something to be loaded. */
  get isHoldingKeys(): boolean {
    return this.#holds > 0;
  }

  press(key: Key): void {
    if (this.model.busy !== null || this.isHoldingKeys) {
      if (key.name === "ctrl-c") this.display.leave();
      else if (this.isHoldingKeys) this.#held.push({ ...key, deliberate: false });
      return;
    }
    const { model, effect } = this.update({ ...this.model, notice: null }, key);
    this.model = model;
    if (effect) this.follow(this.perform(effect));
  }

  view(size: Size): readonly Line[] {
    const known = this.model.size;
    if (size.columns !== known.columns || size.rows !== known.rows) this.model = this.resized({ ...this.model, size });
    if (this.#viewed?.model !== this.model) this.#viewed = { model: this.model, lines: this.render(this.model) };
    return this.#viewed.lines;
  }

  /** The model, once it has been told of a new size. */
  protected resized(model: Model): Model {
    return model;
  }

  /** Draws what came of `work` when it has settled. If it fails, the person is told why. */
  protected follow(work: Promise<void>): void {
    work.then(
      () => this.display.act(() => {}),
      (error) => this.display.act(() => this.complain(error)),
    );
  }

  /** Shows `doing` instead of the keys until `work` has settled. Meanwhile only Ctrl-C works, and leaves. */
  protected async whileBusy<Result>(doing: string, work: () => Promise<Result>): Promise<Result> {
    this.model = { ...this.model, busy: doing };
    try {
      return await work();
    } finally {
      this.model = { ...this.model, busy: null };
    }
  }

  /**
   * Holds back key presses until `work` has settled, since they are meant for what it opens. They count as typed ahead,
   * so they cannot decide anything. If it takes a moment, `doing` is shown.
   */
  protected async holdingKeys(doing: string, work: () => Promise<void>): Promise<void> {
    this.#holds++;
    const timer = setTimeout(() => this.display.act(() => this.model = { ...this.model, busy: doing }), BUSY_DELAY_MS);
    try {
      await work();
    } catch (error) {
      this.#held.length = 0;
      throw error;
    } finally {
      clearTimeout(timer);
      this.#holds--;
      this.model = { ...this.model, busy: null };
    }
    for (const key of this.#held.splice(0)) this.press(key);
  }

  protected complain(error: unknown): void {
    this.model = { ...this.model, notice: { level: "error", text: describeError(error) } };
  }
}
