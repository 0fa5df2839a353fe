import { Composer, type CST, type Document, isMap, isScalar, isSeq, Lexer, LineCounter, type Node, Parser } from "yaml";
import { type DataDocument, type DataPath, isRecord, MAX_DEPTH, ParseError, TOO_DEEP, WRAPPED } from "./data.ts";
import type { Position } from "./position.ts";
import { explainSyntax } from "./yaml_hints.ts";
import { type Fail, type IsText, start, Survey, Unquoted } from "./yaml_survey.ts";

/** The data in one YAML 1.2 document, with anchors and `<<` merges resolved. Throws `ParseError`. */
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
    // The survey has limited what aliases add by its size, which the library's count of them does not see.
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
  let offset = node ? start(node) : 0;
  for (const [depth, name] of path.entries()) {
    node = survey.target(node);
    // A short form such as `a.md` for `{ path: a.md }` is all there is to point at.
    if (isScalar(node) && node.source) return start(node);
    const entry = isMap(node) ? survey.entry(node, String(name)) : undefined;
    node = entry ? entry.value ?? entry.key : isSeq(node) ? node.items[Number(name)] as Node : null;
    if (!node) break;
    offset = start(entry && (part === "key" || depth < path.length - 1) ? entry.key : node);
  }
  return offset;
}
