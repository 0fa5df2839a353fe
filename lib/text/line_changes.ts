import { diffArrays } from "diff";

/** Lines of an old text that other lines of a new text replace. Indexes start at 0, and the ends are left out. */
export interface LineChange {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The search takes time with the square of this. Texts that differ more count as rewritten. */
const MOST_EDITS = 1000;

/** The lines of a text, as git counts them, without their line feeds. */
export function splitLines(text: string): string[] {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** The changes that lead from one list of lines to another, in order. */
export function lineChanges(before: readonly string[], after: readonly string[]): LineChange[] {
  let [start, oldEnd, newEnd] = [0, before.length, after.length];
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  while (start < oldEnd && start < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    [oldEnd, newEnd] = [oldEnd - 1, newEnd - 1];
  }
  const parts = diffArrays(before.slice(start, oldEnd), after.slice(start, newEnd), { maxEditLength: MOST_EDITS });
  if (!parts) return [{ oldStart: start, oldEnd, newStart: start, newEnd }];

  const changes: LineChange[] = [];
  let [oldStart, newStart] = [start, start];
  for (const { added, removed, count } of parts) {
    const ends = { oldEnd: oldStart + (added ? 0 : count), newEnd: newStart + (removed ? 0 : count) };
    const last = changes.at(-1);
    if (added || removed) {
      if (last?.oldEnd === oldStart && last.newEnd === newStart) Object.assign(last, ends);
      else changes.push({ oldStart, newStart, ...ends });
    }
    [oldStart, newStart] = [ends.oldEnd, ends.newEnd];
  }
  return changes;
}

/** `after` with these changes taken back. Every other character stays as it is, line endings included. */
export function revertChanges(before: string, after: string, changes: readonly LineChange[]): string {
  const [oldLines, newLines] = [before, after].map((text): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const ordered = changes.toSorted((a, b) => a.newStart - b.newStart || a.oldStart - b.oldStart);
  let done = 0;
  const lines = ordered.flatMap(({ oldStart, oldEnd, newStart, newEnd }) => {
    const kept = newLines.slice(done, newStart);
    done = Math.max(done, newEnd);
    return kept.concat(oldLines.slice(oldStart, oldEnd));
  }).concat(newLines.slice(done));
  // A text's last line may lack its line feed, and may no longer be the last.
  return lines.map((line, index) => index < lines.length - 1 && !line.endsWith("\n") ? line + "\n" : line).join("");
}
