import { gap, type Line, lineWidth, span, spread } from "../lines/line.ts";
import { around, frame, FRAME_EDGES, listRow, shortPath } from "../widgets/frame.ts";
import { currentSection, type Reader } from "./reader.ts";

/** Deeper entries are indented no further, so that their names keep some room. */
const DEEPEST = 5;

/** A reader's outline in a frame: its headings, or its files under their folders. */
export function viewOutline(reader: Reader, width: number, height: number): Line[] {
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
  return frame(
    {
      title: [span(sections.at(-1)?.file ? "Files" : "Outline", "strong")],
      body: around(rows, focus, height - 2),
      status: [span(`${Math.max(1, current + 1)} of ${sections.length}`, "faint")],
      border: reader.choosing ? "accent" : "faint",
    },
    width,
    height,
  );
}
