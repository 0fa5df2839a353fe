import { GatehouseError } from "../errors.ts";
import type { TextPosition } from "./decode.ts";

/** The deepest nesting of lists and maps that is read. */
export const MAX_DEPTH = 100;

/** The message for data that is nested deeper. */
export const TOO_DEEP = `nested more than ${MAX_DEPTH} levels deep`;

/** The message for data that was saved with the code fence of a chat reply. */
export const WRAPPED = "the whole file is wrapped in a code fence; remove the ``` lines";

/** The keys and indexes that lead to a value. */
export type DataPath = readonly PropertyKey[];

/** Parsed data that remembers where each part was written. */
export interface DataDocument {
  value: unknown;
  /** Where the value at `path`, or its key, starts. For a path that does not exist, its nearest parent. */
  locate(path: DataPath, part?: "key" | "value"): TextPosition;
}

/** Text that is not valid YAML or JSON, or is over a limit. The message does not repeat the position. */
export class ParseError extends GatehouseError {
  readonly line: number;
  readonly column: number;
  constructor(message: string, { line, column }: TextPosition) {
    super(message);
    this.line = line;
    this.column = column;
  }
}

/** The message for a key that a map has twice. */
export function duplicateKey(name: string): string {
  return `duplicate key "${name.slice(0, 80)}"; keep one of the two`;
}

/** Whether parsed data is a map. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value that `path` leads to, if any. */
export function valueAt(data: unknown, path: DataPath): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], data);
}

/** Text in quotes, with what cannot be seen spelt out, since that is often the very thing that is wrong. */
function quote(text: string): string {
  const shown = text.length > 60 ? `${text.slice(0, 59).toWellFormed()}…` : text;
  const escape = (character: string): string => `\\u${character.codePointAt(0)!.toString(16).padStart(4, "0")}`;
  return JSON.stringify(shown).replace(/[^\S ]|(?<= ) |[\p{Cc}\p{Cf}]/gu, escape);
}

/** A value in a few words, for "found …". */
export function describeValue(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (Array.isArray(value)) return "a list";
  if (isRecord(value)) return "a map";
  return typeof value === "string" ? quote(value) : `the ${typeof value} ${value}`;
}
