import { literalPath } from "../../contracts/glob.ts";
import { GatehouseError } from "../../errors.ts";
import type { Decision, Waiting } from "../../run/panel.ts";
import { type DiffScope, isFinished, isHalted, type RunStatus } from "../../run/status.ts";
import type { PlacedComment } from "../../store/comment.ts";
import type { RunningCommand } from "../../store/running_commands.ts";
import type { TextDocument } from "../reader/document.ts";
import type { Reader } from "../reader/reader.ts";
import { type AllowedActions, type Note, notesOf, type ReviewEffect, type ReviewModel } from "../review/model.ts";
import { rebuild } from "../review/navigate.ts";
import type { RunHandle } from "../status/run_handle.ts";
import type { Display } from "../terminal/display.ts";
import type { Size } from "../terminal/terminal.ts";
import type { KeyResult, PageModel } from "../widgets/page.ts";
import { type TextBox, textBox } from "../widgets/text_box.ts";
import { type ActivityLog, NO_ACTIVITY } from "./activity.ts";

/** What can be reviewed. */
export type ReviewSubject = ReviewModel["subject"]["is"];

/** What can be looked up in a reader. */
export type ReaderSubject = "findings" | "activity" | "prompts" | "sealed";

/** An open reader. Closing it goes back to the one `under` it, or to the review or the run. */
export interface OpenReader {
  subject: ReaderSubject | "help" | "answers" | "tests";
  reader: Reader;
  under: OpenReader | null;
}

/** A dialog. While it is open it gets every key. */
export type Dialog =
  /** `withTests` is what `t` does, and `asCommits` what `c` does, where they are offered. */
  | { type: "confirm"; question: string; detail: string; effect: Effect; withTests?: Effect; asCommits?: Effect }
  /** `step` is the one step that gets the feedback; null for the whole phase. */
  | { type: "feedback"; presentation: number; step: string | null }
  /** `step` is the one that is asked; null for the last that a Modify would reach. */
  | { type: "ask"; step: string | null }
  /** `id` is the agent's question that is shown; null past the last. `top` is the rows that it is scrolled by. */
  | { type: "questions"; id: number | null; writing: boolean; top: number }
  /** `step` is the one that is steered; null where only one is at work. */
  | { type: "steer"; step: string | null }
  | { type: "pick"; artifacts: readonly string[]; selected: number };

/** What a key on the run's screen asks the page to do. */
export type Effect =
  | ReviewEffect
  /** Without `tab`, the most useful one. */
  | { type: "browse"; subject: ReviewSubject; tab?: number }
  | { type: "read"; subject: ReaderSubject; tab?: number }
  | { type: "decide"; decision: Decision; presentation: number }
  | { type: "pick-artifact" }
  /** Opens the dialog's text in the editor. */
  | { type: "edit-draft" }
  | { type: "ask"; question: string; step: string | null }
  | { type: "answer"; id: number; text: string }
  | { type: "steer"; text: string; step: string | null }
  | { type: "shell" }
  | { type: "test" }
  | { type: "edit-message" }
  | { type: "update" }
  | { type: "resume" }
  | { type: "stop" }
  | { type: "leave" };

/** The start of the work under review, shown under the panel, and the key that opens it. */
export interface Preview {
  name: string;
  key: string;
  document: TextDocument;
}

/** A question that was put to the agent. Its answer is null until it has come. */
export interface Exchange {
  question: string;
  answer: TextDocument["blocks"] | null;
}

/** All that the run's screen shows. */
export interface RunModel extends PageModel {
  readonly state: RunStatus;
  readonly now: number;
  readonly ascii: boolean;
  readonly activity: ActivityLog;
  readonly commands: readonly RunningCommand[];
  /** The index of the marked choice. */
  readonly selected: number;
  /** The rows that a long panel is scrolled by. */
  readonly panelTop: number;
  readonly preview: Preview | null;

  /** The layers: a review covers the run, a reader covers the review, and a dialog is drawn under whichever shows. */
  readonly review: ReviewModel | null;
  readonly opened: OpenReader | null;
  readonly dialog: Dialog | null;
  /** Feedback is kept until it has been accepted. */
  readonly draft: TextBox;
  /** A question, a steer and an answer are kept in the same way. */
  readonly messages: Readonly<Record<"ask" | "steer" | "answer", TextBox>>;
  readonly exchanges: readonly Exchange[];
  readonly unreadAnswer: boolean;

  readonly comments: readonly PlacedComment[];
  readonly notes: readonly Note[];
  /** The run is validating the person's edits, and will come back to its checkpoint. */
  readonly validating: boolean;
  /** The current checkpoint. It is kept while `validating`. */
  readonly presented: Waiting | null;
  /** How many drops and undos wait for the validation to end. */
  readonly postponed: number;
  readonly undoable: boolean;
}

/** The result of a key on the run's screen. */
export type RunUpdate = KeyResult<RunModel, Effect>;

/** What the code that carries out effects may use of the run's page. */
export interface PageContext {
  readonly handle: RunHandle;
  readonly display: Display;
  /** Fires when the person has left the page. */
  readonly left: AbortSignal;
  /** The current model. Read it again after every `await`. */
  model(): RunModel;
  change(change: (model: RunModel) => RunModel): void;
  /** Shows a notice until the next key. */
  tell(text: string): void;
  /** Draws what came of `work` when it has settled. If it fails, the person is told why. */
  follow(work: Promise<void>): void;
  /** Does `work`, and holds back key presses until it is done. */
  holdingKeys(doing: string, work: () => Promise<void>): Promise<void>;
  /** Reads the run's state now, without waiting for the next poll. */
  poll(): void;
}

/** The screen of a run that has just been opened. */
export function runModel(state: RunStatus, size: Size, ascii: boolean, now: number): RunModel {
  const shown = { commands: [], notice: null, busy: null, preview: null, review: null, opened: null, dialog: null };
  const messages = { ask: textBox(), steer: textBox(), answer: textBox() };
  const written = { draft: textBox(), messages, exchanges: [], unreadAnswer: false, comments: [], notes: [] };
  const changed = { validating: false, presented: state.waiting, postponed: 0, undoable: false };
  return { state, size, ascii, now, activity: NO_ACTIVITY, selected: 0, panelTop: 0, ...shown, ...written, ...changed };
}

/** A key that changes whenever the run's status does, or a checkpoint is presented again. */
export function situation({ status, waiting }: RunStatus): string {
  return `${status} ${waiting?.presentation ?? ""}`;
}

/**
 * The model with a newer state. A question about an older situation is withdrawn, but a box that is being typed in
 * stays: the rest of a sentence must not be taken for commands.
 */
export function withState(model: RunModel, state: RunStatus): RunModel {
  if (situation(state) === situation(model.state)) return { ...model, state };
  const dialog = model.dialog?.type === "confirm" || model.dialog?.type === "pick" ? null : model.dialog;
  const notice = model.notice?.level === "error" || model.review ? model.notice : null;
  const validating = model.validating && state.status === "running";
  const presented = validating ? model.presented : state.waiting;
  return { ...model, state, dialog, notice, validating, presented, selected: 0, panelTop: 0, preview: null };
}

/** The model with these comments, and with the notes that they and the run's flags and findings make. */
export function withComments(model: RunModel, comments: readonly PlacedComment[]): RunModel {
  const { state, presented } = model;
  const remarks = {
    flags: presented?.panel.flags ?? [],
    survivors: presented?.panel.survivors,
    findings: state.remarks,
  };
  const notes = notesOf(remarks, comments, presented?.checkpoint ?? null);
  return withReview({ ...model, comments, notes }, (review) => rebuild(review, { notes }));
}

/** The model with its review, if it has one, passed through `change`. */
export function withReview(model: RunModel, change: (review: ReviewModel) => ReviewModel): RunModel {
  return model.review ? { ...model, review: change(model.review) } : model;
}

/** The model with that text in the box of a question, a steer or an answer. */
export function withMessage(model: RunModel, kind: keyof RunModel["messages"], box: TextBox): RunModel {
  return { ...model, messages: { ...model.messages, [kind]: box } };
}

/** What the person may do to the work now. Files may be edited while the engine rests and the worktree is there. */
export function allowedActions({ state, presented, undoable, review }: RunModel): AllowedActions {
  if (review?.subject.is === "diff" && review.subject.foreign) {
    return { comment: false, edit: false, drop: false, undo: false };
  }
  return {
    comment: !isFinished(state),
    edit: state.status === "waiting" || isHalted(state),
    drop: presented !== null,
    undo: undoable,
  };
}

/** The steps that are at work, if there are several to choose from. */
export function steerable({ phases }: RunStatus): string[] {
  const running = phases.flatMap(({ steps }) => steps).filter(({ status }) => status === "running");
  return running.length > 1 ? running.map(({ id }) => id) : [];
}

/** One of the things that Tab goes through in a review. `key` names it in the bookmark. */
export type Tab =
  & { label: string; key: string }
  & ({ scope: DiffScope | { from: string; to: string; sourceOnly?: boolean } } | { path: string });

const SCOPES: Record<DiffScope, string> = { since: "Since last look", phase: "This phase", run: "Whole run" };

/** The diff's scopes, with the most useful one first, then each task, and the attempts that were not chosen. */
export function diffTabs(state: RunStatus, { waiting }: Pick<RunStatus, "waiting">): Tab[] {
  const { checkpoints, diff_from } = state;
  const modified = diff_from.since !== null && checkpoints[`${waiting?.checkpoint}`]?.status === "modified";
  const scopes: DiffScope[] = isFinished(state)
    ? ["run"]
    : [...modified ? ["since" as const] : [], ...waiting?.delivery ? [] : ["phase" as const], "run"];
  const own = scopes.map((scope): Tab => ({
    scope,
    label: SCOPES[scope],
    key: scope === "run" ? scope : `${scope} ${diff_from[scope]}`,
  }));
  const others = isFinished(state) ? [] : state.candidates.filter(({ chosen }) => !chosen);
  const tasks = isFinished(state) ? [] : state.tasks;
  return own.concat(
    tasks.flatMap(({ number, from, commit: to }) =>
      from && to ? [{ scope: { from, to, sourceOnly: true }, label: `Task ${number}`, key: `task ${to}` }] : []
    ),
    others.flatMap(({ agent, from, to }) =>
      to === null ? [] : [{ scope: { from, to }, label: attemptLabel(agent), key: `attempt ${to}` }]
    ),
  );
}

/** The name of the tab that shows that builder's attempt. */
export function attemptLabel(agent: string): string {
  return `Attempt by ${agent}`;
}

/** The artifacts, as tabs. */
export function artifactTabs(handle: RunHandle, state: RunStatus): Tab[] {
  return listArtifacts(handle, state).map((path) => ({ path, label: path, key: `artifact ${path}` }));
}

/** The run's artifacts; throws if it has none. Missing ones come first, so that the person can write them by hand. */
export function listArtifacts(handle: RunHandle, state: RunStatus): string[] {
  const { failure, waiting } = state;
  const missing = (waiting?.panel.findings ?? failure?.findings ?? [])
    .filter(({ rule, path }) => rule === "missing" && literalPath(path) !== null);
  const artifacts = [...new Set([...missing.map(({ path }) => path), ...handle.artifacts()])];
  if (artifacts.length === 0) throw new GatehouseError(`This run has no artifacts${isFinished(state) ? "" : " yet"}.`);
  return artifacts;
}
