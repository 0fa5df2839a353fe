// Finds the sections and boxes of a Markdown document. The parser says what is a heading, prose or code. Indentation says
// which box is in which, since people and tools indent more freely than CommonMark allows.

import { eachBlock, plainText, splitFrontmatter } from "../contracts/markdown.ts";
import { UsageError } from "../errors.ts";

/** The lines from `start` up to `end`, counted from 0, and the words of the first. */
interface Span {
  title: string;
  start: number;
  end: number;
}

/** A line such as `- [ ] title`. An outermost box spans all that is indented under it. */
export interface Box extends Span {
  /** The offsets of its brackets in the text. */
  first: number;
  last: number;
  ticked: boolean;
  /** Whether it, or a box that it is in, is written `[ ]*`. */
  optional: boolean;
  /** For an outermost box, those in it at any depth. */
  nested: Box[];
}

/** A heading and all under it. The whole document is a section of level 0. */
export interface Section extends Span {
  level: number;
  /** The outermost boxes before its first subsection. */
  boxes: Box[];
  sections: Section[];
}

/** A bullet, then a box. Kiro marks a task that it has begun or queued with `-` or `~`. */
const BOX = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]*)?)\[( {0,2}|[-~/>!?]| ?[xX✓✔✅]\ufe0f? ?)\](?![(:[])(\\?\*(?=\s))?/;

/** The column at which a line's text starts. */
function indentOf(line: string): number {
  let column = 0;
  for (let at = 0; line[at] === " " || line[at] === "\t"; at++) column += line[at] === " " ? 1 : 4 - column % 4;
  return column;
}

/** Puts Markdown's spaces and bullets in place of a word processor's. Every character keeps its offset. */
function asMarkdown(text: string): string {
  return text.replace(/[\u00a0\u202f\u3000]/g, " ").replace(/^([ \t]*)[•◦▪‣●·–—−]/gm, "$1-");
}

function titleOf(markup: string): string {
  return plainText(markup.slice(0, 1000).trim()).replace(/\s+/g, " ").trim();
}

/** A document's lines and its tree of sections. Throws `UsageError` if a part of it cannot be read. */
export function parseChecklist(path: string, text: string): { lines: string[]; root: Section } {
  const source = asMarkdown(text);
  const lines = source.split("\n");
  const root: Section = { title: "", start: 0, end: lines.length, level: 0, boxes: [], sections: [] };
  const sections = [root];
  const boxes: { box: Box; indent: number }[] = [];
  let [counted, offset] = [0, 0];

  /** Ends the boxes that `line` is not indented under. One space more is a slip, not nesting. */
  const leaveBoxes = (line: number, indent = indentOf(lines[line])): void => {
    while (boxes.length > 0 && indent < boxes.at(-1)!.indent + 2) boxes.pop()!.box.end = line;
  };

  const addSection = (level: number, start: number): void => {
    leaveBoxes(start, 0);
    while (sections.at(-1)!.level >= level) sections.pop()!.end = start;
    const section = { title: "", start, end: lines.length, level, boxes: [], sections: [] };
    sections.at(-1)!.sections.push(section);
    sections.push(section);
  };

  const addBox = (start: number): void => {
    const [matched, bullet, mark, star] = BOX.exec(lines[start]) ?? [];
    const title = matched && titleOf(lines[start].slice(matched.length));
    if (!title) return;
    leaveBoxes(start);
    for (; counted < start; counted++) offset += lines[counted].length + 1;
    const first = offset + bullet.length;
    const optional = star !== undefined || (boxes.at(-1)?.box.optional ?? false);
    const [last, ticked] = [first + mark.length + 1, /[xX✓✔✅]/.test(mark)];
    const box = { title, start, end: lines.length, first, last, ticked, optional, nested: [] };
    (boxes[0]?.box.nested ?? sections.at(-1)!.boxes).push(box);
    boxes.push({ box, indent: indentOf(lines[start]) });
  };

  let previous = "";
  const tangled = eachBlock(splitFrontmatter(source), ({ type, tag, level, map, content }) => {
    if (type === "heading_open" && level === 0) {
      addSection(Number(tag[1]), map![0]);
      previous = "section";
      return;
    }
    if (map) leaveBoxes(map[0]);
    if (type === "inline" && previous === "section") sections.at(-1)!.title = titleOf(content);
    else if (type === "inline" && map) { for (let line = map[0]; line < map[1]; line++) addBox(line); }
    previous = type;
  });
  if (tangled !== null) throw new UsageError(`${path}:${tangled}: lists and quotes are nested too deeply to read`);
  return { lines, root };
}
