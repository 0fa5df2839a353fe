import { type Finding, formatFinding } from "../../contracts/contract.ts";
import type { Panel, Waiting } from "../../run/panel.ts";
import { count, formatDuration, listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { wrapCopyable } from "../lines/copyable.ts";
import { clip, fit, gap, type Line, lineWidth, rule, span, widest } from "../lines/line.ts";
import { paint } from "../lines/paint.ts";
import type { Theme } from "../lines/theme.ts";
import { wrap } from "../lines/wrap.ts";
import { choiceLines } from "./choices.ts";
import { flagLines } from "./flags.ts";

const NARROWEST = 60;
const WIDEST = 100;
/** The columns that a panel's borders and margins take. */
export const PANEL_EDGES = 6;
const LISTED_ARTIFACTS = 6;
const LISTED_FINDINGS = 20;
const QUOTED_STEPS = 3;
const QUOTED_ROWS = 3;
const HANGING = [gap(2)];

const CONFIDENCE = {
  high: { icon: "🟢", word: "High", style: "good" },
  medium: { icon: "🟡", word: "Medium", style: "warning" },
  low: { icon: "🔴", word: "Low", style: "bad" },
} as const;

/**
 * The boxed panel and its four choices. The box grows with its content, as far as the theme's width allows. A path or a
 * command that is longer still is left for the terminal to wrap, so that it can be copied.
 */
export function renderCheckpoint(waiting: Waiting, theme: Theme): string[] {
  const room = Math.min(theme.width, WIDEST) - PANEL_EDGES;
  const title = panelTitle(waiting, room, theme.ascii);
  const body = panelBody(waiting.panel, room, theme.ascii);
  const boxed = widest([...title, ...body].filter((line) => lineWidth(line) <= room));
  const width = Math.min(theme.width, Math.max(NARROWEST, boxed + PANEL_EDGES));
  const choices = choiceLines(waiting, theme.width, theme.ascii).map((line) => clip(line, theme.width));
  return paint([...doubleBox(title, body, width), ...choices], theme);
}

/** The panel's heading, wrapped to `width`. */
export function panelTitle({ checkpoint, panel }: Waiting, width: number, ascii: boolean): Line[] {
  return wrap([span(`CHECKPOINT ${checkpoint} — ${panel.title}`, "strong")], width, ascii ? [] : [span("📋"), gap(1)]);
}

/**
 * The panel's lines, always in the same order: the four rows that every panel has, the commit, what the person must
 * read, and last the rows and words that may wait below the edge of a small screen. Only a path or a command makes a line wider than `width`.
 */
export function panelBody(panel: Panel, width: number, ascii: boolean): Line[] {
  const [metrics, ...others] = panel.rows;
  const draw = (rows: Panel["rows"]): Line[] => rows.flatMap(({ label, value }) => rowLines(label, value, width));
  return [
    ...rowLines("Artifacts", listFiles(panel.changed?.length ? panel.changed : panel.artifacts, width), width),
    ...draw(metrics ? [metrics] : []),
    ...confidenceLines(panel.confidence, width, ascii),
    ...rowLines("Duration", formatDuration(panel.duration_ms), width),
    ...draw(others.filter(({ label }) => label === "Commit")),
    ...flagLines(panel.flags, width),
    ...panel.notes.flatMap((note) => sentenceLines(note, width, [span("! ", "warning")])),
    ...findingLines(panel.findings, width, LISTED_FINDINGS),
    ...draw(others.filter(({ label }) => label !== "Commit")),
    ...(panel.last_words ?? []).slice(-QUOTED_STEPS).flatMap((words) => lastWordsLines(words, width)),
  ];
}

/** Text of several lines, wrapped to `width` but for its paths and commands. */
export function sentenceLines(text: string, width: number, lead: Line = []): Line[] {
  const hanging = [gap(lineWidth(lead))];
  return text.split("\n").flatMap((row, index) => wrapCopyable([span(row)], width, index === 0 ? lead : hanging));
}

/** The first `limit` findings, each marked and wrapped to `width`, and how many are left out. */
export function findingLines(findings: readonly Finding[], width: number, limit: number = Infinity): Line[] {
  const lines = findings.slice(0, limit).flatMap((finding) =>
    sentenceLines(formatFinding(finding), width, [span("✗ ", "bad")])
  );
  if (findings.length <= limit) return lines;
  return [...lines, [span(`  and ${count(findings.length - limit, "more finding")}`, "faint")]];
}

/**
 * A double-lined box of `width` columns, with a rule between its title and its body. A line that is too wide for it is
 * drawn without the sides.
 */
export function doubleBox(title: Line[], body: Line[], width: number, style: "accent" | "bad" = "accent"): Line[] {
  const edge = (left: string, right: string): Line => [span(left + rule("═", width - 2).text + right, style)];
  const side = span("║", style);
  const row = (line: Line): Line =>
    lineWidth(line) > width - PANEL_EDGES ? line : [side, gap(2), ...fit(line, width - PANEL_EDGES), gap(2), side];
  return [edge("╔", "╗"), ...title.map(row), edge("╠", "╣"), ...body.map(row), edge("╚", "╝")];
}

function confidenceLines({ level, reasons }: Panel["confidence"], width: number, ascii: boolean): Line[] {
  const { icon, word, style } = CONFIDENCE[level];
  const why = span(reasons.length > 0 ? ` (${reasons.join(", ")})` : "");
  const line = [span("Confidence: ", "strong"), ...ascii ? [] : [span(icon), gap(1)], span(word, style), why];
  return wrapCopyable(line, width, [], HANGING, /\d+ \w+/);
}

/** A labelled list, broken between its items where it can be, so that "open 3 of 3 (2 before)" stays on one row. */
function rowLines(label: string, value: string, width: number): Line[] {
  const title = span(`${label}: `, "strong");
  if (/\bcommand$/.test(label)) return wrapCopyable([title, span(value)], width, [], HANGING, /(?<=: ).+/);
  const [first, ...others] = value.split(/(?<=,) | (?=· )/);
  const rows: Line[] = [[title, span(first)]];
  for (const item of others) {
    const longer = [...rows[rows.length - 1], span(` ${item}`)];
    if (lineWidth(longer) <= width - lineWidth(HANGING)) rows[rows.length - 1] = longer;
    else rows.push([span(item)]);
  }
  return rows.flatMap((row, index) => wrapCopyable(row, width, index === 0 ? [] : HANGING, HANGING));
}

/** As many names as fit on one row, and at least one. */
function listFiles(paths: string[], width: number): string {
  const fits = (most: number): boolean => lineWidth([...HANGING, span(`Artifacts: ${listSome(paths, most)}`)]) <= width;
  let most = Math.min(paths.length, LISTED_ARTIFACTS);
  while (most > 1 && !fits(most)) most--;
  return listSome(paths, most) || "none";
}

/** The start of what an agent said. The rest is among the findings and tests. */
function lastWordsLines({ step, text }: { step: string; text: string }, width: number): Line[] {
  const bar = [span("│ ", "faint")];
  const rows = wrap([span(`${step} said: ${oneLine(text, 600)}`, "faint")], width, bar, bar);
  if (rows.length <= QUOTED_ROWS) return rows;
  return [...rows.slice(0, QUOTED_ROWS - 1), clip([...rows[QUOTED_ROWS - 1], span(" …", "faint")], width)];
}
