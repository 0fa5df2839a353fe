import { isAlias, isMap, isScalar, isSeq, type Node, type Scalar, type YAMLMap } from "yaml";
import { type DataPath, duplicateKey } from "./data.ts";
import { misleadingScalar } from "./yaml_hints.ts";

/** How much aliases may add to a document, in characters. */
const MAX_ALIASED = 2_000_000;
/** What each value counts for, beside its text. */
const VALUE_SIZE = 10;
/** What each anchor and alias counts for. The library searches all of them for every alias. */
const LINK_SIZE = 100;

/** Whether the scalar at a path is meant as text, so that `1.10` stays as written and a `!` is no tag. */
export type IsText = (path: DataPath) => boolean;

/** Refuses the document, blaming the text at `offset`. */
export type Fail = (message: string, offset: number) => never;

type Entry = { key: Node; value: Node | null };

/** A number, `true` or `false`, with the way it was written. */
export class Unquoted {
  constructor(readonly value: unknown, readonly source: string) {}
}

/** The offset at which a node was written. */
export function start(node: Node): number {
  return node.range?.[0] ?? 0;
}

/**
 * One pass over a syntax tree, before the library turns it into data. It refuses, with a position, what the library
 * would refuse without one or take too long over, and it remembers enough to say where a value was written.
 */
export class Survey {
  #anchors = new Map<string, { node: Node; size: number }>();
  #targets = new Map<Node, Node>();
  #maps = new Map<YAMLMap, { own: Map<string, Entry>; merged: YAMLMap[] }>();
  #aliased = 0;

  constructor(root: Node | null, private isText: IsText, private fail: Fail) {
    this.#measure(root, []);
  }

  /** What an alias stands for; any other node is itself. */
  target(node: Node | null): Node | null {
    return node && (this.#targets.get(node) ?? node);
  }

  /** A map's entry with this key, in the map itself or else in one that is merged into it. */
  entry(map: YAMLMap, name: string): Entry | undefined {
    const { own, merged } = this.#maps.get(map)!;
    return merged.reduce((found, other) => found ?? this.entry(other, name), own.get(name));
  }

  /** The size of a node once its aliases are expanded. An anchor counts when it is whole, so nothing holds itself. */
  #measure(node: Node | null, path: DataPath): number {
    if (node === null) return 0;
    if (isAlias(node)) {
      const problem = `no anchor before the alias "*${node.source}"; put text that starts with "*" in quotes`;
      const anchor = this.#anchors.get(node.source) ?? this.fail(problem, start(node));
      this.#targets.set(node, anchor.node);
      this.#aliased += LINK_SIZE + anchor.size;
      if (this.#aliased > MAX_ALIASED) this.fail("aliases expand to too much data", start(node));
      return LINK_SIZE + anchor.size;
    }
    if (node.tag && !node.tag.startsWith("tag:") && this.isText(path)) {
      this.fail('YAML reads a leading "!" as a tag; put the whole value in quotes', start(node));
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
    if (problem) this.fail(problem, start(node));
    if (typeof value === "number" || typeof value === "boolean") node.value = new Unquoted(value, source);
    return source.length;
  }

  #measureMap(map: YAMLMap, path: DataPath): number {
    const [own, merged] = [new Map<string, Entry>(), [] as YAMLMap[]];
    let size = 0;
    for (const pair of map.items) {
      const { key, value } = pair as Entry;
      size += this.#measure(key, path);
      const scalar = this.target(key);
      if (!isScalar(scalar)) this.fail('a key must be text; put a value that starts with "{{" in quotes', start(map));
      const name = scalar.source ?? "";
      const isMerge = name === "<<" && scalar.type === "PLAIN";
      size += this.#measure(value, isMerge ? path : [...path, name]);
      if (isMerge) {
        merged.push(...this.#mergedMaps(value, key));
        continue;
      }
      if (own.has(name)) this.fail(duplicateKey(name), start(key));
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
    return sources.every(isMap) ? sources : this.fail('"<<" must be given a map, or an alias of one', start(key));
  }
}
