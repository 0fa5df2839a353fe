import type { Line } from "../lines/line.ts";
import type { RunHandle, RunList } from "../status/run_handle.ts";
import type { Display } from "../terminal/display.ts";
import { editText } from "../terminal/editor.ts";
import type { Key } from "../terminal/keyboard.ts";
import { ModelPage } from "../widgets/model_page.ts";
import { textBox } from "../widgets/text_box.ts";
import { type ListEffect, type ListModel, listModel, type ListUpdate, updateList, withRuns } from "./model.ts";
import { viewList } from "./view.ts";

/** Listing reads every run's state, so it is done less often than the display polls. */
const REFRESH_MS = 1000;

/** The list of a repository's runs. It leaves the display when a run is chosen, or the person quits. */
export class ListPage extends ModelPage<ListModel, ListEffect> {
  readonly #list: RunList;
  #chosen: RunHandle | null = null;
  /** The second look comes sooner, to show what git has said meanwhile. */
  #refreshAt = Date.now() + REFRESH_MS / 4;

  constructor(display: Display, list: RunList) {
    super(display, listModel(list.runs(), display.size(), Date.now(), list.pipelines));
    this.#list = list;
  }

  /** Shows the list until a run is opened or started; null if the person quits. */
  async choose(): Promise<RunHandle | null> {
    this.#chosen = null;
    await this.display.show(this);
    // The list is out of date by the time that it is shown again.
    this.#refreshAt = 0;
    return this.#chosen;
  }

  poll(): void {
    const now = Date.now();
    if (now < this.#refreshAt) return;
    this.#refreshAt = now + REFRESH_MS;
    this.model = withRuns(this.model, this.#list.runs(), now);
  }

  question(): string {
    return "list";
  }

  protected update(model: ListModel, key: Key): ListUpdate {
    return updateList(model, key);
  }

  protected render(model: ListModel): Line[] {
    return viewList(model, this.display.theme.ascii);
  }

  protected async perform(effect: ListEffect): Promise<void> {
    if (effect.type === "edit-goal") {
      const text = await this.display.lend((env) => editText(this.model.goal.text, env));
      this.model = { ...this.model, goal: textBox(text) };
      return;
    }
    if (effect.type === "open") this.#chosen = this.#list.open(effect.runId);
    if (effect.type === "start") {
      this.#chosen = await this.whileBusy("Starting the run", () => this.#list.start(effect.goal, effect.pipeline));
      const listed = withRuns(this.model, this.#list.runs(), Date.now(), this.#chosen.state().run_id);
      this.model = { ...listed, goal: textBox(), writing: false };
    }
    this.display.leave();
  }
}
