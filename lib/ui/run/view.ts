import { gap, type Line } from "../lines/line.ts";
import { viewReader } from "../reader/reader_view.ts";
import type { Viewport } from "../widgets/blocks.ts";
import { viewPage } from "../widgets/chrome.ts";
import { beside } from "../widgets/frame.ts";
import { viewActivity } from "./activity_view.ts";
import { viewDialog } from "./dialog_view.ts";
import { viewHeader } from "./header.ts";
import { layOut } from "./layout.ts";
import type { RunModel } from "./model.ts";
import { viewPanel } from "./panel_view.ts";
import { phaseStrip, viewRail } from "./rail.ts";
import { workingKeys } from "./update.ts";

/** The whole screen of a run. */
export function viewRun(model: RunModel): Line[] {
  return viewPage(model, viewHeader(model), (area) => viewBody(model, area), workingKeys(model));
}

function viewBody(model: RunModel, area: Viewport): Line[] {
  if (model.opened) return viewReader(model.opened.reader, area);
  const { rail, strip, main } = layOut(model, area);
  const pane = model.state.status === "running" ? viewWork(model, main) : viewPanel(model, main);
  if (rail > 0) return beside(viewRail(model, rail, area.height), pane);
  return strip ? [[gap(1), ...phaseStrip(model.state, area.width - 1)], ...pane] : pane;
}

function viewWork(model: RunModel, area: Viewport): Line[] {
  const dialog = model.dialog ? viewDialog(model, model.dialog, area) : [];
  return [...viewActivity(model, { ...area, height: area.height - dialog.length }), ...dialog];
}
