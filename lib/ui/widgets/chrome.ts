import { clip, gap, type Line, span } from "../lines/line.ts";
import { wrapText } from "../lines/wrap.ts";
import type { Size } from "../terminal/terminal.ts";
import { type Described, footer } from "./bindings.ts";
import type { Viewport } from "./blocks.ts";
import { fill } from "./frame.ts";

/** Something to tell the person, until their next key. */
export interface Notice {
  text: string;
  level: "info" | "error";
}

/** What every page's model has. */
export interface PageModel {
  readonly size: Size;
  readonly notice: Notice | null;
  /** What is being waited for, as "Stopping". */
  readonly busy: string | null;
}

/** A model after a key, and what is to be done in the world. */
export interface Update<Model, Effect> {
  model: Model;
  effect?: Effect;
}

const HEADER_ROWS = 2;
const NOTICE_ROWS = 6;
/** A lower screen has no room for a header. */
const LEAST_ROWS_WITH_HEADER = 12;

/** The room between a page's header and its footer. */
export function bodyArea({ columns, rows }: Size): Viewport {
  return { width: columns, height: Math.max(0, rows - 1 - (rows >= LEAST_ROWS_WITH_HEADER ? HEADER_ROWS : 0)) };
}

/** A whole page, which never exceeds its size: two rows of header, the body, any notice, and the keys that work. */
export function viewPage(
  { size, notice, busy }: PageModel,
  header: Line[],
  body: (area: Viewport) => Line[],
  bindings: readonly Described[],
): Line[] {
  const { width, height } = bodyArea(size);
  const told = noticeLines(notice, width).slice(0, Math.min(NOTICE_ROWS, height));
  const room = height - told.length;
  return [
    ...fill(header, size.rows - 1 - height),
    ...fill(body({ width, height: room }), room),
    ...told,
    busy === null ? footer(bindings, width) : [gap(1), span(`${busy}…`, "accent")],
  ].slice(0, size.rows).map((line) => clip(line, width));
}

function noticeLines(notice: Notice | null, width: number): Line[] {
  if (!notice) return [];
  const mark = notice.level === "error" ? span(" ✗ ", "bad") : span(" • ", "accent");
  return wrapText(notice.text, width - 1, "strong", [mark]);
}
