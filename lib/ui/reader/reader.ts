import { lineText } from "../lines/line.ts";
import type { Key } from "../terminal/keyboard.ts";
import { type Binding, type Described, dispatch } from "../widgets/bindings.ts";
import { lastPage, type Position, scrolled, TOP, type Viewport } from "../widgets/blocks.ts";
import { edit, type TextBox, textBox } from "../widgets/text_box.ts";
import { nearestText, pointAt, scrollCursor, stepCursor } from "./cursor.ts";
import type { Document } from "./document.ts";
import { findBlocks, searchPattern } from "./search.ts";

/** A document on the screen: where it is scrolled to, and what is being looked for. */
export interface Reader {
  readonly document: Document;
  /** The names of the documents beside it, and which one it is. */
  readonly tabs: readonly string[];
  readonly tab: number;
  readonly top: Position;
  /** The index of the block under the cursor; null in a reader that only scrolls. */
  readonly cursor: number | null;
  /** The block at the other end of a selected range. */
  readonly anchor: number | null;
  /** The section that was jumped to. Near the end it may not be the one at the top. */
  readonly section: number | null;
  /** The outline has the keys. */
  readonly choosing: boolean;
  /** The search that is being typed. */
  readonly typing: TextBox | null;
  readonly search: { query: string; blocks: readonly number[]; current: number } | null;
}

/** A reader with the room that its text has. */
export interface Reading {
  reader: Reader;
  viewport: Viewport;
}

type ReaderBinding = Binding<Reading, Reader>;

const hasOutline = ({ reader }: Reading): boolean => reader.document.sections.length > 0;
const hasMatches = ({ reader }: Reading): boolean => (reader.search?.blocks.length ?? 0) > 0;

/** The keys of a reader while neither its outline nor its search has them. */
export const READING: readonly ReaderBinding[] = [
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

const CHOOSING: readonly ReaderBinding[] = [
  { keys: ["down", "j"], help: "next entry", hint: ["j/k", "move"], act: (it) => stepSection(it, 1) },
  { keys: ["up", "k"], help: "previous entry", act: (it) => stepSection(it, -1) },
  {
    keys: ["enter", "esc", "o", "q", "ctrl-c"],
    help: "read from there",
    hint: ["Enter", "read from there"],
    act: ({ reader }) => ({ ...reader, choosing: false }),
  },
];

const TYPING: readonly ReaderBinding[] = [
  { keys: ["enter"], help: "search", hint: ["Enter", "search"], act: startSearch },
  {
    keys: ["esc", "ctrl-c"],
    help: "cancel",
    hint: ["Esc", "cancel"],
    act: ({ reader }) => ({ ...reader, typing: null }),
  },
];

/** The keys with which a reader's owner closes it. */
export const CLOSE_KEY: Described = { keys: ["esc", "q", "ctrl-c"], help: "go back", hint: ["Esc", "back"] };

/** A reader at the start of `document`. */
export function openReader(document: Document, tabs: readonly string[], tab: number = 0): Reader {
  const idle = { cursor: null, anchor: null, section: null, choosing: false, typing: null, search: null };
  return { document, tabs, tab, top: TOP, ...idle };
}

/** `next`, a newer version of what `old` shows, at about the same place and with the same search being typed. */
export function carryOver(old: Reader, next: Reader): Reader {
  const block = Math.max(0, Math.min(old.top.block, next.document.blocks.length - 1));
  return { ...next, top: { block, row: 0 }, typing: old.typing };
}

/** Whether the reader's outline or search takes every key. */
export function isAbsorbed({ choosing, typing }: Reader): boolean {
  return choosing || typing !== null;
}

/** The reader's own bindings for what it is doing now. */
export function readerBindings({ choosing, typing }: Reader): readonly ReaderBinding[] {
  return typing ? TYPING : choosing ? CHOOSING : READING;
}

/** The reader after a key; undefined if the key is not for it. */
export function pressInReader(reading: Reading, key: Key): Reader | undefined {
  const { reader } = reading;
  const result = dispatch(readerBindings(reader), reading, key);
  if (result || !isAbsorbed(reader)) return result;
  return { ...reader, typing: reader.typing && edit(reader.typing, { ...key, text: key.text.replaceAll("\n", " ") }) };
}

/** The index of the section that is being read; -1 before the first. */
export function currentSection({ section, document, top, cursor }: Reader): number {
  return section ?? document.sections.findLastIndex(({ block }) => block <= (cursor ?? top.block));
}

/** The first and last of the selected blocks, or twice the cursor's; null without a cursor. */
export function selection({ cursor, anchor }: Reader): [first: number, last: number] | null {
  return cursor === null ? null : [Math.min(cursor, anchor ?? cursor), Math.max(cursor, anchor ?? cursor)];
}

/** The reader with that block `above` rows from the top, and with any cursor on it. */
export function showBlock({ reader, viewport }: Reading, block: number, above: number, row: number = 0): Reader {
  const { blocks } = reader.document;
  const top = scrolled(blocks, { block, row }, -above, viewport);
  return { ...reader, top, section: null, cursor: reader.cursor === null ? null : nearestText(blocks, block) };
}

/** The reader with its cursor on that block. One that is not in view is brought well into it. */
export function jumpTo(reading: Reading, block: number): Reader {
  const { reader, viewport } = reading;
  const { top } = pointAt(reader.document.blocks, reader.top, block, viewport);
  if (top === reader.top) return { ...reader, cursor: block, section: null };
  const near = showBlock(reading, block, Math.floor(viewport.height / 3));
  return { ...near, ...pointAt(reader.document.blocks, near.top, block, viewport) };
}

function step(reading: Reading, by: number): Reader {
  const { reader, reader: { document, cursor, top }, viewport } = reading;
  if (cursor === null) return scroll(reading, by);
  return { ...reader, ...stepCursor(document.blocks, { cursor, top }, by, viewport), section: null };
}

function scroll({ reader, viewport }: Reading, rows: number): Reader {
  const { document: { blocks }, cursor, top } = reader;
  if (cursor === null) return { ...reader, top: scrolled(blocks, top, rows, viewport), section: null };
  return { ...reader, ...scrollCursor(blocks, { cursor, top }, rows, viewport), section: null };
}

function toEnd(reading: Reading): Reader {
  const { blocks } = reading.reader.document;
  return { ...showBlock(reading, blocks.length - 1, 0), top: lastPage(blocks, reading.viewport) };
}

function stepSection(reading: Reading, by: number): Reader {
  const { reader, reader: { document: { sections } } } = reading;
  const section = Math.max(0, Math.min(sections.length - 1, currentSection(reader) + by));
  return { ...showBlock(reading, sections[section].block, 0), section };
}

function startSearch({ reader, viewport }: Reading): Reader {
  const query = reader.typing?.text ?? "";
  const blocks = findBlocks(reader.document.blocks, query);
  const current = Math.max(0, blocks.findIndex((block) => block >= (reader.cursor ?? reader.top.block)));
  const search = query === "" ? null : { query, blocks, current };
  return stepMatch({ reader: { ...reader, typing: null, search }, viewport }, 0);
}

/** Shows the match `by` further on, with a little of what comes before it. */
function stepMatch(reading: Reading, by: number): Reader {
  const { reader, reader: { search, document: { blocks } }, viewport } = reading;
  if (!search || search.blocks.length === 0) return reader;
  const current = (search.current + by + search.blocks.length) % search.blocks.length;
  const block = search.blocks[current];
  const pattern = searchPattern(search.query);
  const row = Math.max(0, blocks[block].rows(viewport.width).findIndex((it) => lineText(it).search(pattern) >= 0));
  return { ...showBlock(reading, block, Math.floor(viewport.height / 5), row), search: { ...search, current } };
}
