import { clip, gap, type Line, lineText, lineWidth, sliceLine, type Span, span, type Style } from "./line.ts";
import { graphemes, isNarrow, takeColumns, textWidth } from "./width.ts";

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
