import type { LineRange } from "../../store/review/anchor.ts";
import { count } from "../../text/format.ts";
import { clip, gap, joinLines, type Line, lineWidth, rule, span } from "../lines/line.ts";
import { paragraph } from "../reader/document.ts";
import { BLANK, type Block, block } from "../widgets/blocks.ts";
import { shortPath } from "../widgets/frame.ts";
import { CodeRow, gutterWidth, type Listing } from "./code_row.ts";
import { Content, CONTEXT } from "./content.ts";
import { describeFile, type FileView } from "./file_view.ts";
import { noteRow } from "./note_row.ts";
import type { Note } from "./notes.ts";
import { fileRow, type Row } from "./row.ts";

/** How a diff is drawn. */
export interface Manner {
  split: boolean;
  /** The diff is what changed after the last comments were sent. */
  changeInView: boolean;
}

/** So few hidden lines are shown instead of being announced. */
const LEAST_GAP = 2;
/** A file that is still being read fills any screen, so that what follows it does not flash by. */
const LOADING: Block = block("", () => [[span("    Reading…", "faint")], ...Array<Line>(120).fill([])]);

/** One file of a diff: its heading, then its changed lines and those around them, with its notes at their places. */
export function fileRows(view: FileView, notes: readonly Note[], { split, changeInView }: Manner): Row[] {
  const { file: { path, before, after }, content, folded } = view;
  const heading = fileRow(path, block(path, (width) => [headingLine(view, width)]));
  const underHeading = (notes: readonly Note[]): Row[] =>
    notes.map((it) => noteRow(it, { under: "file", changeInView }));
  if (folded) return [heading, ...underHeading(notes)];
  if (content === null) {
    return [heading, ...underHeading(notes), { ...fileRow(path, LOADING), spot: { is: "loading" } }];
  }
  if (!(content instanceof Content)) {
    const remark = fileRow(path, paragraph([span(content, "faint")], [gap(4)]));
    return [heading, ...underHeading(notes), remark, fileRow(path, BLANK)];
  }

  const wanted = [...view.opened, ...notes.flatMap(({ range }) => range ? [widened(range, CONTEXT)] : [])];
  const rows = codeRows({ path, content, split: split && before !== null && after !== null }, wanted);
  const placed = notes.map((note) => ({ note, after: rowOf(note, rows, content) }));
  for (const { note, after } of placed.toSorted((a, b) => a.after - b.after).reverse()) {
    rows.splice(after + 1, 0, noteRow(note, { under: after < 0 ? "file" : "lines", changeInView }));
  }
  return [heading].concat(rows, fileRow(path, BLANK));
}

/** A file's added and removed lines, as "+3 -1". */
export function countsLine({ counts }: FileView): Line {
  const { added = 0, removed = 0 } = counts ?? {};
  return joinLines(
    [added > 0 ? [span(`+${added}`, "good")] : [], removed > 0 ? [span(`-${removed}`, "bad")] : []],
    gap(1),
  );
}

function headingLine(view: FileView, width: number): Line {
  const style = view.read ? "faint" : "accent";
  const state = view.read ? [gap(1), span("✓ read", "good")] : view.folded ? [gap(1), span("folded", "faint")] : [];
  const end = state.length > 0 ? [...state, span(" ━━", style)] : [];
  const counts = countsLine(view);
  const name = shortPath(view.file.path, width - lineWidth([...end, ...counts]) - 8);
  const facts = describeFile(view).join(" · ");
  const parts = [[span(name, view.read ? "plain" : "heading")], counts, facts ? [span(facts, "faint")] : []];
  const start = clip([span("━━ ", style), ...joinLines(parts, gap(2)), gap(1)], width - lineWidth(end));
  return [...start, rule("━", width - lineWidth([...start, ...end]), style), ...end];
}

function codeRows(listing: Listing, wanted: readonly LineRange[]): Row[] {
  const { content, split } = listing;
  const rows: Row[] = [];
  const ordered = wanted.toSorted((a, b) => a.first - b.first);
  let [old, now] = [0, 0];

  /** Adds the unchanged lines up to `last`. `near` has those that the changes around them bring into view. */
  const addUnchanged = (last: number, near: LineRange[], heading: string): void => {
    const own = [...near, ...ordered.filter((range) => range.last > now && range.first <= last)];
    for (const range of [...own.sort((a, b) => a.first - b.first), { first: last + 1, last }]) {
      const hidden = Math.min(range.first - 1, last) - now;
      if (hidden >= LEAST_GAP) {
        // The function that the next change is in is named only if its own line is not about to be shown.
        const isNamed = range.last >= last &&
          !content.after.lines.slice(now + hidden, last).some((line) => line.startsWith(heading));
        rows.push(gapRow(listing, { first: now + 1, last: now + hidden }, isNamed ? heading : ""));
        [old, now] = [old + hidden, now + hidden];
      }
      while (now < Math.min(range.last, last)) rows.push(new CodeRow(listing, ++old, ++now, null));
    }
  };
  const afterChange = (): LineRange[] => old + now > 0 ? [{ first: now + 1, last: now + CONTEXT }] : [];

  for (const change of content.diff.changes) {
    const { oldEnd, newStart, newEnd, heading = "" } = change;
    addUnchanged(newStart, [...afterChange(), { first: newStart - CONTEXT + 1, last: newStart }], heading);
    while (old < oldEnd) rows.push(new CodeRow(listing, ++old, split && now < newEnd ? ++now : null, change));
    while (now < newEnd) rows.push(new CodeRow(listing, null, ++now, change));
  }
  addUnchanged(content.after.lines.length, afterChange(), "");
  return rows;
}

function gapRow({ path, content }: Listing, hidden: LineRange, heading: string): Row {
  const text = `   ${count(hidden.last - hidden.first + 1, "unchanged line")}`;
  const line = [
    span("···".padStart(gutterWidth(content)), "gutter"),
    span(text, "faint"),
    gap(2),
    span(heading, "comment"),
  ];
  return { ...block("", (width) => [clip(line, width)]), path, line: hidden.first, spot: { is: "gap", hidden } };
}

/** The index of the row under which a note stands; -1 for the file's heading. */
function rowOf({ range, comment }: Note, rows: readonly Row[], content: Content): number {
  const removed = comment?.removed?.last;
  const isQuoted = removed !== undefined &&
    comment?.quote.at(-1) === `-${content.before.lines[removed - 1]?.replace(/\r$/, "")}`;
  const onRemoved = isQuoted ? rows.findIndex(({ spot }) => spot.is === "code" && spot.old === removed) : -1;
  if (onRemoved >= 0 || range === null) return onRemoved;
  return rows.findIndex((row) => row.line === range.last && row.spot.is === "code" && row.spot.now !== null);
}

function widened({ first, last }: LineRange, by: number): LineRange {
  return { first: first - by, last: last + by };
}
