import { type Finding, formatFinding } from "../../contracts/contract.ts";
import { criteriaEntries, survivorLine } from "../../evidence/evidence.ts";
import { type Flag, isLowFlag } from "../../evidence/report.ts";
import type { Panel, Waiting } from "../../run/panel.ts";
import type { RunStatus } from "../../run/status.ts";
import { count, formatDuration, listSome } from "../../text/format.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import { clip, fit, gap, type Line, lineWidth, rule, span, widest } from "../lines/line.ts";
import { paint, type Theme } from "../lines/paint.ts";
import { quote, wrap, wrapCopyable } from "../lines/wrap.ts";
import { choiceLines, reviewWords } from "./choices.ts";

const NARROWEST = 60;
const WIDEST = 100;
/** The columns that a panel's borders and margins take. */
export const PANEL_EDGES = 6;
const LISTED_ARTIFACTS = 6;
const LISTED_FINDINGS = 20;
const QUOTED_STEPS = 3;
const QUOTED_ROWS = 3;
const LISTED_ALERTS = 3;
const OBSTACLE_ROWS = 5;
/** What a screen of 24 rows leaves beside its header, the box's own rows, the choices and the keys. */
const BODY_ROWS = 14;
const LONGEST = 500;
const UNKNOWN = /, (tokens|cost) unknown/g;
const HANGING = [gap(2)];

const CONFIDENCE = {
  high: { icon: "🟢", word: "High", style: "good" },
  medium: { icon: "🟡", word: "Medium", style: "warning" },
  low: { icon: "🔴", word: "Low", style: "bad" },
} as const;

/** The boxed panel and its four choices. What the box has no room for is printed above it, unwrapped so that it can be copied. */
export function renderCheckpoint(waiting: Waiting, theme: Theme): string[] {
  const choices = choiceLines(waiting, theme.width, theme.ascii).map((line) => clip(line, theme.width));
  return [...renderPanel(waiting, theme), ...paint(choices, theme)];
}

/** The same without choices. */
export function renderPanel(shown: Pick<Waiting, "checkpoint" | "panel">, theme: Theme): string[] {
  const room = Math.min(theme.width, WIDEST) - PANEL_EDGES;
  const title = panelTitle(shown, room, theme.ascii);
  const { body, cut } = layOut(shown.panel, room, theme.ascii, "above");
  const width = Math.min(theme.width, Math.max(NARROWEST, widest([...title, ...body]) + PANEL_EDGES));
  const { criteria, survivors = [] } = shown.panel;
  const above = [
    ...criteriaEntries(criteria).map(({ text, is }) => ({
      text,
      lead: [is === "good" ? span("✓ ", "good") : span("✗ ", "bad")],
    })),
    ...survivors.map((it) => ({ text: survivorLine(it), lead: [span("· ", "faint")] })),
    ...cut,
  ].flatMap(({ text, lead }) => sentenceLines(text, Infinity, lead));
  return paint([...above, ...doubleBox(title, body, width)], theme);
}

/** The panel's heading, wrapped to `width`. */
export function panelTitle(
  { checkpoint, panel }: Pick<Waiting, "checkpoint" | "panel">,
  width: number,
  ascii: boolean,
): Line[] {
  return wrap([span(`CHECKPOINT ${checkpoint} — ${panel.title}`, "strong")], width, ascii ? [] : [span("📋"), gap(1)]);
}

/** The panel's lines. At 80 columns they fit a screen of 24 rows, and `f` shows what they leave out. */
export function panelBody(panel: Panel, width: number, ascii: boolean): Line[] {
  return layOut(panel, width, ascii, "f shows all").body;
}

/** A row or an alert. It gets one line, unless it has more `rows`. */
interface Entry {
  lead: Line;
  text: string;
  rows?: number;
}

/**
 * Always in the same order: the four rows that every panel has, the commit, the worst alerts, and then as much as there
 * is room for. `cut` has what is not shown whole, and `where` says where to find that.
 */
function layOut(panel: Panel, width: number, ascii: boolean, where: string): { body: Line[]; cut: Entry[] } {
  const cut: Entry[] = [];
  const within = (entry: Entry, lines: Line[]): Line[] => {
    const { rows = 1 } = entry;
    if (lines.length <= rows && widest(lines) <= width) return lines;
    cut.push(entry);
    const last = rows === 1
      ? [...entry.lead, span(oneLine(entry.text, LONGEST))]
      : lines[Math.min(rows, lines.length) - 1];
    const kept = [
      ...lines.slice(0, Math.min(rows, lines.length) - 1),
      lines.length > rows ? [...last, span(" …")] : last,
    ];
    return kept.map((line) => clip(line, width));
  };
  const entryOf = ({ label, value }: Panel["rows"][number]): Entry => ({
    lead: [span(`${label}: `, "strong")],
    text: value,
  });
  const row = (label: string, value: string, rows = 1): Line[] =>
    within({ ...entryOf({ label, value }), rows }, rowLines(label, value, width));
  const [metrics, ...others] = panel.rows.map((it) => ({ ...it, value: it.value.replace(UNKNOWN, "") }));
  const { reasons } = panel.confidence;
  const alerts = alertsOf(panel);
  const body = [
    ...row("Artifacts", listFiles(panel.changed?.length ? panel.changed : panel.artifacts, width)),
    ...metrics ? row(metrics.label, metrics.value, 3) : [],
    ...within(
      { ...entryOf({ label: "Reasons", value: reasons.join(", ") }), rows: 2 },
      confidenceLines(panel.confidence, width, ascii),
    ),
    ...row("Duration", describeDuration(panel)),
    ...others.filter(({ label }) => label === "Commit").flatMap(({ label, value }) => row(label, value)),
  ];
  const shown = alerts.slice(0, panel.blocked ? 1 : LISTED_ALERTS);
  body.push(...shown.flatMap((alert) => within(alert, sentenceLines(alert.text, width, alert.lead))));
  const hidden = alerts.slice(shown.length);
  if (hidden.length > 0) body.push(clip([span(`  and ${hidden.length} more (${where})`, "warning")], width));
  cut.push(...hidden);
  for (const other of others.filter(({ label }) => label !== "Commit")) {
    if (body.length < BODY_ROWS && other.label !== "Test command") body.push(...row(other.label, other.value));
    else cut.push(entryOf(other));
  }
  for (const words of (panel.last_words ?? []).slice(-QUOTED_STEPS)) {
    const lines = lastWordsLines(words, width);
    if (body.length + lines.length <= BODY_ROWS) body.push(...lines);
  }
  return { body, cut };
}

/** The header has the time of the whole run, so a panel that is about less than that gives both. */
function describeDuration({ duration_ms, total_ms = duration_ms }: Panel): string {
  const [own, total] = [duration_ms, total_ms].map(formatDuration);
  return own === total || total_ms < duration_ms ? own : `${own} for these steps, ${total} for the whole run`;
}

/** All that the person must read, the worst first. */
function alertsOf({ flags, notes, findings, confidence, blocked }: Panel): Entry[] {
  const ofFlags = (chosen: (flag: Flag) => boolean): Entry[] => {
    const groups = [...Map.groupBy(flags.filter(chosen), ({ kind }) => kind).values()];
    // One of each kind comes first, so that no kind can push another out of sight.
    return [...groups.map(([first]) => first), ...groups.flatMap((same) => same.slice(1))]
      .map((flag) => ({ lead: flagMark(flag), text: oneLine(describeFlag(flag), LONGEST) }));
  };
  const ofNotes = notes.map((text) => ({ lead: [span("! ", "warning")], text }));
  const obstacle = ofNotes.filter(({ text }) => blocked && text.startsWith("Nothing was merged"));
  const sentences = ofNotes.filter((note) => !obstacle.includes(note));
  const milder = [
    ...ofFlags((flag) => !isLowFlag(flag) && flag.kind !== "concern"),
    ...ofFlags(({ kind }) => kind === "concern"),
  ];
  const untold = findings.length - LISTED_FINDINGS;
  return [
    ...obstacle.map((note) => ({ ...note, rows: OBSTACLE_ROWS })),
    ...findings.slice(0, LISTED_FINDINGS).map((finding) => ({
      lead: [span("✗ ", "bad")],
      text: formatFinding(finding),
    })),
    ...untold > 0 ? [{ lead: [gap(2)], text: `and ${count(untold, "more finding")}` }] : [],
    ...ofFlags(isLowFlag),
    // Where confidence is Low and no flag says why, the notes do.
    ...confidence.level === "low" && !flags.some(isLowFlag) ? [...sentences, ...milder] : [...milder, ...sentences],
  ];
}

/** Text of several lines, wrapped to `width` but for its paths and commands. */
function sentenceLines(text: string, width: number, lead: Line = []): Line[] {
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

/** A labelled list, broken between its items where it can be, so that "project tests 3 of 3 (2 before)" stays on one row. */
function rowLines(label: string, value: string, width: number): Line[] {
  const title = span(`${label}: `, "strong");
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

/** A flag's message, after its place unless the message names that itself. */
export function describeFlag({ path, line, message }: Flag): string {
  const isNamed = message.split(/[\s`'"():,]+/).some((word) => word.replace(/\.$/, "") === path) ||
    message.startsWith(path);
  return isNamed ? message : `${path}${line ? `:${line}` : ""}: ${message}`;
}

/** What stands before a flag: red for one that makes confidence Low. */
export function flagMark(flag: Flag): Line {
  return [span("! ", isLowFlag(flag) ? "bad" : "warning")];
}

/** One sentence on how a run that is neither running nor waiting came to rest. */
export function outcomeTitle({ status, failure, run_id }: RunStatus): string {
  if (status === "failed" && failure?.step) return `Run ${run_id} failed at step ${failure.step}`;
  return `Run ${run_id} ${status === "failed" ? "failed" : `was ${status}`}`;
}

/** What the person should know of such a run, wrapped to `width`, with at most `findings` findings. */
export function outcomeBody(state: RunStatus, width: number, findings: number = Infinity): Line[] {
  const { status, failure, delivery, repository, last_commit } = state;
  const say = (text: string): Line[] => sentenceLines(text, width);
  const pushed = delivery.remote ? ` and pushed to ${delivery.remote}` : "";
  if (status === "delivered" && delivery.branch) {
    const again = `To revise it after others have reviewed it: gatehouse ${reviewWords(delivery.branch, state)}`;
    return say(`Committed to ${delivery.branch} as ${delivery.commit}${pushed}.\n${again}`);
  }
  if (status === "delivered" && delivery.commit) {
    return say(
      `${repository.review ? "Committed to" : "Merged into"} ${repository.branch} as ${delivery.commit}${pushed}.`,
    );
  }
  if (status === "delivered") {
    if (delivery.no_commit) return say("Nothing was committed.");
    return say(
      repository.review ? `Approved${pushed}. There was nothing new to commit.` : "There was nothing to merge.",
    );
  }
  if (status === "aborted" || status === "rejected") {
    const recovery = `Until git collects it, the work is in commit ${last_commit}.`;
    return say(`Nothing was merged.${last_commit ? `\n${recovery}` : ""}`);
  }
  if (status !== "failed" || !failure) return say("The engine is not running. All work so far is kept.");
  const words = lastLines(failure.last_words, 12).trim();
  return [
    ...say(failure.message),
    ...(failure.findings.length > 0 ? [[], ...findingLines(failure.findings, width, findings)] : []),
    ...(words === "" ? [] : [[], [span("The agent's last words:", "strong")], ...quote(words, width)]),
  ];
}
