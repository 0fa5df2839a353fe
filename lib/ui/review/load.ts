import { describeError } from "../../errors.ts";
import type { ChangedFile, Comparison } from "../../git/comparison.ts";
import { loadSyntax } from "../../text/syntax.ts";
import { type FileDocument, messageDocument, sourceDocument } from "../reader/document.ts";
import { markdownDocument } from "../reader/markdown.ts";
import { bytesOf, Content, type FileView, fileView, withContent } from "./file_view.ts";
import { type ArtifactView, type Diff, fileTree, inTreeOrder } from "./model.ts";

/** Where a diff's files come from. */
export type Changes = Pick<Comparison, "files" | "counts" | "read">;

/** What is known when a diff is opened. */
interface LoadOptions extends Pick<Diff, "since" | "foreign"> {
  marks: ReadonlyMap<string, string>;
  /** The file that will be looked at first. */
  path?: string | null;
  /** The diff that it replaces, whose files stay as they are shown if they have not changed. */
  old?: Diff;
}

const MAX_FILES = 3000;
/** One read takes at most this many files and, unless it is a single file, this many bytes. */
const BATCH_FILES = 40;
const BATCH_BYTES = 512 << 10;
/** The files nearest to the cursor are read ahead, and kept, up to this size. */
const KEPT_BYTES = 12 << 20;

/** Lists a diff's files, and reads those that will be seen first. */
export async function loadDiff(changes: Changes, { marks, path, old, ...kind }: LoadOptions): Promise<Diff> {
  const [all] = await Promise.all([changes.files(), loadSyntax()]);
  const listed = inTreeOrder(all).slice(0, MAX_FILES);
  const before = new Map(old?.files.map((view) => [identity(view.file), view]));
  const files = listed.map((file) => before.get(identity(file)) ?? fileView(file, marks));
  const fill = await readAround(changes, files, Math.max(0, listed.findIndex((file) => file.path === path)));
  const tree = fileTree(listed.map((file) => file.path));
  return { is: "diff", files: fill ? files.map(fill) : files, tree, unlisted: all.length - listed.length, ...kind };
}

/** `next`, with the folds, read marks and opened lines that the person has set in `old` while it was loading. */
export function withViewState(next: Diff, old: Diff): Diff {
  const shown = new Map(old.files.map((view) => [identity(view.file), view]));
  const files = next.files.map((view) => {
    const now = shown.get(identity(view.file));
    if (now === undefined) return view;
    return now.content === null ? { ...now, content: view.content, counts: view.counts } : now;
  });
  return { ...next, files };
}

/**
 * Reads the next few files that are wanted while the one at `focus` is looked at. The result puts their lines into
 * their views, and lets go of files that are too far away. It is null if there is nothing to read.
 */
export function readAround(
  changes: Changes,
  files: readonly FileView[],
  focus: number,
): Promise<(view: FileView) => FileView> | null {
  const near = nearest(files, focus);
  const batch = withinBudget(near.filter(({ content }) => content === null).slice(0, BATCH_FILES), BATCH_BYTES, 1);
  if (batch.length === 0) return null;
  const kept = new Set(near.map(({ file }) => file));
  return changes.read(batch.map(({ file }) => file)).then((diffs) => {
    const read = new Map(batch.map(({ file }, index) => [file, diffs[index]]));
    return (view) => {
      const diff = read.get(view.file);
      if (diff) return withContent(view, diff);
      return view.content instanceof Content && !kept.has(view.file) ? { ...view, content: null } : view;
    };
  });
}

/** The open files that are worth having in memory, the most urgent first. Reading goes forward more than back. */
function nearest(files: readonly FileView[], focus: number): FileView[] {
  const distance = (index: number): number => index >= focus ? index - focus : 4 * (focus - index) - 2.5;
  const open = files.flatMap((view, index) => view.folded || typeof view.content === "string" ? [] : [{ view, index }]);
  open.sort((a, b) => distance(a.index) - distance(b.index));
  return withinBudget(open.map(({ view }) => view), KEPT_BYTES, 3);
}

/** The first files that together stay within `bytes`, but no fewer than `least`. */
function withinBudget(files: readonly FileView[], bytes: number, least: number): FileView[] {
  let total = 0;
  return files.filter((view, index) => (total += bytesOf(view)) <= bytes || index < least);
}

function identity({ before, after }: ChangedFile): string {
  return JSON.stringify([before, after]);
}

/** Markdown beyond this many characters is shown as source, which is laid out only as it comes into view. */
const LONGEST_MARKDOWN = 1 << 20;

/** An artifact as Markdown or as source. One that cannot be read says why, so that the others can still be reached. */
export async function loadArtifact(path: string, read: (path: string) => string): Promise<ArtifactView> {
  let text: string;
  try {
    text = read(path);
  } catch (error) {
    return { is: "artifact", path, text: "", document: messageDocument(describeError(error)) };
  }
  return { is: "artifact", path, text, document: await fileDocument(path, text) };
}

/** A file's text as a document, by the kind that its name tells. */
export async function fileDocument(path: string, text: string): Promise<FileDocument> {
  if (text.includes("\0")) return messageDocument("This file is not text.");
  const isMarkdown = /\.(md|markdown)$/i.test(path) && text.length <= LONGEST_MARKDOWN;
  if (!isMarkdown || /^\ufeff?---|```|~~~/.test(text)) await loadSyntax();
  const document = isMarkdown ? markdownDocument(text) : sourceDocument(text, path);
  return document.blocks.length === 0 ? messageDocument("This file is empty.") : document;
}
