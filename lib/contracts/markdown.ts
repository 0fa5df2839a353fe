import { eachBlock } from "./markdown_parser.ts";

/** A top-level heading, and what stands between it and the next heading of any level. Lines count from 1. */
export interface Heading {
  level: number;
  /** As written, with its inline markup. */
  title: string;
  line: number;
  /** For an underlined heading, the line of the underline; else `line`. */
  lastLine: number;
  /** Whether anything but scaffolding follows: comments, rules, empty bullets, a table's header, an ellipsis. */
  filled: boolean;
  /** Whether any of that is outside lists and tables. */
  prose: boolean;
  /** Outermost list items and table rows, but for those that say only "None". */
  items: number;
}

/** What contracts need to know about a Markdown document. */
export interface Outline {
  /** The YAML between the `---` lines, and the line on which it starts. */
  frontmatter: { text: string; line: number } | null;
  headings: Heading[];
  /** The first and last line of each block of code. */
  code: [number, number][];
  /** What is still open when the document ends. */
  unclosed: { what: "frontmatter" | "code fence" | "comment"; line: number } | null;
  /** The line at which reading stopped, because quotes and lists were nested or interleaved beyond reason. */
  tangled: number | null;
}

const NOTHING = /^[\s*_(]*(?:none|n\/a|nothing)(?: (?:found|identified|known|yet|so far|at this time))?[\s*_.)]*$/i;
/** Comments, tags that only lay out or anchor, and the box of a task. */
const SCAFFOLDING = /<!--[^]*?(?:-->|$)|<\/?(?:a|br|hr|p|div|span)(?:[\s/][^<>]*)?>|&nbsp;|^\[ \]/gi;
const FIRST_KEY = /^(?:\{|["']?[\p{L}\p{N}_$][^:\n]{0,100}:)/u;

function countLines(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** A leading `---` opens frontmatter only if YAML follows; before anything else it is a rule. */
function splitFrontmatter(text: string, outline: Outline): string {
  const opening = /^\s*---[^\S\n]*(?:\n|$)/.exec(text);
  if (!opening) return text;
  const rest = text.slice(opening[0].length);
  const closing = /^(?:---|\.\.\.)[^\S\n]*$/m.exec(rest);
  const inside = rest.slice(0, closing?.index);
  const firstLine = /^[^\S\n]*([^\s#].*)/m.exec(inside)?.[1];
  if (firstLine === undefined ? inside.trim() !== "" : !FIRST_KEY.test(firstLine)) return text;
  const line = countLines(opening[0].trimEnd()) + 1;
  if (!closing) {
    outline.unclosed = { what: "frontmatter", line };
    return text;
  }
  outline.frontmatter = { text: inside, line: line + 1 };
  return "\n".repeat(line + countLines(inside)) + rest.slice(closing.index + closing[0].length);
}

function saysSomething(text: string): boolean {
  return /^\w/.test(text) || /[^\s\u200b.…]/.test(text.replace(SCAFFOLDING, ""));
}

/** Reads the structure of a document whose lines end in `\n`, as CommonMark with tables does. */
export function outlineOf(text: string): Outline {
  const outline: Outline = { frontmatter: null, headings: [], code: [], unclosed: null, tangled: null };
  const source = splitFrontmatter(text, outline).trimEnd() + "\n";
  const lineCount = countLines(source);
  let heading: Heading | undefined;
  let block = "";
  let inHead = false;
  let itemOpen = false;

  const fill = (content: string, isCode = false): void => {
    if (!heading || !(isCode ? /\S/.test(content) : saysSomething(content))) return;
    heading.filled = true;
    heading.prose ||= !block.endsWith("list_open") && block !== "table_open";
    if (itemOpen && !(content.length < 60 && NOTHING.test(content))) heading.items++;
    itemOpen = false;
  };

  outline.tangled = eachBlock(source, ({ type, tag, level, map, content }) => {
    if (level === 0) [block, itemOpen] = [type, false];
    if (type === "heading_open" && level === 0) {
      const [line, lastLine] = [map![0] + 1, map![1]];
      heading = { level: Number(tag[1]), title: "", line, lastLine, filled: false, prose: false, items: 0 };
      outline.headings.push(heading);
    } else if (type === "inline") {
      if (block === "heading_open") heading!.title = content;
      else if (!inHead) fill(content);
    } else if (type === "thead_open" || type === "thead_close") {
      inHead = type === "thead_open";
    } else if ((type === "list_item_open" && level === 1) || (type === "tr_open" && level === 2 && !inHead)) {
      itemOpen = true;
    } else if (type === "fence" || type === "code_block" || type === "html_block") {
      const [first, last] = [map![0] + 1, map![1]];
      const isCode = type !== "html_block";
      fill(content, isCode);
      if (isCode) outline.code.push([first, last]);
      if (last < lineCount) return;
      if (type === "fence" && countLines(content) === last - first) {
        outline.unclosed ??= { what: "code fence", line: first };
      } else if (type === "html_block" && /^\s*<!--/.test(content) && !content.includes("-->")) {
        outline.unclosed ??= { what: "comment", line: first };
      }
    }
  });
  return outline;
}
