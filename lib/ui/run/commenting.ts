import type { Writing } from "../review/model.ts";
import { toKey } from "../review/moves.ts";
import { commentKey } from "../review/notes.ts";
import { letGo } from "../review/selection.ts";
import { editText } from "../terminal/editor.ts";
import { textBox } from "../widgets/text_box.ts";
import { withComments, withReview } from "./model.ts";
import type { Stage } from "./stage.ts";

/** Reads the run's comments again, and shows them at their places. */
export function reloadComments(stage: Stage): void {
  const comments = stage.handle.comments.list();
  stage.change((model) => withComments(model, comments));
}

/** Stores a comment, closes its box and puts the cursor on it. If it cannot be stored, the box stays. */
export function saveComment(stage: Stage, { target, box, id, seen }: Writing): void {
  const { comments } = stage.handle;
  if (id !== null) comments.edit(id, box.text.trim());
  const saved = id ?? comments.add(target, box.text.trim(), seen);
  stage.change((model) => withReview(model, (it) => letGo({ ...it, writing: null })));
  showComment(stage, saved);
}

/** Puts the cursor on a comment that has just been stored. */
export function showComment(stage: Stage, id: number): void {
  reloadComments(stage);
  stage.change((model) => withReview(model, (review) => toKey(review, commentKey(id))));
}

/** Lets the person write the open comment in their editor. */
export async function editComment(stage: Stage): Promise<void> {
  const typed = stage.model().review?.writing?.box.text ?? "";
  const box = textBox(await stage.display.lend((env) => editText(typed, env)));
  stage.change((model) => withReview(model, (it) => ({ ...it, writing: it.writing && { ...it.writing, box } })));
}
