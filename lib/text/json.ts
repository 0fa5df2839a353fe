import { createScanner, printParseErrorCode, visit } from "jsonc-parser";
import { type DataDocument, duplicateKey, MAX_DEPTH, ParseError, TOO_DEEP, WRAPPED } from "./data.ts";
import { positionAt, type TextPosition } from "./decode.ts";
import { parseYamlDocument } from "./yaml.ts";

/** Where a value and its key stand, and the same for each value inside it. */
interface Located {
  value: TextPosition;
  key?: TextPosition;
  inner?: Map<string, Located | null>;
}

const START: TextPosition = { line: 1, column: 1 };
/** Beyond this many characters, remembering every position would take too much memory. */
const MAX_LOCATED = 2_000_000;

/** What the text at a syntax error starts with, and what that means. */
const MISTAKES: [RegExp, string][] = [
  [/^\/[/*]/, "JSON has no comments"],
  [/^['“”]/, 'JSON strings need straight double quotes (")'],
  [/^\w*[\u00a0\u202f]/, "a non-breaking space stands where JSON needs a plain one"],
  [/^(?!(?:true|false|null)\b)[A-Za-z_]/, "a word outside double quotes"],
];

/** The data in strict JSON, with positions. Throws `ParseError`, whose message is the same in every runtime. */
export function parseJsonDocument(text: string): DataDocument {
  const root = locateValues(text);
  return {
    value: JSON.parse(text),
    locate(path, part = "value"): TextPosition {
      let found = root;
      for (const name of path) {
        const next = found.inner?.get(String(name));
        if (!next) return found.key ?? found.value;
        found = next;
      }
      return (part === "key" && found.key) || found.value;
    },
  };
}

/** Reads the whole text, and refuses bad syntax, duplicate keys and deep nesting where they stand. */
function locateValues(text: string): Located {
  const remember = text.length <= MAX_LOCATED;
  const open: Located[] = [];
  let root: Located = { value: START };
  let key: { name: string; at: TextPosition } | undefined;

  const add = (line: number, column: number, inner?: Located["inner"]): void => {
    const located = { value: { line: line + 1, column: column + 1 }, key: key?.at, inner };
    const siblings = open.at(-1)?.inner;
    if (!siblings) root = remember ? located : root;
    else if (remember || key) siblings.set(key?.name ?? String(siblings.size), remember ? located : null);
    key = undefined;
    if (inner && open.push(located) > MAX_DEPTH + 1) throw new ParseError(TOO_DEEP, located.value);
  };
  const begin = (_offset: number, _length: number, line: number, column: number): void => add(line, column, new Map());
  const end = (): void => void open.pop();

  visit(text, {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: end,
    onArrayEnd: end,
    onLiteralValue: (_value, _offset, _length, line, column) => add(line, column),
    onObjectProperty(name, _offset, _length, line, column): void {
      key = { name, at: { line: line + 1, column: column + 1 } };
      if (open.at(-1)!.inner!.has(name)) throw new ParseError(duplicateKey(name), key.at);
    },
    onError(code, offset, length): never {
      throw explain(text, printParseErrorCode(code), offset, length);
    },
  }, { disallowComments: true });
  return root;
}

function explain(text: string, code: string, offset: number, length: number): ParseError {
  const refuse = (problem: string, at: number): ParseError =>
    new ParseError(`not valid JSON: ${problem}`, positionAt(text, at));
  const [before, rest] = [text.slice(0, offset).trimEnd(), text.slice(offset, offset + 100)];
  const end = text.trimEnd().length;
  if (end === 0) return refuse("the file is empty", 0);
  if (before === "" && rest.startsWith("```")) return refuse(WRAPPED, offset);
  if (before.endsWith(",") && /^[\]}]/.test(rest)) {
    return refuse("JSON allows no comma before a closing bracket", before.length - 1);
  }
  if (offset + length >= end && endsInsideBrackets(text)) return refuse("it ends before its brackets are closed", end);
  const mistake = MISTAKES.find(([pattern]) => pattern.test(rest))?.[1];
  const complaint = code.replace(/\B[A-Z]/g, " $&").toLowerCase().replace("e o f", "end of file");
  return refuse(mistake ?? `${complaint}; check its commas, quotes and escapes`, offset);
}

/** Whether JSON, which may have comments, stops before its brackets are closed. */
export function endsInsideBrackets(text: string): boolean {
  const scanner = createScanner(text, true);
  let depth = 0;
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const first = text[scanner.getTokenOffset()];
    if (first === "[" || first === "{") depth++;
    else if (first === "]" || first === "}") depth--;
  }
  return depth > 0;
}

/** Whether a file's name says that it holds JSON. */
export function isJsonFile(path: string): boolean {
  return /\.(json|sarif)$/i.test(path);
}

/** Reads `text` as JSON if `path` is named so, else as YAML. */
export function parseDataFile(path: string, text: string): DataDocument {
  return isJsonFile(path) ? parseJsonDocument(text) : parseYamlDocument(text);
}
