import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import * as z from "zod";
import { hasSegment } from "../contracts/glob.ts";
import { UsageError } from "../errors.ts";
import { type DataDocument, type DataPath, describeValue, isRecord, ParseError, valueAt } from "../text/data.ts";
import { decodeFile, MIB, readBytes, type TextPosition, unreadable } from "../text/decode.ts";
import { didYouMean, suggest } from "../text/format.ts";
import { parseDataFile } from "../text/json.ts";
import { oneLine } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { type IsText, parseYamlDocument } from "../text/yaml.ts";

const MAX_BYTES = MIB;
const TYPED_KEYS = new Set<PropertyKey | undefined>([
  "min_count",
  "min_items",
  "fresh",
  "citations",
  "checkpoint",
  "autofix",
  "in_code",
]);

/** Which YAML scalars stay text, so that `id: 1.10` is not 1.1: all but those in limits, schemas and `TYPED_KEYS`. */
const isText: IsText = (path) =>
  path[0] !== "limits" && !TYPED_KEYS.has(path.at(-1)) && !path.includes("schema") && !path.includes("frontmatter");

/** A file of configuration, on disk or built in. */
export interface ConfigFile {
  /** What messages call it. */
  name: string;
  /** Throws `UnreadableError`. */
  read(): string;
  /** The file that a path written in this one refers to. */
  sibling(path: string): ConfigFile;
}

/** The file at the absolute `path`; messages name it relative to `root` if it is inside. */
export function diskFile(root: string, path: string): ConfigFile {
  const inside = relative(root, path);
  const name = inside.startsWith("..") || isAbsolute(inside) || inside === "" ? path : inside;
  return {
    name,
    read: () => decodeFile(readBytes(path, MAX_BYTES), name, warn),
    sibling: (other) => diskFile(root, resolve(dirname(path), expandHome(other))),
  };
}

/** The error for a mistake in `file`, as `name:line:column: message`. */
export function mistakeIn(file: ConfigFile, { line, column }: TextPosition, message: string): UsageError {
  return new UsageError(`${file.name}:${line}:${column}: ${message}`);
}

/** A position in a parsed file's tree. Its errors and warnings start with the file, line and column. */
export class Location {
  constructor(readonly file: ConfigFile, private document: DataDocument, private path: DataPath = []) {}

  at(...keys: PropertyKey[]): Location {
    return new Location(this.file, this.document, [...this.path, ...keys]);
  }

  /** Whether this is a list with an entry at `index`. */
  has(index: number): boolean {
    const value = valueAt(this.document.value, this.path);
    return Array.isArray(value) && index < value.length;
  }

  fail(message: string, part: "key" | "value" = "value"): never {
    throw new UsageError(this.#describe({ path: [], message, part }));
  }

  warn(message: string): void {
    warn(this.#describe({ path: [], message, part: "value" }));
  }

  /** Parses `value`, which was written here, with `schema`. Throws one error that lists the mistakes. */
  check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
    // Each schema is used once or twice, so compiling it would cost more than it saves.
    const result = schema.safeParse(value, { reportInput: true, jitless: true });
    if (result.success) return result.data;
    const mistakes = describeIssues(schema, result.error.issues, String(this.path.at(-1) ?? ""));
    throw new UsageError(mistakes.map((mistake) => this.#describe(mistake)).join("\n"));
  }

  /** The text of a file that is named here. */
  read(file: ConfigFile): string {
    try {
      return file.read();
    } catch (error) {
      this.fail(unreadable(error, file.name).message);
    }
  }

  #describe({ path, message, part }: Mistake): string {
    return mistakeIn(this.file, this.document.locate([...this.path, ...path], part), message).message;
  }
}

/** Reads and parses a file. If it cannot be read, the error points at `namedAt`, where its name was written. */
export function open(
  file: ConfigFile,
  as: "configuration" | "schema",
  namedAt?: Location,
): { value: unknown; where: Location } {
  let text: string;
  try {
    text = namedAt ? namedAt.read(file) : file.read();
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(unreadable(error, file.name).message);
  }
  try {
    const document = as === "schema" ? parseDataFile(file.name, text) : parseYamlDocument(text, isText);
    return { value: document.value, where: new Location(file, document) };
  } catch (error) {
    throw error instanceof ParseError ? mistakeIn(file, error, error.message) : error;
  }
}

/** `path` with a leading `~/` spelt out. */
export function expandHome(path: string): string {
  return path.startsWith("~/") ? join(process.env.HOME || homedir(), path.slice(2)) : path;
}

/** A path or glob in its plain form, without `./` or a last slash. Fails at `where` unless it stays in the workspace. */
export function workspacePath(written: string, where: { fail(message: string): never }): string {
  const path = written.trim();
  if (/\\[^\\*?[\]{}]/.test(path) && !/^[A-Za-z]:\\/.test(path)) {
    where.fail(`"${path}" has a backslash; separate folders with "/"`);
  }
  if (/^(?:\/|~(?:\/|$)|[A-Za-z]:[\\/])/.test(path) || hasSegment(path, "..")) {
    where.fail(`"${path}" is outside the workspace; give a path from the repository's root, without ".."`);
  }
  if (hasSegment(path, ".git")) where.fail(`"${path}" is inside .git, which is no part of the workspace`);
  if (path.startsWith("!")) where.fail(`"${path}": a glob cannot be negated; list what is included`);
  if (path.includes("\n")) where.fail("a path must be one line; write several as a list");
  const plain = path.split("/").filter((part) => part !== "" && part !== ".").join("/");
  return plain || where.fail(`"${path}" names no file; write "**" for every file`);
}

/** One mistake in a configuration file, and whether to point at its key or its value. */
interface Mistake {
  path: DataPath;
  message: string;
  part: "key" | "value";
}

type Issue = z.core.$ZodIssue;

const MAX_MISTAKES = 10;
const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map of keys and values",
  record: "a map of keys and values",
};

/** Words from other tools, and the key that means the same here. */
const SYNONYMS = new Map(Object.entries({
  sections: "headings",
  outputs: "artifacts",
  files: "artifacts",
  file: "path",
  glob: "path",
  type: "kind",
  command: "run",
  script: "run",
  foreach: "for_each",
  stages: "phases",
  title: "heading",
  aliases: "also",
  alternatives: "also",
  regex: "contains",
  subheadings: "headings",
  environment: "env",
}));

/** The first few of zod's issues, reworded for whoever wrote the file. `top` is the checked value's key, or "". */
function describeIssues(schema: z.ZodType, issues: Issue[], top: string): Mistake[] {
  const shape = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const all = issues.slice(0, MAX_MISTAKES).flatMap((issue) => translate(issue, [], shape, top));
  // A misspelt key also shows as a missing one, which would only distract.
  const unknown = all.filter((mistake) => mistake.message.startsWith("unknown key"));
  const hasTypo = ({ path }: Mistake): boolean =>
    unknown.some((typo) => String(typo.path.slice(0, -1)) === String(path.slice(0, -1)));
  return all.filter((mistake) => !(mistake.message.endsWith("is missing") && hasTypo(mistake))).slice(0, MAX_MISTAKES);
}

function translate(issue: Issue, parent: DataPath, shape: unknown, top: string): Mistake[] {
  const path = [...parent, ...issue.path];
  const key = path.findLast((part) => typeof part === "string") ?? top;
  const name = key === "" ? "the file" : `${typeof path.at(-1) === "number" ? "an entry of " : ""}"${key}"`;
  const complain = (message: string): Mistake[] => [{ path, message, part: "value" }];
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.slice(0, MAX_MISTAKES).map((key) => ({
        path: [...path, key],
        message: unknownKey(key, [...new Set(keysAt(shape, path))]),
        part: "key",
      }));
    case "invalid_union": {
      const fitting = issue.errors.find((branch) => wantedTypes(branch).length === 0);
      if (fitting) return fitting.flatMap((inner) => translate(inner, path, shape, top));
      return complain(wrongType(name, path, issue.input, issue.errors.flatMap(wantedTypes)));
    }
    case "invalid_type":
      return complain(wrongType(name, path, issue.input, [issue.expected]));
    case "invalid_value": {
      if (issue.input === undefined) return complain(`${name} is missing`);
      const values = issue.values.map(String);
      const hint = didYouMean(String(issue.input), values);
      return complain(`${name} must be one of ${values.join(", ")}, but found ${describeValue(issue.input)}${hint}`);
    }
    case "invalid_key":
      return [{ path, message: `the name ${name} ${issue.issues[0].message}`, part: "key" }];
    case "too_small":
      if (issue.origin === "array") return complain(`${name} must not be an empty list`);
      return complain(`${name} must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`);
    default:
      return complain(`${name} ${issue.message}`);
  }
}

function unknownKey(key: string, known: string[]): string {
  const synonym = SYNONYMS.get(key);
  const meant = synonym && known.includes(synonym) ? synonym : suggest(key, known);
  const advice = meant ? ` (did you mean "${meant}"?)` : `; the keys here are ${known.join(", ")}`;
  return `unknown key "${oneLine(key, 60)}"${advice}`;
}

/** The keys that a JSON Schema allows in the map at `path`. `root` is the whole schema, for references. */
function keysAt(shape: unknown, path: DataPath, root: unknown = shape): string[] {
  if (!isRecord(shape)) return [];
  if (typeof shape.$ref === "string") return keysAt(valueAt(root, shape.$ref.split("/").slice(1)), path, root);
  if (Array.isArray(shape.anyOf)) return shape.anyOf.flatMap((choice) => keysAt(choice, path, root));
  if (path.length === 0) return Object.keys(shape.properties ?? {}).filter((key) => !key.startsWith("$"));
  const [key, ...rest] = path;
  return keysAt(
    typeof key === "number" ? shape.items : valueAt(shape, ["properties", key]) ?? shape.additionalProperties,
    rest,
    root,
  );
}

/** The types that a branch of a union wanted, if the value was not even of its type. */
function wantedTypes([issue]: Issue[]): string[] {
  if (issue.path.length > 0) return [];
  if (issue.code === "invalid_type") return [issue.expected];
  if (issue.code !== "invalid_union") return [];
  const branches = issue.errors.map(wantedTypes);
  return branches.every((types) => types.length > 0) ? branches.flat() : [];
}

function wrongType(name: string, path: DataPath, input: unknown, types: string[]): string {
  if (input === undefined) return `${name} is missing`;
  if (input === null && path.some((key) => key === "headings" || key === "items_under")) {
    return `${name} has no value: "#" starts a YAML comment, so put a heading in quotes, as in "# Scope"`;
  }
  const expected = [...new Set(types.filter((type) => type !== "null").map((type) => TYPE_NAMES[type] ?? type))];
  // Scalars convert to one another here, so name only the first scalar type.
  const isScalar = (type: string): boolean => /text|number|true/.test(type);
  const shown = expected.filter((type) => !isScalar(type) || type === expected.find(isScalar));
  const quote = isRecord(input) && shown.includes("text") ? ' (text that holds ": " must be in quotes)' : "";
  return `${name} must be ${shown.join(" or ")}, but found ${describeValue(input)}${quote}`;
}
