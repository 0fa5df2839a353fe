import { cursorRow, nearestText, pointAt } from "../reader/cursor.ts";
import { openReader, type Reading, showBlock } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import { findBlocks } from "../reader/search.ts";
import { isAtEnd } from "../widgets/blocks.ts";
import { composeArtifact, type Composed, composeDiff } from "./compose.ts";
import type { FileView } from "./file_view.ts";
import { currentRow, type Review } from "./model.ts";
import type { Row } from "./row.ts";

/** What a review is made from. */
export type Makings = Pick<Review, "subject" | "notes" | "area" | "split">;

/** From this width on, a diff is side by side unless the person has said otherwise. */
const ROOM_FOR_TWO = 160;

/** A review with its cursor at `place`, or else at the start. */
export function openReview(
  makings: Makings & Pick<Review, "may">,
  tabs: readonly string[],
  tab: number,
  place?: { path: string; line: number },
): Review {
  const document = compose(makings);
  const reader = { ...openReader(document, tabs, tab), cursor: nearestText(document.blocks, 0) };
  const review = { ...makings, rows: document.blocks, reader, writing: null, shelved: null };
  const index = place ? rowAt(document.blocks, place.path, place.line) : -1;
  if (index < 0) return review;
  const reading = readingOf(review);
  return { ...review, reader: showBlock(reading, index, place?.line === 0 ? 0 : reading.viewport.height >> 1) };
}

/** The review made anew with these changes. The cursor stays on the same text, at the same height on the screen. */
export function arranged(old: Review, changes: Partial<Makings>): Review {
  const document = compose({ ...old, ...changes });
  const { blocks } = document;
  const { reader, rows } = old;
  const here = currentRow(old);
  const cursor = reader.cursor ?? 0;
  const within = reader.top.block === cursor ? reader.top.row : 0;
  // Whoever has gone to the very end while the last file was being read wants the end of that file.
  const wantsEnd = here.spot.is === "loading" && isAtEnd(rows, reader.top, readingOf(old).viewport);
  const found = wantsEnd
    ? blocks.findLastIndex(({ path, spacer }) => path === here.path && !spacer)
    : sameRow(here, blocks);
  const nextFile = (): number =>
    document.sections[reader.document.sections.findLastIndex((it) => it.block <= cursor)]?.block;
  const index = found >= 0 ? found : nextFile() ?? Math.min(cursor, blocks.length - 1);

  const anchor = reader.anchor === null ? -1 : sameRow(rows[reader.anchor], blocks);
  const search = reader.search && { ...reader.search, blocks: findBlocks(blocks, reader.search.query) };
  const next = {
    ...old,
    ...changes,
    rows: blocks,
    reader: { ...reader, document, search, anchor: anchor < 0 ? null : anchor },
  };
  const reading = readingOf(next);
  if (blocks[index] === here && within > 0) return { ...next, reader: showBlock(reading, index, 0, within) };
  const height = wantsEnd
    ? reading.viewport.height
    : cursorRow(rows, { cursor, top: reader.top }, readingOf(old).viewport);
  const shown = showBlock(reading, index, height);
  const kept = height === 0 ? {} : pointAt(blocks, shown.top, shown.cursor ?? 0, reading.viewport);
  return { ...next, reader: { ...shown, ...kept } };
}

/** The review with each of its diff's files passed through `change`. */
export function withFiles(review: Review, change: (view: FileView, index: number) => FileView): Review {
  const { subject } = review;
  return subject.is === "diff"
    ? arranged(review, { subject: { ...subject, files: subject.files.map(change) } })
    : review;
}

/** The review's reader, with the room that its text has. */
export function readingOf({ reader, area }: Pick<Review, "reader" | "area">): Reading {
  return { reader, viewport: readerViewport(reader, area) };
}

/** Whether the old file stands beside the new one. */
export function isSplit({ split, area }: Pick<Review, "split" | "area">): boolean {
  return split ?? area.width >= ROOM_FOR_TWO;
}

function compose(makings: Makings): Composed {
  const { subject, notes } = makings;
  return subject.is === "diff"
    ? composeDiff(subject, subject.foreign ? [] : notes, isSplit(makings))
    : composeArtifact(subject, notes);
}

/** The index among `rows` of what `row` showed, or of what is nearest to it in its file; -1 if that file is gone. */
function sameRow(row: Row, rows: readonly Row[]): number {
  const { path, line, spot } = row;
  const isSame = (other: Row): boolean => {
    if (other.path !== path) return false;
    const its = other.spot;
    if (spot.is === "note") return its.is === "note" && its.note.key === spot.note.key;
    return spot.is === "code" && its.is === "code" && spot.now === null && its.old === spot.old;
  };
  const itself = rows.indexOf(row);
  const same = itself >= 0 ? itself : rows.findIndex(isSame);
  return same >= 0 || path === null ? same : rowAt(rows, path, line);
}

/** The index of the row that shows a line of a file, or else of the last one before it; -1 without that file. */
function rowAt(rows: readonly Row[], path: string, line: number): number {
  let best = -1;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (row.path !== path || row.spacer || row.spot.is === "note") continue;
    if (best < 0 || (row.line <= line && row.line > rows[best].line)) best = index;
  }
  return best;
}
