import { describeError } from "../../errors.ts";
import type { Line } from "../lines/line.ts";
import type { Display, Page } from "../terminal/display.ts";
import type { Key } from "../terminal/keyboard.ts";
import type { Size } from "../terminal/terminal.ts";
import type { PageModel, Update } from "./chrome.ts";

const MOMENT_MS = 150;

/** Joins a pure model, update and view to a display. Only `poll` and `perform` touch the world. */
export abstract class ModelPage<Model extends PageModel, Effect> implements Page {
  protected readonly display: Display;
  protected model: Model;
  /** The keys that wait, and the number of things that they wait for. */
  readonly #held: Key[] = [];
  #holds = 0;
  #viewed: { model: Model; lines: Line[] } | null = null;

  constructor(display: Display, model: Model) {
    this.display = display;
    this.model = model;
  }

  abstract poll(): void;
  abstract question(): string;
  protected abstract update(model: Model, key: Key): Update<Model, Effect>;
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
    if (effect) this.launch(effect);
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

  /** Performs an effect and draws what came of it. If it fails, the person is told why. */
  protected launch(effect: Effect): void {
    this.follow(this.perform(effect));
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
   * Keeps the keys that are pressed until `work` has settled, since they are meant for what it brings up. They decide
   * nothing, because the person has not seen that yet. If it takes a moment, `doing` is shown.
   */
  protected async holdingKeys(doing: string, work: () => Promise<void>): Promise<void> {
    this.#holds++;
    const timer = setTimeout(() => this.display.act(() => this.model = { ...this.model, busy: doing }), MOMENT_MS);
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
