import {
  clip,
  gap,
  graphemes,
  isNarrow,
  type Line,
  lineText,
  lineWidth,
  sliceLine,
  type Span,
  span,
  type Style,
  takeColumns,
  textWidth,
} from "./line.ts";

/**
 * The line in rows of at most `width` columns, broken between words where that is possible. `lead` starts the first
 * row and `hanging` every other; by default they are indented as far as `lead` reaches.
 */
export function wrap(line: Line, width: number, lead: Line = [], hanging: Line = [gap(lineWidth(lead))]): Line[] {
  const room = Math.max(1, width - Math.max(lineWidth(lead), lineWidth(hanging)));
  return breakRows(line, room).map((row, index) => clip([...(index === 0 ? lead : hanging), ...row], width));
}

/** Text of several lines, each one wrapped. */
export function wrapText(text: string, width: number, style: Style = "plain", lead: Line = []): Line[] {
  const hanging = [gap(lineWidth(lead))];
  return text.split("\n").flatMap((row, index) => wrap([span(row, style)], width, index === 0 ? lead : hanging));
}

/** Someone else's text, wrapped behind a bar. */
export function quote(text: string, width: number): Line[] {
  const bar = [span("│ ", "faint")];
  return text.trimEnd().split("\n").flatMap((row) => wrap([span(row)], width, bar, bar));
}

/** The span in pieces of at most `width` columns, with every space kept: for code. Always at least one piece. */
export function chop({ text, style }: Span, width: number): Span[] {
  const pieces: Span[] = [];
  let rest = text;
  do {
    const most = takeColumns(rest, width) || (graphemes(rest.slice(0, 64)).next().value ?? "");
    const afterSpace = most.lastIndexOf(" ") + 1;
    const wordStart = afterSpace > most.length / 2
      ? afterSpace
      : Math.max(most.lastIndexOf("("), most.lastIndexOf(",")) + 1;
    const piece = most.length < rest.length && wordStart > most.length / 2 ? most.slice(0, wordStart) : most;
    pieces.push({ text: piece, style });
    rest = rest.slice(piece.length);
  } while (rest !== "");
  return pieces;
}

/** A line of code in rows of at most `width` columns, with its styles kept. Further rows hang under its indentation. */
export function chopLine(line: Line, width: number): Line[] {
  const text = lineText(line);
  let start = chop({ text, style: "plain" }, width)[0].text.length;
  if (start === text.length) return [line];
  const indent = Math.min(text.search(/\S|$/) + 2, Math.floor(width / 3));
  return [
    sliceLine(line, 0, start),
    ...chop({ text: text.slice(start), style: "plain" }, width - indent)
      .map((piece) => [gap(indent), ...sliceLine(line, start, start += piece.text.length)]),
  ];
}

function breakRows(line: Line, room: number): Line[] {
  const rows: Span[][] = [[]];
  let used = 0;
  let spaces: Span[] = [];
  const add = (piece: Span): void => {
    const row = rows[rows.length - 1];
    const last = row.at(-1);
    // Emoji stay spans of their own, which can be measured without finding graphemes.
    if (last?.style === piece.style && isNarrow(last.text) && isNarrow(piece.text)) {
      row[row.length - 1] = { text: last.text + piece.text, style: piece.style };
    } else row.push(piece);
    used += textWidth(piece.text);
  };
  const newRow = (): void => {
    if (used > 0) rows.push([]);
    used = 0;
  };
  for (const word of words(line)) {
    if (word[0].text.startsWith(" ")) {
      spaces = word;
      continue;
    }
    if (used + lineWidth(spaces) + lineWidth(word) > room) newRow();
    else spaces.forEach(add);
    spaces = [];
    for (const piece of word.flatMap((part) => textWidth(part.text) > room ? chop(part, room) : part)) {
      if (used + textWidth(piece.text) > room) newRow();
      add(piece);
    }
  }
  return rows;
}

/** Runs of spaces and runs of anything else. A word may change style halfway, as in "`code`,". */
function words(line: Line): Span[][] {
  const found: Span[][] = [];
  for (const { text, style } of line) {
    for (const part of text.match(/ +|[^ ]+/g) ?? []) {
      const last = found.at(-1);
      if (last && last[0].text.startsWith(" ") === part.startsWith(" ")) last.push({ text: part, style });
      else found.push([{ text: part, style }]);
    }
  }
  return found;
}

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

/** Breaks the rows that are `longerThan` that into rows of exactly `width`. The full screen cannot leave them to wrap. */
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
