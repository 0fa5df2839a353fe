import { formatPlace, formatRange, type LineRange } from "../../store/comment.ts";
import { count } from "../../text/format.ts";
import type { LineChange } from "../../text/line_changes.ts";
import { clip, fit, gap, joinLines, type Line, lineWidth, rule, span, type Tint } from "../lines/line.ts";
import { chopLine, wrapText } from "../lines/wrap.ts";
import { type OutlineEntry, paragraph } from "../reader/document.ts";
import { readerViewport, viewReader } from "../reader/view.ts";
import { BLANK, block, frame, FRAME_EDGES, shortPath, type TextBlock, type Viewport } from "../widgets/blocks.ts";
import { viewComposer } from "../widgets/text_box.ts";
import { Content, CONTEXT, describeFile, type FileView } from "./file_view.ts";
import {
  type ArtifactView,
  type CommentDraft,
  type Diff,
  fileRow,
  type Note,
  type ReviewModel,
  type ReviewRow,
  type RowContent,
} from "./model.ts";

/** The review across `area`, with the box of a comment that is being written under its lines. */
export function viewReview(review: ReviewModel, area: Viewport, status: Line = []): Line[] {
  const { reader, writing } = review;
  const inset = writing ? viewWriting(writing, readerViewport(reader, area)) : [];
  return viewReader(reader, area, { status: joinLines([status, progress(review)], span(" · ", "faint")), inset });
}

function viewWriting({ target, box, id }: CommentDraft, viewport: Viewport): Line[] {
  const { indent, width } = noteBox(viewport.width);
  const place = formatPlace({ ...target, path: target.path && shortPath(target.path, width - 40) });
  const labels = {
    title: `${id === null ? "Comment" : "Your comment"} on ${place}`,
    placeholder: "What should change?",
    leastRows: 2,
  };
  return viewComposer(box, labels, width, Math.max(3, viewport.height >> 1)).map((row) => [gap(indent), ...row]);
}

function progress({ subject, notes }: ReviewModel): Line {
  const unsent = notes.filter(({ comment }) => comment?.sent === null).length;
  const files = subject.is === "diff" && !subject.foreign ? subject.files : [];
  const read = files.filter((view) => view.read).length;
  return joinLines([
    unsent > 0 ? [span(`${count(unsent, "comment")} to send`, "accent")] : [],
    files.length > 0 ? [span(`${read} of ${files.length} read`, read === files.length ? "good" : "faint")] : [],
  ], span(" · ", "faint"));
}

/** A document whose blocks know their file and line. */
export interface ReviewDocument {
  blocks: readonly ReviewRow[];
  sections: readonly OutlineEntry[];
}

/** Each file's rows, cached until its notes or the style change. */
const rowCache = new WeakMap<FileView, { style: string; notes: readonly Note[]; rows: ReviewRow[] }>();

/** A diff's files one after the other. Notes about none of them come first. */
export function composeDiff(
  { files, tree, unlisted, since }: Diff,
  notes: readonly Note[],
  split: boolean,
): ReviewDocument {
  const byPath = Map.groupBy(notes, ({ path }) => path);
  const paths = new Set<string | null>(files.map(({ file }) => file.path));
  const apart = noteList(notes.filter(({ path }) => !paths.has(path)));
  const parts: ReviewRow[][] = [apart.length > 0 ? [...apart, fileRow(null, BLANK)] : []];
  let block = parts[0].length;
  const sections = files.map((view, index): OutlineEntry => {
    const own = byPath.get(view.file.path) ?? [];
    const rows = cachedRows(view, own, { split, changeInView: since });
    parts.push(rows);
    block += rows.length;
    const { name, depth, folders } = tree[index];
    const noted = own.length === 0
      ? []
      : [own.some(({ comment }) => !comment) ? span("! ", "warning") : span("• ", "accent")];
    const file = { mark: [view.read ? span("✓", "good") : gap(1)], folders };
    return { title: name, depth, detail: [...noted, ...countsLine(view)], block: block - rows.length, file };
  });
  const remark = (text: string): ReviewRow[] => [fileRow(null, paragraph([span(text, "faint")]))];
  if (files.length === 0) parts.push(remark("Nothing changed."));
  if (unlisted > 0) parts.push(remark(`And ${count(unlisted, "more file")}. To list them all: gatehouse diff --stat`));
  return { blocks: ([] as ReviewRow[]).concat(...parts), sections };
}

/** An artifact with each of its notes under the paragraph that it is about, or else at the top. */
export function composeArtifact({ path, document }: ArtifactView, notes: readonly Note[]): ReviewDocument {
  const byBlock = Map.groupBy(
    notes.filter((note) => note.path === path),
    ({ range }) => range ? document.blocks.findLastIndex(({ lines }) => lines && lines.first <= range.last) : -1,
  );
  const noted = (index: number): ReviewRow[] =>
    (byBlock.get(index) ?? []).map((note) =>
      noteRow(note, { under: index < 0 ? "file" : "lines", changeInView: false })
    );
  const headings = new Map(document.sections.map((section) => [section.block, section]));
  const blocks = noted(-1);
  const sections: OutlineEntry[] = [];
  let asks = false;
  document.blocks.forEach((block, index) => {
    const { lines } = block;
    const heading = headings.get(index);
    if (heading) sections.push({ ...heading, block: blocks.length });
    if (heading) asks = /open questions/i.test(heading.title);
    const question = asks && !heading;
    blocks.push(
      lines ? { ...block, path, line: lines.first, spot: { is: "text", lines, question } } : fileRow(path, block),
    );
    blocks.push(...noted(index));
  });
  return { blocks, sections };
}

/** Notes by themselves, each with its place. */
export function noteList(notes: readonly Note[]): ReviewRow[] {
  return notes.map((note) => noteRow(note, { under: "nothing", changeInView: false }));
}

function cachedRows(view: FileView, notes: readonly Note[], style: DiffStyle): ReviewRow[] {
  const key = `${style.split} ${style.changeInView}`;
  const before = rowCache.get(view);
  const same = before?.style === key && before.notes.length === notes.length &&
    before.notes.every((note, index) => note === notes[index]);
  if (same) return before.rows;
  const rows = fileRows(view, notes, style);
  rowCache.set(view, { style: key, notes, rows });
  return rows;
}

/** How a diff is drawn. */
interface DiffStyle {
  split: boolean;
  /** The diff is what changed after the last comments were sent. */
  changeInView: boolean;
}

/** A shorter gap is shown in full. */
const MIN_GAP = 2;
/** A file that is still being read fills any screen, so that what follows it does not flash by. */
const LOADING: TextBlock = block("", () => [[span("    Reading…", "faint")], ...Array<Line>(120).fill([])]);

/** One file of a diff: its heading, then its changed lines and those around them, with its notes at their places. */
function fileRows(view: FileView, notes: readonly Note[], { split, changeInView }: DiffStyle): ReviewRow[] {
  const { file: { path, before, after }, content, folded } = view;
  const heading = fileRow(path, block(path, (width) => [headingLine(view, width)]));
  const underHeading = (notes: readonly Note[]): ReviewRow[] =>
    notes.map((it) => noteRow(it, { under: "file", changeInView }));
  if (folded) return [heading, ...underHeading(notes)];
  if (content === null) {
    return [heading, ...underHeading(notes), { ...fileRow(path, LOADING), spot: { is: "loading" } }];
  }
  if (!(content instanceof Content)) {
    const remark = fileRow(path, paragraph([span(content, "faint")], [gap(4)]));
    return [heading, ...underHeading(notes), remark, fileRow(path, BLANK)];
  }

  const wanted = [...view.opened, ...notes.flatMap(({ range }) => range ? [widened(range, CONTEXT)] : [])];
  const rows = codeRows({ path, content, split: split && before !== null && after !== null }, wanted);
  const placed = notes.map((note) => ({ note, after: rowOf(note, rows, content) }));
  for (const { note, after } of placed.toSorted((a, b) => a.after - b.after).reverse()) {
    rows.splice(after + 1, 0, noteRow(note, { under: after < 0 ? "file" : "lines", changeInView }));
  }
  return [heading].concat(rows, fileRow(path, BLANK));
}

/** A file's added and removed lines, as "+3 -1". */
function countsLine({ counts }: FileView): Line {
  const { added = 0, removed = 0 } = counts ?? {};
  return joinLines(
    [added > 0 ? [span(`+${added}`, "good")] : [], removed > 0 ? [span(`-${removed}`, "bad")] : []],
    gap(1),
  );
}

function headingLine(view: FileView, width: number): Line {
  const style = view.read ? "faint" : "accent";
  const state = view.read ? [gap(1), span("✓ read", "good")] : view.folded ? [gap(1), span("folded", "faint")] : [];
  const end = state.length > 0 ? [...state, span(" ━━", style)] : [];
  const counts = countsLine(view);
  const name = shortPath(view.file.path, width - lineWidth([...end, ...counts]) - 8);
  const facts = describeFile(view).join(" · ");
  const parts = [[span(name, view.read ? "plain" : "heading")], counts, facts ? [span(facts, "faint")] : []];
  const start = clip([span("━━ ", style), ...joinLines(parts, gap(2)), gap(1)], width - lineWidth(end));
  return [...start, rule("━", width - lineWidth([...start, ...end]), style), ...end];
}

function codeRows(listing: Listing, wanted: readonly LineRange[]): ReviewRow[] {
  const { content, split } = listing;
  const rows: ReviewRow[] = [];
  const ordered = wanted.toSorted((a, b) => a.first - b.first);
  let [old, now] = [0, 0];

  /** Adds the unchanged lines up to `last`. `near` has those that the changes around them bring into view. */
  const addUnchanged = (last: number, near: LineRange[], heading: string): void => {
    const own = [...near, ...ordered.filter((range) => range.last > now && range.first <= last)];
    for (const range of [...own.sort((a, b) => a.first - b.first), { first: last + 1, last }]) {
      const hidden = Math.min(range.first - 1, last) - now;
      if (hidden >= MIN_GAP) {
        // Name the enclosing function only if its first line is hidden.
        const isNamed = range.last >= last &&
          !content.after.lines.slice(now + hidden, last).some((line) => line.startsWith(heading));
        rows.push(gapRow(listing, { first: now + 1, last: now + hidden }, isNamed ? heading : ""));
        [old, now] = [old + hidden, now + hidden];
      }
      while (now < Math.min(range.last, last)) rows.push(new CodeRow(listing, ++old, ++now, null));
    }
  };
  const afterChange = (): LineRange[] => old + now > 0 ? [{ first: now + 1, last: now + CONTEXT }] : [];

  for (const change of content.diff.changes) {
    const { oldEnd, newStart, newEnd, heading = "" } = change;
    addUnchanged(newStart, [...afterChange(), { first: newStart - CONTEXT + 1, last: newStart }], heading);
    while (old < oldEnd) rows.push(new CodeRow(listing, ++old, split && now < newEnd ? ++now : null, change));
    while (now < newEnd) rows.push(new CodeRow(listing, null, ++now, change));
  }
  addUnchanged(content.after.lines.length, afterChange(), "");
  return rows;
}

function gapRow({ path, content }: Listing, hidden: LineRange, heading: string): ReviewRow {
  const text = `   ${count(hidden.last - hidden.first + 1, "unchanged line")}`;
  const line = [
    span("···".padStart(gutterWidth(content)), "gutter"),
    span(text, "faint"),
    gap(2),
    span(heading, "comment"),
  ];
  return { ...block("", (width) => [clip(line, width)]), path, line: hidden.first, spot: { is: "gap", hidden } };
}

/** The index of the row under which a note stands; -1 for the file's heading. */
function rowOf({ range, comment }: Note, rows: readonly ReviewRow[], content: Content): number {
  const removed = comment?.removed?.last;
  const isQuoted = removed !== undefined &&
    comment?.quote.at(-1) === `-${content.before.lines[removed - 1]?.replace(/\r$/, "")}`;
  const onRemoved = isQuoted ? rows.findIndex(({ spot }) => spot.is === "code" && spot.old === removed) : -1;
  if (onRemoved >= 0 || range === null) return onRemoved;
  return rows.findIndex((row) => row.line === range.last && row.spot.is === "code" && row.spot.now !== null);
}

function widened({ first, last }: LineRange, by: number): LineRange {
  return { first: first - by, last: last + by };
}

/** What the lines of one file's diff have in common. */
interface Listing {
  path: string;
  content: Content;
  /** The old file stands beside the new one. */
  split: boolean;
}

const SIGNS = { unchanged: span("  "), added: span("+ ", "good"), removed: span("- ", "bad") };

/** A line of a diff or, side by side, two. It is a class because a diff may have a great many, of which few are drawn. */
class CodeRow implements ReviewRow {
  readonly #listing: Listing;
  readonly #old: number | null;
  readonly #now: number | null;
  readonly #change: LineChange | null;
  #cached: { width: number; rows: Line[] } | null = null;

  /** `old` and `now` are the line's numbers in the old and the new file, counted from 1. */
  constructor(listing: Listing, old: number | null, now: number | null, change: LineChange | null) {
    this.#listing = listing;
    this.#old = old;
    this.#now = now;
    this.#change = change;
  }

  get path(): string {
    return this.#listing.path;
  }

  get line(): number {
    return this.#now ?? Math.max(1, this.#change?.newStart ?? 0);
  }

  get spot(): RowContent {
    return { is: "code", old: this.#old, now: this.#now, change: this.#change };
  }

  get text(): string {
    const { before, after } = this.#listing.content;
    const removed = this.#change && this.#old !== null ? before.lines[this.#old - 1] + "\n" : "";
    return removed + (this.#now === null ? "" : after.lines[this.#now - 1]);
  }

  rows(width: number): readonly Line[] {
    if (this.#cached?.width !== width) this.#cached = { width, rows: this.#layOut(width) };
    return this.#cached.rows;
  }

  #layOut(width: number): Line[] {
    if (!this.#listing.split) return this.#side(this.#now === null ? "removed" : "added", width);
    const half = (width - 1) >> 1;
    const [left, right] = [this.#side("removed", half), this.#side("added", half)];
    return Array.from(
      { length: Math.max(left.length, right.length) },
      (_, row) => [...left[row] ?? [gap(half)], span("│", "faint"), ...right[row] ?? []],
    );
  }

  #side(side: "removed" | "added", width: number): Line[] {
    const { content } = this.#listing;
    const number = side === "removed" ? this.#old : this.#now;
    if (number === null) return [];
    const tint: Tint = this.#change ? side : "unchanged";
    const code = this.#change
      ? content.changedLine(this.#change, side, number - 1)
      : content.after.coloured((this.#now ?? 1) - 1);
    const digits = gutterWidth(content);
    // The sign is repeated on a long line's further rows: without colour, it alone tells added from removed.
    return chopLine(code, Math.max(1, width - digits - 3)).map((piece, row) => {
      const gutter = span(`${row === 0 ? number : ""}`.padStart(digits), "gutter");
      return fit([gutter, gap(1), SIGNS[tint], ...piece], width).map((it) => ({ tint, ...it }));
    });
  }
}

/** The columns that a file's line numbers take. */
function gutterWidth({ before, after }: Content): number {
  return Math.max(3, `${Math.max(before.lines.length, after.lines.length)}`.length);
}

/** What is shown around a note, so that the note need not repeat it. */
interface NoteContext {
  /** It stands under its lines, under its file's heading, or apart from both. */
  under: "lines" | "file" | "nothing";
  /** The diff around it is what changed after a comment was sent. */
  changeInView: boolean;
}

const INDENT = 4;
const WIDEST = 100;
const QUOTED_LINES = 6;

/** A note in its box. */
function noteRow(note: Note, context: NoteContext): ReviewRow {
  const laidOut = block(note.text, (width) => {
    const box = noteBox(width, context.under === "nothing" ? 0 : INDENT);
    const body = [...wrapText(note.text, box.width - FRAME_EDGES), ...evidence(note, context, box.width - FRAME_EDGES)];
    const title = [span(note.title, note.style), span(placeLabel(note, context), "faint")];
    return frame({ title, body, border: note.style }, box.width, body.length + 2)
      .map((row) => [gap(box.indent), ...row]);
  });
  return { ...laidOut, path: note.path, line: note.range?.last ?? 0, spot: { is: "note", note } };
}

/** Where a note's box stands in `width` columns. The box for writing one stands there too. */
function noteBox(width: number, indent: number = INDENT): { indent: number; width: number } {
  return width < 40 ? { indent: 0, width } : { indent, width: Math.min(WIDEST, width - indent) };
}

function placeLabel({ path, range, comment }: Note, { under }: NoteContext): string {
  const removed = comment?.removed ?? null;
  if (under === "nothing") return path === null ? "" : ` · ${formatPlace({ path, range, removed })}`;
  const lines = removed ?? range;
  if (lines === null || (under === "lines" && lines.first === lines.last)) return "";
  return ` · ${removed ? "removed " : ""}${lines.first === lines.last ? "line" : "lines"} ${formatRange(lines)}`;
}

/** What changed at a comment's lines or, if nothing did, the lines themselves. Neither is repeated if it is in view. */
function evidence({ comment }: Note, { under, changeInView }: NoteContext, width: number): Line[] {
  if (!comment || !comment.range) return [];
  const quoted = (lines: readonly string[], sign: string, tint: Tint): Line[] => {
    const rows: Line[] = lines.slice(0, QUOTED_LINES).map((line) =>
      fit([span(sign, "gutter"), span(line.slice(0, 4 * width))], width).map((piece) => ({ ...piece, tint }))
    );
    const more = lines.length - rows.length;
    return more === 0 ? rows : [...rows, [span(`  and ${count(more, "more line")}`, "faint")]];
  };
  const { change, quote, sent } = comment;
  if (!change) return under === "lines" ? [] : quoted(quote, "│ ", "unchanged");
  if (sent && changeInView && under === "lines") return [];
  return [...quoted(change.removed, "- ", "removed"), ...quoted(change.added, "+ ", "added")];
}
