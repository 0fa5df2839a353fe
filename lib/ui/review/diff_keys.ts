import { arranged, isSplit } from "./arrange.ts";
import { currentFile, currentRow, type Review, type ReviewBinding, type ReviewUpdate } from "./model.ts";
import { changeFile, toChange, toggleRead, widen } from "./moves.ts";
import { letGo, noteAt, selectedDrop, spansFiles } from "./selection.ts";

const WHOLE_FILE = [{ first: 1, last: Infinity }];

const isDiff = ({ subject }: Review): boolean => subject.is === "diff";
const isForeign = ({ subject }: Review): boolean => subject.is === "diff" && subject.foreign === true;
const inFile = (review: Review): boolean => currentFile(review) !== undefined;
const isOn = (kind: string) => (review: Review): boolean => currentRow(review).spot.is === kind;
const more = (review: Review): ReviewUpdate => ({ review: widen(review) });

/** The keys for getting through a diff. */
export const WALKING: readonly ReviewBinding[] = [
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

/** Of a diff, only ordinary files are opened: a link could lead the editor out of the worktree. */
function isOnEditable(review: Review): boolean {
  return !isDiff(review) || currentFile(review)?.file.after?.mode.startsWith("100") === true;
}
