import { type Finding, formatFinding } from "../../contracts/contract.ts";
import { type Flag, isLowFlag } from "../../evidence/report.ts";
import type { Panel, Waiting } from "../../run/panel.ts";
import type { RunStatus } from "../../run/status.ts";
import { count, formatDuration, listSome } from "../../text/format.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import { clip, fit, gap, type Line, lineWidth, rule, span, widest } from "../lines/line.ts";
import { paint, type Theme } from "../lines/paint.ts";
import { quote, wrap, wrapCopyable } from "../lines/wrap.ts";
import { choiceLines } from "./choices.ts";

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
 * read, and last what a small screen may scroll out of sight. Only a path or a command makes a line wider than `width`.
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

/** The most flags of one kind that are listed, so that they cannot push other kinds out of sight. */
const LISTED = 3;
const LISTED_CONCERNS = 8;
const LONGEST = 500;

/** The flags as a panel lists them, kind by kind. */
function flagLines(flags: readonly Flag[], width: number): Line[] {
  return [...Map.groupBy(flags, ({ kind }) => kind)].flatMap(([kind, same]) => {
    const most = kind === "concern" ? LISTED_CONCERNS : LISTED;
    const shown = same.length > most + 1 ? same.slice(0, most) : same;
    const rest = `  and ${count(same.length - shown.length, `more ${kind} flag`)}`;
    return [
      ...shown.flatMap((flag) => wrapCopyable([span(oneLine(describeFlag(flag), LONGEST))], width, flagMark(flag))),
      ...shown.length < same.length ? wrapCopyable([span(rest, "faint")], width) : [],
    ];
  });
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
  if (status === "delivered" && delivery.branch) {
    const pushed = delivery.remote ? ` and pushed to ${delivery.remote}` : "";
    return say(`Committed to ${delivery.branch} as ${delivery.commit}${pushed}.`);
  }
  if (status === "delivered") {
    return say(
      delivery.commit ? `Merged into ${repository.branch} as ${delivery.commit}.` : "There was nothing to merge.",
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
