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
