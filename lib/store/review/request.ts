import { count } from "../../text/format.ts";
import { formatPlace, type PlacedComment } from "./comment.ts";

const QUOTED_LINES = 40;
const QUOTED_CHARACTERS = 400;

/** What Modify sends: the feedback, then each comment with its place and the lines that it is about. */
export function modifyRequest(feedback: string, comments: readonly PlacedComment[]): string {
  if (comments.length === 0) return feedback;
  const introduction = `The reviewer left ${
    count(comments.length, "comment")
  }. Act on each. A comment on an open question is its answer.`;
  return [feedback.trim(), introduction, ...comments.map(describe)].filter((part) => part !== "").join("\n\n");
}

function describe(comment: PlacedComment, index: number): string {
  const { quote, text, change } = comment;
  const outdated = quote.length > 0 && (change?.removed.length ?? 0) > 0 ? " (the lines have changed since)" : "";
  const heading = `Comment ${index + 1}, on ${formatPlace(comment)}${outdated}:`;
  const lines = quote.slice(0, QUOTED_LINES).map((line) =>
    `> ${line.length > QUOTED_CHARACTERS ? line.slice(0, QUOTED_CHARACTERS).toWellFormed() + " […]" : line}`.trimEnd()
  );
  if (quote.length > lines.length) lines.push(`> [and ${count(quote.length - lines.length, "more line")}]`);
  return [[heading, ...lines].join("\n"), text].join("\n\n");
}
