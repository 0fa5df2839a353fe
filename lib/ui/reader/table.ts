import { fit, gap, type Line, lineWidth, restyle, span, widest } from "../lines/line.ts";
import { wrap } from "../lines/wrap.ts";

/** A table's cells, with the heading in the first row. */
export interface Table {
  rows: Line[][];
  rightAligned: boolean[];
}

const LEAST_CELL = 6;

/**
 * Lays a table out one row at a time, with the borders above and below it. Cells wrap; where the columns cannot all
 * fit, each row becomes a list of "heading: value".
 */
export function tableLayout({ rows, rightAligned }: Table): (index: number, width: number) => Line[] {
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
  for (let cap = Math.min(room, Math.max(LEAST_CELL, ...natural)); cap >= LEAST_CELL; cap--) {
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
