import MarkdownIt from "markdown-it";
import type { Token } from "markdown-it";
import {
  clip,
  fit,
  gap,
  type Line,
  lineText,
  lineWidth,
  restyle,
  rule,
  type Span,
  span,
  type Style,
  widest,
} from "../lines/line.ts";
import { chopLine, wrap } from "../lines/wrap.ts";
import { block } from "../widgets/blocks.ts";
import { type FileDocument, type OutlineEntry, Source, type SourceBlock } from "./document.ts";

const FRONTMATTER = /^\ufeff?---[ \t]*\r?\n([^]*?)\r?\n(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/;
const INLINE_STYLES: Record<string, Style> = { strong: "strong", em: "emphasis", s: "struck", a: "link" };
/** Longer lines of prose are hard to read. */
const PROSE_COLUMNS = 100;

/** Markdown as a document, with its headings as the outline. HTML stays text, so that nothing is hidden. */
export function markdownDocument(text: string): FileDocument {
  const builder = new Builder();
  const frontmatter = FRONTMATTER.exec(text);
  if (frontmatter) builder.code(frontmatter[1], 2, "frontmatter", "yaml");
  // The frontmatter is replaced by empty lines, so that line numbers stay right.
  builder.add(new MarkdownIt().parse(text.replace(FRONTMATTER, (it) => it.replace(/[^\n]/g, "")), {}));
  return { blocks: builder.blocks, sections: builder.sections };
}

class Builder {
  readonly blocks: SourceBlock[] = [];
  readonly sections: OutlineEntry[] = [];
  /** For each open quote or list item: what starts its next row, and what starts the rows after that. */
  readonly #margins: { first: Span; rest: Span }[] = [];
  #needsBlank = false;
  /** The lines of the file that the next block shows. */
  #lines = { first: 1, last: 1 };

  add(tokens: Token[]): void {
    tokens.forEach((token, index) => {
      const { type, map, info } = token;
      if (map) this.#lines = { first: map[0] + 1, last: map[1] };
      if (type === "heading_open") this.#heading(Number(token.tag[1]), inline(tokens[index + 1]).flat());
      else if (type === "paragraph_open") this.#paragraph(inline(tokens[index + 1]), token.hidden);
      else if (type === "fence") this.code(token.content, this.#lines.first + 1, info, info.trim().split(" ")[0]);
      else if (type === "code_block") this.code(token.content, this.#lines.first, "", "");
      else if (type === "table_open") this.#table(readTable(tokens, index));
      else if (type === "hr") this.#push("", (width) => [[rule("─", width)]]);
      else if (type === "blockquote_open") this.#indent(span("│ ", "faint"), span("│ ", "faint"));
      else if (type === "list_item_open") this.#item(token.info === "" ? "• " : `${token.info}${token.markup} `);
      else if (type === "blockquote_close" || type === "list_item_close") this.#margins.pop();
      else if (type.endsWith("_list_close") && this.#margins.length === 0) this.#needsBlank = true;
    });
  }

  /** Code that starts at line `first` of the file, under its label if it has one. */
  code(text: string, first: number, label: string, language: string): void {
    const bar = span("┃ ", "faint");
    const source = new Source(text.replace(/\n$/, "").split("\n"), language);
    this.#lines = { first: first - 1, last: first - 1 };
    if (label !== "") this.#push(label, () => [[bar, span(label, "faint")]], false);
    source.lines.forEach((line, index) => {
      this.#lines = { first: first + index, last: first + index };
      this.#push(line, (width) => chopLine(source.coloured(index), width - 2).map((row) => [bar, ...row]), false);
    });
    this.#needsBlank = true;
  }

  #heading(level: number, line: Line): void {
    const title = lineText(line);
    this.#push(title, (width) => {
      if (level > 2) return wrap(restyle(line, "strong"), width, [span(`${"#".repeat(level)} `, "faint")]);
      const rows = wrap(restyle(line, "heading"), width);
      return [...rows, [rule(level === 1 ? "━" : "─", widest(rows), "accent")]];
    }, level > 2);
    this.sections.push({ title, depth: level - 1, detail: [], block: this.blocks.length - 1 });
  }

  #paragraph(lines: Line[], tight: boolean): void {
    const layOut = (width: number): Line[] => lines.flatMap((line) => wrap(line, Math.min(width, PROSE_COLUMNS)));
    this.#push(lines.map(lineText).join(" "), layOut, !tight);
  }

  #table(table: Table): void {
    const layOut = tableLayout(table);
    const { first } = this.#lines;
    table.rows.forEach((row, index) => {
      const line = first + index + Number(index > 0);
      this.#lines = { first: line, last: line };
      this.#push(row.map(lineText).join(" "), (width) => layOut(index, width), false);
    });
    this.#needsBlank = true;
  }

  #item(marker: string): void {
    this.#indent(span(marker, "accent"), gap(marker.length));
  }

  #indent(first: Span, rest: Span): void {
    this.#space();
    this.#margins.push({ first, rest });
  }

  #space(): void {
    const margin = this.#margins.map(({ rest }) => rest);
    if (this.#needsBlank) this.blocks.push({ ...block("", (width) => [clip(margin, width)]), spacer: true });
    this.#needsBlank = false;
  }

  #push(text: string, layOut: (width: number) => Line[], spaceAfter: boolean = true): void {
    this.#space();
    const first = this.#margins.map((margin) => margin.first);
    const rest = this.#margins.map((margin) => margin.first = margin.rest);
    const laidOut = block(text, (width) => {
      const rows = layOut(Math.max(1, width - lineWidth(rest)));
      return rows.map((row, index) => clip([...(index === 0 ? first : rest), ...row], width));
    });
    this.blocks.push({ ...laidOut, lines: this.#lines });
    this.#needsBlank = spaceAfter;
  }
}

/** The text of an inline token; a hard break starts another line. */
function inline({ children }: Token): Line[] {
  const lines: Span[][] = [[]];
  const styles: Style[] = [];
  let target = "";
  for (const token of children ?? []) {
    const line = lines[lines.length - 1];
    if (token.nesting === 1) styles.push(INLINE_STYLES[token.tag] ?? "plain");
    if (token.nesting === -1) styles.pop();
    if (token.type === "link_open") target = token.markup === "autolink" ? "" : ` (${token.attrGet("href")})`;
    else if (token.type === "link_close") line.push(span(target, "faint"));
    else if (token.type === "hardbreak") lines.push([]);
    else if (token.type === "softbreak") line.push(gap(1));
    else if (token.type === "code_inline") line.push(span(token.content, "accent"));
    else if (token.type === "image") line.push(span(`[image: ${token.content}] (${token.attrGet("src")})`, "faint"));
    else line.push(span(token.content, styles.at(-1)));
  }
  return lines;
}

function readTable(tokens: Token[], start: number): Table {
  const table: Table = { rows: [], rightAligned: [] };
  for (let index = start; tokens[index].type !== "table_close"; index++) {
    const token = tokens[index];
    if (token.type === "tr_open") table.rows.push([]);
    if (token.type === "th_open") table.rightAligned.push(token.attrGet("style") === "text-align:right");
    if (token.type === "inline") table.rows[table.rows.length - 1].push(inline(token).flat());
  }
  return table;
}

/** A table's cells, with the heading in the first row. */
interface Table {
  rows: Line[][];
  rightAligned: boolean[];
}

const MIN_CELL = 6;

/**
 * Lays a table out one row at a time, with the borders above and below it. Cells wrap; where the columns cannot all
 * fit, each row becomes a list of "heading: value".
 */
function tableLayout({ rows, rightAligned }: Table): (index: number, width: number) => Line[] {
  const natural = rows[0].map((_, column) => Math.max(1, widest(rows.map((row) => row[column] ?? []))));
  return (index, width) => {
    const widths = share(natural, width - 3 * natural.length - 1);
    if (!widths) return index === 0 && rows.length > 1 ? [] : asList(rows[0], rows[index], width);
    const border = (left: string, middle: string, right: string): Line => [
      span(left + widths.map((cell) => "─".repeat(cell + 2)).join(middle) + right, "faint"),
    ];
    const cells = widths.map((cell, column) => {
      const content = rows[index][column] ?? [];
      return wrap(index === 0 ? restyle(content, "strong") : content, cell);
    });
    const bar = span("│", "faint");
    const body = Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, row) => [
      bar,
      ...cells.flatMap((cell, column) => {
        const text = cell[row] ?? [];
        const indent = gap(rightAligned[column] ? widths[column] - lineWidth(text) : 0);
        return [gap(1), ...fit([indent, ...text], widths[column]), gap(1), bar];
      }),
    ]);
    const last = index === rows.length - 1;
    const ruled = index === 0 || widths.some((cell, column) => cell < natural[column]);
    return [
      ...(index === 0 ? [border("╭", "┬", "╮")] : []),
      ...body,
      ...(last ? [border("╰", "┴", "╯")] : ruled ? [border("├", "┼", "┤")] : []),
    ];
  };
}

/** Narrow columns keep their width and the wide ones share the rest; null if that leaves too little. */
function share(natural: number[], room: number): number[] | null {
  const capped = (cap: number): number[] => natural.map((width) => Math.min(width, cap));
  for (let cap = Math.min(room, Math.max(MIN_CELL, ...natural)); cap >= MIN_CELL; cap--) {
    if (capped(cap).reduce((sum, width) => sum + width) <= room) return capped(cap);
  }
  return null;
}

function asList(heading: Line[], row: Line[], width: number): Line[] {
  return row.flatMap((cell, column) => {
    const lead = [span(column === 0 ? "• " : "  ", "accent")];
    return wrap([...restyle(heading[column] ?? [], "strong"), span(": "), ...cell], width, lead);
  });
}
