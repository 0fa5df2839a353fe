/** A file as it is on one side of a change. */
export interface Version {
  /** Git's name for the content: equal for equal bytes. */
  id: string;
  size: number;
  binary: boolean;
  /** Null for a file that is binary, a link or a submodule, or that was too large to read. */
  text: string | null;
}

/** One path that a run changed. A moved file is two of these: one deleted, one added. */
export interface ChangedFile {
  path: string;
  /** Null if the run added the file. */
  before: Version | null;
  /** Null if the run deleted it. */
  after: Version | null;
}

/** A line of a file, counted from 1. */
export interface NumberedLine {
  number: number;
  text: string;
}

/** The lines that the file has now and did not have before. A line that was only moved or indented is not new. */
export function newLines({ before, after }: ChangedFile): NumberedLine[] {
  const old = new Set(before?.text?.split("\n").map((line) => line.trim()));
  return (after?.text?.split("\n") ?? []).map((text, index) => ({ number: index + 1, text }))
    .filter(({ text }) => !old.has(text.trim()));
}

/** "added", "deleted" or "changed". */
export function whatHappened({ before, after }: ChangedFile): string {
  return before === null ? "added" : after === null ? "deleted" : "changed";
}
