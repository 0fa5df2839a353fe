import type { Bookmark } from "../../store/review/bookmarks.ts";
import { textBox } from "../widgets/text_box.ts";
import { currentRow, type Review } from "./model.ts";

const KEPT_PLACES = 50;

/** The bookmark with the place of the review's cursor, and any comment that is being typed. `tab` names the review. */
export function withPlace(bookmark: Bookmark, tab: string, review: Review): Bookmark {
  const { path, line } = currentRow(review);
  const { split } = review;
  const writing = review.writing ?? review.shelved;
  const places = [...bookmark.places.filter((place) => place.tab !== tab), { tab, path: path ?? "", line }];
  const elsewhere = bookmark.draft?.tab === tab ? null : bookmark.draft;
  const draft = writing
    ? { tab, target: writing.target, text: writing.box.text, id: writing.id, open: writing === review.writing }
    : elsewhere;
  return { ...bookmark, places: places.slice(-KEPT_PLACES), split, draft };
}

/** The review with the comment that was begun in it. If its screen was lost meanwhile, its box is open again. */
export function withDraft(review: Review, { draft }: Bookmark, tab: string): Review {
  if (draft?.tab !== tab || !review.may.comment) return review;
  const id = review.notes.some(({ comment }) => comment?.id === draft.id && !comment.sent) ? draft.id : null;
  const writing = { target: draft.target, box: textBox(draft.text), id };
  return draft.open ? { ...review, writing } : { ...review, shelved: writing };
}

/** Of these tabs, the index of the one to open: where the person was last, unless they have not seen the first yet. */
export function tabToOpen({ places }: Bookmark, tabs: readonly string[]): number {
  if (!places.some(({ tab }) => tab === tabs[0])) return 0;
  return tabs.indexOf(places.findLast(({ tab }) => tabs.includes(tab))?.tab ?? tabs[0]);
}
