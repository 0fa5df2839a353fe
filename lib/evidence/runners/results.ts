// Finds out which runners a project uses, and turns what a test command printed or wrote into results.
import { statSync } from "node:fs";
import { join } from "node:path";
import { escapeGlob, expand } from "../../contracts/glob.ts";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { sanitize } from "../../text/sanitize.ts";
import { withoutGoEvents } from "./compiled.ts";
import { parseJunit, readSummary, readTap } from "./formats.ts";
import { type Counts, listed, type Reading, type TestStatus } from "./reading.ts";
import { type Runner, RUNNERS } from "./table.ts";

/** Lines are cut at this length, which keeps the patterns quick when a runner prints a megabyte on one line. */
const LONG_LINE = /^(.{2000}).+/gm;

/** The line with which pnpm, or turbo, starts a package's script. It captures the label of the lines that follow. */
const PACKAGE_START = /^(\S+ [\w:-]+)\$ |^(\S+:\S+): cache (?:miss|hit|bypass)\b/gm;

/** What a test command left behind. */
interface Printed {
  stdout: string;
  stderr: string;
  /** The text of each JUnit XML file that this very run wrote. */
  reports?: string[];
}

/** An error of a compiler, without the source that it quotes. */
export interface CompileError {
  file: string;
  line?: string;
  message: string;
}

/** What a test command said, whichever runners it ran. `counts` is null if any of them cannot be counted. */
export interface TestResults extends Reading {
  compileErrors: CompileError[];
}

/** Reads the reports of a test command or, if it wrote none, recognises the runners in its output. */
export function readResults({ stdout, stderr, reports = [] }: Printed): TestResults {
  const [out, err] = [stdout, stderr].map((text) => sanitize(withoutGoEvents(text)).replace(LONG_LINE, "$1"));
  const outputs = byPackage(out, err);
  const reported = reports.map(parseJunit).filter((cases) => cases !== null).map(listed);
  const readings = reported.length > 0 ? reported : outputs.flatMap(recognise);
  return {
    cases: readings.flatMap(({ cases }) => cases),
    counts: total(readings.map(({ counts }) => counts)),
    namesPasses: readings.length > 0 && readings.every(({ namesPasses }) => namesPasses),
    compileErrors: compileErrorsIn(outputs.map(({ text }) => text).join("\n")),
  };
}

/** The results with secrets masked. A sealed suite `keepsNames`, since they must match the names that it declares. */
export function redactResults(
  results: TestResults,
  redact: (text: string) => string,
  keepsNames: boolean,
): TestResults {
  const named = keepsNames ? (name: string): string => name : redact;
  return {
    ...results,
    cases: results.cases.map(({ name, status, message, file, groups }) => ({
      name: named(name),
      status,
      message: redact(message),
      file: named(file),
      groups: groups.map(named),
    })),
    compileErrors: results.compileErrors.map((error) => ({ ...error, message: redact(error.message) })),
  };
}

/**
 * The command to run in place of `command`, and the variables to add to `environment`, so that its runner names the
 * tests that pass. The same tests run, and the exit code is the same.
 */
export function askingForNames(
  command: string,
  environment: Record<string, string | undefined>,
): { command: string; env: Record<string, string> } {
  const asking = { command, env: {} as Record<string, string> };
  for (const { naming } of RUNNERS) {
    if (naming && "replace" in naming) asking.command = asking.command.replace(...naming.replace);
    if (naming && "variable" in naming) {
      const [name, value] = naming.variable;
      asking.env[name] = `${environment[name] ?? ""} ${value}`.trim();
    }
  }
  return asking;
}

/** The command to run in place of `command` when the tests must really run, and not be answered from a cache. */
export function withoutCache(command: string): string {
  return RUNNERS.reduce((text, { uncached }) => uncached ? text.replace(...uncached) : text, command);
}

/** A test command's output without the lines of tests that passed, so that its end shows what failed. */
export function withoutPasses(output: string): string {
  return sanitize(withoutGoEvents(output)).split("\n")
    .filter((line) => !RUNNERS.some(({ passLines }) => passLines?.test(line))).join("\n");
}

/** What one package's script printed, or what was printed under no package's name. */
interface RunnerOutput {
  /** As in "packages/api test" or "api:test"; empty for the rest. */
  label: string;
  stdout: string;
  /** Both streams. */
  text: string;
}

/** Separates the packages' lines, which `pnpm -r` and turbo mix and put a label before. */
function byPackage(stdout: string, stderr: string): RunnerOutput[] {
  const announced = new Set([...stdout.matchAll(PACKAGE_START)].map(([, pnpm, turbo]) => pnpm ?? turbo));
  const labelled = [stdout, stderr].flatMap((text, stream) =>
    text.split("\n").map((line) => {
      const [prefix = "", label = ""] = /^(\S+?(?: [\w:-]+?)??):(?: |$)/.exec(line) ?? [];
      const isPackage = announced.has(label) || /^[\w@.-]+\/[\w@./-]+ test$/.test(label);
      return isPackage ? { label, stream, line: line.slice(prefix.length) } : { label: "", stream, line };
    })
  );
  return [...Map.groupBy(labelled, ({ label }) => label)].map(([label, lines]) => {
    const joined = (some: typeof lines): string => some.map(({ line }) => line).join("\n");
    return { label, stdout: joined(lines.filter(({ stream }) => stream === 0)), text: joined(lines) };
  });
}

/** The runners in one output. A package's tests whose runner is not known leave the whole command uncounted. */
function recognise({ label, stdout, text }: RunnerOutput): Reading[] {
  const readings = RUNNERS.flatMap(({ read }) => read(text) ?? []);
  // Next to another runner's output, TAP is only read if it has a plan: an "ok" line may be something a test printed.
  const tap = readings.length === 0 || /^1\.\.\d/m.test(stdout) ? readTap(stdout) : null;
  if (tap) return [...readings, tap];
  const unknown = /[ :]test[\w:-]*$/.test(label) ? { cases: [], counts: null, namesPasses: false } : [];
  return readings.length > 0 ? readings : [readSummary(text) ?? unknown].flat();
}

function total(parts: (Counts | null)[]): Counts | null {
  if (parts.length === 0 || parts.includes(null)) return null;
  const sum = (status: TestStatus): number => parts.reduce((sum, counts) => sum + (counts?.[status] ?? 0), 0);
  return { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") };
}

function compileErrorsIn(text: string): CompileError[] {
  const errors = RUNNERS.flatMap(({ compileErrors = [] }) => compileErrors).flatMap((form) => [...text.matchAll(form)])
    .map(({ groups: { file, line, message, more = "" } = {} }) => ({
      file,
      line,
      message: (message + more).replace(/\s+(\[ERROR\]\s+)?/g, " ").trim(),
    }));
  return [...new Map(errors.map((error) => [`${error.file} ${error.message}`, error])).values()];
}

/** The runners that the project in `dir` uses: those that its test command names, or else those that its files suggest. */
export function runnersOf(dir: string, command: string = ""): Runner[] {
  const named = RUNNERS.filter((runner) => runner.command.test(command));
  if (named.length > 0) return named;
  return RUNNERS.filter(({ files }) =>
    Object.entries(files).some(([glob, content]) =>
      expand(dir, glob).some((path) => textsOf(dir, [path]).some((text) => content.test(text)))
    )
  );
}

/** The files in `dir` that `report` means: itself, the XML files under it if it is a folder, or its matches as a glob. */
export function reportFiles(dir: string, report: string): string[] {
  const path = escapeGlob(report.replace(/\/$/, ""));
  const patterns = [path, path === "." ? "**/*.xml" : `${path}/**/*.xml`, report];
  return [...new Set(patterns.flatMap((pattern) => expand(dir, pattern)))];
}

/**
 * Call this before a test command runs in `dir`, and call the function that it returns afterwards. That gives the text
 * of the reports written in between, so an old one never counts. Without `report`, they are looked for where the
 * project's runners write them.
 */
export function watchReports(dir: string, command: string, report?: string | null): () => string[] {
  const places = report ? [report] : runnersOf(dir, command).flatMap(({ reports }) => reports ?? []);
  const stamps = (): Map<string, bigint | undefined> =>
    new Map(
      places.flatMap((place) => reportFiles(dir, place))
        .map((path) => [path, statSync(join(dir, path), { bigint: true, throwIfNoEntry: false })?.mtimeNs]),
    );
  const before = stamps();
  return () => textsOf(dir, [...stamps()].filter(([path, stamp]) => before.get(path) !== stamp).map(([path]) => path));
}

function textsOf(dir: string, paths: string[]): string[] {
  return paths.map((path) => readWorkspaceText(dir, path)).filter((text) => typeof text === "string");
}
