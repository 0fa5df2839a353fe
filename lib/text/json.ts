import { type Position, positionAt } from "./position.ts";
import { type DataDocument, MAX_DEPTH, parseYamlDocument, YamlError } from "./yaml.ts";

const START: Position = { line: 1, column: 1 };
/** Positions come from the YAML parser, which is too slow to be worth it beyond this many characters. */
const MAX_LOCATED = 2_000_000;

const MISTAKES: [RegExp, string][] = [
  [/^\s*$/, "the file is empty"],
  [/^\s*```/, "the whole file is wrapped in a code fence; remove the ``` lines"],
  [/\/[/*]/, "JSON has no comments"],
  [/,\s*[\]}]/, "JSON allows no comma before a closing bracket"],
  [/['“”]/, 'JSON strings need straight double quotes (")'],
  [/[\u00a0\u202f]/, "a non-breaking space stands where JSON needs a plain one"],
  [/\b(?!true\b|false\b|null\b)[A-Za-z_]\w*/, "a word outside double quotes"],
];

/** The data in strict JSON, with positions. Throws `YamlError`, whose message is the same in every runtime. */
export function parseJsonDocument(text: string): DataDocument {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw explain(text);
  }
  // `JSON.parse` keeps the last of two equal keys without a word, which leaves fewer keys than colons.
  if (countKeys(value, 0) !== withoutStrings(text).split(":").length - 1) {
    const parsed = asYaml(text);
    const named = parsed instanceof YamlError && parsed.message.startsWith("duplicate key");
    throw named ? parsed : new YamlError("an object has a duplicate key; keep one of the two", START);
  }
  let located: DataDocument | YamlError | undefined;
  return {
    value,
    locate(path, part): Position {
      located ??= asYaml(text);
      return located instanceof YamlError ? START : located.locate(path, part);
    },
  };
}

function countKeys(value: unknown, depth: number): number {
  if (typeof value !== "object" || value === null) return 0;
  if (depth > MAX_DEPTH) throw new YamlError(`nested more than ${MAX_DEPTH} levels deep`, START);
  const children = Object.values(value);
  return children.reduce((sum, child) => sum + countKeys(child, depth + 1), Array.isArray(value) ? 0 : children.length);
}

/** `text` with every string overwritten by zeros, so that offsets hold. */
function withoutStrings(text: string): string {
  const blank = (part: string): string => "0".repeat(part.length);
  return text.replace(/\\./g, blank).replace(/"[^"\n]*"?/g, blank);
}

function asYaml(text: string): DataDocument | YamlError {
  if (text.length > MAX_LOCATED) return new YamlError("", START);
  try {
    return parseYamlDocument(text.replaceAll("\t", " "));
  } catch (error) {
    if (error instanceof YamlError) return error;
    throw error;
  }
}

function explain(text: string): YamlError {
  const bare = withoutStrings(text);
  for (const [pattern, problem] of MISTAKES) {
    const found = pattern.exec(bare);
    if (found) return new YamlError(`not valid JSON: ${problem}`, positionAt(text, found.index));
  }
  if (endsInsideBrackets(text)) {
    return new YamlError(
      "not valid JSON: it ends before its brackets are closed",
      positionAt(text, text.trimEnd().length),
    );
  }
  const parsed = asYaml(text);
  return new YamlError(
    "not valid JSON: check its commas, quotes and escapes",
    parsed instanceof YamlError ? parsed : START,
  );
}

/** Whether JSON, which may have comments, stops before its brackets are closed. */
export function endsInsideBrackets(text: string): boolean {
  const bare = text.replace(/\\./g, "").replace(/"[^"\n]*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g, "");
  return bare.replace(/[^[{]+/g, "").length > bare.replace(/[^\]}]+/g, "").length;
}

/** Whether a file's name says that it holds JSON. */
export function isJsonFile(path: string): boolean {
  return /\.(json|sarif)$/i.test(path);
}

/** Reads `text` as JSON if `path` is named so, else as YAML. */
export function parseDataFile(path: string, text: string): DataDocument {
  return isJsonFile(path) ? parseJsonDocument(text) : parseYamlDocument(text);
}
