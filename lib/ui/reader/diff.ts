import { gap, type Line, lineWidth, rule, span, type Style } from "../lines/line.ts";
import { wrap } from "../lines/wrap.ts";
import { BLANK, type Block, block } from "../widgets/blocks.ts";
import { codeRows, type Document, paragraph, remark, type Section } from "./document.ts";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const NAMED = /^(?:\+\+\+|---|rename to|copy to) (.*?)\t?$/;
const NOISE = /^(?:diff --git|index|\+\+\+|---) /;
const STYLES: Record<string, Style> = { "+": "good", "-": "bad", "\\": "faint" };
const ESCAPES: Record<string, string> = { t: "\t", n: "\n" };
const NUMBER_COLUMNS = 5;

/** A unified diff from git, with a section for each file and each line under its number. */
export function diffDocument(diff: string): Document {
  if (diff.trim() === "") return remark("Nothing changed.");
  const blocks: Block[] = [];
  const sections: Section[] = [];
  for (const file of diff.replace(/\n$/, "").split(/\n(?=diff --git )/)) {
    const lines = file.split("\n");
    const firstHunk = lines.findIndex((line) => HUNK.test(line));
    const header = lines.splice(0, firstHunk < 0 ? lines.length : firstHunk);
    const counted = (sign: string): string => sign + lines.reduce((sum, line) => sum + Number(line[0] === sign), 0);
    const detail = [span(counted("+"), "good"), gap(1), span(counted("-"), "bad")];
    const title = fileName(header);

    if (blocks.length > 0) blocks.push(BLANK);
    sections.push({ title, depth: 0, detail, block: blocks.length });
    blocks.push(block(title, (width) => fileHeading(title, detail, width)));
    for (const line of header) if (!NOISE.test(line)) blocks.push(paragraph([span(line, "faint")]));
    addHunks(blocks, lines);
  }
  return { blocks, sections };
}

function addHunks(blocks: Block[], lines: string[]): void {
  let [before, after] = [0, 0];
  for (const line of lines) {
    const sign = line[0];
    const hunk = sign === "@" ? HUNK.exec(line) : null;
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const unnumbered = hunk !== null || sign === "\\";
    const number = unnumbered ? "" : sign === "-" ? before : after;
    if (!unnumbered && sign !== "+") before++;
    if (!unnumbered && sign !== "-") after++;
    blocks.push(block(line, (width) => {
      const gutter = `${number} `.padStart(NUMBER_COLUMNS + 1);
      if (unnumbered) return codeRows(gutter, line, hunk ? "accent" : "faint", width);
      // The sign is repeated on a long line's further rows: without colour, it alone tells added from removed.
      const style = STYLES[sign] ?? "plain";
      const mark = span(`${sign ?? " "} `, style);
      return codeRows(gutter, line.slice(1), style, width - 2).map(([margin, code]) => [margin, mark, code]);
    }));
  }
}

function fileHeading(name: string, detail: Line, width: number): Line[] {
  const rows = wrap([span(name, "heading"), gap(2), ...detail], width, [span("━━ ", "accent")]);
  const last = rows[rows.length - 1];
  const room = width - lineWidth(last);
  return room < 2 ? rows : [...rows.slice(0, -1), [...last, gap(1), rule("━", room - 1, "accent")]];
}

function fileName(header: string[]): string {
  for (const line of header.toReversed()) {
    const name = NAMED.exec(line)?.[1];
    if (name === undefined || name === "/dev/null") continue;
    return /^[+-]/.test(line) ? unquote(name).replace(/^\w\//, "") : unquote(name);
  }
  // A binary or empty file, or a change of mode: the first line names it twice.
  const twice = (header[0] ?? "").replace("diff --git ", "");
  return unquote(twice.slice((twice.length + 1) / 2)).replace(/^\w\//, "");
}

/** Git puts an unusual name in quotes, with C's escapes for its bytes. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1)).toString("latin1").replace(
    /\\([0-7]{3}|.)/g,
    (_, code: string) => code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : ESCAPES[code] ?? code,
  );
  return Buffer.from(bytes, "latin1").toString("utf8");
}
