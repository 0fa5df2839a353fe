import { type Alias, Composer, type CST, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";
import type { Node, Scalar, YAMLMap } from "yaml";
import { GatehouseError } from "../errors.ts";
import type { DataPath } from "./data.ts";
import type { Position } from "./position.ts";
import { explainSyntax, misleadingScalar } from "./yaml_hints.ts";

/** The deepest nesting of lists and maps that is read. */
export const MAX_DEPTH = 100;
/** How much aliases may add to a document, in characters, with each value counting ten more. */
const MAX_ALIASED = 2_000_000;

/** Text that is not valid YAML or JSON, or is over a limit. The message does not repeat the position. */
export class YamlError extends GatehouseError {
  readonly line: number;
  readonly column: number;
  constructor(message: string, { line, column }: Position) {
    super(message);
    this.line = line;
    this.column = column;
  }
}

/** Parsed data that remembers where each part was written. */
export interface DataDocument {
  value: unknown;
  /** Where the value at `path`, or its key, starts. For a path that does not exist, its nearest parent. */
  locate(path: DataPath, part?: "key" | "value"): Position;
}

/** Whether the scalar at a path is meant as text, so that `1.10` stays as written and a `!` is no tag. */
export type IsText = (path: DataPath) => boolean;

type Fail = (message: string, offset: number) => never;
type Entry = { key: Node; value: Node | null };

/** The data in one YAML 1.2 document, with anchors and `<<` merges resolved. Throws `YamlError`. */
export function parseYaml(text: string): unknown {
  return parseYamlDocument(text).value;
}

/** As `parseYaml`, with positions. */
export function parseYamlDocument(text: string, isText: IsText = () => false): DataDocument {
  const lines = new LineCounter();
  lines.addNewLine(0);
  const position = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
  const fail: Fail = (message, offset) => {
    throw new YamlError(message, position(offset));
  };
  const root = compose(text, lines, fail);
  const tree = new Tree(root, isText, fail);
  return { value: tree.convert(root, []), locate: (path, part = "value") => position(tree.find(path, part)) };
}

function compose(text: string, lines: LineCounter, fail: Fail): Node | null {
  const fence = /^\s*```/.exec(text);
  if (fence) fail("the whole file is wrapped in a code fence; remove the ``` lines", fence[0].length - 3);
  const parser = new Parser(lines.addNewLine);
  function* tokens(): Generator<CST.Token> {
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > MAX_DEPTH + 2) fail(`nested more than ${MAX_DEPTH} levels deep`, parser.offset);
    }
    yield* parser.end();
  }
  // The library's own search for duplicate keys and anchors takes quadratic time, so `Tree` does both.
  const composer = new Composer({ schema: "core", uniqueKeys: false, resolveKnownTags: false, merge: false });
  let root: Node | null = null;
  for (const { errors: [error], contents, range } of composer.compose(tokens(), true, text.length)) {
    if (error) fail(...explainSyntax(text, error.code, error.message, error.pos[0]));
    if (contents === null || (isScalar(contents) && contents.source === "" && contents.value === null)) continue;
    if (root) fail('a second YAML document starts here; remove the "---" line', range[0]);
    root = contents;
  }
  return root;
}

function start(node: Node): number {
  return node.range?.[0] ?? 0;
}

/** A syntax tree, read as plain data within the limits. */
class Tree {
  #anchors = new Map<string, Node>();
  #targets = new Map<Alias, Node>();
  #entries = new Map<YAMLMap, Map<string, Entry>>();
  #aliased = 0;

  constructor(private root: Node | null, private isText: IsText, private fail: Fail) {
    this.#link(root);
  }

  convert(node: Node | null, path: DataPath, via?: Node): unknown {
    if (node === null) return null;
    if (isAlias(node)) return this.convert(this.#resolve(node), path, via ?? node);
    if (via) this.#spend(10 + (isScalar(node) ? node.source?.length ?? 0 : 0), via);
    if (path.length > MAX_DEPTH) this.fail(`nested more than ${MAX_DEPTH} levels deep`, start(via ?? node));
    if (node.tag && !node.tag.startsWith("tag:") && this.isText(path)) {
      this.fail('YAML reads a leading "!" as a tag; put the whole value in quotes', start(node));
    }
    if (isSeq(node)) return node.items.map((item, index) => this.convert(item as Node, [...path, index], via));
    if (!isMap(node)) return this.#scalar(node, path);
    return Object.fromEntries([...this.#entries.get(node)!].map(([name, { key, value }]) => {
      const merged = start(key) < start(node);
      return [name, this.convert(value, [...path, name], via ?? (merged ? node : undefined))];
    }));
  }

  find(path: DataPath, part: "key" | "value"): number {
    let node = this.root;
    let offset = node ? start(node) : 0;
    for (const [depth, name] of path.entries()) {
      node = this.#resolve(node);
      // A short form such as `a.md` for `{ path: a.md }` is all there is to point at.
      if (isScalar(node) && node.source) return start(node);
      const entry = isMap(node) ? this.#entries.get(node)!.get(String(name)) : undefined;
      node = entry ? entry.value ?? entry.key : isSeq(node) ? node.items[Number(name)] as Node : null;
      if (!node) break;
      offset = start(entry && (part === "key" || depth < path.length - 1) ? entry.key : node);
    }
    return offset;
  }

  #resolve(node: Node | null): Node | null {
    return isAlias(node) ? this.#targets.get(node)! : node;
  }

  #spend(amount: number, at: Node): void {
    this.#aliased += amount;
    if (this.#aliased > MAX_ALIASED) this.fail("aliases expand to too much data", start(at));
  }

  #scalar(node: Scalar, path: DataPath): unknown {
    const typed = typeof node.value === "number" || typeof node.value === "boolean";
    return typed && this.isText(path) ? node.source : node.value;
  }

  /** Ties each alias to its anchor and indexes each map. An anchor counts once it is whole, so nothing holds itself. */
  #link(node: Node | null): void {
    if (node === null) return;
    if (isAlias(node)) {
      const problem = `no anchor before the alias "*${node.source}"; put text that starts with "*" in quotes`;
      this.#targets.set(node, this.#anchors.get(node.source) ?? this.fail(problem, start(node)));
      return;
    }
    if (isSeq(node)) node.items.forEach((item) => this.#link(item as Node));
    else if (isMap(node)) this.#entries.set(node, this.#index(node));
    else if (node.type === "PLAIN") {
      const problem = misleadingScalar(node.source ?? "");
      if (problem) this.fail(problem, start(node));
    }
    if (node.anchor) this.#anchors.set(node.anchor, node);
  }

  #index(map: YAMLMap): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    const merges: (Node | null)[] = [];
    for (const { key, value } of map.items as Entry[]) {
      this.#link(key);
      this.#link(value);
      const scalar = this.#resolve(key);
      if (!isScalar(scalar)) this.fail('a key must be text; put a value that starts with "{{" in quotes', start(map));
      const name = scalar.source ?? "";
      if (name === "<<" && scalar.type === "PLAIN") merges.push(value);
      else if (entries.has(name)) this.fail(`duplicate key "${name.slice(0, 80)}"; keep one of the two`, start(key));
      else entries.set(name, { key, value });
    }
    for (const merge of merges.map((node) => this.#resolve(node))) {
      for (const source of isSeq(merge) ? merge.items.map((item) => this.#resolve(item as Node)) : [merge]) {
        if (!isMap(source)) this.fail('"<<" must be given a map, or an alias of one', start(map));
        this.#spend(this.#entries.get(source)!.size, map);
        for (const [name, entry] of this.#entries.get(source)!) if (!entries.has(name)) entries.set(name, entry);
      }
    }
    return entries;
  }
}
