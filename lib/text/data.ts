/** The keys and indexes that lead to a value. */
export type DataPath = readonly PropertyKey[];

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
