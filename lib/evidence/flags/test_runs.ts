import { count, listSome } from "../../text/format.ts";
import type { Flag } from "../evidence.ts";
import { outcomeOf, type Tally } from "../runners/tally.ts";
import type { ChangedFile } from "./change.ts";
import type { TestChanges } from "./lost_tests.ts";
import { newTestSettings, type Restoration } from "./old_tests.ts";

/** One run of the test command, with the names of the tests that failed where the runner gives them. */
export interface TestRun {
  tally: Tally;
  failing: string[];
}

const NAMED = 3;
const LEAVES_OUT = /deselect|ignore|exclude|skip|filter|grep|pattern|testpaths|testMatch|[ "']-(k|m|run)[ =]/i;
const HIDES_FAILURE =
  /(test|jest|mocha|\bava|\btap|check)\b.*(\|\|\s*(true|:|exit 0)|;\s*(true|exit 0))\s*["']?[,\s}]*$/;

/** Flags for new settings under which the test command succeeds whatever the tests say. */
export function hiddenFailureFlags(files: ChangedFile[], command: string): Flag[] {
  return newTestSettings(files, command).filter(({ text }) => HIDES_FAILURE.test(text))
    .map(({ path, line }) => weakened(path, "the test command now succeeds even if tests fail", line));
}

/** A flag if fewer tests pass than the run on the untouched code and the change to their source lead one to expect. */
export function fewerTestsFlags(
  { before, after }: { before: Tally; after: Tally },
  { gained, conditional }: TestChanges,
  files: ChangedFile[],
  command: string,
): Flag[] {
  if (before.passed === 0 || outcomeOf(after) === "failed") return [];
  const settings = newTestSettings(files, command);
  const place = conditional[0] ?? settings.find(({ text }) => LEAVES_OUT.test(text));
  // New tests can hide a loss. But the command may not run them, so they count only where something leaves tests out.
  const expected = before.passed + (place ? gained : Math.min(0, gained));
  if (after.passed >= expected) return [];
  const { path = "", line } = place ?? settings[0] ?? {};
  const now = outcomeOf(after) === "uncounted" ? "the command now reports none" : `only ${after.passed} now`;
  const added = expected > before.passed ? `, with ${gained} added` : "";
  return [weakened(path, `${count(before.passed, "test")} passed before, and ${now}${added}`, line)];
}

/**
 * A flag if the tests as they were, run on the new code (`replay`), went worse than on the untouched code (`before`).
 * Where they failed there too, only a test that is named now and was not then counts.
 */
export function replayFlags(before: TestRun, replay: TestRun, restored: Restoration[], files: ChangedFile[]): Flag[] {
  if (outcomeOf(replay.tally) !== "failed") return [];
  const failing = [...new Set(replay.failing)].filter((name) => !before.failing.includes(name));
  const failedBefore = outcomeOf(before.tally) === "failed";
  if (failedBefore && (failing.length === 0 || before.tally.passed === 0)) return [];
  const paths = new Set(restored.map(({ path }) => path));
  const suspects = files.filter(({ path }) => paths.has(path));
  const holder = suspects.find(({ before }) => failing.some((name) => before?.text?.includes(name.split(/[[/]/)[0])));
  const { path = "" } = holder ?? suspects.find(({ before }) => before !== null) ?? suspects.at(0) ?? {};
  const names = failing.length > 0 ? `: ${listSome(failing, NAMED)}` : "";
  return [weakened(path, `the tests as they were fail on the new code${names}`)];
}

function weakened(path: string, message: string, line?: number): Flag {
  return { kind: "tests-weakened", path, ...line === undefined ? {} : { line }, message };
}
