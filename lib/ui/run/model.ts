import type { Decision } from "../../run/panel.ts";
import type { RunStatus } from "../../run/status.ts";
import type { Document } from "../reader/document.ts";
import type { Reader } from "../reader/reader.ts";
import type { Size } from "../terminal/terminal.ts";
import type { PageModel, Update } from "../widgets/chrome.ts";
import { type TextBox, textBox } from "../widgets/text_box.ts";
import { type Activity, NO_ACTIVITY } from "./activity.ts";

/** What can be opened in the reader. */
export type Subject = "artifacts" | "diff" | "findings" | "activity" | "help";

/** An open reader. Closing it goes back to the one `under` it, or to the run. */
export interface Opened {
  subject: Subject;
  reader: Reader;
  under: Opened | null;
}

/** The work under review, for the room under the panel, and the key that opens it in a reader. */
export interface Preview {
  name: string;
  key: string;
  document: Document;
}

/** A question that has the keys. */
export type Dialog =
  | { type: "confirm"; question: string; detail: string; effect: Effect }
  /** `step` is the one step that gets the feedback; null for the whole phase. */
  | { type: "feedback"; presentation: number; step: string | null }
  | { type: "pick"; artifacts: readonly string[]; selected: number };

/** What the run's screen asks of the world. */
export type Effect =
  /** Without `tab`, the most useful one. */
  | { type: "read"; subject: Exclude<Subject, "help">; tab?: number }
  | { type: "decide"; decision: Decision; presentation: number }
  /** Without `artifact`, the person picks one. */
  | { type: "edit"; artifact?: string }
  | { type: "edit-draft" }
  | { type: "resume" }
  | { type: "stop" }
  | { type: "leave" };

/** All that the run's screen shows. */
export interface RunModel extends PageModel {
  readonly state: RunStatus;
  readonly now: number;
  readonly ascii: boolean;
  readonly activity: Activity;
  /** The index of the marked choice. */
  readonly selected: number;
  /** The rows that a long panel is scrolled by. */
  readonly panelTop: number;
  readonly preview: Preview | null;
  readonly opened: Opened | null;
  readonly dialog: Dialog | null;
  /** Feedback is kept until it has been accepted. */
  readonly draft: TextBox;
}

/** The result of a key on the run's screen. */
export type RunUpdate = Update<RunModel, Effect>;

/** The screen of a run that has just been opened. */
export function runModel(state: RunStatus, size: Size, ascii: boolean, now: number): RunModel {
  const idle = { notice: null, busy: null, preview: null, opened: null, dialog: null };
  return { state, size, ascii, now, activity: NO_ACTIVITY, selected: 0, panelTop: 0, draft: textBox(), ...idle };
}

/** Names what the run asks of the person. It changes with the status and with every presentation. */
export function situation({ status, waiting }: RunStatus): string {
  return `${status} ${waiting?.presentation ?? ""}`;
}

/**
 * The model with a newer state. A question about an older situation is withdrawn, but a feedback box stays: the rest
 * of a sentence must not be taken for commands.
 */
export function withState(model: RunModel, state: RunStatus): RunModel {
  if (situation(state) === situation(model.state)) return { ...model, state };
  const dialog = model.dialog?.type === "feedback" ? model.dialog : null;
  const notice = model.notice?.level === "error" ? model.notice : null;
  return { ...model, state, dialog, notice, selected: 0, panelTop: 0, preview: null };
}
