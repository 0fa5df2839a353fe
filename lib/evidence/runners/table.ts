import { readCargo, readCtest, readGo, readGradle, readMaven, readNextest } from "./compiled.ts";
import { readBun, readDeno, readJest, readMocha, readNode, readVitest } from "./javascript.ts";
import { readPytest, readUnittest } from "./python.ts";
import type { Reading } from "./reading.ts";
import { readPhpunit, readRspec } from "./ruby_php.ts";

/** What Gatehouse knows about one test runner. */
export interface Runner {
  name: string;
  /** A repository uses it if the test command matches `command`, or if a file that fits a glob of `files` holds its pattern. */
  command: RegExp;
  files: Record<string, RegExp>;
  /** Reads its output, or gives null if the output is not this runner's. */
  read: (output: string) => Reading | null;
  /** Where it writes JUnit XML without being asked. */
  reports?: string;
  /** How it is made to name the tests that pass: by replacing a part of the command, or adding to a variable. */
  naming?: { replace: [RegExp, string] } | { variable: [string, string] };
  /** The lines that it then prints for tests that pass. They are left out where a failure is quoted. */
  passLines?: RegExp;
  /** The replacement in a command that keeps it from repeating an earlier run's results. */
  uncached?: [RegExp, string];
  /** Its tests cannot run at all while something that they call is missing. */
  compiles?: true;
  /** The forms of its compiler's errors, with the groups `file` and `message`, and perhaps `line` and `more`. */
  compileErrors?: RegExp[];
  /** What the sealer is shown. */
  example: { command: string; tests: string[]; advice?: string };
}

const ANY = /^/;
const PYTHON_TESTS = "{,test/,tests/,tests/*/}{test*,*_test}.py";
const SNAKE_CASE = ["joins_words", "rejects_empty_input"];
const CAMEL_CASE = ["joinsWords", "rejectsEmptyInput"];
const RUST_FILE =
  'Put the tests in `tests/sealed.rs`. They can run a binary of the crate as `env!("CARGO_BIN_EXE_name")`.';
const LOAD_LATE = "Import anything new inside each test, so that its absence fails the tests one by one.";

/** Every runner that is read as it is. Any other can print TAP or write JUnit XML. */
export const RUNNERS: Runner[] = [
  {
    name: "go test",
    command: /\bgo test\b/,
    files: { "go.{mod,work}": ANY },
    read: readGo,
    naming: { replace: [/\bgo test( -C \S+)?(?= |$)(?![^;&|]* -(C|v|json)\b)/g, "$& -v"] },
    passLines: /^(=== (RUN|CONT|NAME|PAUSE) | *--- PASS: )/,
    uncached: [/\bgo test( -C \S+)?(?= |$)(?![^;&|]* -(C|count)\b)/g, "$& -count=1"],
    compiles: true,
    compileErrors: [/^(?:vet: )?(?<file>\S+\.go):(?<line>\d+):\d+: (?<message>.*)(?<more>(?:\n\t(?:have|want) .*)*)/gm],
    example: {
      command: "go test -v -run TestSealed ./...",
      tests: ["TestSealedJoinsWords", "TestSealedRejectsEmptyInput"],
      advice: "Put `Sealed` in the name of every test and helper, so that none collides with the builder's.",
    },
  },
  {
    name: "cargo test",
    command: /\bcargo test\b/,
    files: { "Cargo.toml": ANY },
    read: readCargo,
    naming: { replace: [/(\bcargo test\b[^;&|]*?) (-q|--quiet)(?= |$)/g, "$1"] },
    compiles: true,
    compileErrors: [
      /^error(?:\[E\d+\])?: (?<message>.*)\n +--> (?<file>.+?):(?<line>\d+):\d+(?:\n.*\n.*\n.*\^(?<more> [^^\n-].*))?/gm,
    ],
    example: {
      command: "cargo test --test sealed",
      tests: SNAKE_CASE,
      advice: RUST_FILE,
    },
  },
  {
    name: "cargo nextest",
    command: /\bcargo nextest\b/,
    files: { ".config/nextest.toml": ANY },
    read: readNextest,
    // Otherwise it stops at the first failure, and names none of the tests that it has not come to.
    naming: {
      replace: [/\bcargo nextest run(?= |$)(?![^;&|]* --(no-fail-fast|fail-fast|max-fail)\b)/g, "$& --no-fail-fast"],
    },
    passLines: /^ +PASS \[/,
    compiles: true,
    example: {
      command: "cargo nextest run --no-fail-fast --test sealed",
      tests: SNAKE_CASE,
      advice: RUST_FILE,
    },
  },
  {
    name: "pytest",
    command: /\bpytest\b/,
    files: {
      "{pytest.ini,conftest.py,tests/conftest.py}": ANY,
      "{pyproject.toml,setup.cfg,tox.ini,noxfile.py,requirements*.txt}": /\bpytest\b/,
      [PYTHON_TESTS]: /^(import pytest|from pytest|def test)/m,
    },
    read: readPytest,
    naming: { variable: ["PYTEST_ADDOPTS", "-rpfE"] },
    passLines: /^PASSED .+::/,
    example: { command: "python3 -m pytest -v tests/test_sealed.py", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "unittest",
    command: /\bunittest\b|\bmanage\.py test\b/,
    files: { [PYTHON_TESTS]: /^import .*\bunittest\b(?!\.mock)|\bTestCase\b/m },
    read: readUnittest,
    naming: { replace: [/-m unittest( discover)?(?= |$)(?![^;&|]* (discover|-v|--verbose)\b)/g, "$& -v"] },
    passLines: / \.\.\. ok$/,
    example: { command: "python3 -m unittest -v tests/test_sealed.py", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "node --test",
    command: /\bnode\b.* --test\b/,
    files: { "package.json": /\bnode\b.* --test\b/, "{,test/}*.test.{js,mjs,cjs,ts}": /["']node:test["']/ },
    read: readNode,
    compileErrors: [/^(?<file>\S+\.[cm]?tsx?)\((?<line>\d+),\d+\): error (?<message>TS\d+: .*)/gm],
    example: { command: "node --test --test-reporter=tap test/sealed.test.js", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "jest",
    command: /\bjest\b/,
    files: { "package.json": /"jest\b/ },
    read: readJest,
    naming: { replace: [/\b(npx|yarn|pnpm|exec) jest(?= |$)(?![^;&|]* --verbose\b)/g, "$& --verbose"] },
    passLines: /^ +✓ /,
    example: { command: "npx jest --verbose sealed", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "vitest",
    command: /\bvitest\b/,
    files: { "package.json": /"vitest\b/ },
    read: readVitest,
    naming: { replace: [/\bvitest run(?= |$)(?![^;&|]* --reporter\b)/g, "$& --reporter=verbose"] },
    example: { command: "npx vitest run --reporter=verbose sealed", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "mocha",
    command: /\bmocha\b/,
    files: { "package.json": /"mocha\b/ },
    read: readMocha,
    example: { command: "npx mocha --reporter spec test/sealed.test.js", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "bun test",
    command: /\bbun test\b/,
    files: { "package.json": /\bbun test\b/, "{,src/,test/,tests/}*.test.{js,ts}": /["']bun:test["']/ },
    read: readBun,
    passLines: /^\(pass\) /,
    example: { command: "bun test sealed", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "RSpec",
    command: /\brspec\b/,
    files: { ".rspec": ANY, "Gemfile": /\brspec\b/ },
    read: readRspec,
    naming: { replace: [/(^|[;&] |exec |bin\/)rspec(?= |$)(?![^;&|]* (-f|--format))/g, "$& --format documentation"] },
    example: {
      command: "bundle exec rspec --format documentation spec/sealed_spec.rb",
      tests: SNAKE_CASE,
      advice: LOAD_LATE,
    },
  },
  {
    name: "PHPUnit",
    command: /\bphpunit\b/,
    files: { "phpunit.{xml,xml.dist,dist.xml}": ANY },
    read: readPhpunit,
    example: {
      command: "vendor/bin/phpunit --log-junit sealed.xml tests/SealedTest.php",
      tests: ["testJoinsWords", "testRejectsEmptyInput"],
      advice: "PHPUnit names the tests that pass only in its report, so set `report` to the file of `--log-junit`.",
    },
  },
  {
    name: "deno test",
    command: /\bdeno test\b/,
    files: { "deno.{json,jsonc}": ANY },
    read: readDeno,
    compileErrors: [
      /^(?:error: )?(?<message>TS\d+ \[ERROR\]: .*)\n(?:.*\n){0,6}? +at file:\/\/(?<file>.+?):(?<line>\d+):\d+$/gm,
    ],
    example: { command: "deno test -A --no-check tests/sealed_test.ts", tests: SNAKE_CASE, advice: LOAD_LATE },
  },
  {
    name: "ctest",
    command: /\bctest\b/,
    files: { "CMakeLists.txt": ANY },
    read: readCtest,
    compiles: true,
    compileErrors: [
      /^(?<file>[^:\n]+\.(?:c|cc|cpp|cxx|h|hpp)):(?<line>\d+):\d+: (?:fatal )?error: (?<message>.*)/gm,
      /^(?:\S+ld: )?(?<file>[^:\n]+):\S+: (?<message>undefined reference to .*)/gm,
    ],
    example: {
      command: "cmake -S sealed -B build/sealed && cmake --build build/sealed && " +
        "ctest --test-dir build/sealed --output-on-failure",
      tests: SNAKE_CASE,
      advice: "You cannot edit the project's CMakeLists.txt, so `sealed/` has its own, which adds the project with " +
        "`add_subdirectory(.. project)`.",
    },
  },
  {
    name: "Maven",
    command: /\bmvnw?\b/,
    files: { "pom.xml": ANY },
    read: readMaven,
    reports: "**/target/{surefire,failsafe}-reports/TEST-*.xml",
    compiles: true,
    compileErrors: [
      /^\[ERROR\] (?<file>.+\.(?:java|kt)): ?[[(](?<line>\d+), ?\d+[\])] (?<message>.*(?:\n(?:\[ERROR\])? +symbol:.*)?)/gm,
    ],
    example: { command: "mvn -q test -Dtest=SealedTest", tests: CAMEL_CASE },
  },
  {
    name: "Gradle",
    command: /\bgradlew?\b/,
    files: { "{build,settings}.gradle{,.kts}": ANY },
    read: readGradle,
    reports: "**/build/test-results/**/TEST-*.xml",
    compiles: true,
    compileErrors: [/^(?<file>\S.*\.java):(?<line>\d+): error: (?<message>.*)(?:\n.*\n.*(?<more>\n +symbol:.*))?/gm],
    example: { command: "./gradlew test --tests '*SealedTest'", tests: CAMEL_CASE },
  },
];
