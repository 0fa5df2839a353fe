import { eachBlock } from "../../contracts/markdown.ts";
import { oneLine } from "../../text/sanitize.ts";

/** Where an agent lists what a person should decide, or would be surprised by. */
export const CONCERNS_FILE = ".gatehouse/CONCERNS.md";

const LONGEST = 2000;
/** A heading that names the file or a kind of concern, and says nothing itself. */
const LABEL = new RegExp(
  "^((open|known|other|my|remaining|key|design|potential) )?(concerns?|questions?|notes?|issues?|decisions?|" +
    "assumptions?|risks?|summary|caveats?|guesses)\\b(?! ?#?\\d+\\W+\\w)",
  "i",
);
/** The ways in which models say that there is nothing. What follows "but" is something after all. */
const NOTHING = new RegExp(
  "^(none|nothing|n/?a|nil|empty|(there (are|were|is) |i have )?no (\\w+ ){0,2}(concerns?|questions?|issues?|surprises))" +
    "( (to (report|raise|flag|note|decide)|at (this time|present)|so far|identified|found|noted|raised|here|yet|" +
    "(for|with|about|in|from) (this|the) \\w+))*($|\\s*([.!;:—–]|- ))(?!.*\\b(but|except|however|although|though|note)\\b)",
  "i",
);

/** A top-level heading, list item, or other block. */
interface Block {
  is: "heading" | "item" | "text";
  text: string;
}

/**
 * The concerns in a `CONCERNS.md`, each on one line. One concern is a list item with all that is nested in it, a section
 * under a heading of its own, or a paragraph. A file that only says "None." has none.
 */
export function readConcerns(markdown: string): string[] {
  const sections: { title: string | null; blocks: Block[] }[] = [{ title: null, blocks: [] }];
  for (const block of blocksOf(markdown)) {
    if (block.is === "heading") sections.push({ title: LABEL.test(block.text) ? null : block.text, blocks: [] });
    else sections[sections.length - 1].blocks.push(block);
  }
  const concerns = sections.flatMap(({ title, blocks }, index) => {
    const said = blocks.filter(({ text }) => /[\p{L}\p{N}]/u.test(text) && !NOTHING.test(bare(text)));
    // A heading with nothing under it is the concern itself, unless it is the title of the sections that follow.
    const isTitle = index === 1 && sections.length > 2;
    if (blocks.length === 0) return title === null || isTitle || NOTHING.test(bare(title)) ? [] : [title];
    if (title === null || said[0]?.is === "item") return itemsOf(said);
    return said.length > 0 ? [`${title.replace(/[.:]$/, "")}: ${said.map(({ text }) => text).join(" ")}`] : [];
  });
  return [...new Set(concerns.map((text) => oneLine(text.replace(/^(concern )?#?\d+[.):] +/i, ""), LONGEST)))];
}

/** The first of the `paths` that a concern names, with the line if it gives one; else the empty path. */
export function placeNamedIn(concern: string, paths: string[]): { path: string; line?: number } {
  for (const word of concern.split(/[\s`'"()[\],;]+/)) {
    const [, path, line] = /^(?:\.\/)?(.*?)(?::(\d+).*|[.:]*)$/.exec(word) ?? [];
    if (paths.includes(path)) return line ? { path, line: Number(line) } : { path };
  }
  return { path: "" };
}

/** A line that ends in a colon introduces what follows it, and is no concern of its own. */
function itemsOf(blocks: Block[]): string[] {
  const introduces = (index: number): boolean => blocks[index]?.is === "text" && blocks[index].text.endsWith(":");
  return blocks.flatMap(({ is, text }, index) => {
    if (introduces(index) && index + 1 < blocks.length) return [];
    return is === "text" && introduces(index - 1) ? [`${blocks[index - 1].text} ${text}`] : [text];
  });
}

function bare(text: string): string {
  return text.replace(/[*_()`]/g, "").replace(/^concerns: */i, "").trim();
}

function blocksOf(markdown: string): Block[] {
  const source = markdown.replace(/^---\n(\w+:.*\n)+---\n/, "").replace(/^( *)[•·] /gm, "$1- ");
  const blocks: Block[] = [];
  let inHeader = false;
  eachBlock(source, ({ type, level, content }) => {
    if (type.startsWith("thead")) inHeader = type === "thead_open";
    if (type === "heading_open" && level === 0) blocks.push({ is: "heading", text: "" });
    else if ((type === "list_item_open" && level === 1) || type === "tr_open") blocks.push({ is: "item", text: "" });
    else if (level === 0 && /^(paragraph_open|blockquote_open|html_block)$/.test(type)) {
      blocks.push({ is: "text", text: "" });
    }
    if (content === "" || inHeader) return;
    // Code belongs to the concern above it.
    if ((blocks.at(-1)?.is ?? "heading") === "heading" && type !== "inline") blocks.push({ is: "text", text: "" });
    const block = blocks[blocks.length - 1];
    const words = content.replace(/<!--[^]*?-->/g, "").replace(/^\[[ xX]\] /, "").replace(/\*\*(?=\S)(.+?)\*\*/g, "$1");
    block.text = `${block.text} ${words}`.replace(/\s+/g, " ").trim();
  });
  return blocks;
}
