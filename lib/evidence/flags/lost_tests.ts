import { extname } from "node:path";
import { count, listSome } from "../../text/format.ts";
import type { Flag } from "../evidence.ts";
import { type ChangedFile, newLines } from "./change.ts";
import { type TestDefinition, testsIn, withoutBlockComments } from "./test_definitions.ts";
import { pairUp } from "./test_pairs.ts";
import { isUncollected } from "./test_paths.ts";

/** What a change did to the tests, as far as their source shows. */
export interface TestChanges {
  flags: Flag[];
  /** How many more tests should pass than before; negative where several were merged into one. */
  gained: number;
  /** Existing tests that are now skipped on some condition. Only a run can tell whether it holds here. */
  conditional: TestDefinition[];
}

type Loss = "removed" | "switched off" | "emptied";

const NAMED = 3;
const ASSERTION = /assert|expect|should|raises|throws|require\.|verify|\b[tb]\.(Error|Fatal|Fail)/i;
const EMPTY_ASSERTION = /\bassert(\w*|\.ok)!?[ (]+(true|1)\)?;?$|\bexpect\(true\)\S*/gim;
const CALL = /\b(?!(?:function|func|async|if|for|while|return|in|not|and|or)\b)[A-Za-z_]\w*(?=!?\()/g;
const LITERAL = /"(?:[^"\\\n]|\\.){0,500}"|'(?:[^'\\\n]|\\.){0,500}'|\b\d[\w.]*/g;
/** Calls that say how a result is checked, not what is tested. */
const CHECKING_CALL = /^(assert|expect|should|to[A-Z]|Error|Fatal|Fail|ok$|raises$|throws$)|equal/i;
/** The share of a test's values that must turn up in other tests for it to count as merged into them. */
const KEPT_VALUES = 2 / 3;

/**
 * Compares the tests that the changed files defined before and after. A test that was moved, renamed or merged into a
 * table of cases is still there. Rust keeps tests beside the code, so its files are all read.
 */
export function compareTests(files: ChangedFile[], isTest: (path: string) => boolean): TestChanges {
  // A file that has become too large to read would seem to have lost every test.
  const holders = files.filter(({ path, after }) => (isTest(path) || path.endsWith(".rs")) && after?.text !== null);
  const before = holders.flatMap(({ path, before }) => testsIn(path, before?.text ?? ""));
  const wasCollected = new Set(before.filter(({ path }) => !isUncollected(path)).map(({ name }) => name));
  const after = holders.flatMap(({ path, after }) => testsIn(path, after?.text ?? ""))
    .filter(({ path, name }) => !isUncollected(path) || !wasCollected.has(name) || existed(holders, path));
  const successors = pairUp(before, after);
  const paired = new Set(successors.values());
  const elsewhere = vocabularyOf([
    ...after.filter((test) => !paired.has(test) && !test.skipped).map(({ preamble, body }) => preamble + body),
    ...[...successors].filter(([old, now]) => old.body !== now.body).map(([, now]) => now.preamble + now.body),
    ...holders.flatMap((file) => liveNewLines(file, after)),
  ].join("\n"));

  const losses = new Map<string, { loss: Loss; tests: TestDefinition[] }>();
  for (const old of before.filter(({ skipped }) => !skipped)) {
    const now = successors.get(old);
    const loss = now ? lossBetween(old, now) : isMerged(old, elsewhere) ? null : "removed";
    if (loss === null) continue;
    const key = `${loss} ${(now ?? old).path}`;
    if (!losses.has(key)) losses.set(key, { loss, tests: [] });
    losses.get(key)?.tests.push(now ?? old);
  }
  const arrived = after.filter((test) => !paired.has(test) && !maySkip(test));
  const left = before.filter((test) => !successors.has(test) && !test.skipped);
  return {
    flags: [...losses.values()].map(flagFor),
    gained: arrived.length - left.length,
    conditional: [...successors].filter(([old, now]) => !maySkip(old) && maySkip(now)).map(([, now]) => now),
  };
}

function maySkip({ skipped, preamble, body, name }: TestDefinition): boolean {
  return skipped || /skip/i.test(preamble.replace(name, "") + body);
}

function existed(files: ChangedFile[], path: string): boolean {
  return files.some((file) => file.path === path && file.before !== null);
}

/** New lines, such as a table of cases, in a file that still runs tests. What is commented out is not kept. */
function liveNewLines(file: ChangedFile, tests: TestDefinition[]): string[] {
  if (!tests.some(({ path, skipped }) => path === file.path && !skipped)) return [];
  const code = withoutBlockComments(file.after?.text ?? "", extname(file.path).slice(1)).split("\n");
  return newLines(file).map(({ number }) => code[number - 1]).filter((text) => !/^\s*(#|\/\/)/.test(text));
}

function lossBetween(old: TestDefinition, now: TestDefinition): Loss | null {
  if (now.skipped) return "switched off";
  const [was, is] = [old, now].map(({ body }) => body.replace(EMPTY_ASSERTION, ""));
  if (!ASSERTION.test(was) || ASSERTION.test(is)) return null;
  // The assertions may have moved into a helper.
  const called = new Set(was.match(CALL));
  return (is.match(CALL) ?? []).some((name) => !called.has(name)) ? null : "emptied";
}

function vocabularyOf(source: string): { calls: Set<string>; values: Set<string> } {
  const calls = (source.replace(LITERAL, "").match(CALL) ?? []).filter((name) => !CHECKING_CALL.test(name));
  // A failure's message is no test value.
  const checked = source.replace(/\b[tb]\.(Error|Fatal)f?\(.*/g, "");
  return { calls: new Set(calls), values: new Set(checked.match(LITERAL)?.map((text) => text.replace(/["']/g, ""))) };
}

/** Whether what the test called, and most of its values, turn up in the new test code. */
function isMerged({ preamble, name, body }: TestDefinition, elsewhere: ReturnType<typeof vocabularyOf>): boolean {
  const { calls } = vocabularyOf(body);
  const { values } = vocabularyOf(preamble.replace(name, "").replace(/["'`]{2}$/, "") + body);
  const kept = [...values].filter((value) => elsewhere.values.has(value)).length;
  return calls.size + values.size > 0 && calls.isSubsetOf(elsewhere.calls) && kept >= values.size * KEPT_VALUES;
}

function flagFor({ loss, tests }: { loss: Loss; tests: TestDefinition[] }): Flag {
  const [{ path, line }] = tests;
  const what = loss === "emptied" ? "left without an assertion" : loss;
  const message = `${count(tests.length, "test")} ${what}: ${listSome(tests.map(({ name }) => name), NAMED)}`;
  return { kind: "tests-weakened", path, ...loss === "removed" ? {} : { line }, message };
}
