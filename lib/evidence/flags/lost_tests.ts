// Compares the tests' source before and after a change: which were removed, switched off or emptied, and which of the
// new ones do not run.
import { extname } from "node:path";
import { count, listSome } from "../../text/format.ts";
import type { Flag, NamedTest } from "../report.ts";
import { newLines, type ScannedFile } from "./change.ts";
import { isUncollected } from "./files.ts";
import { type TestDefinition, testsIn, withoutBlockComments } from "./test_definitions.ts";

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
/** Folders whose tests are the input of other tests. */
const TEST_DATA = /(^|\/)(testdata|_*fixtures?_*)\//;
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
export function compareTests(files: ScannedFile[], isTest: (path: string) => boolean): TestChanges {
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

/** The tests that a change has added. */
export function newTests(files: ScannedFile[], isTest: (path: string) => boolean): TestDefinition[] {
  const holders = files.filter(({ path, before }) => (isTest(path) || path.endsWith(".rs")) && before?.text !== null);
  const [before, after] = (["before", "after"] as const).map((side) =>
    holders.flatMap((file) => testsIn(file.path, file[side]?.text ?? ""))
  );
  const old = new Set(pairUp(before, after).values());
  return after.filter((test) => !old.has(test) && !TEST_DATA.test(test.path));
}

/** Whether a test's own source checks anything. It may also leave that to a helper. */
export function hasAssertion({ body }: TestDefinition): boolean {
  return ASSERTION.test(body.replace(EMPTY_ASSERTION, ""));
}

/**
 * `untested` flags for new tests that check nothing here: those that are switched off in their source and, given the
 * `cases` that a run named, those that the runner skipped or never ran. Only a runner that names the tests that
 * pass can show that one never ran.
 */
export function idleTestFlags(
  files: ScannedFile[],
  isTest: (path: string) => boolean,
  cases: NamedTest[] = [],
): Flag[] {
  const [ran, skipped] = [false, true].map((is) => namedIn(cases.filter(({ isSkipped }) => isSkipped === is)));
  const idleness = (test: TestDefinition): string | null => {
    if (ran(test.name)) return null;
    if (test.skipped || skipped(test.name)) return "skipped";
    return cases.length > 0 && isReportedByName(test) ? "never ran" : null;
  };
  const idle = newTests(files, isTest).flatMap((test) =>
    [idleness(test)].flatMap((why) => why ? [{ ...test, why }] : [])
  );
  return [...Map.groupBy(idle, ({ path, why }) => `${why} ${path}`).values()].map((tests) => {
    const [{ path, line, why }] = tests;
    const what = why === "skipped" ? `${tests.length === 1 ? "is" : "are"} skipped` : why;
    const names = listSome(tests.map(({ name }) => name), NAMED);
    return { kind: "untested", path, line, message: `${count(tests.length, "new test")} ${what}: ${names}` };
  });
}

/** Says whether one of the cases has a test's name. Runners add modules, groups and parameters around it. */
function namedIn(cases: NamedTest[]): (name: string) => boolean {
  const text = cases.map(({ groups, name }) => [...groups, name].join(" ")).join("\n");
  const words = new Set(text.match(/\w+/g));
  // Python's `parameterized` and `ddt` put a number after the name.
  for (const word of [...words]) words.add(word.replace(/_\d+(_\w*)?$/, ""));
  return (name) => /^\w+$/.test(name) ? words.has(name) : text.includes(name.trim());
}

/** Whether a runner that ran this definition would print its name as it is written. */
function isReportedByName({ path, name, preamble, body }: TestDefinition): boolean {
  if (path.endsWith(".py")) {
    return !/fixture/.test(preamble) && (/^def |^async /m.test(preamble) || /^\(\s*self/.test(body));
  }
  if (path.endsWith(".go")) return !name.startsWith("Example");
  if (/\.[cm]?[jt]sx?$/.test(path)) return !/[%$\\#]/.test(name);
  return path.endsWith(".rs");
}

function maySkip({ skipped, preamble, body, name }: TestDefinition): boolean {
  return skipped || /skip/i.test(preamble.replace(name, "") + body);
}

function existed(files: ScannedFile[], path: string): boolean {
  return files.some((file) => file.path === path && file.before !== null);
}

/** The new lines, such as a table of cases, of a file that still runs tests. Comments are left out. */
function liveNewLines(file: ScannedFile, tests: TestDefinition[]): string[] {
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

/** Ways to match an old test with a new one, most reliable first. A name alone is last, since names repeat. */
const IDENTITIES: ((test: TestDefinition) => string)[] = [
  ({ path, name, body }) => `${path}\0${name}\0${body}`,
  ({ name, body }) => `${name}\0${body}`,
  ({ path, name }) => `${path}\0${name}`,
  ({ body }) => body,
  ({ name }) => name,
];
/** Any two one-line tests look alike, so a shorter one is never paired by likeness. */
const FEWEST_WORDS = 10;
const MOST_COMPARISONS = 250_000;

/** Finds what has become of each old test: the same one, or one that was moved, renamed, edited, or all three. */
function pairUp(before: TestDefinition[], after: TestDefinition[]): Map<TestDefinition, TestDefinition> {
  const successors = new Map<TestDefinition, TestDefinition>();
  const free = new Set(after);
  const unpaired = (): TestDefinition[] => before.filter((test) => !successors.has(test));
  const pair = (old: TestDefinition, now: TestDefinition | undefined): void => {
    if (now && !successors.has(old) && free.delete(now)) successors.set(old, now);
  };
  for (const identity of IDENTITIES) {
    const candidates = Map.groupBy(free, identity);
    for (const old of unpaired()) pair(old, candidates.get(identity(old))?.shift());
  }
  if (unpaired().length * free.size > MOST_COMPARISONS) return successors;
  for (const { old, now } of lookAlikes(unpaired(), [...free])) pair(old, now);
  return successors;
}

/** The pairs with nearly the same body, or with a similar body under a similar name; the most alike first. */
function lookAlikes(before: TestDefinition[], after: TestDefinition[]): { old: TestDefinition; now: TestDefinition }[] {
  const describe = (test: TestDefinition): { test: TestDefinition; name: Set<string>; body: Set<string> } => ({
    test,
    name: wordsOf(test.name.replace(/^(test|should)/i, "")),
    body: wordsOf(test.body),
  });
  const candidates = after.map(describe);
  return before.map(describe).filter(({ body }) => body.size >= FEWEST_WORDS).flatMap((old) =>
    candidates.flatMap((now) => {
      const [name, body] = [likeness(old.name, now.name), likeness(old.body, now.body)];
      return body >= 0.85 || (body >= 0.6 && name >= 0.5) ? [{ old: old.test, now: now.test, score: name + body }] : [];
    })
  ).sort((a, b) => b.score - a.score);
}

/** Words and numbers, with `camelCase` and `snake_case` taken apart. */
function wordsOf(text: string): Set<string> {
  return new Set(text.match(/\p{Lu}?\p{Ll}+|\p{L}+|\d+/gu)?.map((word) => word.toLowerCase()));
}

/** From 0 for no word in common to 1 for the same words. */
function likeness(a: Set<string>, b: Set<string>): number {
  return 2 * a.intersection(b).size / (a.size + b.size || 1);
}
