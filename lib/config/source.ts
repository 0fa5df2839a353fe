import { dirname, isAbsolute, relative, resolve } from "node:path";
import type * as z from "zod";
import { UsageError } from "../errors.ts";
import { type DataDocument, type DataPath, ParseError, valueAt } from "../text/data.ts";
import { decodeFile, MIB, readBytes, unreadable } from "../text/decode.ts";
import { parseDataFile } from "../text/json.ts";
import type { Position } from "../text/position.ts";
import { warn } from "../text/warnings.ts";
import { parseYamlDocument } from "../text/yaml.ts";
import type { IsText } from "../text/yaml_survey.ts";
import { type Complaint, complaintsOf } from "./complaints.ts";
import { expandHome } from "./paths.ts";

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
