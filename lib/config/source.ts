import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import * as z from "zod";
import { hasSegment } from "../contracts/glob.ts";
import { UsageError } from "../errors.ts";
import { type DataDocument, type DataPath, describeValue, isRecord, ParseError, valueAt } from "../text/data.ts";
import { decodeFile, MIB, readBytes, unreadable } from "../text/decode.ts";
import { parseDataFile } from "../text/json.ts";
import type { Position } from "../text/position.ts";
import { oneLine } from "../text/sanitize.ts";
import { didYouMean, suggest } from "../text/suggest.ts";
import { warn } from "../text/warnings.ts";
import { parseYamlDocument } from "../text/yaml.ts";
import type { IsText } from "../text/yaml_survey.ts";

const MAX_BYTES = MIB;
const TYPED_KEYS = new Set<PropertyKey | undefined>([
  "min_count",
  "min_items",
  "fresh",
  "checkpoint",
  "autofix",
  "in_code",
]);

/** Outside limits, schemas and a few keys, configuration holds only text: `id: 1.10` and `run: true` are not typed. */
const isText: IsText = (path) =>
  path[0] !== "limits" && !TYPED_KEYS.has(path.at(-1)) && !path.includes("schema") && !path.includes("frontmatter");

/** A file of configuration, on disk or built in. */
export interface File {
  /** What messages call it. */
  name: string;
  /** Throws `UnreadableError`. */
  read(): string;
  /** The file that a path written in this one refers to. */
  sibling(path: string): File;
}

/** The file at the absolute `path`; messages name it relative to `root` if it is inside. */
export function diskFile(root: string, path: string): File {
  const inside = relative(root, path);
  const name = inside.startsWith("..") || isAbsolute(inside) || inside === "" ? path : inside;
  return {
    name,
    read: () => decodeFile(readBytes(path, MAX_BYTES), name, warn),
    sibling: (other) => diskFile(root, resolve(dirname(path), expandHome(other))),
  };
}

/** The error for a mistake in `file`, as `name:line:column: message`. */
export function mistakeIn(file: File, { line, column }: Position, message: string): UsageError {
  return new UsageError(`${file.name}:${line}:${column}: ${message}`);
}

/** A place in a parsed file: it can name the places inside it, and blame itself with file, line and column. */
export class Place {
  constructor(readonly file: File, private document: DataDocument, private path: DataPath = []) {}

  at(...keys: PropertyKey[]): Place {
    return new Place(this.file, this.document, [...this.path, ...keys]);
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

  /** `value`, which stands here, as `schema` reads it; or one error that lists what is wrong. */
  check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
    // Each schema is used once or twice, so compiling it would cost more than it saves.
    const result = schema.safeParse(value, { reportInput: true, jitless: true });
    if (result.success) return result.data;
    const complaints = complaintsOf(schema, result.error.issues, String(this.path.at(-1) ?? ""));
    throw new UsageError(complaints.map((complaint) => this.#describe(complaint)).join("\n"));
  }

  /** The text of a file that is named here. */
  read(file: File): string {
    try {
      return file.read();
    } catch (error) {
      this.fail(unreadable(error, file.name).message);
    }
  }

  #describe({ path, message, part }: Complaint): string {
    return mistakeIn(this.file, this.document.locate([...this.path, ...path], part), message).message;
  }
}

/** Reads and parses a file. `namedAt` is the place that refers to it, which is blamed if it cannot be read. */
export function open(file: File, as: "configuration" | "schema", namedAt?: Place): { value: unknown; place: Place } {
  let text: string;
  try {
    text = namedAt ? namedAt.read(file) : file.read();
  } catch (error) {
    throw error instanceof UsageError ? error : new UsageError(unreadable(error, file.name).message);
  }
  try {
    const document = as === "schema" ? parseDataFile(file.name, text) : parseYamlDocument(text, isText);
    return { value: document.value, place: new Place(file, document) };
  } catch (error) {
    throw error instanceof ParseError ? mistakeIn(file, error, error.message) : error;
  }
}

/** One mistake in a configuration file, and whether to point at its key or its value. */
export interface Complaint {
  path: DataPath;
  message: string;
  part: "key" | "value";
}

type Issue = z.core.$ZodIssue;

const MAX_COMPLAINTS = 10;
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

/** The first few of zod's issues, in the words of the person who wrote them. `top` is the checked value's key, or "". */
export function complaintsOf(schema: z.ZodType, issues: Issue[], top: string): Complaint[] {
  const shape = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const all = issues.slice(0, MAX_COMPLAINTS).flatMap((issue) => translate(issue, [], shape, top));
  // A misspelt key also shows as a missing one, which would only distract.
  const unknown = all.filter((complaint) => complaint.message.startsWith("unknown key"));
  const hasTypo = ({ path }: Complaint): boolean =>
    unknown.some((typo) => String(typo.path.slice(0, -1)) === String(path.slice(0, -1)));
  return all.filter((complaint) => !(complaint.message.endsWith("is missing") && hasTypo(complaint))).slice(
    0,
    MAX_COMPLAINTS,
  );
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

function unknownKey(key: string, known: string[]): string {
  const synonym = SYNONYMS.get(key);
  const meant = synonym && known.includes(synonym) ? synonym : suggest(key, known);
  const advice = meant ? ` (did you mean "${meant}"?)` : `; the keys here are ${known.join(", ")}`;
  return `unknown key "${oneLine(key, 60)}"${advice}`;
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
  // Text takes in unquoted numbers, and a number or flag may be quoted; neither is worth a mention.
  const isScalar = (type: string): boolean => /text|number|true/.test(type);
  const shown = expected.filter((type) => !isScalar(type) || type === expected.find(isScalar));
  const quote = isRecord(input) && shown.includes("text") ? ' (text that holds ": " must be in quotes)' : "";
  return `${name} must be ${shown.join(" or ")}, but found ${describeValue(input)}${quote}`;
}

function translate(issue: Issue, parent: DataPath, shape: unknown, top: string): Complaint[] {
  const path = [...parent, ...issue.path];
  const key = path.findLast((part) => typeof part === "string") ?? top;
  const name = key === "" ? "the file" : `${typeof path.at(-1) === "number" ? "an entry of " : ""}"${key}"`;
  const complain = (message: string): Complaint[] => [{ path, message, part: "value" }];
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.slice(0, MAX_COMPLAINTS).map((key) => ({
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

/** `path` with a leading `~/` spelt out. */
export function expandHome(path: string): string {
  return path.startsWith("~/") ? join(process.env.HOME || homedir(), path.slice(2)) : path;
}

/** A path or glob in its plain form, without `./` or a last slash. Fails at `place` unless it stays in the workspace. */
export function workspacePath(written: string, place: { fail(message: string): never }): string {
  const path = written.trim();
  if (/\\[^\\*?[\]{}]/.test(path) && !/^[A-Za-z]:\\/.test(path)) {
    place.fail(`"${path}" has a backslash; separate folders with "/"`);
  }
  if (/^(?:\/|~(?:\/|$)|[A-Za-z]:[\\/])/.test(path) || hasSegment(path, "..")) {
    place.fail(`"${path}" is outside the workspace; give a path from the repository's root, without ".."`);
  }
  if (hasSegment(path, ".git")) place.fail(`"${path}" is inside .git, which is no part of the workspace`);
  if (path.startsWith("!")) place.fail(`"${path}": a glob cannot be negated; list what is included`);
  if (path.includes("\n")) place.fail("a path must be one line; write several as a list");
  const plain = path.split("/").filter((part) => part !== "" && part !== ".").join("/");
  return plain || place.fail(`"${path}" names no file; write "**" for every file`);
}
