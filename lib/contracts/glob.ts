import { type Dirent, lstatSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const ANY_DEPTH = Symbol("**");
/** One level of a pattern: a plain name, a wildcard, or any number of folders. */
type Segment = string | { wildcard: RegExp; hidden: boolean } | typeof ANY_DEPTH;

const MAX_ALTERNATIVES = 1024;
const BRACES = /^((?:\\.|[^\\])*?)\{((?:\\.|[^\\{},])*(?:,(?:\\.|[^\\{},])*)+)\}/s;
const TOKEN = /\\.|\*+|\?|\[[!^]?[^\]\\]+\]|./gsu;
const RANGES = /^\[[!^]?(?:\d-\d|[a-z]-[a-z]|[A-Z]-[A-Z])+\]$/;
/** A whole name such as `[id]` or `[[...slug]]`, as web frameworks call their folders. */
const ROUTE = /^\[\[?(?:\.\.\.)?[A-Za-z_][\w=-]+\]\]?$/;
const compiled = new Map<string, Segment[][]>();

/** `text` as a regular expression that matches only itself. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/** A pattern that matches `path` and nothing else. */
export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}]/g, "\\$&");
}

function expandBraces(pattern: string): string[] {
  const done: string[] = [];
  const pending = [pattern];
  for (let next = pending.pop(); next !== undefined && done.length < MAX_ALTERNATIVES; next = pending.pop()) {
    const group = next.includes("{") ? BRACES.exec(next) : null;
    if (!group) done.push(next);
    else for (const choice of group[2].split(",")) pending.push(group[1] + choice + next.slice(group[0].length));
  }
  return done;
}

/** Brackets match themselves, as in `[id]`, and also one of their characters if they can be read that way. */
function bracketSource(token: string): string {
  const members = `[${token.slice(1, -1).replace(/^!/, "^").replaceAll("[", "\\[")}]`;
  try {
    return `(?:${escapeRegExp(token)}|${new RegExp(members, "u").source})`;
  } catch {
    return escapeRegExp(token);
  }
}

function isBrackets(token: string): boolean {
  return token.length > 2 && token[0] === "[";
}

function compileSegment(text: string): Segment {
  if (text === "**") return ANY_DEPTH;
  const tokens = text.match(TOKEN) ?? [];
  const isWild = tokens.some((token) => token[0] === "*" || token === "?" || isBrackets(token));
  if (!isWild || (ROUTE.test(text) && !RANGES.test(text))) return text.replace(/\\(.)/gs, "$1");
  const pieces = [""];
  for (const token of tokens) {
    const literal = escapeRegExp(token.replace(/^\\(?=.)/s, ""));
    if (token[0] === "*") pieces.push("");
    else pieces[pieces.length - 1] += token === "?" ? "." : isBrackets(token) ? bracketSource(token) : literal;
  }
  // A piece between two stars is taken where it first occurs and never tried again, so many stars cost no more time.
  const source = pieces.map((piece, index) =>
    index === 0 ? piece : index === pieces.length - 1 ? `.*${piece}` : `(?=(.*?${piece}))(?:\\${index})`
  );
  return { wildcard: new RegExp(`^${source.join("").normalize("NFC")}$`, "su"), hidden: text.startsWith(".") };
}

function compile(pattern: string): Segment[][] {
  let alternatives = compiled.get(pattern);
  if (!alternatives) {
    alternatives = expandBraces(pattern).map((choice) => {
      const parts = choice.split("/").filter((part) => part !== "" && part !== ".");
      const segments = parts.filter((part, index) => part !== "**" || parts[index - 1] !== "**").map(compileSegment);
      return segments.at(-1) === ANY_DEPTH ? [...segments, compileSegment("*")] : segments;
    });
    compiled.set(pattern, alternatives);
  }
  return alternatives;
}

/** The one path that `pattern` names, or null if it has wildcards. */
export function literalPath(pattern: string): string | null {
  const [segments, ...others] = compile(pattern);
  return others.length === 0 && segments.every((segment) => typeof segment === "string") ? segments.join("/") : null;
}

/** Whether any alternative of `pattern` goes through a folder or file called `name`, in any case. */
export function hasSegment(pattern: string, name: string): boolean {
  return compile(pattern).flat().some((segment) => typeof segment === "string" && segment.toLowerCase() === name);
}

/** Whether the relative `path` fits `pattern`. Hidden files count like any others. */
export function matches(pattern: string, path: string): boolean {
  const names = path.normalize("NFC").split("/");
  const fits = (segments: Segment[], at: number, depth: number): boolean => {
    if (at === segments.length || depth === names.length) return at === segments.length && depth === names.length;
    const segment = segments[at];
    if (segment === ANY_DEPTH) return fits(segments, at + 1, depth) || fits(segments, at, depth + 1);
    const name = names[depth];
    const same = typeof segment === "string" ? segment.normalize("NFC") === name : segment.wildcard.test(name);
    return same && fits(segments, at + 1, depth + 1);
  };
  return compile(pattern).some((segments) => fits(segments, 0, 0));
}

/** A folder's entries; none if it cannot be listed. */
export function listFolder(path: string): Dirent[] {
  try {
    return readdirSync(path, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Whether `path` is the lossy listing of a name that is not UTF-8. Such a path cannot be opened. */
export function isMisnamed(path: string): boolean {
  if (!basename(path).includes("\ufffd")) return false;
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined &&
      listFolder(dirname(path)).some(({ name }) => name === basename(path));
  } catch {
    return false;
  }
}

/** Pipes and broken links count, so that whoever reads them can say what is wrong. */
function isFileLike(path: string): boolean {
  let isLink = false;
  try {
    const stats = lstatSync(path);
    isLink = stats.isSymbolicLink();
    return !(isLink ? statSync(path) : stats).isDirectory();
  } catch {
    return isLink;
  }
}

/**
 * The files under `root` that fit `pattern`, relative and sorted. Nothing enters `.git`; `**` enters neither
 * `node_modules` nor links; and a wildcard leaves out hidden names such as `.venv` unless it starts with a dot.
 * A file whose name is not UTF-8 is returned with U+FFFD in it, so that whoever reads it can say so. So is such a
 * folder, if the pattern would have entered it.
 */
export function expand(root: string, pattern: string): string[] {
  const found = new Set<string>();
  const walk = (segments: Segment[], at: number, path: string): void => {
    if (at === segments.length) {
      if (isFileLike(join(root, path)) || isMisnamed(join(root, path))) found.add(path);
      return;
    }
    const segment = segments[at];
    const enter = (name: string, next: number): void => {
      if (name !== ".git" && name !== "..") walk(segments, next, path === "" ? name : `${path}/${name}`);
    };
    if (typeof segment === "string") return enter(segment, at + 1);
    if (segment === ANY_DEPTH) walk(segments, at + 1, path);
    for (const entry of listFolder(join(root, path))) {
      if (entry.name.startsWith(".") && (segment === ANY_DEPTH || !segment.hidden)) continue;
      const fits = segment === ANY_DEPTH
        ? entry.isDirectory() && entry.name !== "node_modules"
        : segment.wildcard.test(entry.name.normalize("NFC"));
      if (!fits) continue;
      const wantsFolder = at < segments.length - 1;
      if (!isMisnamed(join(root, path, entry.name))) enter(entry.name, segment === ANY_DEPTH ? at : at + 1);
      else if (entry.isDirectory() === wantsFolder) found.add(join(path, entry.name));
    }
  };
  for (const segments of compile(pattern)) walk(segments, 0, "");
  return [...found].sort();
}
