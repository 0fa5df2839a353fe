// Mutates the lines that a change wrote, to learn whether the tests hold them: all at once for the `untested` flag, and
// one at a time for the notes in the diff. Nothing here runs a test or touches a file.
import { Buffer } from "node:buffer";
import { lineChanges } from "../../text/line_changes.ts";
import { loadSyntax } from "../../text/syntax.ts";
import type { ScannedFile } from "../flags/change.ts";
import { isProduct } from "../flags/files.ts";
import type { Survivor } from "../report.ts";
import { hasStatements, type Range, type Statement, statementsIn, type Wrap } from "./statements.ts";

/** The text to write at each path, over the files of the change. */
export type Overlay = Map<string, string>;

/** Every changed statement disabled at once. `path` and `line` are the first of the `lines` that were mutated. */
interface WholeMutant {
  overlay: Overlay;
  path: string;
  line: number;
  lines: number;
  /** Whether any of them is in a function that the change has added. */
  addsFunction: boolean;
}

/** One change to one line. */
interface Mutant extends Survivor {
  overlay(): Overlay;
  /** The last line of the branch that it switches off; else its own line. */
  lastLine: number;
}

/** "caught" means that a named test failed. A time-out, or a failure that names no test, is "unknown". */
export type Verdict = "caught" | "survived" | "unknown";

/** How far a search has come. `most` is the most runs that it can still come to. */
interface SearchProgress {
  runs: number;
  most: number;
  survivors: Survivor[];
}

/** A file, and those of its statements that the change wrote. */
interface Written {
  path: string;
  text: string;
  /** `isEdit` says that it stands where the change removed another, and `isAdded` that its whole function is new. */
  statements: (Statement & { isEdit: boolean; isAdded: boolean })[];
  lineAt(offset: number): number;
}

const MOST_RUNS = 12;
const MOST_SURVIVORS = 3;

/** Tests rarely check what is logged, and nobody wants to be told so. */
const LOGGING =
  /^(self\.|this\.|\w\.)?_?(log|logger|logging|slog|tracing)(\.|::)|^console\.(debug|warn|error)\b|^(debug|trace|info|warn)!?\(/i;
/** Passing an error up and cleaning up are seldom tested, so these would use up the search and say nothing. */
const ROUTINE = /\berr != nil$|^defer\b/;
const FUNCTION =
  /^([ \t]*)(?:(?:export|default|async|pub\S*) )*(?:(?:def|fn|function|func(?: \(.*?\))?) (\w+)|(?:const |[\w.]+\.)(\w+) = (?:async )?(?:function\b|.*=>))/gm;
const SWAPS: Record<string, string> = {
  "&&": "||",
  "||": "&&",
  "and": "or",
  "or": "and",
  "<": "<=",
  "<=": "<",
  ">": ">=",
  ">=": ">",
};
/** An operator has an operand before it, which the bars of Rust's `move || {` do not. */
const OPERATOR = /(?<=[\w)\]"?] )(?<!\b(?:move|return) )(?:&&|\|\||and|or|[<>]=?)(?=\s)/;

/**
 * The change with every statement that it wrote disabled. If the tests pass on that, they do not hold the change. Null
 * if there is nothing to mutate: only documents, settings, comments, moved code, or a language that is not read.
 * With `preferAdded`, only new functions are disabled if there are any, so that a tested edit cannot answer for them.
 */
export async function mutateAll(
  files: ScannedFile[],
  isTest: (path: string) => boolean,
  preferAdded = false,
): Promise<WholeMutant | null> {
  // A crash is caught by any test that reaches it, even one that asserts nothing. So it is kept for a statement that was
  // edited: a new declaration or loop can only matter through other new lines, which are disabled.
  const all = (await writtenIn(files, isTest))
    .map((file) => ({ ...file, statements: file.statements.filter(({ is, isEdit }) => is !== "other" || isEdit) }));
  const addsFunction = all.some(({ statements }) => statements.some(({ isAdded }) => isAdded));
  const written = all
    .map((file) => ({
      ...file,
      statements: file.statements.filter(({ isAdded }) => isAdded || !preferAdded || !addsFunction),
    }))
    .filter(({ statements }) => statements.length > 0);
  if (written.length === 0) return null;
  const [{ path, statements: [first], lineAt }] = written;
  return {
    overlay: new Map(written.map((file) => [file.path, mutated(file, file.statements.map(({ wrap }) => wrap))])),
    path,
    line: lineAt(first.start),
    addsFunction,
    lines: written.reduce((sum, file) => sum + new Set(file.statements.map(({ start }) => file.lineAt(start))).size, 0),
  };
}

/**
 * At most one mutant for each line that the change wrote, in the order in which to try them: conditions, then
 * statements, then operators. Within each of those the files take turns, so that a short search reaches them all.
 */
export async function singleMutants(files: ScannedFile[], isTest: (path: string) => boolean): Promise<Mutant[]> {
  const ranked = (await writtenIn(files, isTest)).flatMap((file) => {
    const taken = new Set<number>();
    const routine = file.statements.filter(({ code }) => ROUTINE.test(code));
    const isRoutine = ({ start }: Range): boolean =>
      routine.some((it) => it.start <= start && start < (it.branchEnd ?? it.end));
    const statements = file.statements.filter((statement) => !isRoutine(statement));
    return [falseCondition, deletion, swappedOperator].flatMap((mutate, rank) =>
      statements.flatMap((statement) => mutate(file, statement) ?? [])
        .filter(({ line }) => !taken.has(line) && taken.add(line))
        .map((mutant, turn) => ({ mutant, rank, turn }))
    );
  });
  return ranked.sort((a, b) => a.rank - b.rank || a.turn - b.turn).map(({ mutant }) => mutant);
}

/**
 * Tries the mutants in order, until 12 runs are spent, 3 have survived, or `signal` fires. A survivor is run twice, and
 * the lines of a branch that survived are not tried. `caught` must stop its tests and settle when `signal` fires.
 */
export async function findSurvivors(
  mutants: Mutant[],
  caught: (overlay: Overlay) => Promise<Verdict>,
  signal: AbortSignal,
  onProgress: (progress: SearchProgress) => void = () => {},
): Promise<Survivor[]> {
  const survivors: Survivor[] = [];
  let [runs, waiting] = [0, mutants];
  const report = (pending: number): void =>
    onProgress({ runs, most: Math.min(MOST_RUNS, runs + pending + waiting.length), survivors: [...survivors] });
  const survives = async (overlay: Overlay): Promise<boolean> => {
    if (signal.aborted || runs === MOST_RUNS) return false;
    report(1);
    const verdict = await caught(overlay).catch((error) => signal.aborted ? "unknown" : Promise.reject(error));
    runs++;
    return verdict === "survived" && !signal.aborted;
  };
  while (waiting.length > 0 && runs < MOST_RUNS && survivors.length < MOST_SURVIVORS && !signal.aborted) {
    const [{ path, line, mutant, lastLine, overlay }] = waiting;
    waiting = waiting.slice(1);
    if (!await survives(overlay()) || !await survives(overlay())) continue;
    survivors.push({ path, line, mutant });
    waiting = waiting.filter((other) => other.path !== path || other.line < line || other.line > lastLine);
  }
  waiting = [];
  report(0);
  return survivors;
}

/** The statements of the product's source that are new or edited, and were not only moved or formatted. */
async function writtenIn(files: ScannedFile[], isTest: (path: string) => boolean): Promise<Written[]> {
  const source = files.filter((file) =>
    hasStatements(file.path) && isProduct(file, isTest) && file.before?.text !== null &&
    isUtf8(file)
  );
  if (source.length > 0) await loadSyntax();
  const compared = source.map(({ path, before, after }) => {
    const text = after?.text ?? "";
    const [old, now] = [before?.text ?? "", text].map((side) => statementsIn(path, side));
    const changes = lineChanges(old.map(({ key }) => key), now.map(({ key }) => key));
    const hunks = changes.map((it) => ({
      old: old.slice(it.oldStart, it.oldEnd),
      now: now.slice(it.newStart, it.newEnd),
    }));
    return { path, text, hunks, added: addedFunctions(before?.text ?? "", text) };
  });
  const removed = Map.groupBy(compared.flatMap(({ hunks }) => hunks.flatMap(({ old }) => old)), ({ key }) => key);
  return compared.flatMap(({ path, text, hunks, added }) => {
    const statements = hunks.flatMap(({ old, now }) =>
      now.filter(({ key, code }) => !removed.get(key)?.pop() && !LOGGING.test(code))
        .map((statement) => ({
          ...statement,
          isEdit: old.length > 0,
          isAdded: added.some(({ start, end }) => start <= statement.start && statement.start < end),
        }))
    );
    return statements.length > 0 ? [{ path, text, statements, lineAt: lineFinder(text) }] : [];
  });
}

/** The functions of `text` whose names `old` does not hold. Each lasts while the lines are indented further. */
function addedFunctions(old: string, text: string): Range[] {
  const known = new Set(old.match(/\w+/g));
  return [...text.matchAll(FUNCTION)].filter(([, , ...names]) => !known.has(names.find(Boolean)!)).map((match) => {
    const next = new RegExp(`\\n[ \\t]{0,${match[1].length}}[^\\s)]`, "g");
    next.lastIndex = match.index;
    return { start: match.index, end: next.exec(text)?.index ?? text.length };
  });
}

/** A file in another encoding could not be written back as it is. */
function isUtf8({ after }: ScannedFile): boolean {
  return !after?.text?.includes("\ufffd") || Buffer.byteLength(after.text) === after.size;
}

function falseCondition(file: Written, { is, start, wrap, branchEnd = start }: Statement): Mutant | null {
  if (is !== "condition") return null;
  return { ...single(file, start, "the condition is always false", wrap), lastLine: file.lineAt(branchEnd) };
}

function deletion(file: Written, { is, start, end, wrap }: Statement): Mutant | null {
  if (is !== "effect") return null;
  return { ...single(file, start, "the statement is deleted", wrap), lastLine: file.lineAt(end) };
}

function swappedOperator(file: Written, { start, code }: Statement): Mutant | null {
  const found = OPERATOR.exec(code);
  if (!found) return null;
  const [at, from, to] = [start + found.index, found[0], SWAPS[found[0]]];
  const text = file.text.slice(0, at) + to + file.text.slice(at + from.length);
  return single({ ...file, text }, at, `\`${from}\` becomes \`${to}\``);
}

function single(file: Written, at: number, mutant: string, ...wraps: Wrap[]): Mutant {
  const line = file.lineAt(at);
  return { path: file.path, line, mutant, lastLine: line, overlay: () => new Map([[file.path, mutated(file, wraps)]]) };
}

/** The file's text with the wraps applied. They may nest. */
function mutated({ path, text }: Written, wraps: Wrap[]): string {
  const insertions = wraps.flatMap(({ start, end, open, close }) => [
    { at: start, text: open, order: text.length - end },
    { at: end, text: close, order: -1 - start },
  ]).sort((a, b) => a.at - b.at || a.order - b.order);
  const pieces = insertions.map((it, index) => text.slice(insertions[index - 1]?.at ?? 0, it.at) + it.text);
  const whole = pieces.join("") + text.slice(insertions.at(-1)?.at ?? 0);
  // Dead code changes how TypeScript narrows types, and linters object to it. Neither is what is being asked.
  return /\.[cm]?[jt]sx?$/.test(path) ? whole.replace(/^(#!.*\n)?/, "$&/* eslint-disable */ // @ts-nocheck\n") : whole;
}

/** Gives the line, from 1, of an offset in `text`. */
function lineFinder(text: string): (offset: number) => number {
  const feeds = [...text.matchAll(/\n/g)].map(({ index }) => index);
  return (offset) => feeds.findLastIndex((feed) => feed < offset) + 2;
}
