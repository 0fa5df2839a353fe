import { hasEngine } from "../../run/status.ts";
import { count } from "../../text/format.ts";
import { gap, type Line, span } from "../lines/line.ts";
import { viewReader } from "../reader/reader_view.ts";
import { viewReview } from "../review/view.ts";
import type { Viewport } from "../widgets/blocks.ts";
import { viewPage } from "../widgets/chrome.ts";
import { beside } from "../widgets/frame.ts";
import { viewActivity } from "./activity_view.ts";
import { viewDialog } from "./dialog_view.ts";
import { viewHeader } from "./header.ts";
import { layOut } from "./layout.ts";
import type { RunModel } from "./model.ts";
import { viewPanel } from "./panel_view.ts";
import { previewOf } from "./preview.ts";
import { phaseStrip, viewRail } from "./rail.ts";
import { workingKeys } from "./update.ts";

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
  const dialog = model.dialog ? viewDialog(model, model.dialog, area) : [];
  return [...viewActivity(model, { ...area, height: area.height - dialog.length }), ...dialog];
}

/** How the validation of the person's changes stands, for whoever is reading on and cannot see the panel. */
function validation({ validating, postponed, state }: RunModel): Line {
  if (validating) {
    return [span(postponed > 0 ? `validating, then ${count(postponed, "more change")}` : "validating", "warning")];
  }
  const findings = state.waiting?.panel.findings.length ?? 0;
  return findings > 0 ? [span(`✗ ${count(findings, "finding")} (f)`, "bad")] : [];
}
