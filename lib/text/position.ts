/** A place in a text, counted from 1. */
export interface Position {
  line: number;
  column: number;
}

/** Where the character at `offset` stands. */
export function positionAt(text: string, offset: number): Position {
  const before = text.slice(0, offset).split("\n");
  return { line: before.length, column: before.at(-1)!.length + 1 };
}
