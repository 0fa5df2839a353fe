import { type Target, wholeFile } from "../../store/comment.ts";
import { bareLines } from "../../store/comments.ts";
import { capturesKeys, pressInReader, readerBindings } from "../reader/reader.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, dispatch, type KeyHelp } from "../widgets/page.ts";
import { compose, COMPOSER_KEYS, textBox } from "../widgets/text_box.ts";
import {
  type CommentDraft,
  currentFile,
  currentRow,
  type Note,
  type ReviewBinding,
  type ReviewModel,
  type ReviewUpdate,
} from "./model.ts";
import {
  changeFile,
  clearSelection,
  isSelecting,
  isSplit,
  needsAnswer,
  noteAt,
  readingOf,
  rebuild,
  selectedDrop,
  selectedTarget,
  spansFiles,
  toChange,
  toggleRead,
  toNote,
  widen,
} from "./navigate.ts";

const WHOLE_FILE = [{ first: 1, last: Infinity }];

const isDiff = ({ subject }: ReviewModel): boolean => subject.is === "diff";
const isForeign = ({ subject }: ReviewModel): boolean => subject.is === "diff" && subject.foreign === true;
const inFile = (review: ReviewModel): boolean => currentFile(review) !== undefined;
const isOn = (kind: string) => (review: ReviewModel): boolean => currentRow(review).spot.is === kind;
const more = (review: ReviewModel): ReviewUpdate => ({ review: widen(review) });

const mayComment = ({ may }: ReviewModel): boolean => may.comment;
const isOnPending = (review: ReviewModel): boolean => noteAt(review)?.comment?.sent === null;
const isOnQuestion = (review: ReviewModel): boolean =>
  currentRow(review).spot.is === "text" && needsAnswer(currentRow(review));

/** The keys for getting through a diff. */
export const DIFF_KEYS: readonly ReviewBinding[] = [
  { keys: ["enter"], help: "on a gap: show more of it", hint: ["Enter", "more"], when: isOn("gap"), act: more },
  {
    keys: ["enter"],
    help: "on a file's heading: fold or unfold it",
    when: (review) => inFile(review) && isOn("file")(review),
    act: (review) => ({ review: changeFile(review, { folded: !currentFile(review)?.folded }) }),
  },
  {
    keys: ["r"],
    help: "mark the file as read, until it changes",
    hint: ["r", "read"],
    when: (review) => inFile(review) && !isForeign(review),
    act: toggleRead,
  },
  { keys: ["}"], help: "next change", when: isDiff, act: (review) => toChange(review, 1) },
  { keys: ["{"], help: "previous change", when: isDiff, act: (review) => toChange(review, -1) },
  { keys: ["z"], help: "show more lines around this change", when: inFile, act: more },
  {
    keys: ["Z"],
    help: "show the whole file, or only its changes again",
    when: inFile,
    act: (review) => ({
      review: changeFile(review, {
        opened: currentFile(review)?.opened === WHOLE_FILE ? [] : WHOLE_FILE,
        folded: false,
      }),
    }),
  },
  {
    keys: ["s"],
    help: "side by side, or one above the other",
    when: isDiff,
    act: (review) => ({ review: rebuild(review, { split: !isSplit(review) }) }),
  },
];

/** The keys that change the work. */
export const CHANGE_KEYS: readonly ReviewBinding[] = [
  {
    keys: ["U"],
    help: "undo the last drop or deletion",
    hint: ["U", "undo"],
    when: ({ may }) => may.undo,
    guarded: true,
    act: (review) => ({ review, effect: { type: "undo" } }),
  },
  {
    keys: ["x"],
    help: "drop this hunk or range; on a file's heading, the file's whole change",
    hint: ["x", "drop"],
    when: (review) => review.may.drop && inFile(review) && noteAt(review) === null,
    guarded: true,
    act: (review) => {
      const drop = spansFiles(review) ? null : selectedDrop(review);
      if (!drop) return { review, message: "Put the cursor on a change, or select lines of one file." };
      return { review: clearSelection(review), effect: { type: "drop", drop } };
    },
  },
  {
    keys: ["e"],
    help: "edit the file at this line in $EDITOR",
    hint: ["e", "edit file"],
    when: (review) => review.may.edit && isOnEditable(review),
    guarded: true,
    act: (review) => {
      const { path, line } = currentRow(review);
      const atStart = review.reader.cursor === 0;
      return { review, effect: { type: "edit-file", path: path ?? "", line: atStart ? 1 : line } };
    },
  },
];

/** The keys for comments and other notes. */
export const COMMENT_KEYS: readonly ReviewBinding[] = [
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
    act: (review) => ({ review: clearSelection(review) }),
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
    when: hasNotes,
    act: (review) => toNote(review, 1),
  },
  { keys: ["N"], help: "the previous one", when: hasNotes, act: (review) => toNote(review, -1) },
];

const BINDINGS = [...COMMENT_KEYS, ...DIFF_KEYS, ...CHANGE_KEYS];

/** The review after a key; undefined if the key is not for it. */
export function pressInReview(review: ReviewModel, key: Key): ReviewUpdate | undefined {
  if (review.writing) return pressInComment(review, review.writing, key);
  const own = capturesKeys(review.reader) ? undefined : dispatch(BINDINGS, review, key);
  const reader = own ? undefined : pressInReader(readingOf(review), key);
  return reader ? { review: { ...review, reader } } : own;
}

/** Whether a box or the file list takes every key. */
export function takesEveryKey({ writing, reader }: ReviewModel): boolean {
  return writing !== null || capturesKeys(reader);
}

/** The review's keys that work now, for the footer, with the most useful first. */
export function reviewKeys(review: ReviewModel): KeyHelp[] {
  if (review.writing) {
    return COMPOSER_KEYS.map((it) => it.keys[0] === "enter" ? { ...it, hint: ["Enter", "save"] } : it);
  }
  const reading = active(readerBindings(review.reader), readingOf(review));
  if (capturesKeys(review.reader)) return reading;
  const withKey = (key: string): KeyHelp[] => reading.filter((it) => it.keys[0] === key);
  const outline = withKey("o").map((it): KeyHelp =>
    review.subject.is === "diff" ? { ...it, hint: ["o", "files"] } : it
  );
  return [
    ...withKey("n"),
    ...active([...COMMENT_KEYS, ...DIFF_KEYS], review).filter(({ hint }) => hint),
    ...outline,
    ...active(CHANGE_KEYS, review),
    ...withKey("/"),
  ];
}

/** The review after a key in the box of a comment. */
function pressInComment(review: ReviewModel, writing: CommentDraft, key: Key): ReviewUpdate {
  const { box, action } = compose(writing.box, key);
  if (action === "cancel") {
    return { review: { ...review, writing: null, cancelled: box.text ? writing : review.cancelled } };
  }
  if (action === "editor") return { review, effect: { type: "edit-comment" } };
  if (action === "send") return { review, effect: { type: "save-comment", writing } };
  return { review: { ...review, writing: { ...writing, box } } };
}

function comment(review: ReviewModel): ReviewUpdate {
  if (spansFiles(review)) return { review, message: "A comment is about one file. Select lines of only one." };
  const note = noteAt(review);
  return note ? write(review, fromNote(review, note)) : begin(review, selectedTarget(review));
}

function begin(review: ReviewModel, about: Pick<CommentDraft, "target" | "seen">): ReviewUpdate {
  return write(review, { ...about, box: textBox(), id: null });
}

function write(review: ReviewModel, writing: CommentDraft): ReviewUpdate {
  const { cancelled } = review;
  const place = ({ target: { path, range, origin }, id }: CommentDraft): string =>
    JSON.stringify([path, range, origin, id]);
  if (!cancelled || place(cancelled) !== place(writing)) return { review: { ...review, writing } };
  return { review: { ...review, writing: { ...writing, box: cancelled.box }, cancelled: null } };
}

/** The comment that a note is, or would become. */
function fromNote(review: ReviewModel, { key, path, range, text, comment, secret }: Note): CommentDraft {
  const { seen } = selectedTarget(review);
  const isQuotable = range !== null && !secret && seen !== undefined;
  const quote = isQuotable ? bareLines(seen).slice(range.first - 1, range.last) : comment?.quote ?? [];
  const target: Target = { path, range, removed: null, quote, origin: comment ? null : key };
  return { target, seen, box: textBox(text), id: comment?.sent === null ? comment.id : null };
}

/** Of a diff, only ordinary files are opened: a link could lead the editor out of the worktree. */
function isOnEditable(review: ReviewModel): boolean {
  return !isDiff(review) || currentFile(review)?.file.after?.mode.startsWith("100") === true;
}

/** False during a search, when `n` and `N` go to its matches. */
function hasNotes({ reader, subject, notes, rows }: ReviewModel): boolean {
  if ((reader.search?.blocks.length ?? 0) > 0) return false;
  return subject.is === "diff" ? notes.length > 0 : rows.some(needsAnswer);
}
