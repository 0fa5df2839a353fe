// Checks that each `path:line` in a document names a line that exists.

import { statSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { count } from "../text/format.ts";
import { splitLines } from "../text/line_changes.ts";
import type { Problem } from "./contract.ts";
import { escapeGlob, expand } from "./glob.ts";
import { readWorkspaceText } from "./workspace_file.ts";

/** A line or a range of lines after a colon. A version, as in `python:3.11` or `node:20-slim`, is not one. */
const LINES = /(?<=[^\s:]):L?(\d{1,9})(?:[-–]L?(\d{1,9}))?(?![\p{L}\d]|[.-][\p{L}\d])/gu;
const LONGEST_PATH = 300;
/** A host with its port, or an image with its tag, looks like a citation. So a missing file must look like a file. */
const FILE_NAME = new RegExp(
  "(^(Dockerfile|Makefile|Gemfile|Jenkinsfile|README)|\\.(py|[cm]?[jt]sx?|vue|svelte|go|mod|rs|rb|erb|php|java|kts?|" +
    "scala|gradle|cs|swift|m|c|h|cc|cpp|hpp|exs?|lua|pl|pm|dart|sh|bash|ps1|sql|proto|tf|html?|s?css|xml|json|ya?ml|" +
    "toml|ini|cfg|conf|env|properties|lock|md|rst|txt))$",
);

/** A problem for each citation in `text` of a file that is not under `root`, or of a line that the file does not have. */
export function citationProblems(root: string, text: string): Problem[] {
  const verdicts = new Map<string, number | string | null>();
  const lengthOf = (paths: string[]): number | string | null => {
    const key = paths.join("\n");
    if (!verdicts.has(key)) verdicts.set(key, linesIn(root, paths));
    return verdicts.get(key) ?? null;
  };
  return text.split("\n").flatMap((source, at) =>
    [...source.matchAll(LINES)].flatMap(({ 0: place, 1: first, 2: last = first, index }): Problem[] => {
      const paths = pathsEnding(source.slice(Math.max(0, index - LONGEST_PATH), index));
      const length = paths.length > 0 ? lengthOf(paths) : null;
      const fits = typeof length === "number" && +first >= 1 && +first <= +last && +last <= length;
      if (length === null || fits) return [];
      const why = typeof length === "string" ? length : `the file has ${count(length, "line")}`;
      return [{ line: at + 1, rule: "citation", message: `cites ${paths[0]}${place}, but ${why}` }];
    })
  );
}

/**
 * The paths that the end of `text` could be, shortest first; none if it is part of a URL. A path may hold brackets and
 * spaces, so it is not known where it starts.
 */
function pathsEnding(text: string): string[] {
  if (/\w:\/\/\S*$/.test(text)) return [];
  const tail = text.split(/[`"'<>|,;*=:“”‘’]/).at(-1) ?? "";
  const starts = [0, ...[...tail.matchAll(/[\s([{→（，、。：]/g)].map(({ index }) => index + 1)];
  const paths = starts.slice(-8).reverse().map((start) => tail.slice(start).replaceAll("\\_", "_"));
  const isBalanced = (path: string): boolean => path.split(/[([]/).length === path.split(/[)\]]/).length;
  return paths.filter((path) => path !== "" && isBalanced(path));
}

/** How many lines the first of the `paths` that exists has; else why it cannot be cited; null if it is no file's name. */
function linesIn(root: string, paths: string[]): number | string | null {
  const found = paths.find((path) => !isAbsolute(path) && isFile(join(root, path)));
  if (found !== undefined) {
    const text = readWorkspaceText(root, found);
    return typeof text === "string" ? splitLines(text).length : text.message;
  }
  const [path] = paths;
  if (!FILE_NAME.test(basename(path))) return null;
  const [meant, other] = expand(root, `**/${escapeGlob(basename(path))}`);
  const hint = meant && !other ? `did you mean ${meant}?` : "give its path from the repository's root";
  return `there is no such file; ${hint}`;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
