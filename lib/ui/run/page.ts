import type { Decision } from "../../run/panel.ts";
import { hasEngine, isFinished, type RunStatus } from "../../run/status.ts";
import { formatPlace } from "../../store/comment.ts";
import { count } from "../../text/format.ts";
import { gap, type Line, span } from "../lines/line.ts";
import { carryOver } from "../reader/reader.ts";
import { viewReader } from "../reader/view.ts";
import { rebuild } from "../review/navigate.ts";
import { viewReview } from "../review/view.ts";
import { editMessage, wasJustRefused } from "../status/choices.ts";
import type { RunHandle } from "../status/run_handle.ts";
import { Story } from "../status/story.ts";
import type { Display } from "../terminal/display.ts";
import { editText } from "../terminal/editor.ts";
import type { Key } from "../terminal/keyboard.ts";
import { beside, type Viewport } from "../widgets/blocks.ts";
import { bodyArea, ModelPage, viewPage } from "../widgets/page.ts";
import { textBox } from "../widgets/text_box.ts";
import { record } from "./activity.ts";
import { Browser, loadPreview, previewOf } from "./browser.ts";
import { viewDialog } from "./dialog.ts";
import { editComment, Editing, reloadComments, saveComment } from "./editing.ts";
import {
  type Effect,
  listArtifacts,
  type PageContext,
  type ReaderSubject,
  type RunModel,
  runModel,
  type RunUpdate,
  situation,
  withMessage,
  withReview,
  withState,
} from "./model.ts";
import { layOut, phaseStrip, TICK_MS, viewActivity, viewHeader, viewPanel, viewRail } from "./panes.ts";
import { afterAnswer, firstOpen, viewOpenQuestions } from "./questions.ts";
import { ask, readSubject, runTests } from "./subjects.ts";
import { update, workingKeys } from "./update.ts";

/** The effects that need the run's lock. They are refused while a question to the agent holds it. */
const LOCKING_EFFECTS: Effect["type"][] = [
  "decide",
  "answer",
  "drop",
  "undo",
  "edit-file",
  "shell",
  "test",
  "edit-message",
  "update",
];

/** How the screen of a run behaves. */
export interface PageOptions {
  leaveWhenFinished: boolean;
  /** What to tell the person when a checkpoint is presented, if anything. */
  advice?(state: RunStatus): string | null;
}

/** The screen of one run: follows it through its handle, and carries out what the keys ask for. */
export class RunPage extends ModelPage<RunModel, Effect> {
  readonly #handle: RunHandle;
  readonly #options: PageOptions;
  readonly #story = new Story();
  readonly #leaving = new AbortController();
  readonly #context: PageContext;
  readonly #browser: Browser;
  readonly #editing: Editing;
  #situation = "";
  #commentsStamp = 0;

  constructor(display: Display, handle: RunHandle, options: PageOptions) {
    super(display, runModel(handle.state(), display.size(), display.theme.ascii, Date.now()));
    this.#handle = handle;
    this.#options = options;
    this.#context = {
      handle,
      display,
      left: this.#leaving.signal,
      model: () => this.model,
      change: (change) => this.model = change(this.model),
      tell: (text) => this.model = { ...this.model, notice: { level: "info", text } },
      follow: (work) => this.follow(work),
      holdingKeys: (doing, work) => this.holdingKeys(doing, work),
      poll: () => this.poll(),
    };
    this.#browser = new Browser(this.#context);
    this.#editing = new Editing(this.#context, this.#browser);
    const { feedback, draft } = this.#browser.bookmark;
    this.model = { ...this.model, draft: textBox(feedback) };
    if (!draft?.open || draft.text === "" || isFinished(this.model.state)) return;
    const key = draft.tab.startsWith("artifact") ? "v" : "d";
    this.#context.tell(`You were writing a comment on ${formatPlace(draft.target)}. Press ${key} to go on with it.`);
  }

  /** Shows the page until the person leaves it. */
  async show(): Promise<void> {
    try {
      await this.display.show(this);
    } finally {
      this.#leaving.abort();
      this.#browser.keepPlace(true);
    }
  }

  poll(): void {
    const state = this.#handle.state();
    const news = this.#handle.events().map((event) => [event, this.#story.tell(event)] as const);
    const now = Math.floor(Date.now() / TICK_MS) * TICK_MS;
    if (state !== this.model.state) this.model = withState(this.model, state);
    if (news.length > 0) this.model = { ...this.model, activity: record(this.model.activity, news) };
    if (state.status === "running" && now !== this.model.now) {
      this.model = { ...this.model, now, commands: this.#handle.commands() };
    }
    if (this.#options.leaveWhenFinished && isFinished(state)) return this.display.leave();
    this.#browser.keepPlace();
    this.#browser.readOn();

    const [isNew, stamp] = [situation(state) !== this.#situation, this.#handle.comments.stamp()];
    if (!isNew && stamp === this.#commentsStamp) return;
    [this.#situation, this.#commentsStamp] = [situation(state), stamp];
    try {
      reloadComments(this.#context);
    } catch (error) {
      this.complain(error);
    }
    if (isNew && !hasEngine(state)) this.follow(this.#present());
  }

  question(): string {
    const { state, opened, review, dialog } = this.model;
    const asked = dialog?.type === "questions" ? dialog.id : hasEngine(state) && firstOpen(state)?.id;
    return situation(state) + (asked ? ` question ${asked}` : "") + (opened || review ? " hidden" : "");
  }

  protected update(model: RunModel, key: Key): RunUpdate {
    this.#browser.notePlace();
    return update(model, key);
  }

  protected render(model: RunModel): Line[] {
    return viewRun(model);
  }

  protected override resized(model: RunModel): RunModel {
    return withReview(model, (review) => rebuild(review, { area: bodyArea(model.size) }));
  }

  protected async perform(effect: Effect): Promise<void> {
    if (LOCKING_EFFECTS.includes(effect.type) && this.model.exchanges.some(({ answer }) => answer === null)) {
      return this.#context.tell("The agent is still answering your question. Wait for it, or leave to stop it.");
    }
    switch (effect.type) {
      case "browse":
        return await this.holdingKeys("Reading", () => this.#browser.open(effect.subject, effect.tab));
      case "read":
        return await this.holdingKeys("Reading", () => this.#read(effect.subject, effect.tab));
      case "save-comment":
        return saveComment(this.#context, effect.writing);
      case "edit-comment":
        return await editComment(this.#context);
      case "delete-comment":
        return this.#editing.deleteComment(effect.id);
      case "mark-read":
        return this.#handle.bookmarks.markRead(effect.path, effect.version);
      case "drop":
        return await this.#editing.drop(effect.drop);
      case "undo":
        return await this.#editing.undo();
      case "edit-file":
        return await this.#editing.edit(effect.path, effect.line);
      case "pick-artifact":
        return await this.#pickArtifact();
      case "shell":
        return await this.#editing.shell();
      case "test":
        return await runTests(this.#context);
      case "edit-draft":
        return await this.#editDraft();
      case "decide":
        return await this.#decide(effect.decision, effect.presentation);
      case "ask":
        return await ask(this.#context, effect.question, effect.step);
      case "answer":
        await this.#advance("Answering", () => this.#handle.answer(effect.id, effect.text));
        this.model = afterAnswer(this.model, effect.id);
        return;
      case "steer":
        await this.#advance("Steering", () => this.#handle.steer(effect.text, effect.step ?? undefined));
        this.model = { ...withMessage(this.model, "steer", textBox()), dialog: null };
        return;
      case "edit-message":
        return await this.#editMessage();
      case "update":
        return await this.#advance("Updating", async () => {
          if (!await this.#handle.update()) {
            this.#context.tell(`The run already has all of ${this.model.state.repository.branch}.`);
          }
        });
      case "resume":
        return await this.#advance("Resuming", () => this.#handle.resume());
      case "stop":
        await this.whileBusy("Stopping", () => this.#handle.stop());
        return this.display.leave();
      case "leave":
        return this.display.leave();
    }
  }

  /** Reloads all that is on the screen when the run comes to rest, so that nobody decides on stale content. */
  async #present(): Promise<void> {
    const { state, opened, review } = this.model;
    const advice = state.waiting && !review && this.#options.advice?.(state);
    if (advice) this.#context.tell(advice);
    if (opened?.subject === "findings") {
      const reader = carryOver(opened.reader, await readSubject(this.#handle, this.model, "findings"));
      if (this.model.opened === opened) this.model = { ...this.model, opened: { ...opened, reader } };
    }
    try {
      await this.#browser.refresh();
    } catch (error) {
      this.model = { ...this.model, review: null };
      throw error;
    }
    await this.#editing.catchUp();
    const preview = state.waiting && await loadPreview(this.#handle, state.waiting);
    if (situation(state) === this.#situation) this.model = { ...this.model, preview };
    if (situation(state) === this.#situation && wasJustRefused(state)) await this.#editMessage();
  }

  async #read(subject: ReaderSubject, tab: number | undefined): Promise<void> {
    const reader = await readSubject(this.#handle, this.model, subject, tab);
    this.model = { ...this.model, opened: { subject, reader, under: null } };
  }

  async #pickArtifact(): Promise<void> {
    const artifacts = listArtifacts(this.#handle, this.model.state);
    if (artifacts.length === 1) return await this.#editing.edit(artifacts[0], 1);
    this.model = { ...this.model, dialog: { type: "pick", artifacts, selected: 0 } };
  }

  async #editDraft(): Promise<void> {
    const { dialog, messages, draft } = this.model;
    const kind = dialog?.type === "ask" || dialog?.type === "steer"
      ? dialog.type
      : dialog?.type === "questions"
      ? "answer"
      : null;
    const box = textBox(await this.display.lend((env) => editText((kind ? messages[kind] : draft).text, env)));
    this.model = kind ? withMessage(this.model, kind, box) : { ...this.model, draft: box };
  }

  async #editMessage(): Promise<void> {
    const message = await this.display.lend((env) => editMessage(this.model.state, env));
    if (message === null) return this.#context.tell("The commit message stays as it was.");
    await this.#advance("Storing the message", () => this.#handle.reword(message));
  }

  async #decide(decision: Decision, presentation: number): Promise<void> {
    await this.#advance("Recording the decision", () => this.#handle.decide(decision, presentation));
    if (decision.choice === "pick") this.model = { ...this.model, review: null };
    if (decision.choice === "modify") this.model = { ...this.model, dialog: null, draft: textBox() };
  }

  /** Does something that sets the run going, and reads its new state before the next key. */
  async #advance(doing: string, work: () => Promise<void>): Promise<void> {
    await this.whileBusy(doing, work);
    this.poll();
  }
}

/** The whole screen of a run. */
export function viewRun(model: RunModel): Line[] {
  return viewPage(model, viewHeader(model), (area) => viewBody(model, area), workingKeys(model));
}

function viewBody(model: RunModel, area: Viewport): Line[] {
  const { opened, review, dialog } = model;
  if (opened || review) {
    const below = dialog ? viewDialog(model, dialog, area) : [];
    const rest = { ...area, height: area.height - below.length };
    return [
      ...opened ? viewReader(opened.reader, rest) : review ? viewReview(review, rest, validation(model)) : [],
      ...below,
    ];
  }
  const { rail, strip, main } = layOut(model, area);
  const pane = hasEngine(model.state)
    ? viewWork(model, main)
    : viewPanel({ ...model, preview: previewOf(model) }, main);
  if (rail > 0) return beside(viewRail(model, rail, area.height), pane);
  return strip ? [[gap(1), ...phaseStrip(model.state, area.width - 1)], ...pane] : pane;
}

function viewWork(model: RunModel, area: Viewport): Line[] {
  const dialog = model.dialog
    ? viewDialog(model, model.dialog, area)
    : viewOpenQuestions(model, { ...area, height: area.height - 3 });
  return [...viewActivity(model, { ...area, height: area.height - dialog.length }), ...dialog];
}

/** The state of the validation of the person's edits, for the border of a review, which hides the panel. */
function validation({ validating, postponed, state }: RunModel): Line {
  if (validating) {
    return [span(postponed > 0 ? `validating, then ${count(postponed, "more change")}` : "validating", "warning")];
  }
  const findings = state.waiting?.panel.findings.length ?? 0;
  return findings > 0 ? [span(`✗ ${count(findings, "finding")} (f)`, "bad")] : [];
}
