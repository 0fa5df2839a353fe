import { type LineRange, type Target, wholeFile } from "../../store/comment.ts";
import { bareLines } from "../../store/comments.ts";
import type { LineChange } from "../../text/line_changes.ts";
import {
  cursorRow,
  findBlocks,
  jumpTo,
  nearestText,
  openReader,
  pointAt,
  selection,
  showBlock,
  type SizedReader,
} from "../reader/reader.ts";
import { readerViewport } from "../reader/view.ts";
import { isAtEnd } from "../widgets/blocks.ts";
import { Content, CONTEXT, type FileView, versionOf } from "./file_view.ts";
import {
  type CommentDraft,
  currentFile,
  currentRow,
  type Drop,
  type Note,
  type ReviewModel,
  type ReviewRow,
  type ReviewUpdate,
  type RowContent,
} from "./model.ts";
import { composeArtifact, composeDiff, type ReviewDocument } from "./view.ts";

/** What a review is made from. */
type ReviewInputs = Pick<ReviewModel, "subject" | "notes" | "area" | "split">;

/** From this width on, a diff is side by side unless the person has said otherwise. */
const ROOM_FOR_TWO = 160;

/** A review with its cursor at `place`, or else at the start. */
export function openReview(
  inputs: ReviewInputs & Pick<ReviewModel, "may">,
  tabs: readonly string[],
  tab: number,
  place?: { path: string; line: number },
): ReviewModel {
  const document = compose(inputs);
  const reader = { ...openReader(document, tabs, tab), cursor: nearestText(document.blocks, 0) };
  const review = { ...inputs, rows: document.blocks, reader, writing: null, cancelled: null };
  const index = place ? rowAt(document.blocks, place.path, place.line) : -1;
  if (index < 0) return review;
  const reading = readingOf(review);
  return { ...review, reader: showBlock(reading, index, place?.line === 0 ? 0 : reading.viewport.height >> 1) };
}

/** The review made anew with these changes. The cursor stays on the same text, at the same height on the screen. */
export function rebuild(old: ReviewModel, changes: Partial<ReviewInputs>): ReviewModel {
  const document = compose({ ...old, ...changes });
  const { blocks } = document;
  const { reader, rows } = old;
  const here = currentRow(old);
  const cursor = reader.cursor ?? 0;
  const within = reader.top.block === cursor ? reader.top.row : 0;
  // If the person jumped to the end while the last file was loading, stay at the end.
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
export function withFiles(review: ReviewModel, change: (view: FileView, index: number) => FileView): ReviewModel {
  const { subject } = review;
  return subject.is === "diff"
    ? rebuild(review, { subject: { ...subject, files: subject.files.map(change) } })
    : review;
}

/** The review's reader, with the room that its text has. */
export function readingOf({ reader, area }: Pick<ReviewModel, "reader" | "area">): SizedReader {
  return { reader, viewport: readerViewport(reader, area) };
}

/** Whether the old file stands beside the new one. */
export function isSplit({ split, area }: Pick<ReviewModel, "split" | "area">): boolean {
  return split ?? area.width >= ROOM_FOR_TWO;
}

function compose(inputs: ReviewInputs): ReviewDocument {
  const { subject, notes } = inputs;
  return subject.is === "diff"
    ? composeDiff(subject, subject.foreign ? [] : notes, isSplit(inputs))
    : composeArtifact(subject, notes);
}

/** The index among `rows` of what `row` showed, or of what is nearest to it in its file; -1 if that file is gone. */
function sameRow(row: ReviewRow, rows: readonly ReviewRow[]): number {
  const { path, line, spot } = row;
  const isSame = (other: ReviewRow): boolean => {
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
function rowAt(rows: readonly ReviewRow[], path: string, line: number): number {
  let best = -1;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (row.path !== path || row.spacer || row.spot.is === "note") continue;
    if (best < 0 || (row.line <= line && row.line > rows[best].line)) best = index;
  }
  return best;
}

/** The lines that one key brings into view at each end of a gap. */
const MORE_CONTEXT = 10;

/** Whether a row is something to answer: a note, or an open question. */
export function needsAnswer({ spot }: ReviewRow): boolean {
  return spot.is === "note" || (spot.is === "text" && spot.question);
}

/** The cursor on the next or previous note or open question, going round at the ends, except from a question. */
export function toNote(review: ReviewModel, by: number): ReviewUpdate {
  const { rows, reader } = review;
  const from = rows.slice(0, (reader.cursor ?? 0) + 1).findLast(({ spot }) => spot.is !== "note")?.spot;
  const isOnQuestion = from?.is === "text" && from.question;
  for (let distance = 1; distance <= rows.length; distance++) {
    const place = (reader.cursor ?? 0) + by * distance;
    // Answers are given one after another, and one key too many must not lead back to the first.
    if (isOnQuestion && !rows[place]) return { review, message: `That was the ${by > 0 ? "last" : "first"} one.` };
    const index = (place + rows.length) % rows.length;
    if (needsAnswer(rows[index])) return { review: withCursor(review, index) };
  }
  return { review, message: "There is no flag, finding or comment here." };
}

/** The cursor on the first line of the next or previous change. */
export function toChange(review: ReviewModel, by: number): ReviewUpdate {
  const { rows, reader } = review;
  const changeAt = (index: number): unknown => {
    const { spot } = rows[index];
    return spot.is === "code" ? spot.change : spot.is === "note" && index > 0 ? changeAt(index - 1) : null;
  };
  for (let index = (reader.cursor ?? 0) + by; index > 0 && index < rows.length; index += by) {
    const starts = changeAt(index) && changeAt(index) !== changeAt(index - 1);
    if (starts || rows[index].spot.is === "loading") return { review: withCursor(review, index) };
  }
  return { review, message: `This is the ${by > 0 ? "last" : "first"} change.` };
}

/** The cursor on the note with that key, if it is shown. */
export function toKey(review: ReviewModel, key: string): ReviewModel {
  const index = review.rows.findIndex(({ spot }) => spot.is === "note" && spot.note.key === key);
  return index < 0 ? review : withCursor(review, index);
}

/** Marks the cursor's file as read, folds it and goes to the next one that is not; or takes the mark away. */
export function toggleRead(review: ReviewModel): ReviewUpdate {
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
  if (next === undefined) {
    return { review: marked, effect, message: "Every file is read. Esc goes back to the choices." };
  }
  const reader = showBlock(readingOf(marked), marked.reader.document.sections[next].block, Number(next === here + 1));
  return { review: { ...marked, reader }, effect };
}

/** More unchanged lines: in the gap under the cursor, or else in the nearest gaps above and below it. */
export function widen(review: ReviewModel): ReviewModel {
  const { rows, reader } = review;
  const cursor = reader.cursor ?? 0;
  const { path, spot } = currentRow(review);
  const gapsOf = (part: readonly ReviewRow[]): LineRange[] =>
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
export function changeFile(review: ReviewModel, change: Partial<FileView>): ReviewModel {
  const current = currentFile(review);
  return withFiles(review, (view) => view === current ? { ...view, ...change } : view);
}

function withCursor(review: ReviewModel, index: number): ReviewModel {
  return { ...review, reader: jumpTo(readingOf(review), index) };
}

type Code = Extract<RowContent, { is: "code" }>;

/** What a comment on the selected lines would be about. Where no line is selected, that is the cursor's file. */
export function selectedTarget(review: ReviewModel): Pick<CommentDraft, "target" | "seen"> {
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
export function selectedDrop(review: ReviewModel): Drop | null {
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
export function spansFiles({ reader, rows }: ReviewModel): boolean {
  const [first, last] = selection(reader) ?? [0, 0];
  return rows[first].path !== rows[last].path;
}

/** Whether a range has been started. */
export function isSelecting({ reader }: ReviewModel): boolean {
  return reader.anchor !== null;
}

/** The review without its range. */
export function clearSelection(review: ReviewModel): ReviewModel {
  return { ...review, reader: { ...review.reader, anchor: null } };
}

/** The note under the cursor, unless a range is selected. */
export function noteAt(review: ReviewModel): Note | null {
  const { spot } = currentRow(review);
  return spot.is === "note" && !isSelecting(review) ? spot.note : null;
}

function selectedSpots({ reader, rows }: ReviewModel): RowContent[] {
  const [first, last] = selection(reader) ?? [0, 0];
  return rows.slice(first, last + 1).map(({ spot }) => spot);
}

function selectedCode(review: ReviewModel): Code[] {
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
