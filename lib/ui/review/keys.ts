import { type Target, wholeFile } from "../../store/review/comment.ts";
import { bareLines } from "../../store/review/comments.ts";
import { isAbsorbed, pressInReader, readerBindings } from "../reader/reader.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, type Binding, type Described, dispatch } from "../widgets/bindings.ts";
import { compose, COMPOSING } from "../widgets/composer.ts";
import { textBox } from "../widgets/text_box.ts";
import { arranged, isSplit, readingOf } from "./arrange.ts";
import { currentFile, currentRow, type Review, type ReviewUpdate, type Writing } from "./model.ts";
import { changeFile, toChange, toggleRead, toNote, widen } from "./moves.ts";
import type { Note } from "./notes.ts";
import { selectedDrop, selectedTarget, spansFiles } from "./selection.ts";

type ReviewBinding = Binding<Review, ReviewUpdate>;

const WHOLE_FILE = [{ first: 1, last: Infinity }];

const isDiff = ({ subject }: Review): boolean => subject.is === "diff";
const inFile = (review: Review): boolean => currentFile(review) !== undefined;
const isSelecting = ({ reader }: Review): boolean => reader.anchor !== null;
const mayComment = ({ may }: Review): boolean => may.comment;
const isOn = (kind: string) => (review: Review): boolean => currentRow(review).spot.is === kind;
const isSearching = ({ reader }: Review): boolean => (reader.search?.blocks.length ?? 0) > 0;

/** The keys for comments. Where two have the same key, the first that applies wins. */
export const COMMENTING: readonly ReviewBinding[] = [
  {
    keys: ["c"],
    help: "on your comment: edit it",
    hint: ["c", "edit"],
    when: (review) => mayComment(review) && noteAt(review)?.comment?.sent === null,
    act: (review) => write(review, fromNote(review)),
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
    help: "on a flag, a finding or a sent comment: make it a comment as it is",
    hint: ["y", "make it a comment"],
    when: (review) => mayComment(review) && noteAt(review) !== null && noteAt(review)?.comment?.sent !== null,
    guarded: true,
    act: (review) => ({ review, effect: { type: "save-comment", writing: fromNote(review) } }),
  },
  {
    keys: ["c"],
    help: "on an open question: answer it",
    hint: ["c", "answer"],
    when: (review) => mayComment(review) && isQuestion(review),
    act: comment,
  },
  { keys: ["c"], help: "comment on this line, range or note", hint: ["c", "comment"], when: mayComment, act: comment },
  {
    keys: ["C"],
    help: "comment on the whole file",
    when: mayComment,
    act: (review) => begin(review, { ...selectedTarget(review), target: wholeFile(currentRow(review).path) }),
  },
  {
    keys: ["V", "esc"],
    help: "let go of the range",
    hint: ["Esc", "let go"],
    when: isSelecting,
    act: (review) => ({ review: letGo(review) }),
  },
  {
    keys: ["V"],
    help: "start a range of lines",
    when: mayComment,
    act: (review) => ({ review: { ...review, reader: { ...review.reader, anchor: review.reader.cursor } } }),
  },
  {
    keys: ["n"],
    help: "without a search: next flag, finding, comment or open question",
    hint: ["n", "next note"],
    when: (review) => !isSearching(review) && (review.notes.length > 0 || !isDiff(review)),
    act: (review) => toNote(review, 1),
  },
  {
    keys: ["N"],
    help: "the previous one",
    when: (review) => !isSearching(review),
    act: (review) => toNote(review, -1),
  },
];

/** The keys for getting through a diff. */
export const WALKING: readonly ReviewBinding[] = [
  { keys: ["enter"], help: "on a gap: show more of it", hint: ["Enter", "more"], when: isOn("gap"), act: more },
  {
    keys: ["enter"],
    help: "on a file's heading: fold or unfold it",
    when: (review) => inFile(review) && isOn("file")(review),
    act: (review) => ({ review: changeFile(review, { folded: !currentFile(review)?.folded }) }),
  },
  { keys: ["r"], help: "mark the file as read, until it changes", hint: ["r", "read"], when: inFile, act: toggleRead },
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
    act: (review) => ({ review: arranged(review, { split: !isSplit(review) }) }),
  },
];

/** The keys that change the work. */
export const ACTING: readonly ReviewBinding[] = [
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
      if (!drop) return { review, told: "Put the cursor on a change, or select lines of one file." };
      return { review: letGo(review), effect: { type: "drop", drop } };
    },
  },
  {
    keys: ["e"],
    help: "edit the file at this line in $EDITOR",
    hint: ["e", "edit"],
    when: (review) => review.may.edit && currentRow(review).path !== null && currentFile(review)?.file.after !== null,
    guarded: true,
    act: (review) => {
      const { path, line } = currentRow(review);
      const atStart = review.reader.cursor === 0;
      return { review, effect: { type: "edit-file", path: path ?? "", line: atStart ? 1 : line } };
    },
  },
];

const BINDINGS = [...COMMENTING, ...WALKING, ...ACTING];

/** The review after a key; undefined if the key is not for it. */
export function pressInReview(review: Review, key: Key): ReviewUpdate | undefined {
  if (review.writing) return type(review, review.writing, key);
  const own = isAbsorbed(review.reader) ? undefined : dispatch(BINDINGS, review, key);
  const reader = own ? undefined : pressInReader(readingOf(review), key);
  return reader ? { review: { ...review, reader } } : own;
}

/** Whether a box or the file list takes every key. */
export function takesEveryKey({ writing, reader }: Review): boolean {
  return writing !== null || isAbsorbed(reader);
}

/** The review's keys that work now, for the footer: of those that share a key, the one that wins. */
export function reviewKeys(review: Review): Described[] {
  if (review.writing) return COMPOSING.map((it) => it.keys[0] === "enter" ? { ...it, hint: ["Enter", "save"] } : it);
  const reading = active(readerBindings(review.reader), readingOf(review));
  if (isAbsorbed(review.reader)) return reading;
  const own = active(BINDINGS, review).filter((it, index, all) =>
    all.findIndex(({ keys }) => keys[0] === it.keys[0]) === index
  );
  const hinted = (...keys: string[]): Described[] => reading.filter((it) => keys.includes(it.keys[0]));
  const outline = hinted("o").map((it): Described => isDiff(review) ? { ...it, hint: ["o", "files"] } : it);
  return [...hinted("n"), ...own, ...outline, ...hinted("/")];
}

function noteAt(review: Review): Note | null {
  const { spot } = currentRow(review);
  return spot.is === "note" && !isSelecting(review) ? spot.note : null;
}

function isQuestion(review: Review): boolean {
  const { spot } = currentRow(review);
  return spot.is === "text" && spot.question;
}

function more(review: Review): ReviewUpdate {
  return { review: widen(review) };
}

function letGo(review: Review): Review {
  return { ...review, reader: { ...review.reader, anchor: null } };
}

function comment(review: Review): ReviewUpdate {
  if (spansFiles(review)) return { review, told: "A comment is about one file. Select lines of only one." };
  return noteAt(review) ? write(review, fromNote(review)) : begin(review, selectedTarget(review));
}

function begin(review: Review, about: Pick<Writing, "target" | "seen">): ReviewUpdate {
  return write(review, { ...about, box: textBox(), id: null });
}

function write(review: Review, writing: Writing): ReviewUpdate {
  const place = ({ target: { path, range, origin }, id }: Writing): string => JSON.stringify([path, range, origin, id]);
  const box = review.shelved && place(review.shelved) === place(writing) ? review.shelved.box : writing.box;
  return { review: { ...review, writing: { ...writing, box } } };
}

/** The comment that the note under the cursor is, or would become. */
function fromNote(review: Review): Writing {
  const { key, path, range, text, comment, secret } = noteAt(review) as Note;
  const { seen } = selectedTarget(review);
  const quote = range && !secret && seen !== undefined
    ? bareLines(seen).slice(range.first - 1, range.last)
    : comment?.quote ?? [];
  const target: Target = { path, range, removed: null, quote, origin: comment ? null : key };
  return { target, seen, box: textBox(text), id: comment?.sent === null ? comment.id : null };
}

function type(review: Review, writing: Writing, key: Key): ReviewUpdate {
  const { box, wish } = compose(writing.box, key);
  if (wish === "cancel") return { review: { ...review, writing: null, shelved: writing } };
  if (wish === "editor") return { review, effect: { type: "edit-comment" } };
  if (wish === "send") return { review, effect: { type: "save-comment", writing } };
  return { review: { ...review, writing: { ...writing, box } } };
}
