import { lineChanges, splitLines } from "../../../lib/text/line_changes.ts";

/** A comparison of files that are given as `{ path: [before, after] }`, with null for an absent side. */
export function changesOf(texts) {
  const version = (path, text) => text === null ? null : { path, mode: "100644", object: text, size: text.length };
  const files = Object.entries(texts).map(([path, [before, after]]) => ({
    path,
    before: version(path, before),
    after: version(path, after),
  }));
  const diffOf = ({ before, after }) => {
    const [was, is] = [before?.object ?? "", after?.object ?? ""];
    return { before: was, after: is, changes: lineChanges(splitLines(was), splitLines(is)) };
  };
  const asked = [];
  return {
    /** The paths that have been read. */
    asked,
    files: () => Promise.resolve(files),
    counts: () => Promise.resolve(new Map()),
    read(wanted) {
      asked.push(...wanted.map(({ path }) => path));
      return Promise.resolve(wanted.map(diffOf));
    },
  };
}

/** A file of that many lines, each of which names its number. */
export function numbered(amount) {
  return Array.from({ length: amount }, (_, index) => `const value${index + 1} = ${index + 1};\n`).join("");
}
