import { gap, joinLines, type Line, lineWidth, span, spread } from "../lines/line.ts";
import { isAtEnd, type Viewport, visibleRows } from "../widgets/blocks.ts";
import { around, beside, frame, FRAME_EDGES, listRow, shortPath, WIDE } from "../widgets/frame.ts";
import { textBoxRows } from "../widgets/text_box.ts";
import { currentSection, type Reader } from "./reader.ts";
import { highlight } from "./search.ts";

const OUTLINE_COLUMNS = 34;

/** The room that the text has in a reader that fills `area`. */
export function readerViewport(reader: Reader, area: Viewport): Viewport {
  const width = area.width - outlineWidth(reader, area.width) - FRAME_EDGES;
  return { width: Math.max(1, width), height: Math.max(1, area.height - 2) };
}

/** The reader across `area`: its text, and its outline where there is room or the person is choosing from it. */
export function viewReader(reader: Reader, area: Viewport): Line[] {
  const side = outlineWidth(reader, area.width);
  const viewport = readerViewport(reader, area);
  const query = reader.typing?.text ?? reader.search?.query ?? "";
  const text = frame(
    {
      title: tabTitle(reader, viewport.width - 2),
      body: visibleRows(reader.document.blocks, reader.top, viewport).map((line) => highlight(line, query)),
      status: joinLines([searchStatus(reader, viewport.width >> 1), position(reader, viewport)], span(" · ", "faint")),
      border: reader.choosing ? "faint" : "accent",
    },
    area.width - side,
    area.height,
  );
  return side === 0 ? text : beside(outline(reader, side, area.height), text);
}

function outlineWidth({ document, choosing }: Reader, width: number): number {
  if (width >= WIDE && document.sections.length > 0) return OUTLINE_COLUMNS;
  return choosing ? Math.min(OUTLINE_COLUMNS, width >> 1) : 0;
}

function outline(reader: Reader, width: number, height: number): Line[] {
  const { sections } = reader.document;
  const current = currentSection(reader);
  const room = width - FRAME_EDGES;
  const body = around(sections, current, height - 2).map((section) => {
    const { title, depth, detail } = section;
    const name = detail.length > 0 ? shortPath(title, room - 3 - lineWidth(detail)) : title;
    return listRow(spread([gap(2 * depth), span(name)], detail, room - 2), section === sections[current], room);
  });
  const status = [span(`${Math.max(1, current + 1)} of ${sections.length}`, "faint")];
  return frame(
    { title: [span("Outline", "strong")], body, status, border: reader.choosing ? "accent" : "faint" },
    width,
    height,
  );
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
