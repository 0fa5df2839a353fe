import { formatPlace } from "../../store/review/comment.ts";
import { count } from "../../text/format.ts";
import { gap, joinLines, type Line, span } from "../lines/line.ts";
import { readerViewport, viewReader } from "../reader/reader_view.ts";
import type { Viewport } from "../widgets/blocks.ts";
import { viewComposer } from "../widgets/composer.ts";
import { shortPath } from "../widgets/frame.ts";
import type { Review, Writing } from "./model.ts";
import { noteBox } from "./note_row.ts";

/** The review across `area`, with the box of a comment that is being written under its lines. */
export function viewReview(review: Review, area: Viewport, status: Line = []): Line[] {
  const { reader, writing } = review;
  const inset = writing ? viewWriting(writing, readerViewport(reader, area)) : [];
  return viewReader(reader, area, { status: joinLines([status, progress(review)], span(" · ", "faint")), inset });
}

function viewWriting({ target, box, id }: Writing, viewport: Viewport): Line[] {
  const { indent, width } = noteBox(viewport.width);
  const place = formatPlace({ ...target, path: target.path && shortPath(target.path, width - 40) });
  const labels = {
    title: `${id === null ? "Comment" : "Your comment"} on ${place}`,
    placeholder: "What should change?",
    leastRows: 2,
  };
  return viewComposer(box, labels, width, Math.max(3, viewport.height >> 1)).map((row) => [gap(indent), ...row]);
}

function progress({ subject, notes }: Review): Line {
  const unsent = notes.filter(({ comment }) => comment?.sent === null).length;
  const files = subject.is === "diff" && !subject.foreign ? subject.files : [];
  const read = files.filter((view) => view.read).length;
  return joinLines([
    unsent > 0 ? [span(`${count(unsent, "comment")} to send`, "accent")] : [],
    files.length > 0 ? [span(`${read} of ${files.length} read`, read === files.length ? "good" : "faint")] : [],
  ], span(" · ", "faint"));
}
