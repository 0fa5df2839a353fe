// Finds the sections and boxes of a Markdown document. The parser says what is a heading, prose or code. Indentation says
// which box is in which, since people and tools indent more freely than CommonMark allows.

import { eachBlock, splitFrontmatter } from "../contracts/markdown.ts";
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

/** A bullet or a heading's mark, then a box. Kiro marks a task that it has begun or queued with `-` or `~`. */
const BOX =
  /^([ \t]*(?:#{1,6} +)?(?:(?:[-*+]|\d{1,9}[.)])[ \t]*)?)\[( {0,2}|[-~/>!?]| ?[xXv✓✔✅]\ufe0f? ?)\](?![(:[])(\\?\*(?!\*|\w))?/;
/** A line such as "**Phase 2: Storage**", which some plans have in place of a heading. */
const PHASE_LINE = /^(?:\*\*)?Phase \d+\b.*$/;
const BELOW_HEADINGS = 7;
/** Code, bold text and a link, each with its words in a group. */
const MARKUP = /`([^`]+)`|(?<![\w/])\*\*(?![\s/])(.+?)\*\*|\[([^[\]]+)\]\([^()]*\)/g;
const MAX_TITLE = 300;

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

/**
 * Blanks the fences inside a "```markdown" block. Plans quote whole documents that way, and CommonMark would end the
 * quote with its first code block. A block whose fences do not pair up is left as CommonMark reads it.
 */
function withoutInnerFences(lines: string[]): string[] {
  const result = [...lines];
  const fences: number[] = [];
  const open: { quotes: boolean; inner: number }[] = [];
  for (const [at, line] of lines.entries()) {
    if (/^#+ Task \d/.test(line)) open.length = 0;
    const info = /^[ \t]*```([^`]*)$/.exec(line)?.[1].trim();
    if (info === undefined) continue;
    // A fence with no language opens a block if it follows a gap or a colon, and text follows it at once.
    if (info || (/(?:^|:\**)$/.test(lines[at - 1]?.trim() ?? "") && lines[at + 1]?.trim())) {
      open.push({ quotes: /^(?:markdown|md)$/i.test(info), inner: fences.push(at) });
      continue;
    }
    const block = open.pop();
    for (const inner of block?.quotes ? fences.splice(block.inner) : []) result[inner] = "";
    fences.push(at);
  }
  return result;
}

/** A title's words. Rendering it as Markdown would lose the `[P]`, `<Button>` and `__init__` that titles are full of. */
function titleOf(markup: string): string {
  const words = (text: string): string => text.replace(MARKUP, (_, code, bold, link) => code ?? words(bold ?? link));
  return words(markup.trim().slice(0, MAX_TITLE).toWellFormed()).replace(/\s+/g, " ").trim();
}

/** Whether a token is a code fence or a comment that is never closed, and has swallowed what looks like a task. */
function hidesTasks(type: string, content: string, lineCount: number): boolean {
  const open = type === "fence"
    ? content.split("\n").length === lineCount
    : type === "html_block" && /^\s*<!--/.test(content) && !content.includes("-->");
  return open && /^(?:[-*+] \[[ xX]\]|#+ Task \d)/m.test(content);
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

  const addSection = (level: number, start: number, markup: string): void => {
    leaveBoxes(start, 0);
    while (sections.at(-1)!.level >= level) sections.pop()!.end = start;
    const section = {
      title: titleOf(markup.replace(BOX, "")),
      start,
      end: lines.length,
      level,
      boxes: [],
      sections: [],
    };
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
    const [last, ticked] = [first + mark.length + 1, /[xXv✓✔✅]/.test(mark)];
    const box = { title, start, end: lines.length, first, last, ticked, optional, nested: [] };
    (boxes[0]?.box.nested ?? sections.at(-1)!.boxes).push(box);
    boxes.push({ box, indent: indentOf(lines[start]) });
  };

  // Where headings are written with `##`, a `---` just under a line of text is meant as a rule.
  const hasHashes = /^## /m.test(source);
  let headingLevel = 0;
  const body = splitFrontmatter(withoutInnerFences(lines).join("\n")).trimEnd() + "\n";
  const tangled = eachBlock(body, ({ type, tag, level, map, markup, content }) => {
    if (!map) return;
    const [start, end] = map;
    leaveBoxes(start);
    if (type === "heading_open" && level === 0 && !(hasHashes && markup === "-")) headingLevel = Number(tag[1]);
    else if (type === "inline") {
      if (headingLevel > 0) addSection(headingLevel, start, content);
      else if (level === 1 && PHASE_LINE.test(content)) addSection(BELOW_HEADINGS, start, content);
      headingLevel = 0;
      for (let line = start; line < end; line++) addBox(line);
    } else if (level === 0 && hidesTasks(type, content, end - start)) {
      const what = type === "fence" ? "code fence" : "comment";
      throw new UsageError(
        `${path}:${start + 1}: this ${what} is never closed, and hides the tasks after it; close it`,
      );
    }
  });
  if (tangled !== null) throw new UsageError(`${path}:${tangled}: lists and quotes are nested too deeply to read`);
  return { lines, root };
}
