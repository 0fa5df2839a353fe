import { formatPlace, pending } from "../../store/review/comment.ts";
import { count } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { columns, gap, type Line, span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import type { Viewport } from "../widgets/blocks.ts";
import { viewComposer } from "../widgets/composer.ts";
import { around, frame, FRAME_EDGES, listRow, shortPath } from "../widgets/frame.ts";
import { isAnswered } from "./dialog_keys.ts";
import type { Dialog, RunModel } from "./model.ts";

const LEAST_ROWS = 4;

/** The dialog, across `area` and in at most half of its height. */
export function viewDialog(model: RunModel, dialog: Dialog, area: Viewport): Line[] {
  const { width } = area;
  const height = Math.min(area.height, Math.max(LEAST_ROWS, area.height >> 1));
  const room = width - FRAME_EDGES;
  if (dialog.type === "feedback") return viewFeedback(model, dialog.step, { width, height });
  if (dialog.type === "ask") {
    return viewComposer(
      model.messages.ask,
      { title: "Ask", placeholder: "What would you like to know? No file changes." },
      width,
      height,
    );
  }
  if (dialog.type === "steer") {
    const title = dialog.step === null ? "Steer" : `Steer step ${dialog.step}`;
    return viewComposer(
      model.messages.steer,
      { title, placeholder: "What should the agent do instead?" },
      width,
      height,
    );
  }
  if (dialog.type === "pick") {
    const rows = dialog.artifacts.map((name, index) => listRow([span(name)], index === dialog.selected, room));
    const body = around(rows, dialog.selected, height - 2);
    return frame({ title: [span("Edit which artifact?", "heading")], body, border: "accent" }, width, body.length + 2);
  }
  const status = [span("y", "heading"), span(" Yes"), gap(3), span("n", "heading"), span(" No")];
  const body = [...wrapText(dialog.question, room, "strong"), ...wrapText(dialog.detail, room)];
  const title = [span("Confirm", "warning")];
  return frame({ title, body, status, border: "warning" }, width, Math.min(area.height, body.length + 2));
}

/** The box of Modify, under the comments that it will send. */
function viewFeedback(model: RunModel, step: string | null, { width, height }: Viewport): Line[] {
  const comments = pending(model.comments);
  const labels = {
    title: step === null ? "Feedback" : `Feedback for step ${step}`,
    placeholder: comments.length > 0 ? "Anything else? Enter sends your comments." : "What should change?",
    status: isAnswered(model) ? [span("this checkpoint was answered elsewhere", "warning")] : [],
    leastRows: comments.length > 0 ? 1 : undefined,
  };
  const box = viewComposer(model.draft, labels, width, comments.length > 0 ? Math.max(3, height - 3) : height);
  const room = height - box.length - 2;
  if (comments.length === 0 || room < 1) return box;
  const rows = columns(
    comments.slice(0, room).map((comment) => [
      [span(formatPlace({ ...comment, path: comment.path && shortPath(comment.path, width >> 2) }), "accent")],
      [span(oneLine(comment.text))],
    ]),
  );
  const status = comments.length > room ? [span(`and ${comments.length - room} more`, "faint")] : [];
  const title = [span(`${count(comments.length, "comment")} to send`, "strong")];
  return [...frame({ title, body: rows, status }, width, rows.length + 2), ...box];
}
