import type { Writing } from "../review/model.ts";
import { toKey } from "../review/moves.ts";
import { commentKey } from "../review/notes.ts";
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
  const key = commentKey(id ?? comments.add(target, box.text.trim(), seen));
  stage.change((model) =>
    withReview(model, (it) => ({ ...it, writing: null, shelved: null, reader: { ...it.reader, anchor: null } }))
  );
  reloadComments(stage);
  stage.change((model) => withReview(model, (review) => toKey(review, key)));
}

/** Lets the person write the open comment in their editor. */
export async function editComment(stage: Stage): Promise<void> {
  const typed = stage.model().review?.writing?.box.text ?? "";
  const box = textBox(await stage.display.lend((env) => editText(typed, env)));
  stage.change((model) => withReview(model, (it) => ({ ...it, writing: it.writing && { ...it.writing, box } })));
}
