import { asMessage, listed, type Reading, type TestCase, testCase } from "./reading.ts";

const PACKAGE_END = /^(?:ok {2}|FAIL|\? {3})\t(\S+)(.*)/;
const MENTION = /^=== (?:RUN|CONT|NAME|PAUSE) +(\S+)/;
/** Not anchored: a test may have printed something without a newline just before. */
const RESULT = /--- (PASS|FAIL|SKIP): (\S+) \(\d/;
const STATUS = { PASS: "passed", FAIL: "failed", SKIP: "skipped" } as const;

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
    for (const test of innermost([...tests.values()])) cases.push({ ...test, file, message: messageOf(test) });
    tests = new Map();
    current = undefined;
  };
  for (const line of text.split("\n")) {
    const ending = PACKAGE_END.exec(line), result = RESULT.exec(line);
    const name = result?.[2] ?? MENTION.exec(line)?.[1];
    if (ending) {
      endings.push(ending[2]);
      closePackage(ending[1]);
    } else if (name !== undefined) {
      // A test that starts and never ends has crashed or exited.
      current = tests.get(name) ?? testCase(name, "failed", { groups: name.split("/").slice(0, -1) });
      tests.set(name, current);
      if (result) current.status = STATUS[result[1] as keyof typeof STATUS];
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

function messageOf({ status, message }: TestCase): string {
  if (status === "passed") return "";
  const lines = message.split(/^(?:goroutine \d+ |FAIL$|PASS$|exit status )/m)[0].split("\n");
  return asMessage(lines.map((line) => line.replace(/^ +\S+\.go:\d+: /, "")));
}
