import type { State } from "../store/state.ts";
import { isSuiteFile } from "./suite_files.ts";
import { openVault } from "./vault.ts";

/** Where the builder says that a sealed test is wrong. */
export const DISPUTE_FILE = ".gatehouse/DISPUTE.md";

const MOST_LINES = 40;

/** The source of each disputed test, for the person who must judge it. It is read when shown and never stored. */
export function disputedSources({ run_dir, seal, hardening }: State): { test: string; source: string }[] {
  if (!seal || !hardening?.dispute) return [];
  const files = openVault(run_dir, seal.hash).filter(({ path }) => !isSuiteFile(path));
  return hardening.dispute.tests.flatMap((test) => {
    const file = files.find(({ content }) => content.includes(test));
    if (!file) return [];
    const lines = file.content.toString("utf8").split("\n");
    const at = lines.findIndex((line) => line.includes(test));
    return [{ test: `${test} (${file.path}:${at + 1})`, source: paragraphAround(lines, at).join("\n") }];
  });
}

/** The lines from the blank one before `at` to the next blank one that is not followed by deeper indentation. */
function paragraphAround(lines: string[], at: number): string[] {
  const isBlank = (index: number): boolean => (lines[index] ?? "").trim() === "";
  const depth = (index: number): number => (lines[index] ?? "").search(/\S/);
  let start = at, end = at + 1;
  while (start > at - MOST_LINES / 4 && !isBlank(start - 1)) start--;
  while (end < start + MOST_LINES && (!isBlank(end) || depth(end + 1) > depth(at))) end++;
  return lines.slice(start, end);
}
