// Draws what `tmux capture-pane -e` printed as an SVG picture.
import xterm, { type IBufferCell } from "@xterm/headless";

/** A terminal's colours: its text, its background, and the first eight of its palette. */
export interface Scheme {
  text: string;
  background: string;
  palette: string[];
}

export const DARK: Scheme = {
  text: "#d5dae3",
  background: "#14181f",
  palette: ["#14181f", "#f47f7a", "#6fcf7f", "#e2b860", "#6fb0f5", "#cf9cf2", "#62c6d6", "#d5dae3"],
};

export const LIGHT: Scheme = {
  text: "#23282f",
  background: "#ffffff",
  palette: ["#23282f", "#c4262f", "#187a35", "#8f6200", "#1660c9", "#8240c9", "#0f7683", "#ffffff"],
};

const [WIDTH, HEIGHT, MARGIN] = [8.4, 18, 12];
const FONT = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace";

/** Fonts leave gaps between lines and boxes, so these are drawn: a path within a cell, and the width of its stroke. */
const STROKES: Record<string, [path: string, width: number]> = {
  "─": ["m0 9h8.4", 1],
  "━": ["m0 9h8.4", 2],
  "│": ["m4.2 0v18", 1],
  "┃": ["m4.2 0v18", 2],
  "▌": ["m2.1 0v18", 4.2],
  "╭": ["m8.4 9q-4.2 0 -4.2 5v4", 1],
  "╮": ["m0 9q4.2 0 4.2 5v4", 1],
  "╰": ["m8.4 9q-4.2 0 -4.2 -5v-4", 1],
  "╯": ["m0 9q4.2 0 4.2 -5v-4", 1],
};

/** A picture of a screen of that size, given its rows with their escape sequences. */
export async function terminalSvg(screen: string, columns: number, rows: number, scheme: Scheme): Promise<string> {
  const terminal = new xterm.Terminal({ cols: columns, rows, convertEol: true, allowProposedApi: true });
  await new Promise<void>((resolve) => terminal.write("\x1b[?7l" + screen.replace(/\n$/, ""), resolve));
  const parts = Array.from({ length: rows }, (_, row) => {
    const line = terminal.buffer.active.getLine(row);
    return drawRow(Array.from({ length: columns }, (_, column) => line?.getCell(column) as IBufferCell), row, scheme);
  });
  terminal.dispose();
  const [width, height] = [round(columns * WIDTH + 2 * MARGIN), rows * HEIGHT + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<rect width="${width}" height="${height}" rx="8" fill="${scheme.background}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="${FONT}" font-size="14">`,
    ...parts,
    "</g></svg>\n",
  ].join("\n");
}

function drawRow(cells: IBufferCell[], row: number, scheme: Scheme): string {
  const top = row * HEIGHT;
  const colours = cells.map((cell) => {
    const text = colourOf(cell.getFgColor(), cell.isFgRGB(), scheme) ?? scheme.text;
    const behind = colourOf(cell.getBgColor(), cell.isBgRGB(), scheme) ?? scheme.background;
    return cell.isInverse() ? { text: behind, behind: text } : { text, behind };
  });
  const fills = runs(colours.map(({ behind }) => behind === scheme.background ? null : behind)).map((
    [fill, start, end],
  ) =>
    `<rect x="${x(start)}" y="${top}" width="${
      x(end - start)
    }" height="${HEIGHT}" fill="${fill}" shape-rendering="crispEdges"/>`
  );
  const looks = cells.map((cell, column) => {
    const [text, dim] = [cell.getChars(), cell.isDim() ? ' opacity=".6"' : ""];
    if (text.trim() === "") return null;
    if (STROKES[text]) return `fill="none" stroke="${colours[column].text}" stroke-width="${STROKES[text][1]}"${dim}`;
    return `fill="${colours[column].text}"${dim}` + (cell.isBold() ? ' font-weight="bold"' : "") +
      (cell.isItalic() ? ' font-style="italic"' : "") + (cell.isUnderline() ? ' text-decoration="underline"' : "");
  });
  const marks = runs(looks).map(([look, start, end]) => {
    const texts = cells.slice(start, end).map((cell) => cell.getChars());
    if (STROKES[texts[0]]) {
      const path = runs(texts).map(([glyph, from, to]) =>
        /[─━]/.test(glyph)
          ? `M${x(start + from)} ${top + 9}h${x(to - from)}`
          : texts.slice(from, to).map((_, at) => `M${x(start + from + at)} ${top}${STROKES[glyph][0]}`).join("")
      );
      return `<path d="${path.join("")}" ${look}/>`;
    }
    const escaped = texts.join("").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    return `<text x="${x(start)}" y="${top + 14}" ${look}>${escaped}</text>`;
  });
  return [...fills, ...marks].join("");
}

/** Each stretch of equal values other than null, with where it starts and ends. */
function runs(values: (string | null)[]): [value: string, start: number, end: number][] {
  const found: [string, number, number][] = [];
  values.forEach((value, index) => {
    const last = found.at(-1);
    if (last?.[0] === value && last[2] === index) last[2]++;
    else if (value !== null) found.push([value, index, index + 1]);
  });
  return found;
}

/** Null for the default colour. Of the 256 colours, only the first eight and the colour cube are known. */
function colourOf(colour: number, isRgb: boolean, { palette }: Scheme): string | null {
  if (colour < 0) return null;
  if (isRgb) return `#${colour.toString(16).padStart(6, "0")}`;
  if (colour < 16) return palette[colour % 8];
  return `rgb(${
    [36, 6, 1].map((unit) => Math.floor((colour - 16) / unit) % 6).map((level) => level && 55 + 40 * level)
  })`;
}

function x(column: number): number {
  return round(column * WIDTH);
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}
