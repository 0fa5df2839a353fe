import { isAbsorbed, pressInReader, readerBindings } from "../reader/reader.ts";
import type { Key } from "../terminal/keyboard.ts";
import { active, type Described, dispatch } from "../widgets/bindings.ts";
import { COMPOSING } from "../widgets/composer.ts";
import { readingOf } from "./arrange.ts";
import { COMMENTING, pressInComment } from "./comment_keys.ts";
import { ACTING, WALKING } from "./diff_keys.ts";
import type { Review, ReviewUpdate } from "./model.ts";

const BINDINGS = [...COMMENTING, ...WALKING, ...ACTING];

/** The review after a key; undefined if the key is not for it. */
export function pressInReview(review: Review, key: Key): ReviewUpdate | undefined {
  if (review.writing) return pressInComment(review, review.writing, key);
  const own = isAbsorbed(review.reader) ? undefined : dispatch(BINDINGS, review, key);
  const reader = own ? undefined : pressInReader(readingOf(review), key);
  return reader ? { review: { ...review, reader } } : own;
}

/** Whether a box or the file list takes every key. */
export function takesEveryKey({ writing, reader }: Review): boolean {
  return writing !== null || isAbsorbed(reader);
}

/** The review's keys that work now, for the footer, with the most useful first. */
export function reviewKeys(review: Review): Described[] {
  if (review.writing) return COMPOSING.map((it) => it.keys[0] === "enter" ? { ...it, hint: ["Enter", "save"] } : it);
  const reading = active(readerBindings(review.reader), readingOf(review));
  if (isAbsorbed(review.reader)) return reading;
  const withKey = (key: string): Described[] => reading.filter((it) => it.keys[0] === key);
  const outline = withKey("o").map((it): Described =>
    review.subject.is === "diff" ? { ...it, hint: ["o", "files"] } : it
  );
  return [
    ...withKey("n"),
    ...active([...COMMENTING, ...WALKING], review).filter(({ hint }) => hint),
    ...outline,
    ...active(ACTING, review),
    ...withKey("/"),
  ];
}
