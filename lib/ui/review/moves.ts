import type { LineRange } from "../../store/review/anchor.ts";
import { jumpTo, showBlock } from "../reader/reader.ts";
import { readingOf, withFiles } from "./arrange.ts";
import { type FileView, versionOf } from "./file_view.ts";
import { currentFile, currentRow, type Review, type ReviewUpdate } from "./model.ts";
import type { Row } from "./row.ts";

/** The lines that one key brings into view at each end of a gap. */
const MORE_CONTEXT = 10;

/** Whether a row is something to answer: a note, or an open question. */
export function isStop({ spot }: Row): boolean {
  return spot.is === "note" || (spot.is === "text" && spot.question);
}

/** The cursor on the next or previous note or open question, going round at the ends. */
export function toNote(review: Review, by: number): ReviewUpdate {
  const { rows, reader } = review;
  for (let distance = 1; distance <= rows.length; distance++) {
    const index = ((reader.cursor ?? 0) + by * distance + rows.length) % rows.length;
    if (isStop(rows[index])) return { review: withCursor(review, index) };
  }
  return { review, told: "There is no flag, finding or comment here." };
}

/** The cursor on the first line of the next or previous change. */
export function toChange(review: Review, by: number): ReviewUpdate {
  const { rows, reader } = review;
  const changeAt = (index: number): unknown => {
    const { spot } = rows[index];
    return spot.is === "code" ? spot.change : spot.is === "note" && index > 0 ? changeAt(index - 1) : null;
  };
  for (let index = (reader.cursor ?? 0) + by; index > 0 && index < rows.length; index += by) {
    const starts = changeAt(index) && changeAt(index) !== changeAt(index - 1);
    if (starts || rows[index].spot.is === "loading") return { review: withCursor(review, index) };
  }
  return { review, told: `This is the ${by > 0 ? "last" : "first"} change.` };
}

/** The cursor on the note with that key, if it is shown. */
export function toKey(review: Review, key: string): Review {
  const index = review.rows.findIndex(({ spot }) => spot.is === "note" && spot.note.key === key);
  return index < 0 ? review : withCursor(review, index);
}

/** Marks the cursor's file as read, folds it and goes to the next one that is not; or takes the mark away. */
export function toggleRead(review: Review): ReviewUpdate {
  const view = currentFile(review);
  if (!view) return { review };
  const read = !view.read;
  const marked = changeFile(review, { read, folded: read });
  const effect = { type: "mark-read", path: view.file.path, version: read ? versionOf(view.file) : null } as const;
  if (!read || marked.subject.is !== "diff") return { review: marked, effect };
  const { files } = marked.subject;
  const here = files.findIndex(({ file }) => file === view.file);
  const unread = files.flatMap((other, index) => other.read ? [] : [index]);
  const next = unread.find((index) => index > here) ?? unread[0];
  if (next === undefined) return { review: marked, effect, told: "Every file is read. Esc goes back to the choices." };
  const reader = showBlock(readingOf(marked), marked.reader.document.sections[next].block, Number(next === here + 1));
  return { review: { ...marked, reader }, effect };
}

/** More unchanged lines: in the gap under the cursor, or else in the nearest gaps above and below it. */
export function widen(review: Review): Review {
  const { rows, reader } = review;
  const cursor = reader.cursor ?? 0;
  const { path, spot } = currentRow(review);
  const gapsOf = (part: readonly Row[]): LineRange[] =>
    part.flatMap((row) => row.path === path && row.spot.is === "gap" ? [row.spot.hidden] : []);
  const end = ({ last }: LineRange): LineRange => ({ first: last - MORE_CONTEXT + 1, last });
  const start = ({ first }: LineRange): LineRange => ({ first, last: first + MORE_CONTEXT - 1 });
  const hasLines = (index: number): boolean => rows[index]?.path === path && rows[index].line > 0;
  const more = spot.is === "gap"
    ? [
      ...hasLines(cursor - 1) || !hasLines(cursor + 1) ? [start(spot.hidden)] : [],
      ...hasLines(cursor + 1) ? [end(spot.hidden)] : [],
    ]
    : [...gapsOf(rows.slice(0, cursor)).slice(-1).map(end), ...gapsOf(rows.slice(cursor)).slice(0, 1).map(start)];
  const wider = changeFile(review, { opened: [...currentFile(review)?.opened ?? [], ...more], folded: false });
  if (spot.is !== "gap") return wider;
  // The cursor stays on what is left of the gap, so that the same key opens more of it.
  const rest = wider.rows.findIndex((row) =>
    row.path === path && row.spot.is === "gap" && row.line >= spot.hidden.first && row.line <= spot.hidden.last
  );
  return rest < 0 ? wider : withCursor(wider, rest);
}

/** The review with some fields of the cursor's file replaced. */
export function changeFile(review: Review, change: Partial<FileView>): Review {
  const current = currentFile(review);
  return withFiles(review, (view) => view === current ? { ...view, ...change } : view);
}

function withCursor(review: Review, index: number): Review {
  return { ...review, reader: jumpTo(readingOf(review), index) };
}
