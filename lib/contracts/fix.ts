import { Buffer } from "node:buffer";
import { chmodSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText, readBytes, UnreadableError } from "../text/decode.ts";
import type { Artifact, Section } from "./contract.ts";
import { expand } from "./glob.ts";
import { allMatches, isLabel, type Match, matchSections } from "./headings.ts";
import { type Heading, outlineOf } from "./markdown.ts";
import { resolveInside } from "./workspace_file.ts";

/**
 * Corrects the level of each required heading that is plainly at the wrong one, and changes no other byte.
 * With `only`, other files are left alone: a fix must not make an old file fresh. Returns the paths that changed.
 */
export function fixHeadings(root: string, artifacts: Artifact[], only?: ReadonlySet<string>): string[] {
  const wanted = new Map<string, Section[]>();
  for (const { path: pattern, headings } of artifacts.filter((artifact) => artifact.headings.length > 0)) {
    for (const path of expand(root, pattern)) wanted.set(path, [...wanted.get(path) ?? [], ...headings]);
  }
  return [...wanted.keys()].filter((path) => (only?.has(path) ?? true) && fixFile(root, path, wanted.get(path)!));
}

function fixFile(root: string, path: string, sections: Section[]): boolean {
  try {
    const file = resolveInside(root, path);
    const bytes = readBytes(file);
    const fixed = withLevelsFixed(bytes, sections);
    if (Buffer.compare(fixed, bytes) === 0) return false;
    replaceFile(file, fixed);
    return true;
  } catch (error) {
    if (error instanceof UnreadableError) return false;
    throw error;
  }
}

function replaceFile(file: string, bytes: Uint8Array): void {
  const draft = `${file}.${process.pid}.fix`;
  try {
    writeFileSync(draft, bytes, { flag: "wx" });
    chmodSync(draft, statSync(file).mode);
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Whether the fix is certain: a title occurs once, or a pattern's headings have its label or share one wrong level. */
function isUnambiguous({ section, misleveled }: Match): boolean {
  if (!section.is_pattern) return misleveled.length === 1;
  return isLabel(section) || misleveled.every(({ level }) => level === misleveled[0].level);
}

/** The right level of each heading to correct. One that two sections want at different levels is left alone. */
function corrections(text: string, sections: Section[]): [Heading, number][] {
  const matches = allMatches(matchSections(outlineOf(text).headings, sections));
  const wanted = new Map<Heading, Set<number>>();
  for (const { section, misleveled } of matches) {
    for (const heading of misleveled) wanted.set(heading, (wanted.get(heading) ?? new Set()).add(section.level));
  }
  return matches.filter(isUnambiguous).flatMap(({ section, misleveled }) =>
    misleveled.filter((heading) => wanted.get(heading)!.size === 1)
      .map((heading): [Heading, number] => [heading, section.level])
  );
}

/** Edits code units, not decoded text, so that the encoding, its mark, invalid bytes and line ends all survive. */
function withLevelsFixed(bytes: Uint8Array, sections: Section[]): Uint8Array {
  const fixes = corrections(decodeText(bytes), sections);
  const encoding = getBOMEncoding(bytes) ?? "utf-8";
  const units = encoding === "utf-8" ? "latin1" : "utf16le";
  if (fixes.length === 0 || (units === "utf16le" && bytes.length % 2 === 1)) return bytes;
  const ordered = (buffer: Buffer): Buffer => encoding === "utf-16be" ? buffer.swap16() : buffer;
  const parts = ordered(Buffer.from(bytes)).toString(units).split(/(\r\r\n|\r\n?|\n)/);
  for (const [{ line, lastLine }, level] of fixes) {
    const at = (lastLine - 1) * 2;
    if (line === lastLine) parts[at] = parts[at].replace(/#+/, "#".repeat(level));
    else if (level <= 2) parts[at] = parts[at].replace(/[=-]/g, level === 1 ? "=" : "-");
  }
  return ordered(Buffer.from(parts.join(""), units));
}
