// Reads YAML with positions, within limits on depth and size, and explains the mistakes that people make in it.

import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  type Scalar,
  type YAMLMap,
} from "yaml";
import {
  type DataDocument,
  type DataPath,
  duplicateKey,
  isRecord,
  MAX_DEPTH,
  ParseError,
  TOO_DEEP,
  WRAPPED,
} from "./data.ts";
import type { TextPosition } from "./decode.ts";

/** The data in one YAML 1.2 document, with anchors and `<<` merges resolved. Throws `ParseError`. */
export function parseYaml(text: string): unknown {
  return parseYamlDocument(text).value;
}

/** As `parseYaml`, with positions. */
export function parseYamlDocument(text: string, isText: IsText = () => false): DataDocument {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const position = (offset: number): TextPosition => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const fail: Fail = (message, offset) => {
    throw new ParseError(message, position(offset));
  };
  const document = compose(text, lines, fail);
  const root = document?.contents ?? null;
  const survey = new Survey(root, isText, fail);

  // One anchor may serve as text in one place and as a number in another, so this is decided after aliases.
  const typed = (value: unknown, path: DataPath): unknown => {
    if (path.length > MAX_DEPTH) fail(TOO_DEEP, find(root, survey, path, "value"));
    if (value instanceof Unquoted) return isText(path) ? value.source : value.value;
    if (Array.isArray(value)) return value.map((item, index) => typed(item, [...path, index]));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, typed(item, [...path, key])]));
  };
  return {
    // The survey has already limited aliases by their expanded size. The library can only count them.
    value: typed(document?.toJS({ maxAliasCount: -1 }) ?? null, []),
    locate: (path, part = "value") => position(find(root, survey, path, part)),
  };
}

/** The text's one document, if it has any content. Deep nesting is refused while it is being read. */
function compose(text: string, lines: LineCounter, fail: Fail): Document.Parsed | undefined {
  const fence = /^\s*```/.exec(text);
  if (fence) fail(WRAPPED, fence[0].length - 3);
  const parser = new Parser(lines.addNewLine);
  function* tokens(): Generator<CST.Token> {
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > MAX_DEPTH + 2) fail(TOO_DEEP, parser.offset);
    }
    yield* parser.end();
  }
  // The library's search for duplicate keys takes quadratic time, so the survey does that.
  const composer = new Composer({ schema: "core", uniqueKeys: false, resolveKnownTags: false, merge: true });
  let only: Document.Parsed | undefined;
  for (const document of composer.compose(tokens(), true, text.length)) {
    const { errors: [error], contents, range } = document;
    if (error) fail(...explainSyntax(text, error.code, error.message, error.pos[0]));
    if (contents === null || (isScalar(contents) && contents.source === "" && contents.value === null)) continue;
    if (only) fail('a second YAML document starts here; remove the "---" line', range[0]);
    only = document;
  }
  return only;
}

/** The offset at which the value at `path`, or its key, was written. */
function find(root: Node | null, survey: Survey, path: DataPath, part: "key" | "value"): number {
  let node = root;
  let offset = node ? offsetOf(node) : 0;
  for (const [depth, name] of path.entries()) {
    node = survey.target(node);
    // A short form such as `a.md` for `{ path: a.md }` is all there is to point at.
    if (isScalar(node) && node.source) return offsetOf(node);
    const entry = isMap(node) ? survey.entry(node, String(name)) : undefined;
    node = entry ? entry.value ?? entry.key : isSeq(node) ? node.items[Number(name)] as Node : null;
    if (!node) break;
    offset = offsetOf(entry && (part === "key" || depth < path.length - 1) ? entry.key : node);
  }
  return offset;
}

/** How much aliases may add to a document, in characters. */
const MAX_ALIASED = 2_000_000;
/** What each value counts for, beside its text. */
const VALUE_SIZE = 10;
/** What each anchor and alias counts for. The library searches all of them for every alias. */
const LINK_SIZE = 100;

/** Whether the scalar at a path is meant as text, so that `1.10` stays as written and a `!` is no tag. */
export type IsText = (path: DataPath) => boolean;

/** Refuses the document, blaming the text at `offset`. */
type Fail = (message: string, offset: number) => never;

type MapEntry = { key: Node; value: Node | null };

/** A number, `true` or `false`, with the way it was written. */
class Unquoted {
  constructor(readonly value: unknown, readonly source: string) {}
}

/** The offset at which a node was written. */
function offsetOf(node: Node): number {
  return node.range?.[0] ?? 0;
}

/**
 * One pass over a syntax tree, before the library turns it into data. It reports errors with a position, which the
 * library would not, and refuses input that would be slow. It also remembers where each value was written.
 */
class Survey {
  #anchors = new Map<string, { node: Node; size: number }>();
  #targets = new Map<Node, Node>();
  #maps = new Map<YAMLMap, { own: Map<string, MapEntry>; merged: YAMLMap[] }>();
  #aliased = 0;

  constructor(root: Node | null, private isText: IsText, private fail: Fail) {
    this.#measure(root, []);
  }

  /** What an alias stands for; any other node is itself. */
  target(node: Node | null): Node | null {
    return node && (this.#targets.get(node) ?? node);
  }

  /** A map's entry with this key, in the map itself or else in one that is merged into it. */
  entry(map: YAMLMap, name: string): MapEntry | undefined {
    const { own, merged } = this.#maps.get(map)!;
    return merged.reduce((found, other) => found ?? this.entry(other, name), own.get(name));
  }

  /** The size of a node once its aliases are expanded. An anchor is defined only at its end, so cycles are errors. */
  #measure(node: Node | null, path: DataPath): number {
    if (node === null) return 0;
    if (isAlias(node)) {
      const problem = `no anchor before the alias "*${node.source}"; put text that starts with "*" in quotes`;
      const anchor = this.#anchors.get(node.source) ?? this.fail(problem, offsetOf(node));
      this.#targets.set(node, anchor.node);
      this.#aliased += LINK_SIZE + anchor.size;
      if (this.#aliased > MAX_ALIASED) this.fail("aliases expand to too much data", offsetOf(node));
      return LINK_SIZE + anchor.size;
    }
    if (node.tag && !node.tag.startsWith("tag:") && this.isText(path)) {
      this.fail('YAML reads a leading "!" as a tag; put the whole value in quotes', offsetOf(node));
    }
    if (node.anchor) this.#anchors.delete(node.anchor);
    let size = VALUE_SIZE;
    if (isSeq(node)) node.items.forEach((item, index) => size += this.#measure(item as Node, [...path, index]));
    else size += isMap(node) ? this.#measureMap(node, path) : this.#measureScalar(node);
    if (node.anchor) {
      this.#anchors.set(node.anchor, { node, size });
      this.#aliased += LINK_SIZE;
    }
    return size;
  }

  #measureScalar(node: Scalar): number {
    const { type, value, source = "" } = node;
    const problem = type === "PLAIN" && misleadingScalar(source);
    if (problem) this.fail(problem, offsetOf(node));
    if (typeof value === "number" || typeof value === "boolean") node.value = new Unquoted(value, source);
    return source.length;
  }

  #measureMap(map: YAMLMap, path: DataPath): number {
    const [own, merged] = [new Map<string, MapEntry>(), [] as YAMLMap[]];
    let size = 0;
    for (const pair of map.items) {
      const { key, value } = pair as MapEntry;
      size += this.#measure(key, path);
      const scalar = this.target(key);
      if (!isScalar(scalar)) {
        this.fail('a key must be text; put a value that starts with "{{" in quotes', offsetOf(map));
      }
      const name = scalar.source ?? "";
      const isMerge = name === "<<" && scalar.type === "PLAIN";
      size += this.#measure(value, isMerge ? path : [...path, name]);
      if (isMerge) {
        merged.push(...this.#mergedMaps(value, key));
        continue;
      }
      if (own.has(name)) this.fail(duplicateKey(name), offsetOf(key));
      own.set(name, { key, value });
      // A key such as `1.10` or `null` stays as it was written.
      if (scalar.value !== name) pair.key = Object.assign(scalar.clone(), { value: name });
    }
    this.#maps.set(map, { own, merged });
    return size;
  }

  #mergedMaps(value: Node | null, key: Node): YAMLMap[] {
    const given = this.target(value);
    const sources = isSeq(given) ? given.items.map((item) => this.target(item as Node)) : [given];
    return sources.every(isMap) ? sources : this.fail('"<<" must be given a map, or an alias of one', offsetOf(key));
  }
}

const ODD_SPACE = "[\\u00a0\\u2007\\u202f\\u3000]";
const ODD_SPACE_AS_SYNTAX = new RegExp(`^-?${ODD_SPACE}|^[\\w-]+:${ODD_SPACE}|^\\S+${ODD_SPACE}+$`);
const ODD_SPACE_IN_LINE = new RegExp(`(?:^ *|[:,-] ?|["'\\]}])${ODD_SPACE}`, "m");
const ODD_SPACE_HINT = "a non-breaking space stands where YAML needs a plain one; retype the spaces on this line";

/** A hint if an unquoted value has a non-breaking space where YAML's syntax needs a plain one. */
function misleadingScalar(source: string): string | undefined {
  return ODD_SPACE_AS_SYNTAX.test(source) ? ODD_SPACE_HINT : undefined;
}

/** A parser's complaint in its author's terms: the message, and the offset that it is about. */
function explainSyntax(text: string, code: string, message: string, offset: number): [string, number] {
  const lineStart = offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
  const [line, next = ""] = text.slice(lineStart, lineStart + 2000).split("\n", 2);
  const oddSpace = ODD_SPACE_IN_LINE.exec(`${line}\n${next}`);
  if (oddSpace) return [ODD_SPACE_HINT, lineStart + oddSpace.index];
  if (code === "TAB_AS_INDENT" || /^ *\t/.test(line)) return ["YAML cannot be indented with tabs; use spaces", offset];
  if (/^ *\t/.test(next)) return ["YAML cannot be indented with tabs; use spaces", lineStart + line.length + 1];
  if (/^(<{7}|={7}|>{7})/.test(line)) return ["a merge conflict marker; resolve the conflict", lineStart];
  if (/^\s*```/.test(line)) return ["a code fence is not YAML; remove the ``` lines and any text around them", offset];
  if (/[“”‘’]/.test(line)) return ['curly quotes do not quote in YAML; use straight ones (")', offset];
  const comment = /[[,] *#/.exec(text.slice(Math.max(0, lineStart - 300), offset + 1));
  if (comment && /flow|comment/i.test(message)) {
    return [
      '"#" starts a YAML comment; put the value in quotes, as in "# Scope"',
      offset + 1 -
      (comment.input.length - comment.index) + comment[0].length - 1,
    ];
  }
  if (code === "BAD_DQ_ESCAPE") {
    return ["between double quotes YAML reads a backslash as its own; put the value in single quotes", offset];
  }
  if (code === "BLOCK_AS_IMPLICIT_KEY") {
    return ['a value that holds ": " must be in quotes (or the next line is indented too far)', offset];
  }
  if (/\{\{/.test(line)) return [`${message}; put a value that holds "{{" in quotes`, offset];
  if (/[\w/.*][[{]/.test(text.slice(Math.max(0, offset - 1), offset + 1))) {
    return [`YAML reads this "${text[offset]}" as its own; put the whole value in quotes`, offset];
  }
  return [`not valid YAML: ${message.slice(0, 200)}`, offset];
}
