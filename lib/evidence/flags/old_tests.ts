import { basename } from "node:path";
import { newLines, type ScannedFile } from "./change.ts";

/** How to put one file back so that the tests are as they were, while the code stays as it is now. */
interface Restoration {
  path: string;
  /** "before" is the whole file as it was, or no file if there was none. */
  to: "before" | { text: string };
}

/** Files that exist only to configure a test runner. */
const RUNNER_FILE = new RegExp(
  "^(conftest\\.py|sitecustomize\\.py|\\.?pytest\\.(ini|toml)|noxfile\\.py|\\.mocharc\\..+|\\.rspec|phpunit\\.xml.*|" +
    "(jest|vitest|ava|karma|playwright)\\.(config|conf|setup|workspace)\\..+)$",
);

/** Files in which the tests share space with the build or the code: where a section starts, and which are the tests'. */
const SHARED_FILES: { name: RegExp; section: RegExp; tests: RegExp }[] = [
  {
    name: /^(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    section: /^(?=\[)/m,
    tests: /^\[(tool[.:]pytest|pytest|testenv)/,
  },
  { name: /^(GNUm|[Mm])akefile$/, section: /^(?=[^\s#])/m, tests: /^(test|check)[\w-]*\s*:/ },
  {
    name: /\.rs$/,
    section: /^(?=#\[cfg\(test\)\]\s+mod \w+ \{)|(?<=^\}\r?\n)/m,
    tests: /^#\[cfg\(test\)\]\s+mod \w+ \{/,
  },
];
const RUNNER_KEYS = ["jest", "mocha", "ava", "tap"];
const TEST_SCRIPT = /^(pre|post)?test\b/;
/** A build file lists these by name, so a new one cannot be taken away without breaking the build. */
const LISTED_IN_BUILD = /\.(c|cc|cpp|h|hpp|rs)$/;

/**
 * What must be put back for the existing tests and their configuration to run, as they were, on the new code. It is
 * empty if the change only added test files, since the run's own test results then say it all.
 */
export function restorations(files: ScannedFile[], isTest: (path: string) => boolean, command: string): Restoration[] {
  const configures = (path: string): boolean => RUNNER_FILE.test(basename(path)) || isScriptOf(command, path);
  const whole = files.filter(({ path, before }) =>
    configures(path) || (isTest(path) && (before !== null || !LISTED_IN_BUILD.test(path)))
  );
  const isWhole = new Set(whole);
  const parts = files.filter((file) => !isWhole.has(file)).flatMap((file) => {
    const text = withOldTestSettings(file);
    return text === null ? [] : [{ path: file.path, to: { text } }];
  });
  const affectsOthers = ({ path, before, after }: ScannedFile): boolean =>
    before !== null || configures(path) || /^func TestMain\(/m.test(after?.text ?? "");
  if (parts.length === 0 && !whole.some(affectsOthers)) return [];
  return [...whole.map(({ path }): Restoration => ({ path, to: "before" })), ...parts];
}

/** The new lines, in each changed file, that configure how the tests are run. */
export function newTestSettings(files: ScannedFile[], command: string): { path: string; line: number; text: string }[] {
  return files.filter(({ path }) => !path.endsWith(".rs")).flatMap((file) => {
    const { path, after } = file;
    const own = RUNNER_FILE.test(basename(path)) || isScriptOf(command, path);
    const text = own ? file.before?.text ?? "" : withOldTestSettings(file);
    if (text === null || after === null) return [];
    const fresh = new Set(newLines(file).map(({ number }) => number));
    return newLines({ path, before: { ...after, text }, after }).filter(({ number }) => fresh.has(number))
      .map(({ number, text }) => ({ path, line: number, text }));
  });
}

/** Whether the command runs this file as its script, as in `sh scripts/check.sh` or `./run_tests`. */
function isScriptOf(command: string, path: string): boolean {
  const named = command.split(/[\s;&|'"]+/).some((word) => word.replace(/^\.\//, "") === path);
  return named && /test|check/i.test(basename(path));
}

/** A shared file as it is now, but with its test settings as they were; null if those have not changed. */
function withOldTestSettings({ path, before, after }: ScannedFile): string | null {
  if (typeof after?.text !== "string") return null;
  const name = basename(path);
  if (name === "package.json") return before?.text ? withOldTestScripts(before.text, after.text) : null;
  const shared = SHARED_FILES.find((file) => file.name.test(name));
  if (!shared) return null;
  const isTests = (section: string): boolean => shared.tests.test(section);
  const [old, sections] = [
    (before?.text ?? "").split(shared.section).filter(isTests),
    after.text.split(shared.section),
  ];
  if (old.join("").trim() === sections.filter(isTests).join("").trim()) return null;
  if (old.length === 0 && name.endsWith(".rs")) return null;
  return [...sections.filter((section) => !isTests(section)), "\n", ...old].join("");
}

function withOldTestScripts(before: string, after: string): string | null {
  type Manifest = Record<string, unknown> & { scripts?: Record<string, string> };
  const split = (text: string): { tests: Manifest; others: Manifest } => {
    const { scripts = {}, ...keys } = JSON.parse(text) as Manifest;
    const half = (wanted: boolean): Manifest => ({
      ...Object.fromEntries(Object.entries(keys).filter(([key]) => RUNNER_KEYS.includes(key) === wanted)),
      scripts: Object.fromEntries(Object.entries(scripts).filter(([key]) => TEST_SCRIPT.test(key) === wanted)),
    });
    return { tests: half(true), others: half(false) };
  };
  try {
    const [{ tests }, now] = [split(before), split(after)];
    if (JSON.stringify(tests) === JSON.stringify(now.tests)) return null;
    const scripts = { ...now.others.scripts, ...tests.scripts };
    return JSON.stringify({ ...now.others, ...tests, scripts }, null, 2) + "\n";
  } catch {
    // A manifest that is not JSON has no settings to put back.
    return null;
  }
}
