import { gap, type Line, lineText, lineWidth, sliceLine, type Span } from "./line.ts";
import { chop, wrap } from "./wrap.ts";

/** What a person may want to copy: a command in backticks, one of Gatehouse's own, or a path. */
const COPYABLE = /`[^`]{1,500}`|(?<=: )gatehouse [^]{1,500}$|(?<![!-~])[!-~]{0,250}\/[!-~]{1,500}(?![!-~])/g;
/** Stands for a space at which no row may end. */
const GLUE = "\u00a0";

/**
 * As `wrap`, but a command or a path is never broken. One that is too long for a row gets a row of its own, which is
 * then wider than `width`. `pattern` finds what must stay whole.
 */
export function wrapCopyable(
  line: Line,
  width: number,
  lead: Line = [],
  hanging: Line = [gap(lineWidth(lead))],
  pattern: RegExp = COPYABLE,
): Line[] {
  const room = width - Math.max(lineWidth(lead), lineWidth(hanging));
  const rows: Line[] = [];
  let start = 0;
  const wrapUpTo = (end: number): void => {
    const part = sliceLine(glued, start, end);
    const indent = rows.length === 0 ? lead : hanging;
    const isBlank = lineText(part).trim() === "";
    if (!isBlank) rows.push(...wrap(start === 0 ? part : withoutIndent(part), width, indent, hanging));
    else if (rows.length === 0 && (lead.length > 0 || end === Infinity)) rows.push(lead);
  };
  // Punctuation that touches a command or a path goes with it.
  const whole = new RegExp(`(?:${pattern.source})[.,;:)]*`, "g");
  const text = lineText(line);
  const glued = retext(line, text.replace(whole, (found) => found.replaceAll(" ", GLUE)));
  for (const { 0: found, index } of text.matchAll(whole)) {
    if (lineWidth(sliceLine(line, index, index + found.length)) <= room) continue;
    wrapUpTo(index);
    rows.push(sliceLine(line, index, start = index + found.length));
  }
  wrapUpTo(Infinity);
  return rows.map((row) => row.map((piece) => ({ ...piece, text: piece.text.replaceAll(GLUE, " ") })));
}

/** For a screen, where no row can be wider than `width`: such a row goes on in the next, and each is padded to the edge. */
export function foldLong(rows: Line[], longerThan: number, width: number): Line[] {
  return rows.flatMap((row) => {
    if (row.length === 0 || lineWidth(row) <= longerThan) return [row];
    const pieces = chop({ text: lineText(row).replaceAll(" ", GLUE), style: row[0].style }, width);
    return pieces.map((piece): Line => [{ ...piece, text: piece.text.replaceAll(GLUE, " ") }])
      .map((piece) => [...piece, gap(width - lineWidth(piece))]);
  });
}

/** The line's styles on another text of the same length. */
function retext(line: Line, text: string): Line {
  let at = 0;
  return line.map((piece): Span => ({ ...piece, text: text.slice(at, at += piece.text.length) }));
}

function withoutIndent(line: Line): Line {
  return sliceLine(line, lineText(line).search(/[^ ]/));
}
