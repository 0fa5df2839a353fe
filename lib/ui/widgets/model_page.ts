import { describeError } from "../../errors.ts";
import type { Line } from "../lines/line.ts";
import type { Display, Page } from "../terminal/display.ts";
import type { Key } from "../terminal/keyboard.ts";
import type { Size } from "../terminal/terminal.ts";
import type { PageModel, Update } from "./chrome.ts";

/** Joins a pure model, update and view to a display. Only `poll` and `perform` touch the world. */
export abstract class ModelPage<Model extends PageModel, Effect> implements Page {
  protected readonly display: Display;
  protected model: Model;
  #viewed: { model: Model; lines: Line[] } | null = null;
  #held: Key[] | null = null;

  constructor(display: Display, model: Model) {
    this.display = display;
    this.model = model;
  }

  abstract poll(): void;
  abstract question(): string;
  protected abstract update(model: Model, key: Key): Update<Model, Effect>;
  protected abstract render(model: Model): Line[];
  protected abstract perform(effect: Effect): Promise<void>;

  press(key: Key): void {
    if (this.#held !== null && key.name !== "ctrl-c") return void this.#held.push(key);
    if (this.model.busy !== null) return key.name === "ctrl-c" ? this.display.leave() : undefined;
    const { model, effect } = this.update({ ...this.model, notice: null }, key);
    this.model = model;
    if (effect) this.launch(effect);
  }

  view(size: Size): readonly Line[] {
    const known = this.model.size;
    if (size.columns !== known.columns || size.rows !== known.rows) this.model = { ...this.model, size };
    if (this.#viewed?.model !== this.model) this.#viewed = { model: this.model, lines: this.render(this.model) };
    return this.#viewed.lines;
  }

  /** Performs an effect and draws what came of it. If it fails, the person is told why. */
  protected launch(effect: Effect): void {
    this.perform(effect).then(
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

  /** Keys that are pressed while `open` loads something are meant for that, so they wait for it. If it fails they go. */
  protected async whileOpening(open: () => Promise<void>): Promise<void> {
    const held: Key[] = this.#held = [];
    await open().finally(() => this.#held = null);
    for (const key of held) this.press({ ...key, deliberate: false });
  }

  protected complain(error: unknown): void {
    this.model = { ...this.model, notice: { level: "error", text: describeError(error) } };
  }
}
