// Reads a Markdown document into an outline: its frontmatter, its headings, and what stands under each.

import MarkdownIt from "markdown-it";

/** A top-level heading, and what stands between it and the next heading of any level. Lines count from 1. */
export interface Heading {
  level: number;
  /** As written, with its inline markup. */
  title: string;
  line: number;
  /** For an underlined heading, the line of the underline; else `line`. */
  lastLine: number;
  /** Whether real content follows. Comments, rules, empty bullets, a table's header and an ellipsis do not count. */
  filled: boolean;
  /** Whether any of that is outside lists and tables. */
  prose: boolean;
  /** Outermost list items and table rows, except those that say only "None". */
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
  /** The line at which reading stopped, because quotes and lists were nested or mixed too deeply. */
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

/**
 * The text with empty lines in place of its frontmatter, which goes to `outline`. A leading `---` opens frontmatter only
 * if YAML follows; before anything else it is a rule.
 */
export function splitFrontmatter(text: string, outline: Partial<Outline> = {}): string {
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

/** What stands under a heading, its subsections included. */
interface SectionBody {
  filled: boolean;
  items: number;
  /** The line of the heading that ends it; Infinity at the end of the document. */
  endLine: number;
}

/** A binary search by line, since a document may have very many headings. */
function indexOf(headings: Heading[], heading: Heading): number {
  let [low, high] = [0, headings.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (headings[middle].line < heading.line) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A subsection counts as one item. If it has only lists or tables, and no number in its title, its items count instead. */
function itemsIn({ title, prose, items }: Heading): number {
  return items > 0 && !prose && !/\d/.test(title) ? items : 1;
}

/** The body of `heading`. It ends at the next heading of its level or higher. */
export function bodyOf(headings: Heading[], heading: Heading): SectionBody {
  let { filled, items } = heading;
  let subsection: Heading | undefined;
  let counted = false;
  for (let index = indexOf(headings, heading) + 1; index < headings.length; index++) {
    const next = headings[index];
    if (next.level <= heading.level) return { filled, items, endLine: next.line };
    if (!subsection || next.level <= subsection.level) [subsection, counted] = [next, false];
    if (!next.filled) continue;
    if (!counted) items += itemsIn(subsection);
    filled = counted = true;
  }
  return { filled, items, endLine: Infinity };
}

/** How deep blocks may nest. A list and its item count as two levels. */
const MAX_NESTING = 100;
/** How often, on average, the parser may ask of a line whether it ends a quote. Ordinary documents stay below 1. */
const LOOKS_PER_LINE = 4;
const FREE_LOOKS = 1_000_000;

type MarkdownToken = ReturnType<InstanceType<typeof MarkdownIt>["parse"]>[number];

class TooNested extends Error {
  constructor(readonly line: number) {
    super();
  }
}

let looksLeft = 0;

// At its own limit the library silently drops the rest of the document, so ours is lower.
const parser = new MarkdownIt("commonmark", { maxNesting: MAX_NESTING + 3 }).enable("table");
// Each quote looks ahead over all unquoted lines that might continue it, which can take quadratic time.
parser.block.ruler.before("table", "limits", (state, line, _end, lookingAhead): boolean => {
  if (lookingAhead ? --looksLeft < 0 : state.level > MAX_NESTING) throw new TooNested(line + 1);
  return false;
}, { alt: ["blockquote"] });

/**
 * Runs the block parser alone, handing over each token once it is filled in and keeping none. Returns null, or the
 * line at which it gave up on a document that is over the limits.
 */
export function eachBlock(source: string, visit: (token: MarkdownToken) => void): number | null {
  const { block } = parser;
  const state = new block.State(source, parser, {}, []);
  const push = state.push.bind(state);
  state.push = (type, tag, nesting): MarkdownToken => {
    if (state.tokens.length > 0) visit(state.tokens.pop()!);
    return push(type, tag, nesting);
  };
  looksLeft = FREE_LOOKS + LOOKS_PER_LINE * state.lineMax;
  try {
    block.tokenize(state, 0, state.lineMax);
  } catch (error) {
    if (error instanceof TooNested) return error.line;
    throw error;
  }
  state.tokens.forEach(visit);
  return null;
}

/** A title is matched apart from its document, so `[Scope]` is taken for a link whether or not it is defined. */
const EVERY_REFERENCE = new Proxy({}, { get: () => ({ href: "", title: "" }) });

/** What a reader sees of a heading's inline markup. */
export function plainText(markup: string): string {
  if (!/[*_`[<&\\]/.test(markup)) return markup;
  const tokens = parser.parseInline(markup, { references: EVERY_REFERENCE })[0].children ?? [];
  return tokens.map(({ type, content }) =>
    type.endsWith("break") ? " " : type === "html_inline" || type === "image" ? "" : content
  ).join("");
}
