// Reads the test runners of compiled languages: Go, Rust, C and C++, and Java.
import { asMessage, countsIn, listed, type Reading, sections, type TestCase, testCase } from "./reading.ts";

const PACKAGE_END = /^(?:ok {2}|FAIL|\? {3})\t(\S+)(.*)/;
const MENTION = /^=== (?:RUN|CONT|NAME|PAUSE) +(\S+)/;
/** Not anchored: a test may have printed something without a newline just before. */
const GO_RESULT = /--- (PASS|FAIL|SKIP): (\S+) \(\d/;
const GO_STATUS = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;

/** Output with the events of `go test -json` turned back into what `go test -v` prints, a package at a time. */
export function withoutGoEvents(output: string): string {
  if (!output.includes('"Action":"')) return output;
  const packages = new Map<string, string>();
  for (const line of output.split("\n")) {
    const { Package = "", Output = "" } = parseEvent(line) ?? { Output: line + "\n" };
    packages.set(Package, (packages.get(Package) ?? "") + Output);
  }
  return [...packages.values()].join("");
}

/** Reads `go test`. Without `-v` it names only failures, and counts nothing unless no package had a test to run. */
export function readGo(text: string): Reading | null {
  const cases: TestCase[] = [];
  const endings: string[] = [];
  let tests = new Map<string, TestCase>();
  let current: TestCase | undefined;
  const closePackage = (file: string): void => {
    for (const test of innermost([...tests.values()])) cases.push({ ...test, file, message: goMessage(test) });
    tests = new Map();
    current = undefined;
  };
  for (const line of text.split("\n")) {
    const ending = PACKAGE_END.exec(line), result = GO_RESULT.exec(line);
    const name = result?.[2] ?? MENTION.exec(line)?.[1];
    if (ending) {
      endings.push(ending[2]);
      closePackage(ending[1]);
    } else if (name !== undefined) {
      // A test that starts and never ends has crashed or exited.
      current = tests.get(name) ?? testCase(name, "failed", { groups: name.split("/").slice(0, -1) });
      tests.set(name, current);
      if (result) current.status = GO_STATUS[result[1] as keyof typeof GO_STATUS];
    } else if (current && current.message.length < 10_000) {
      current.message += line + "\n";
    }
  }
  closePackage("");
  const isVerbose = /^=== RUN /m.test(text);
  if (endings.length === 0 && !isVerbose) return null;
  const ranNothing = endings.every((ending) => /\[(no test|build failed|setup failed)/.test(ending));
  return isVerbose || ranNothing ? listed(cases) : { cases, counts: null, namesPasses: false };
}

function parseEvent(line: string): { Package?: string; Output?: string } | null {
  if (!/^\{"(Time|ImportPath|Action)":/.test(line)) return null;
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}

/** Leaves out each test that has subtests, unless it failed and none of them did. */
function innermost(tests: TestCase[]): TestCase[] {
  const parentsOf = (some: TestCase[]): Set<string> =>
    new Set(some.flatMap(({ groups }) => groups.map((_, at) => groups.slice(0, at + 1).join("/"))));
  const parents = parentsOf(tests), explained = parentsOf(tests.filter(({ status }) => status === "failed"));
  return tests.filter(({ name, status }) => !(status === "failed" ? explained : parents).has(name));
}

function goMessage({ status, message }: TestCase): string {
  if (status === "passed") return "";
  const lines = message.split(/^(?:goroutine \d+ |FAIL$|PASS$|exit status )/m)[0].split("\n");
  return asMessage(lines.map((line) => line.replace(/^ +\S+\.go:\d+: /, "")));
}

const CARGO_STATUS = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;

/** Reads `cargo test`, which prints one summary for each test program. With `-q` it names only failures. */
export function readCargo(text: string): Reading | null {
  if (!/^running \d+ tests?$/m.test(text)) return null;
  const messages = new Map(
    sections(text, /^---- (.+) stdout ----$/, /^(failures:|stack backtrace:|note: run with)/)
      .map(({ title: [name], body }) => [name, panicMessage(body)]),
  );
  // With --nocapture on one thread, what a test prints comes between its name and its result.
  const cases = sections(text, /^test (?!result:)(.+?)(?: - should panic)? \.\.\. ?(.*)/, /^(failures|test result):/)
    .map(({ title: [name, rest], body }) => {
      const word = [rest, ...body].map((line) => /^ignored|(ok|FAILED)$/.exec(line)?.[0]).findLast(Boolean);
      return cargoCase(name, CARGO_STATUS[word as keyof typeof CARGO_STATUS] ?? "failed", messages.get(name));
    });
  const summaries = text.match(/^test result: .*/gm) ?? [];
  const counts = countsIn(summaries, { passed: "passed", failed: "failed", skipped: "ignored" });
  if (cases.length > 0 || counts.passed + counts.failed + counts.skipped === 0) return listed(cases);
  return {
    cases: [...messages].map(([name, message]) => cargoCase(name, "failed", message)),
    counts,
    namesPasses: false,
  };
}

const NEXTEST_RESULT = /^ +(?:TRY \d+ )?([A-Z][A-Z+ -]*?) \[[ \d.s]+\] (?:\([ \d/─]+\) )?(\S+) (\S.*)$/;

/** Reads `cargo nextest run`. A test that is tried again, or listed again at the end, has its last result. */
export function readNextest(text: string): Reading | null {
  const summaries = text.match(/^ +Summary \[[ \d.]+s\] [\d/]+ tests? run: .*/gm);
  if (!summaries) return null;
  const cases = new Map<string, TestCase>();
  for (const { title: [word, file, name], body } of sections(text, NEXTEST_RESULT, /^─{12}|^ +note: run with/)) {
    const status = /^(PASS|LEAK|FLAKY.*)$/.test(word) ? "passed" : word === "SKIP" ? "skipped" : "failed";
    const lines = body.map((line) => line.trim()), panic = lines.findIndex((line) => / panicked at /.test(line));
    const message = status === "failed" && panic >= 0 ? panicMessage(lines.slice(panic)) : "";
    const id = `${file} ${name}`;
    if (cases.get(id)?.status !== status) cases.set(id, testCase(name, status, { file, message }));
  }
  const counts = countsIn(summaries, { passed: "passed", failed: "failed|timed out|exec failed", skipped: "skipped" });
  const namesPasses = counts.passed === 0 || [...cases.values()].some(({ status }) => status === "passed");
  return { cases: [...cases.values()], counts, namesPasses };
}

/** A doc test's name ends in its line number, which is left out because it changes with the code above it. */
function cargoCase(name: string, status: TestCase["status"], message = ""): TestCase {
  return testCase(name.replace(/ \(line \d+\)/, ""), status, { message });
}

/** Since Rust 1.73 the message follows the panic's place. Before, it stood in quotes in front of it. */
function panicMessage(body: string[]): string {
  return asMessage(
    body.map((line) =>
      line.replace(/^thread '.*' (\(\d+\) )?panicked at ('|.*:$)/, "").replace(/', \S+\.rs:[\d:]+$/, "")
    ),
  );
}

const CTEST_RESULT = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+ *([^.].*?) +[\d.]+ sec$/;

/** Reads `ctest`. With `--output-on-failure`, what a failed test printed follows its line. */
export function readCtest(text: string): Reading | null {
  if (!/^Test project /m.test(text)) return null;
  const cases = sections(text, CTEST_RESULT, /^( +Start +\d+: |\d+% tests passed)/).map(
    ({ title: [name, result], body }) => {
      if (result === "Passed") return testCase(name, "passed");
      if (/Skipped|Disabled/.test(result)) return testCase(name, "skipped");
      return testCase(name, "failed", { message: asMessage(body) || result.replace("***", " ").trim() });
    },
  );
  return listed(cases);
}

/** Maven's tests are read from its reports. Its output matters only when it says that there was nothing to report. */
export function readMaven(text: string): Reading | null {
  const ranNothing = /^\[INFO\] (No tests to run|Tests are skipped)\.$|\] Tests run: 0,/m.test(text);
  return ranNothing && !/Tests run: [1-9]/.test(text) ? listed([]) : null;
}

/** The same for Gradle, which prints a line for the `test` task of each project. */
export function readGradle(text: string): Reading | null {
  const tasks = text.match(/^(> Task )?(:[\w.-]+)*:test( [A-Z-]+)?$/gm);
  return tasks?.every((task) => /(NO-SOURCE|SKIPPED)$/.test(task)) ? listed([]) : null;
}
