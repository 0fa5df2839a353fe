import { escapeRegExp } from "../../contracts/glob.ts";
import { fit, type Line, lineText, markRanges, span, widest } from "../lines/line.ts";
import type { Key } from "../terminal/keyboard.ts";
import {
  isBefore,
  lastPage,
  rowsInView,
  scrolled,
  type ScrollPosition,
  type TextBlock,
  TOP,
  type Viewport,
} from "../widgets/blocks.ts";
import { type Binding, dispatch, type KeyHelp, keyLabel } from "../widgets/page.ts";
import { edit, type TextBox, textBox } from "../widgets/text_box.ts";
import { paragraph, sectioned, type TextDocument } from "./document.ts";

/** A document on the screen: where it is scrolled to, and what is being looked for. */
export interface Reader {
  readonly document: TextDocument;
  /** The names of the documents beside it, and which one it is. */
  readonly tabs: readonly string[];
  readonly tab: number;
  readonly top: ScrollPosition;
  /** The index of the block under the cursor; null in a reader that only scrolls. */
  readonly cursor: number | null;
  /** The block at the other end of a selected range. */
  readonly anchor: number | null;
  /** The section that was jumped to. Near the end it may not be the one at the top. */
  readonly section: number | null;
  /** The outline has the focus. */
  readonly choosing: boolean;
  /** The search that is being typed. */
  readonly typing: TextBox | null;
  readonly search: { query: string; blocks: readonly number[]; current: number } | null;
}

/** A reader with the room that its text has. */
export interface SizedReader {
  reader: Reader;
  viewport: Viewport;
}

type ReaderBinding = Binding<SizedReader, Reader>;

const hasOutline = ({ reader }: SizedReader): boolean => reader.document.sections.length > 0;
const hasMatches = ({ reader }: SizedReader): boolean => (reader.search?.blocks.length ?? 0) > 0;

/** A reader's keys while neither its outline nor its search box has the focus. */
export const READER_KEYS: readonly ReaderBinding[] = [
  { keys: ["down", "j", "enter"], help: "down a line", hint: ["j/k", "scroll"], act: (it) => step(it, 1) },
  { keys: ["up", "k"], help: "up a line", act: (it) => step(it, -1) },
  { keys: ["pagedown", " ", "ctrl-f"], help: "down a page", act: (it) => scroll(it, it.viewport.height - 1) },
  { keys: ["pageup", "b", "ctrl-b"], help: "up a page", act: (it) => scroll(it, 1 - it.viewport.height) },
  { keys: ["ctrl-d"], help: "down half a page", act: (it) => scroll(it, it.viewport.height >> 1) },
  { keys: ["ctrl-u"], help: "up half a page", act: (it) => scroll(it, -(it.viewport.height >> 1)) },
  { keys: ["home", "g"], help: "to the start", act: (it) => showBlock(it, 0, 0) },
  { keys: ["end", "G"], help: "to the end", act: toEnd },
  { keys: ["n"], help: "next match", hint: ["n/N", "match"], when: hasMatches, act: (it) => stepMatch(it, 1) },
  { keys: ["N"], help: "previous match", when: hasMatches, act: (it) => stepMatch(it, -1) },
  { keys: ["/"], help: "search", hint: ["/", "search"], act: ({ reader }) => ({ ...reader, typing: textBox() }) },
  {
    keys: ["o"],
    help: "choose from the outline: headings, or a diff's files",
    hint: ["o", "outline"],
    when: hasOutline,
    act: ({ reader }) => ({ ...reader, choosing: true }),
  },
  { keys: ["]"], help: "next heading or file", when: hasOutline, act: (it) => stepSection(it, 1) },
  { keys: ["["], help: "previous heading or file", when: hasOutline, act: (it) => stepSection(it, -1) },
];

const OUTLINE_KEYS: readonly ReaderBinding[] = [
  { keys: ["down", "j"], help: "next entry", hint: ["j/k", "move"], act: (it) => stepSection(it, 1) },
  { keys: ["up", "k"], help: "previous entry", act: (it) => stepSection(it, -1) },
  {
    keys: ["enter", "esc", "o", "q", "ctrl-c"],
    help: "read from there",
    hint: ["Enter", "read from there"],
    act: ({ reader }) => ({ ...reader, choosing: false }),
  },
];

const SEARCH_KEYS: readonly ReaderBinding[] = [
  { keys: ["enter"], help: "search", hint: ["Enter", "search"], act: startSearch },
  {
    keys: ["esc", "ctrl-c"],
    help: "cancel",
    hint: ["Esc", "cancel"],
    act: ({ reader }) => ({ ...reader, typing: null }),
  },
];

/** The keys with which a reader's owner closes it. */
export const CLOSE_KEY: KeyHelp = { keys: ["esc", "q", "ctrl-c"], help: "go back", hint: ["Esc", "back"] };

/** A reader at the start of `document`. */
export function openReader(document: TextDocument, tabs: readonly string[], tab: number = 0): Reader {
  const idle = { cursor: null, anchor: null, section: null, choosing: false, typing: null, search: null };
  return { document, tabs, tab, top: TOP, ...idle };
}

/** `next`, a newer version of what `old` shows, at about the same place and with the same search being typed. */
export function carryOver(old: Reader, next: Reader): Reader {
  const block = Math.max(0, Math.min(old.top.block, next.document.blocks.length - 1));
  return { ...next, top: { block, row: 0 }, typing: old.typing };
}

/** Whether the reader's outline or search takes every key. */
export function capturesKeys({ choosing, typing }: Reader): boolean {
  return choosing || typing !== null;
}

/** The reader's own bindings for what it is doing now. */
export function readerBindings({ choosing, typing }: Reader): readonly ReaderBinding[] {
  return typing ? SEARCH_KEYS : choosing ? OUTLINE_KEYS : READER_KEYS;
}

/** The reader after a key; undefined if the key is not for it. */
export function pressInReader(reading: SizedReader, key: Key): Reader | undefined {
  const { reader } = reading;
  const result = dispatch(readerBindings(reader), reading, key);
  if (result || !capturesKeys(reader)) return result;
  return { ...reader, typing: reader.typing && edit(reader.typing, { ...key, text: key.text.replaceAll("\n", " ") }) };
}

/** The index of the section that is being read; -1 before the first. */
export function currentSection({ section, document, top, cursor }: Reader): number {
  return section ?? document.sections.findLastIndex(({ block }) => block <= (cursor ?? top.block));
}

/** The first and last selected block. With no range, both are the cursor's; null without a cursor. */
export function selection({ cursor, anchor }: Reader): [first: number, last: number] | null {
  return cursor === null ? null : [Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor)];
}

/** The reader with that block `above` rows from the top, and with any cursor on it. */
export function showBlock({ reader, viewport }: SizedReader, block: number, above: number, row: number = 0): Reader {
  const { blocks } = reader.document;
  const top = scrolled(blocks, { block, row }, -above, viewport);
  return { ...reader, top, section: null, cursor: reader.cursor === null ? null : nearestText(blocks, block) };
}

/** The reader with its cursor on that block. One that is not in view is brought well into it. */
export function jumpTo(reading: SizedReader, block: number): Reader {
  const { reader, viewport } = reading;
  const { top } = pointAt(reader.document.blocks, reader.top, block, viewport);
  if (top === reader.top) return { ...reader, cursor: block, section: null };
  const near = showBlock(reading, block, Math.floor(viewport.height / 3));
  return { ...near, ...pointAt(reader.document.blocks, near.top, block, viewport) };
}

function step(reading: SizedReader, by: number): Reader {
  const { reader, reader: { document, cursor, top }, viewport } = reading;
  if (cursor === null) return scroll(reading, by);
  return { ...reader, ...stepCursor(document.blocks, { cursor, top }, by, viewport), section: null };
}

function scroll({ reader, viewport }: SizedReader, rows: number): Reader {
  const { document: { blocks }, cursor, top } = reader;
  if (cursor === null) return { ...reader, top: scrolled(blocks, top, rows, viewport), section: null };
  return { ...reader, ...scrollCursor(blocks, { cursor, top }, rows, viewport), section: null };
}

function toEnd(reading: SizedReader): Reader {
  const { blocks } = reading.reader.document;
  return { ...showBlock(reading, blocks.length - 1, 0), top: lastPage(blocks, reading.viewport) };
}

function stepSection(reading: SizedReader, by: number): Reader {
  const { reader, reader: { document: { sections } } } = reading;
  const section = Math.max(0, Math.min(sections.length - 1, currentSection(reader) + by));
  return { ...showBlock(reading, sections[section].block, 0), section };
}

function startSearch({ reader, viewport }: SizedReader): Reader {
  const query = reader.typing?.text ?? "";
  const blocks = findBlocks(reader.document.blocks, query);
  const current = Math.max(0, blocks.findIndex((block) => block >= (reader.cursor ?? reader.top.block)));
  const search = query === "" ? null : { query, blocks, current };
  return stepMatch({ reader: { ...reader, typing: null, search }, viewport }, 0);
}

/** Shows the match `by` further on, with a little of what comes before it. */
function stepMatch(reading: SizedReader, by: number): Reader {
  const { reader, reader: { search, document: { blocks } }, viewport } = reading;
  if (!search || search.blocks.length === 0) return reader;
  const current = (search.current + by + search.blocks.length) % search.blocks.length;
  const block = search.blocks[current];
  const pattern = searchPattern(search.query);
  const row = Math.max(0, blocks[block].rows(viewport.width).findIndex((it) => lineText(it).search(pattern) >= 0));
  return { ...showBlock(reading, block, Math.floor(viewport.height / 5), row), search: { ...search, current } };
}

/** A cursor on one of a document's blocks, and where the document is scrolled to. */
interface Pointer {
  cursor: number;
  top: ScrollPosition;
}

/** The rows that stay in view beyond the cursor. */
const MARGIN = 2;

/** The cursor on that block, scrolled into view by as little as it takes. */
export function pointAt(
  blocks: readonly TextBlock[],
  top: ScrollPosition,
  cursor: number,
  viewport: Viewport,
): Pointer {
  const margin = Math.min(MARGIN, viewport.height >> 2);
  const latest = scrolled(blocks, { block: cursor, row: 0 }, -margin, viewport);
  const earliest = scrolled(blocks, { block: cursor + 1, row: 0 }, margin - viewport.height, viewport);
  const shown = isBefore(top, earliest) ? earliest : top;
  return { cursor, top: isBefore(latest, shown) ? latest : shown };
}

/** The cursor on the next or previous block. A block that is taller than the view is scrolled through first. */
function stepCursor(
  blocks: readonly TextBlock[],
  { cursor, top }: Pointer,
  by: number,
  view: Viewport,
): Pointer {
  const moved = scrolled(blocks, top, by, view);
  const isCut = by > 0
    ? rowsInView(blocks, top, { ...view, height: view.height + 1 })[view.height]?.block === cursor
    : top.block === cursor && top.row > 0;
  if (isCut) return { cursor, top: moved };
  let next = cursor + by;
  while (blocks[next]?.spacer) next += by;
  return blocks[next] ? pointAt(blocks, top, next, view) : { cursor, top };
}

/** Scrolled by `rows`, with the cursor at the same height on the screen, or at the end that it cannot scroll past. */
function scrollCursor(
  blocks: readonly TextBlock[],
  pointer: Pointer,
  rows: number,
  viewport: Viewport,
): Pointer {
  const top = scrolled(blocks, pointer.top, rows, viewport);
  const shown = rowsInView(blocks, top, viewport);
  const isStuck = !isBefore(top, pointer.top) && !isBefore(pointer.top, top);
  const wanted = isStuck ? (rows < 0 ? 0 : Infinity) : Math.max(MARGIN, cursorRow(blocks, pointer, viewport));
  return { top, cursor: nearestText(blocks, shown[Math.min(wanted, shown.length - 1)].block) };
}

/** The row of the view in which the cursor's block starts. */
export function cursorRow(blocks: readonly TextBlock[], { cursor, top }: Pointer, viewport: Viewport): number {
  return Math.max(0, rowsInView(blocks, top, viewport).findIndex(({ block }) => block === cursor));
}

/** `index`, or the nearest block to it that is not a spacer. */
export function nearestText(blocks: readonly TextBlock[], index: number): number {
  for (let distance = 0; distance < blocks.length; distance++) {
    for (const at of [index + distance, index - distance]) if (blocks[at] && !blocks[at].spacer) return at;
  }
  return 0;
}

/** Finds `query` as it is written. Case matters only if the query has a capital. */
function searchPattern(query: string): RegExp {
  return new RegExp(escapeRegExp(query), query === query.toLowerCase() ? "giu" : "gu");
}

/** The indexes of the blocks that hold `query`. */
export function findBlocks(blocks: readonly TextBlock[], query: string): number[] {
  const pattern = searchPattern(query);
  return query === "" ? [] : blocks.flatMap(({ text }, index) => text.search(pattern) >= 0 ? [index] : []);
}

/** The line with every occurrence of `query` marked, across styles too. */
export function highlight(line: Line, query: string): Line {
  if (query === "") return line;
  const found = [...lineText(line).matchAll(searchPattern(query))];
  return markRanges(line, found.map(({ index, 0: { length } }) => [index, index + length]), { style: "match" });
}

/** Bindings under the name of the place where they work. */
export type HelpGroup = readonly [title: string, bindings: readonly KeyHelp[]];

const MIN_KEY_COLUMNS = 12;
/** These belong to the display, under every page. */
const DISPLAY_KEYS: KeyHelp[] = [
  { keys: ["ctrl-z"], help: "suspend to the shell; the run goes on" },
  { keys: ["ctrl-l"], help: "draw the screen again" },
];

/** The key that opens the help. */
export const HELP_KEY: KeyHelp = { keys: ["?"], help: "show this help", hint: ["?", "help"] };

/** The help, made from the bindings themselves. */
export function helpReader(groups: readonly HelpGroup[]): Reader {
  const document = sectioned([...groups, ["Anywhere", DISPLAY_KEYS] as const].map(([title, bindings]) => {
    const labels = bindings.map(({ keys }) => [span(`  ${keys.map(keyLabel).join(" ")}`, "strong")]);
    const width = Math.max(MIN_KEY_COLUMNS, widest(labels) + 2);
    return [title, bindings.map(({ help }, index) => paragraph([span(help)], fit(labels[index], width)))];
  }));
  return openReader(document, ["Keys"]);
}
