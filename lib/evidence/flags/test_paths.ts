import { basename } from "node:path";
import { isCoveredBy } from "./sensitive.ts";

const TEST_FOLDER = /(^|\/)(tests?|spec|testdata|__tests__|__snapshots__|__mocks__|[\w.]+\.Tests?)\//;
const TEST_FILE = new RegExp(
  [
    /^(test_.*|tests?|conftest)\.(py|rb|sh|c|cc|cpp)$/,
    /[._-](test|spec|unittest)s?\.(py|go|rb|sh|c|cc|cpp|rs|exs|dart|lua|[cm]?[jt]sx?)$/,
    /^tests?\.(rs|[cm]?[jt]s)$/,
    /[a-z0-9](Tests?|IT)\.(java|kt|scala|cs|php|swift)$/,
    /\.(bats|snap)$/,
  ].map(({ source }) => source).join("|"),
);

/** Says which paths are tests or their data: those that `workspace.tests` covers, or else those with the usual names. */
export function testPaths(listed?: readonly string[]): (path: string) => boolean {
  if (listed) return (path) => isCoveredBy(listed, path);
  return (path) => TEST_FOLDER.test(path) || TEST_FILE.test(basename(path));
}

/** Whether the file's name hides it from its language's runner, which collects tests by name. */
export function isUncollected(path: string): boolean {
  const name = basename(path);
  if (name.endsWith(".go")) return !name.endsWith("_test.go") || /^[_.]/.test(name);
  return name.endsWith(".py") && !/^test|_tests?\.py$/.test(name);
}
