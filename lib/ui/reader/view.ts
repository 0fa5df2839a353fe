import { gap, joinLines, type Line, lineWidth, type Span, span, spread } from "../lines/line.ts";
import type { Size } from "../terminal/terminal.ts";
import {
  around,
  beside,
  frame,
  FRAME_EDGES,
  type FrameContent,
  isAtEnd,
  listRow,
  rowsInView,
  shortPath,
  type Viewport,
  WIDE,
} from "../widgets/blocks.ts";
import { bodyArea } from "../widgets/page.ts";
import { textBoxRows } from "../widgets/text_box.ts";
import { currentSection, highlight, type Reader, selection, type SizedReader } from "./reader.ts";

/** What a reader's owner adds to it. */
interface Additions {
  /** In the lower border. */
  status?: Line;
  /** Rows that stand directly under the cursor's block, or under the selection. */
  inset?: readonly Line[];
}

const OUTLINE_COLUMNS = 34;
/** On a narrow screen the outline covers part of the text, and only while it has the focus. */
const CHOOSING_COLUMNS = 42;

/** The room that the text has in a reader that fills `area`. */
export function readerViewport({ document }: Pick<Reader, "document">, area: Viewport): Viewport {
  const side = area.width >= WIDE && document.sections.length > 0 ? OUTLINE_COLUMNS : 0;
  return { width: Math.max(1, area.width - side - FRAME_EDGES), height: Math.max(1, area.height - 2) };
}

/** A reader that fills the body of a page of this size. */
export function fullPage(reader: Reader, size: Size): SizedReader {
  return { reader, viewport: readerViewport(reader, bodyArea(size)) };
}

/** The reader across `area`: its text, and its outline where there is room or the person is choosing from it. */
export function viewReader(reader: Reader, area: Viewport, { status = [], inset = [] }: Additions = {}): Line[] {
  const viewport = readerViewport(reader, area);
  const outline = area.width - viewport.width - FRAME_EDGES;
  const side = outline > 0 ? outline : reader.choosing ? Math.min(CHOOSING_COLUMNS, area.width >> 1) : 0;
  const rows = textRows(reader, viewport, inset);
  const statuses = [searchStatus(reader, viewport.width >> 1), reader.typing ? [] : status, position(reader, viewport)];
  const pane: FrameContent = {
    title: tabTitle(reader, area.width - side - FRAME_EDGES - 2),
    body: rows.map(({ line }) => line),
    margin: rows.map(({ mark }) => mark),
    status: joinLines(statuses, span(" · ", "faint")),
    border: reader.choosing || inset.length > 0 ? "faint" : "accent",
  };
  const text = frame(pane, area.width - side, area.height);
  return side === 0 ? text : beside(viewOutline(reader, side, area.height), text);
}

function textRows(reader: Reader, viewport: Viewport, inset: readonly Line[]): { line: Line; mark: Span }[] {
  const { document: { blocks, sections }, top } = reader;
  const query = reader.typing?.text ?? reader.search?.query ?? "";
  const [first, last] = selection(reader) ?? [-1, -1];
  const shown = rowsInView(blocks, top, viewport);
  const overflow = inset.length === 0
    ? 0
    : Math.max(0, shown.findLastIndex(({ block }) => block <= last) + 1 + inset.length - viewport.height);
  shown.splice(0, overflow);

  // A file's heading stays in the first row while its lines scroll under it.
  const above = sections.findLast(({ block }) => block <= shown[0]?.block);
  if (above?.file && (shown[0].block < first || shown[0].block > last || shown[1]?.block === shown[0].block)) {
    shown[0] = { block: above.block, line: blocks[above.block].rows(viewport.width)[0] };
  }
  const rows = shown.map(({ line, block }) => {
    if (block < first || block > last) return { line: highlight(line, query), mark: gap(1) };
    const marked = line.map((it): Span => it.style === "gutter" ? { ...it, style: "selected" } : it);
    return { line: highlight(marked, query), mark: span("▌", "heading") };
  });
  const under = shown.findLastIndex(({ block }) => block <= last) + 1;
  return rows.toSpliced(under, 0, ...inset.map((line) => ({ line, mark: gap(1) })));
}

function tabTitle({ tabs, tab }: Reader, width: number): Line {
  if (tabs.length === 1) return [span(tabs[0], "heading")];
  const names = tabs.map((name, index) => [index === tab ? span(`[${name}]`, "heading") : span(name, "faint")]);
  const all = joinLines(names, gap(2));
  return lineWidth(all) <= width ? all : [span(`${tab + 1} of ${tabs.length}  `, "faint"), span(tabs[tab], "heading")];
}

function searchStatus({ typing, search }: Reader, width: number): Line {
  if (typing) return [span("/", "heading"), ...textBoxRows(typing, width, 1)[0]];
  if (!search) return [];
  const { query, blocks, current } = search;
  return [
    span(`/${query} `),
    blocks.length > 0 ? span(`${current + 1} of ${blocks.length}`) : span("not found", "bad"),
  ];
}

function position({ document: { blocks }, top }: Reader, viewport: Viewport): Line {
  const atStart = top.block === 0 && top.row === 0;
  if (isAtEnd(blocks, top, viewport)) return [span(atStart ? "all" : "end", "faint")];
  return [span(atStart ? "top" : `${Math.floor(100 * top.block / blocks.length)}%`, "faint")];
}

/** Deeper entries are indented no further, so that their names keep some room. */
const DEEPEST = 5;

/** A reader's outline in a frame: its headings, or its files under their folders. */
function viewOutline(reader: Reader, width: number, height: number): Line[] {
  const { sections } = reader.document;
  const current = currentSection(reader);
  const room = width - FRAME_EDGES;
  const indent = (depth: number): Line => [gap(2 * Math.min(DEEPEST, depth))];
  let focus = 0;
  const rows: Line[] = [];
  for (const section of around(sections, current, height)) {
    const { title, depth, detail, file } = section;
    for (const folder of file?.folders ?? []) {
      const lead = [gap(2), ...indent(folder.depth)];
      rows.push([...lead, span(shortPath(folder.name, room - lineWidth(lead) - 1) + "/", "faint")]);
    }
    if (section === sections[current]) focus = rows.length;
    const mark = file ? [gap(1), ...file.mark] : [];
    const entry = spread([...indent(depth), span(title)], [...detail, ...mark], room - 2);
    rows.push(listRow(entry, section === sections[current], room));
  }
  const pane: FrameContent = {
    title: [span(sections.at(-1)?.file ? "Files" : "Outline", "strong")],
    body: around(rows, focus, height - 2),
    status: [span(`${Math.max(1, current + 1)} of ${sections.length}`, "faint")],
    border: reader.choosing ? "accent" : "faint",
  };
  return frame(pane, width, height);
}
