// deno-lint-ignore-file no-control-regex
// Makes other people's text safe and short enough to show.

const CSI = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/;
const STRING_SEQUENCE = /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]{0,4096}(?:\x07|\x1b\\|\x9c)/;
const SHORT_SEQUENCE = /\x1b[ -/]*[0-~]/;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/;
const UNSAFE = new RegExp([CSI, STRING_SEQUENCE, SHORT_SEQUENCE, CONTROL].map((part) => part.source).join("|"), "g");

/** `text` without escape sequences, control characters or direction overrides. Newlines and tabs stay. */
export function sanitize(text: string): string {
  return text.replace(UNSAFE, "");
}

/** Sanitized `text` on one line of at most `limit` characters. */
export function oneLine(text: string, limit: number = 200): string {
  const characters = [...sanitize(text.trimStart().slice(0, limit * 8)).replace(/\s+/g, " ").trim()];
  return characters.length > limit ? characters.slice(0, limit - 1).join("") + "…" : characters.join("");
}

/** The sanitized end of `text`: at most `lines` lines and `characters` characters. */
export function lastLines(text: string, lines: number = 30, characters: number = 3000): string {
  return sanitize(text.trimEnd().slice(-characters)).split("\n").slice(-lines).join("\n");
}

/**
 * `text`, or if that is longer than `limit`, as many of its words as fit, and "…". Text without spaces is cut where its
 * language ends a word. A first word that is too long by itself is kept whole.
 */
export function cutAtWord(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const space = text.slice(0, limit).search(/\s\S*$/);
  if (space > 0) return text.slice(0, space).trimEnd() + "…";
  const word = new Intl.Segmenter("en", { granularity: "word" }).segment(text).containing(limit - 1);
  const end = word?.index || word?.segment.length;
  return end === text.length ? text : text.slice(0, end) + "…";
}
