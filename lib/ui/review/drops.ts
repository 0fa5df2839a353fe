import { formatRange } from "../../store/review/comment.ts";
import type { Drop } from "./model.ts";

/** What a drop takes back, for a sentence: "the change to src/a.ts:12-15". */
export function describeDrop({ file, changes }: Drop): string {
  if (changes === null) return `the whole change to ${file.path}`;
  const first = Math.min(...changes.map(({ newStart }) => newStart + 1));
  const last = Math.max(first, ...changes.map(({ newEnd }) => newEnd));
  return `the change to ${file.path}:${formatRange({ first, last })}`;
}

/** The drops as one for each file. All were chosen from the same diff, which the first would otherwise put out of date. */
export function byFile(drops: readonly Drop[]): Drop[] {
  return [...Map.groupBy(drops, ({ file }) => file.path).values()].map((own) => {
    const changes = new Map(
      own.flatMap((drop) => drop.changes ?? []).map((it) => [`${it.oldStart} ${it.newStart}`, it]),
    );
    return { file: own[0].file, changes: own.some((drop) => drop.changes === null) ? null : [...changes.values()] };
  });
}
