import { count } from "../../text/format.ts";
import { gap, span } from "../lines/line.ts";
import { paragraph, type Section } from "../reader/document.ts";
import { BLANK } from "../widgets/blocks.ts";
import { countsLine, fileRows, type Manner } from "./file_rows.ts";
import type { FileView } from "./file_view.ts";
import type { Artifact, Diff } from "./model.ts";
import { noteRow } from "./note_row.ts";
import type { Note } from "./notes.ts";
import { fileRow, type Row } from "./row.ts";

/** A document whose blocks know their places. */
export interface Composed {
  blocks: readonly Row[];
  sections: readonly Section[];
}

/** Each file's rows, for as long as nothing that they are made from changes. */
const known = new WeakMap<FileView, { manner: string; notes: readonly Note[]; rows: Row[] }>();

/** A diff's files one after the other. Notes about none of them come first. */
export function composeDiff({ files, tree, unlisted, since }: Diff, notes: readonly Note[], split: boolean): Composed {
  const byPath = Map.groupBy(notes, ({ path }) => path);
  const paths = new Set<string | null>(files.map(({ file }) => file.path));
  const apart = noteList(notes.filter(({ path }) => !paths.has(path)));
  const parts: Row[][] = [apart.length > 0 ? [...apart, fileRow(null, BLANK)] : []];
  let block = parts[0].length;
  const sections = files.map((view, index): Section => {
    const own = byPath.get(view.file.path) ?? [];
    const rows = rememberedRows(view, own, { split, changeInView: since });
    parts.push(rows);
    block += rows.length;
    const { name, depth, folders } = tree[index];
    const noted = own.length === 0
      ? []
      : [own.some(({ comment }) => !comment) ? span("! ", "warning") : span("• ", "accent")];
    const file = { mark: [view.read ? span("✓", "good") : gap(1)], folders };
    return { title: name, depth, detail: [...noted, ...countsLine(view)], block: block - rows.length, file };
  });
  const remark = (text: string): Row[] => [fileRow(null, paragraph([span(text, "faint")]))];
  if (files.length === 0) parts.push(remark("Nothing changed."));
  if (unlisted > 0) parts.push(remark(`And ${count(unlisted, "more file")}. To list them all: gatehouse diff --stat`));
  return { blocks: ([] as Row[]).concat(...parts), sections };
}

/** An artifact with each of its notes under the paragraph that it is about, or else at the top. */
export function composeArtifact({ path, document }: Artifact, notes: readonly Note[]): Composed {
  const byBlock = Map.groupBy(
    notes.filter((note) => note.path === path),
    ({ range }) => range ? document.blocks.findLastIndex(({ lines }) => lines && lines.first <= range.last) : -1,
  );
  const noted = (index: number): Row[] =>
    (byBlock.get(index) ?? []).map((note) =>
      noteRow(note, { under: index < 0 ? "file" : "lines", changeInView: false })
    );
  const headings = new Map(document.sections.map((section) => [section.block, section]));
  const blocks = noted(-1);
  const sections: Section[] = [];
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
export function noteList(notes: readonly Note[]): Row[] {
  return notes.map((note) => noteRow(note, { under: "nothing", changeInView: false }));
}

function rememberedRows(view: FileView, notes: readonly Note[], manner: Manner): Row[] {
  const key = `${manner.split} ${manner.changeInView}`;
  const before = known.get(view);
  const same = before?.manner === key && before.notes.length === notes.length &&
    before.notes.every((note, index) => note === notes[index]);
  if (same) return before.rows;
  const rows = fileRows(view, notes, manner);
  known.set(view, { manner: key, notes, rows });
  return rows;
}
