import { type Finding, formatFinding } from "../../contracts/contract.ts";
import type { Panel, Waiting } from "../../run/panel.ts";
import { count, formatDuration, listSome } from "../../text/format.ts";
import { clip, fit, gap, type Line, lineWidth, rule, span, widest } from "../lines/line.ts";
import { paint } from "../lines/paint.ts";
import type { Theme } from "../lines/theme.ts";
import { wrap, wrapText } from "../lines/wrap.ts";
import { choiceLines } from "./choices.ts";

const NARROWEST = 60;
const WIDEST = 100;
/** The columns that a panel's borders and margins take. */
export const PANEL_EDGES = 6;
const LISTED_ARTIFACTS = 6;
const LISTED_FINDINGS = 20;
const HANGING = [gap(2)];

const CONFIDENCE = {
  high: { icon: "🟢", word: "High", style: "good" },
  medium: { icon: "🟡", word: "Medium", style: "warning" },
  low: { icon: "🔴", word: "Low", style: "bad" },
} as const;

/** The boxed panel and its four choices. The box grows with its content, as far as the theme's width allows. */
export function renderCheckpoint(waiting: Waiting, theme: Theme): string[] {
  const room = Math.min(theme.width, WIDEST) - PANEL_EDGES;
  const title = panelTitle(waiting, room, theme.ascii);
  const body = panelBody(waiting.panel, room, theme.ascii);
  const width = Math.min(theme.width, Math.max(NARROWEST, widest([...title, ...body]) + PANEL_EDGES));
  const lines = [...doubleBox(title, body, width), ...choiceLines(waiting, theme.width, theme.ascii)];
  return paint(lines.map((line) => clip(line, theme.width)), theme);
}

/** The panel's heading, wrapped to `width`. */
export function panelTitle({ checkpoint, panel }: Waiting, width: number, ascii: boolean): Line[] {
  return wrap([span(`CHECKPOINT ${checkpoint} — ${panel.title}`, "strong")], width, ascii ? [] : [span("📋"), gap(1)]);
}

/** The panel's rows, notes and findings, wrapped to `width`. If they exceed `height`, notes and confidence lead. */
export function panelBody(panel: Panel, width: number, ascii: boolean, height: number = Infinity): Line[] {
  const { icon, word, style } = CONFIDENCE[panel.confidence.level];
  const { reasons } = panel.confidence;
  const notes = panel.notes.flatMap((note) => wrapText(note, width, "plain", [span("! ", "warning")]));
  const findings = findingLines(panel.findings, width, LISTED_FINDINGS);
  const facts = [{ label: "Artifacts", value: listArtifacts(panel.artifacts) }, ...panel.rows]
    .flatMap(({ label, value }) => listRows(label, value, width));
  const confidence = wrap(
    [
      span("Confidence: ", "strong"),
      ...(ascii ? [] : [span(icon), gap(1)]),
      span(word, style),
      span(reasons.length > 0 ? ` (${reasons.join(", ")})` : ""),
    ],
    width,
    [],
    HANGING,
  );
  const duration = listRows("Duration", formatDuration(panel.duration_ms), width);
  const rows = [...facts, ...confidence, ...duration];
  const remarks = [...notes, ...findings];
  const spare = height - rows.length - remarks.length;
  if (spare < 0) return [...notes, ...confidence, ...facts, ...duration, ...findings];
  return spare > 0 && remarks.length > 0 ? [...rows, [], ...remarks] : [...rows, ...remarks];
}

/** The first `limit` findings, each marked and wrapped to `width`, and how many are left out. */
export function findingLines(findings: readonly Finding[], width: number, limit: number = Infinity): Line[] {
  const lines = findings.slice(0, limit).flatMap((finding) =>
    wrapText(formatFinding(finding), width, "plain", [span("✗ ", "bad")])
  );
  if (findings.length <= limit) return lines;
  return [...lines, [span(`  and ${count(findings.length - limit, "more finding")}`, "faint")]];
}

/** A double-lined box of exactly `width` columns, with a rule between its title and its body. */
export function doubleBox(title: Line[], body: Line[], width: number, style: "accent" | "bad" = "accent"): Line[] {
  const edge = (left: string, right: string): Line => [span(left + rule("═", width - 2).text + right, style)];
  const side = span("║", style);
  const row = (line: Line): Line => [side, gap(2), ...fit(line, width - PANEL_EDGES), gap(2), side];
  return [edge("╔", "╗"), ...title.map(row), edge("╠", "╣"), ...body.map(row), edge("╚", "╝")];
}

/** A labelled list, broken after a comma where it can be, so that "3 of 3 open tests passed" stays on one row. */
function listRows(label: string, value: string, width: number): Line[] {
  const [first, ...others] = value.split(/(?<=,) /);
  const rows: Line[] = [[span(`${label}: `, "strong"), span(first)]];
  for (const item of others) {
    const longer = [...rows[rows.length - 1], span(` ${item}`)];
    if (lineWidth(longer) <= width - lineWidth(HANGING)) rows[rows.length - 1] = longer;
    else rows.push([span(item)]);
  }
  return rows.flatMap((row, index) => wrap(row, width, index === 0 ? [] : HANGING, HANGING));
}

function listArtifacts(artifacts: string[]): string {
  if (artifacts.length <= LISTED_ARTIFACTS + 1) return artifacts.join(", ") || "none";
  return listSome(artifacts, LISTED_ARTIFACTS);
}
