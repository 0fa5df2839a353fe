import type { Decision, Waiting } from "../../run/panel.ts";
import { isFinished } from "../../run/status.ts";
import type { Line } from "../lines/line.ts";
import { carryOver, type Reader } from "../reader/reader.ts";
import type { RunHandle } from "../status/run_handle.ts";
import { Story } from "../status/story.ts";
import type { Display } from "../terminal/display.ts";
import { editFile, editText } from "../terminal/editor.ts";
import type { Key } from "../terminal/keyboard.ts";
import { bodyArea } from "../widgets/chrome.ts";
import { ModelPage } from "../widgets/model_page.ts";
import { textBox } from "../widgets/text_box.ts";
import { record } from "./activity.ts";
import { TICK_MS } from "./header.ts";
import { type Effect, type Opened, type RunModel, runModel, type RunUpdate, situation, withState } from "./model.ts";
import { listArtifacts, previewOf, readSubject } from "./subjects.ts";
import { update } from "./update.ts";
import { viewRun } from "./view.ts";

/** The screen of one run: follows it through its handle, and carries out what the keys ask for. */
export class RunPage extends ModelPage<RunModel, Effect> {
  readonly #handle: RunHandle;
  readonly #leaveWhenFinished: boolean;
  readonly #story = new Story();
  #situation = "";

  constructor(display: Display, handle: RunHandle, leaveWhenFinished: boolean) {
    super(display, runModel(handle.state(), display.size(), display.theme.ascii, Date.now()));
    this.#handle = handle;
    this.#leaveWhenFinished = leaveWhenFinished;
  }

  poll(): void {
    const state = this.#handle.state();
    const news = this.#handle.events().map((event) => [event, this.#story.tell(event)] as const);
    const now = Math.floor(Date.now() / TICK_MS) * TICK_MS;
    if (state !== this.model.state) this.model = withState(this.model, state);
    if (news.length > 0) this.model = { ...this.model, activity: record(this.model.activity, news) };
    if (state.status === "running" && now !== this.model.now) this.model = { ...this.model, now };
    if (this.#leaveWhenFinished && isFinished(state)) return this.display.leave();
    if (situation(state) === this.#situation) return;
    this.#situation = situation(state);
    if (state.waiting) this.#present(state.waiting).then(() => this.display.act(() => {}));
  }

  question(): string {
    const { state, opened } = this.model;
    return situation(state) + (opened ? " hidden" : "");
  }

  protected update(model: RunModel, key: Key): RunUpdate {
    return update(model, key);
  }

  protected render(model: RunModel): Line[] {
    return viewRun(model);
  }

  protected async perform(effect: Effect): Promise<void> {
    switch (effect.type) {
      case "read":
        return await this.whileOpening(async () => {
          const reader = await readSubject(this.#handle, this.model, effect, bodyArea(this.model.size));
          this.model = { ...this.model, opened: { subject: effect.subject, reader, under: null } };
        });
      case "decide":
        return await this.#decide(effect.decision, effect.presentation);
      case "edit":
        return await this.#edit(effect.artifact);
      case "edit-draft": {
        const text = await this.display.lend((env) => editText(this.model.draft.text, env));
        this.model = { ...this.model, draft: textBox(text) };
        return;
      }
      case "resume":
        return await this.#advance("Resuming", () => this.#handle.resume());
      case "stop":
        await this.whileBusy("Stopping", () => this.#handle.stop());
        return this.display.leave();
      case "leave":
        return this.display.leave();
    }
  }

  /** A decision holds for the content shown, so nothing older may stay on the screen. */
  async #present(waiting: Waiting): Promise<void> {
    const { opened } = this.model;
    const shown = this.#situation;
    try {
      const [again, preview] = await Promise.all([opened && this.#reread(opened), previewOf(this.#handle, waiting)]);
      if (this.#situation !== shown) return;
      this.model = { ...this.model, preview, ...opened && this.model.opened && { opened: again } };
    } catch (error) {
      this.model = { ...this.model, opened: null };
      this.complain(error);
    }
  }

  async #reread(opened: Opened): Promise<Opened> {
    const { subject, reader: old } = opened;
    if (subject === "help" || subject === "activity") return { ...opened, under: null };
    const read = (tab: number): Promise<Reader> =>
      readSubject(this.#handle, this.model, { subject, tab }, bodyArea(this.model.size));
    const first = await read(0);
    const tab = first.tabs.indexOf(old.tabs[old.tab]);
    return { ...opened, reader: tab < 0 ? first : carryOver(old, tab === 0 ? first : await read(tab)) };
  }

  async #decide(decision: Decision, presentation: number): Promise<void> {
    await this.#advance("Recording the decision", () => this.#handle.decide(decision, presentation));
    if (decision.choice === "modify") this.model = { ...this.model, dialog: null, draft: textBox() };
  }

  /** Asks the run to go on, and looks at it before any further key is taken. */
  async #advance(doing: string, work: () => Promise<void>): Promise<void> {
    await this.whileBusy(doing, work);
    this.poll();
  }

  async #edit(chosen: string | undefined): Promise<void> {
    const artifacts = chosen === undefined ? listArtifacts(this.#handle, this.model.state) : [chosen];
    if (artifacts.length > 1) {
      this.model = { ...this.model, dialog: { type: "pick", artifacts, selected: 0 } };
      return;
    }
    const [artifact] = artifacts;
    const path = this.#handle.locate(artifact);
    const before = this.#situation;
    const changed = await this.display.lend((env) => editFile(path, env));
    this.poll();
    if (changed && this.#situation === before) {
      this.model = { ...this.model, opened: null };
      return await this.#advance("Validating", () => this.#handle.resume());
    }
    const text = changed
      ? `${artifact} was saved, but the run had moved on meanwhile.`
      : `${artifact} was not changed.`;
    this.model = { ...this.model, notice: { level: "info", text } };
  }
}
