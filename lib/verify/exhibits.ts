import { nameIn, namesOf } from "../evidence/report.ts";
import type { SealedCheck } from "./check.ts";
import { isSuiteFile } from "./suite.ts";

/** Something that only the person may see. It is read when it is shown, and never stored with a run's state. */
export interface Exhibit {
  title: string;
  text: string;
}

const MOST_LINES = 40;

const DECORATOR = /^\s*(@|#\[)/;

const CLOSING = /^\s*([)}\]]|(end|else|fi)\b)/;

/** The files of a sealed suite. */
export function suiteExhibits({ suite, files }: SealedCheck): Exhibit[] {
  return files().map(({ path, content }) => ({ title: nameIn(suite, path), text: content.toString() }));
}

/** The source of each `disputed` test that is in this suite, for the person who must judge it. */
export function disputeExhibits(check: SealedCheck, disputed: string[]): Exhibit[] {
  const tests = namesOf(check.suite, disputed);
  const files = check.files().filter(({ path }) => !isSuiteFile(path))
    .map(({ path, content }) => ({ path, lines: content.toString("utf8").split("\n") }));
  return tests.flatMap((test) => {
    const mentions = files.flatMap(({ path, lines }) =>
      lines.flatMap((line, at) => line.includes(test) ? [{ path, lines, at }] : [])
    );
    // "adds" is also the start of "adds_large".
    const mention = mentions.find(({ lines, at }) => !/^\w/.test(lines[at].split(test)[1])) ?? mentions.at(0);
    if (!mention) return [];
    const { path, lines, at } = mention;
    return [{ title: `Disputed sealed test: ${test} (${path}:${at + 1})`, text: testAround(lines, at).join("\n") }];
  });
}

/** The test named on line `at`: the block that the line opens, with its decorators; else the paragraph around it. */
function testAround(lines: string[], at: number): string[] {
  const depth = (index: number): number => (lines[index] ?? "").search(/\S/);
  const isBlank = (index: number): boolean => depth(index) === -1;
  const opensBlock = depth(at + 1) > depth(at);
  const goesOn = (index: number): boolean =>
    isBlank(index)
      ? depth(index + 1) > depth(at)
      : !opensBlock || depth(index) > depth(at) || (depth(index) === depth(at) && CLOSING.test(lines[index]));
  let start = at, end = at + 1;
  while (start > at - MOST_LINES / 4 && !isBlank(start - 1)) start--;
  while (opensBlock && start < at && !DECORATOR.test(lines[start])) start++;
  while (end < start + MOST_LINES && goesOn(end)) end++;
  return lines.slice(start, end);
}
