import { type Target, wholeFile } from "../../store/review/comment.ts";
import { bareLines } from "../../store/review/comments.ts";
import type { LineChange } from "../../text/line_changes.ts";
import { selection } from "../reader/reader.ts";
import { Content, CONTEXT } from "./content.ts";
import { currentFile, currentRow, type Drop, type Review, type Writing } from "./model.ts";
import type { Note } from "./notes.ts";
import type { Spot } from "./row.ts";

type Code = Extract<Spot, { is: "code" }>;

/** What a comment on the selected lines would be about. Where no line is selected, that is the cursor's file. */
export function selectedTarget(review: Review): Pick<Writing, "target" | "seen"> {
  const { subject } = review;
  const target = wholeFile(currentRow(review).path);
  if (subject.is === "artifact") {
    const ranges = selectedSpots(review).flatMap((spot) => spot.is === "text" ? [spot.lines] : []);
    if (ranges.length === 0) return { target, seen: subject.text };
    const range = { first: ranges[0].first, last: ranges[ranges.length - 1].last };
    return {
      target: { ...target, range, quote: bareLines(subject.text).slice(range.first - 1, range.last) },
      seen: subject.text,
    };
  }
  const content = currentFile(review)?.content;
  if (!(content instanceof Content)) return { target };
  const code = selectedCode(review);
  return { target: code.length === 0 ? target : { ...target, ...aboutCode(code, content) }, seen: content.diff.after };
}

/** What `x` would take back: the selected lines, the hunk under the cursor, or on its heading the whole file. */
export function selectedDrop(review: Review): Drop | null {
  const view = currentFile(review);
  if (!view) return null;
  const { file, content } = view;
  const { spot, line } = currentRow(review);
  const isRange = isSelecting(review);
  if (!isRange && spot.is === "file") return { file, changes: null };
  if (!(content instanceof Content)) return null;
  if (isRange) {
    const changes = [...Map.groupBy(selectedCode(review), ({ change }) => change)]
      .flatMap(([change, code]) => change ? [partOf(change, code)] : []);
    return changes.length > 0 ? { file, changes } : null;
  }
  if (spot.is !== "code") return null;
  const change = spot.change ??
    content.diff.changes.find(({ newStart, newEnd }) => line > newStart - CONTEXT && line <= newEnd + CONTEXT);
  if (!change) return null;
  return { file, changes: file.before && file.after ? content.hunk(change) : null };
}

/** Whether the selection reaches into a second file. */
export function spansFiles({ reader, rows }: Review): boolean {
  const [first, last] = selection(reader) ?? [0, 0];
  return rows[first].path !== rows[last].path;
}

/** Whether a range has been started. */
export function isSelecting({ reader }: Review): boolean {
  return reader.anchor !== null;
}

/** The review without its range. */
export function letGo(review: Review): Review {
  return { ...review, reader: { ...review.reader, anchor: null } };
}

/** The note under the cursor, unless a range is selected. */
export function noteAt(review: Review): Note | null {
  const { spot } = currentRow(review);
  return spot.is === "note" && !isSelecting(review) ? spot.note : null;
}

function selectedSpots({ reader, rows }: Review): Spot[] {
  const [first, last] = selection(reader) ?? [0, 0];
  return rows.slice(first, last + 1).map(({ spot }) => spot);
}

function selectedCode(review: Review): Code[] {
  return selectedSpots(review).filter((spot) => spot.is === "code");
}

function aboutCode(code: readonly Code[], { before, after }: Content): Pick<Target, "range" | "removed" | "quote"> {
  const bare = (line: string): string => line.replace(/\r$/, "");
  const kept = code.flatMap(({ now }) => now ?? []);
  const range = kept.length > 0 ? { first: kept[0], last: kept[kept.length - 1] } : null;
  if (range && kept.length === code.length) {
    return { range, removed: null, quote: after.lines.slice(range.first - 1, range.last).map(bare) };
  }
  const quote = code.map(({ old, now, change }) =>
    bare(now === null ? `-${before.lines[(old ?? 1) - 1]}` : `${change ? "+" : " "}${after.lines[now - 1]}`)
  );
  if (range) return { range, removed: null, quote };
  const { newStart = 0, newEnd = 0 } = code[0].change ?? {};
  const line = Math.max(1, newEnd > newStart ? newStart + 1 : newStart);
  return {
    range: after.lines.length > 0 ? { first: line, last: line } : null,
    removed: { first: code[0].old ?? 1, last: code[code.length - 1].old ?? 1 },
    quote,
  };
}

/** The part of a change that these of its lines make up. */
function partOf(change: LineChange, code: readonly Code[]): LineChange {
  const extent = (lines: number[], otherwise: number): [number, number] =>
    lines.length > 0 ? [lines[0] - 1, lines[lines.length - 1]] : [otherwise, otherwise];
  const [oldStart, oldEnd] = extent(code.flatMap(({ old }) => old ?? []), change.oldStart);
  const [newStart, newEnd] = extent(code.flatMap(({ now }) => now ?? []), change.newStart);
  return { oldStart, oldEnd, newStart, newEnd };
}
