import { type Target, wholeFile } from "../../store/review/comment.ts";
import { bareLines } from "../../store/review/comments.ts";
import type { Key } from "../terminal/keyboard.ts";
import { compose } from "../widgets/composer.ts";
import { textBox } from "../widgets/text_box.ts";
import { currentRow, type Review, type ReviewBinding, type ReviewUpdate, type Writing } from "./model.ts";
import { isStop, toNote } from "./moves.ts";
import type { Note } from "./notes.ts";
import { isSelecting, letGo, noteAt, selectedTarget, spansFiles } from "./selection.ts";

const mayComment = ({ may }: Review): boolean => may.comment;
const isOnPending = (review: Review): boolean => noteAt(review)?.comment?.sent === null;
const isOnQuestion = (review: Review): boolean => currentRow(review).spot.is === "text" && isStop(currentRow(review));

/** During a search, `n` and `N` belong to that. */
function hasStops({ reader, subject, notes, rows }: Review): boolean {
  if ((reader.search?.blocks.length ?? 0) > 0) return false;
  return subject.is === "diff" ? notes.length > 0 : rows.some(isStop);
}

/** The keys for comments and other notes. */
export const COMMENTING: readonly ReviewBinding[] = [
  {
    keys: ["c"],
    help: "comment on this line, range or note",
    hint: ["c", "comment"],
    when: (review) => mayComment(review) && !isOnPending(review) && !isOnQuestion(review),
    act: comment,
  },
  {
    keys: ["V"],
    help: "start a range of lines",
    when: (review) => mayComment(review) && !isSelecting(review),
    act: (review) => ({ review: { ...review, reader: { ...review.reader, anchor: review.reader.cursor } } }),
  },
  {
    keys: ["V", "esc"],
    help: "let go of the range",
    hint: ["Esc", "let go"],
    when: isSelecting,
    act: (review) => ({ review: letGo(review) }),
  },
  {
    keys: ["C"],
    help: "comment on the whole file",
    when: mayComment,
    act: (review) => begin(review, { ...selectedTarget(review), target: wholeFile(currentRow(review).path) }),
  },
  {
    keys: ["c"],
    help: "on an open question: answer it",
    hint: ["c", "answer"],
    when: (review) => mayComment(review) && isOnQuestion(review),
    act: comment,
  },
  {
    keys: ["c"],
    help: "on your comment: edit it",
    hint: ["c", "edit"],
    when: (review) => mayComment(review) && isOnPending(review),
    act: comment,
  },
  {
    keys: ["x"],
    help: "on your comment: delete it",
    hint: ["x", "delete"],
    when: (review) => mayComment(review) && Boolean(noteAt(review)?.comment),
    guarded: true,
    act: (review) => ({ review, effect: { type: "delete-comment", id: noteAt(review)?.comment?.id ?? 0 } }),
  },
  {
    keys: ["y"],
    help: "on a flag, a finding or a sent comment: make it a comment",
    hint: ["y", "make it yours"],
    when: (review) => mayComment(review) && noteAt(review) !== null && !isOnPending(review),
    guarded: true,
    act: (review) => ({ review, effect: { type: "save-comment", writing: fromNote(review, noteAt(review) as Note) } }),
  },
  {
    keys: ["n"],
    help: "next flag, finding, comment or open question",
    hint: ["n", "next note"],
    when: hasStops,
    act: (review) => toNote(review, 1),
  },
  { keys: ["N"], help: "the previous one", when: hasStops, act: (review) => toNote(review, -1) },
];

/** The review after a key in the box of a comment. */
export function pressInComment(review: Review, writing: Writing, key: Key): ReviewUpdate {
  const { box, wish } = compose(writing.box, key);
  if (wish === "cancel") return { review: { ...review, writing: null, shelved: box.text ? writing : review.shelved } };
  if (wish === "editor") return { review, effect: { type: "edit-comment" } };
  if (wish === "send") return { review, effect: { type: "save-comment", writing } };
  return { review: { ...review, writing: { ...writing, box } } };
}

function comment(review: Review): ReviewUpdate {
  if (spansFiles(review)) return { review, told: "A comment is about one file. Select lines of only one." };
  const note = noteAt(review);
  return note ? write(review, fromNote(review, note)) : begin(review, selectedTarget(review));
}

function begin(review: Review, about: Pick<Writing, "target" | "seen">): ReviewUpdate {
  return write(review, { ...about, box: textBox(), id: null });
}

function write(review: Review, writing: Writing): ReviewUpdate {
  const { shelved } = review;
  const place = ({ target: { path, range, origin }, id }: Writing): string => JSON.stringify([path, range, origin, id]);
  if (!shelved || place(shelved) !== place(writing)) return { review: { ...review, writing } };
  return { review: { ...review, writing: { ...writing, box: shelved.box }, shelved: null } };
}

/** The comment that a note is, or would become. */
function fromNote(review: Review, { key, path, range, text, comment, secret }: Note): Writing {
  const { seen } = selectedTarget(review);
  const isQuotable = range !== null && !secret && seen !== undefined;
  const quote = isQuotable ? bareLines(seen).slice(range.first - 1, range.last) : comment?.quote ?? [];
  const target: Target = { path, range, removed: null, quote, origin: comment ? null : key };
  return { target, seen, box: textBox(text), id: comment?.sent === null ? comment.id : null };
}
