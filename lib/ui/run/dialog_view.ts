import { gap, type Line, span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import type { Viewport } from "../widgets/blocks.ts";
import { viewComposer } from "../widgets/composer.ts";
import { around, frame, FRAME_EDGES, listRow } from "../widgets/frame.ts";
import { isAnswered } from "./dialog_keys.ts";
import type { Dialog, RunModel } from "./model.ts";

const LEAST_ROWS = 4;

/** The dialog, across `area` and in at most half of its height. */
export function viewDialog(model: RunModel, dialog: Dialog, area: Viewport): Line[] {
  const { width } = area;
  const height = Math.min(area.height, Math.max(LEAST_ROWS, area.height >> 1));
  const room = width - FRAME_EDGES;
  if (dialog.type === "feedback") {
    const labels = {
      title: dialog.step === null ? "Feedback" : `Feedback for step ${dialog.step}`,
      placeholder: "What should change?",
      status: isAnswered(model) ? [span("this checkpoint was answered elsewhere", "warning")] : [],
    };
    return viewComposer(model.draft, labels, width, height);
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
