import { formatPlace, formatRange } from "../../store/review/comment.ts";
import { count } from "../../text/format.ts";
import { fit, gap, type Line, span, type Tint } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import { block } from "../widgets/blocks.ts";
import { frame, FRAME_EDGES } from "../widgets/frame.ts";
import type { Note } from "./notes.ts";
import type { Row } from "./row.ts";

/** How much a note must say of its place, given what is shown around it. */
export interface Setting {
  /** It stands under its lines, under its file's heading, or apart from both. */
  under: "lines" | "file" | "nothing";
  /** The diff around it is what changed after a comment was sent. */
  changeInView: boolean;
}

const INDENT = 4;
const WIDEST = 100;
const QUOTED_LINES = 6;

/** A note in its box. */
export function noteRow(note: Note, setting: Setting): Row {
  const laidOut = block(note.text, (width) => {
    const box = noteBox(width, setting.under === "nothing" ? 0 : INDENT);
    const body = [...wrapText(note.text, box.width - FRAME_EDGES), ...evidence(note, setting, box.width - FRAME_EDGES)];
    const title = [span(note.title, note.style), span(placeLabel(note, setting), "faint")];
    return frame({ title, body, border: note.style }, box.width, body.length + 2).map((
      row,
    ) => [gap(box.indent), ...row]);
  });
  return { ...laidOut, path: note.path, line: note.range?.last ?? 0, spot: { is: "note", note } };
}

/** Where a note's box stands in `width` columns. The box for writing one stands there too. */
export function noteBox(width: number, indent: number = INDENT): { indent: number; width: number } {
  return width < 40 ? { indent: 0, width } : { indent, width: Math.min(WIDEST, width - indent) };
}

function placeLabel({ path, range, comment }: Note, { under }: Setting): string {
  const removed = comment?.removed ?? null;
  if (under === "nothing") return path === null ? "" : ` · ${formatPlace({ path, range, removed })}`;
  const lines = removed ?? range;
  if (lines === null || (under === "lines" && lines.first === lines.last)) return "";
  return ` · ${removed ? "removed " : ""}${lines.first === lines.last ? "line" : "lines"} ${formatRange(lines)}`;
}

/** What changed at a comment's lines or, if nothing did, the lines themselves. Neither is repeated if it is in view. */
function evidence({ comment }: Note, { under, changeInView }: Setting, width: number): Line[] {
  if (!comment || !comment.range) return [];
  const quoted = (lines: readonly string[], sign: string, tint: Tint): Line[] => {
    const rows: Line[] = lines.slice(0, QUOTED_LINES).map((line) =>
      fit([span(sign, "gutter"), span(line.slice(0, 4 * width))], width).map((piece) => ({ ...piece, tint }))
    );
    const more = lines.length - rows.length;
    return more === 0 ? rows : [...rows, [span(`  and ${count(more, "more line")}`, "faint")]];
  };
  const { change, quote, sent } = comment;
  if (!change) return under === "lines" ? [] : quoted(quote, "│ ", "unchanged");
  if (sent && changeInView && under === "lines") return [];
  return [...quoted(change.removed, "- ", "removed"), ...quoted(change.added, "+ ", "added")];
}
