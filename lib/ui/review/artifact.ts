import { describeError } from "../../errors.ts";
import { type FileDocument, remark, sourceDocument } from "../reader/document.ts";
import { loadSyntax } from "../reader/syntax.ts";
import type { Artifact } from "./model.ts";

/** Markdown beyond this many characters is shown as source, which is laid out only as it comes into view. */
const LONGEST_MARKDOWN = 1 << 20;

/** An artifact as Markdown or as source. One that cannot be read says why, so that the others can still be reached. */
export async function loadArtifact(path: string, read: (path: string) => string): Promise<Artifact> {
  let text: string;
  try {
    text = read(path);
  } catch (error) {
    return { is: "artifact", path, text: "", document: remark(describeError(error)) };
  }
  return { is: "artifact", path, text, document: await fileDocument(path, text) };
}

/** A file's text as a document, by the kind that its name tells. */
export async function fileDocument(path: string, text: string): Promise<FileDocument> {
  if (text.includes("\0")) return remark("This file is not text.");
  const isMarkdown = /\.(md|markdown)$/i.test(path) && text.length <= LONGEST_MARKDOWN;
  if (!isMarkdown || /^\ufeff?---|```|~~~/.test(text)) await loadSyntax();
  const document = isMarkdown
    ? (await import("../reader/markdown.ts")).markdownDocument(text)
    : sourceDocument(text, path);
  return document.blocks.length === 0 ? remark("This file is empty.") : document;
}
