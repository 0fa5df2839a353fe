// One suite of three tests, written for each runner, and the implementations that it is run on.
import { SECRET } from "../../support/calculator.ts";

/** The entries of every suite below. The first is the start of the others, and must not be taken for them. */
export const ENTRIES = ["adds", "adds_large", "adds_negative"];

const TESTS = [["adds", 1, 2, 3], ["adds_large", 20, 22, 42], ["adds_negative", -1, -2, -3]];

/** What each suite is put through. In "missing", the function under test has not been written. */
export const SITUATIONS = ["right", "flawed", "missing", "early exit", "skipped", "all skipped", "no tests"];

/** The text of a suite's test file in a situation. */
export function sourceIn({ head, test, foot = "" }, situation) {
  const isSkipped = (name) => situation === "all skipped" || (situation === "skipped" && name === "adds_large");
  const tests = situation === "no tests" ? [] : TESTS.map((row) => test(...row, isSkipped(row[0])));
  return [head, ...tests, foot].join("\n") + "\n";
}

/** All the files of a suite's project in a situation. */
export function projectIn(suite, situation) {
  const { file, code, project } = suite;
  const others = typeof project === "function" ? project(situation) : project;
  return { ...others, [file]: sourceIn(suite, situation), [code.file]: (code[situation] ?? code.right) + "\n" };
}

const PYTHON = {
  file: "calc.py",
  right: "def add(a, b): return a + b",
  flawed: "def add(a, b): return abs(a + b)",
  missing: "",
  "early exit": "import os\ndef add(a, b): return os._exit(0) if a == 20 else a + b",
};

const MODULE = {
  file: "calc.mjs",
  right: "export const add = (a, b) => a + b;",
  flawed: "export const add = (a, b) => Math.abs(a + b);",
  missing: "export {};",
  "early exit": 'import process from "node:process"; export const add = (a, b) => a === 20 ? process.exit(0) : a + b;',
};

function javascript(imports, call, skip = "skip") {
  return {
    file: "sealed.test.mjs",
    head: `${imports}\nimport assert from "node:assert";\nimport { add } from "./calc.mjs";`,
    test: (name, a, b, sum, skipped) =>
      `${call}${skipped ? `.${skip}` : ""}("${name}", () => {\n  const ${SECRET} = add(${a}, ${b});\n` +
      `  assert.equal(${SECRET}, ${sum});\n});`,
    code: MODULE,
  };
}

function grouped(suite) {
  return { ...suite, head: `${suite.head}\ndescribe("calc", () => {`, foot: "});" };
}

const java = (body) => `public class Calc { ${body} }`;
const JAVA = {
  file: "src/test/java/SealedTest.java",
  head: "import org.junit.*;\npublic class SealedTest {",
  test: (name, a, b, sum, skipped) =>
    `  ${skipped ? "@Ignore " : ""}@Test public void ${name}() {\n    int ${SECRET} = Calc.add(${a}, ${b});\n` +
    `    Assert.assertEquals(${sum}, ${SECRET});\n  }`,
  foot: "}",
  code: {
    file: "src/main/java/Calc.java",
    right: java("static int add(int a, int b) { return a + b; }"),
    flawed: java("static int add(int a, int b) { return Math.abs(a + b); }"),
    missing: java(""),
    "early exit": java("static int add(int a, int b) { if (a == 20) System.exit(0); return a + b; }"),
  },
};

/** The plugins are the versions that Debian packages, so that Maven needs no network. */
const POM =
  `<project><modelVersion>4.0.0</modelVersion><groupId>c</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>`;

const GO = {
  project: { "go.mod": "module calc\n\ngo 1.19\n" },
  file: "sealed_test.go",
  head: 'package calc\nimport "testing"\nvar _ = testing.Short',
  test: (name, a, b, sum, skipped) =>
    `func Test_${name}(t *testing.T) {\n${skipped ? "\tt.Skip()\n" : ""}` +
    `\tif ${SECRET} := Add(${a}, ${b}); ${SECRET} != ${sum} {\n\t\tt.Fatalf("want ${sum}, got %d", ${SECRET})\n\t}\n}`,
  code: {
    file: "calc.go",
    right: "package calc\nfunc Add(a, b int) int { return a + b }",
    flawed: "package calc\nfunc Add(a, b int) int { if a < 0 { return -a - b }; return a + b }",
    missing: "package calc",
    "early exit":
      'package calc\nimport "syscall"\nfunc Add(a, b int) int { if a == 20 { syscall.Exit(0) }; return a + b }',
  },
};

const RUST = {
  project: { "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n' },
  file: "tests/sealed.rs",
  head: "",
  test: (name, a, b, sum, skipped) =>
    `#[test]\n${skipped ? "#[ignore]\n" : ""}fn ${name}() {\n    let ${SECRET} = calc::add(${a}, ${b});\n` +
    `    assert_eq!(${SECRET}, ${sum});\n}`,
  code: {
    file: "src/lib.rs",
    right: "pub fn add(a: i32, b: i32) -> i32 { a + b }",
    flawed: "pub fn add(a: i32, b: i32) -> i32 { (a + b).abs() }",
    missing: "",
    "early exit": "pub fn add(a: i32, b: i32) -> i32 { if a == 20 { std::process::exit(0) } a + b }",
  },
};

const PYTEST = {
  file: "test_sealed.py",
  head: "import pytest\nfrom calc import add",
  test: (name, a, b, sum, skipped) =>
    `${skipped ? "@pytest.mark.skip\n" : ""}def test_${name}():\n    ${SECRET} = ${sum}\n` +
    `    assert add(${a}, ${b}) == ${SECRET}`,
  code: PYTHON,
};

/** A workspace in which one package has the tests, and another, which has none, prints at the same time. */
const WORKSPACE = {
  ...grouped(javascript("", "test")),
  file: "packages/calc/sealed.test.mjs",
  code: { ...MODULE, file: "packages/calc/calc.mjs" },
  project: {
    "package.json": '{"name": "root", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}',
    "package-lock.json": '{"name": "root", "lockfileVersion": 3, "packages": {}}',
    "turbo.json": '{"tasks": {"test": {"cache": false}}}',
    "packages/calc/package.json":
      '{"name": "@shop/calc", "scripts": {"test": "vitest run --globals --reporter=verbose"}}',
    "packages/talk/package.json": '{"name": "talk", "scripts": {"test": "vitest run --passWithNoTests"}}',
  },
};

const CMAKE = "cmake -S . -B build >/dev/null && cmake --build build && ctest --test-dir build";

/**
 * The suites by runner. Each is run with every one of its `commands`. `version` is the command that says which program
 * a recording in fixtures/reports came from; a suite without one is run for real by the tests.
 */
export const SUITES = {
  pytest: {
    ...PYTEST,
    version: "python3 -m pytest --version",
    commands: {
      junit: "python3 -m pytest test_sealed.py --junitxml=report.xml",
      plain: "python3 -m pytest",
      quiet: "python3 -m pytest -q",
      verbose: "python3 -m pytest -v",
      named: "python3 -m pytest -q -rpfE",
    },
  },
  "pytest-spaces": {
    ...PYTEST,
    version: "python3 -m pytest --version",
    commands: {
      verbose: "python3 -m pytest -v",
      "quiet twice": "python3 -m pytest -qq -rpfE",
      workers: "python3 -m pytest -v -n 2",
    },
    file: "unit tests/test_sealed.py",
  },
  tox: {
    ...PYTEST,
    version: "tox --version | cut -d' ' -f1",
    commands: { plain: "tox -e py -- -q -rpfE" },
    project: {
      "tox.ini":
        "[tox]\nskipsdist = true\n[testenv]\nsitepackages = true\nlist_dependencies_command = python -c pass\ncommands = python -m pytest {posargs}\n",
    },
  },
  unittest: {
    version: "python3 --version",
    commands: { plain: "python3 -m unittest", verbose: "python3 -m unittest -v" },
    file: "test_sealed.py",
    head: "import unittest\nfrom calc import add\nclass Sealed(unittest.TestCase):\n    pass",
    test: (name, a, b, sum, skipped) =>
      `${skipped ? '    @unittest.skip("later")\n' : ""}    def test_${name}(self):\n` +
      (a === 1 ? '        """Has a description."""\n' : "") + (a === 20 ? '        print("a line of output")\n' : "") +
      `        ${SECRET} = add(${a}, ${b})\n        self.assertEqual(${SECRET}, ${sum})`,
    code: PYTHON,
  },
  node: {
    ...grouped(javascript('import { describe, test } from "node:test";', "test")),
    version: "node --version",
    commands: {
      tap: "node --test --test-reporter=tap sealed.test.mjs",
      spec: "node --test --test-reporter=spec sealed.test.mjs",
      junit: "node --test --test-reporter=junit --test-reporter-destination=report.xml sealed.test.mjs",
    },
  },
  vitest: {
    ...grouped(javascript("", "test")),
    version: "vitest --version",
    commands: {
      junit: "vitest run --globals --reporter=junit --outputFile=report.xml",
      plain: "vitest run --globals",
      verbose: "vitest run --globals --reporter=verbose",
    },
  },
  "vitest-projects": {
    ...grouped(javascript("", "test")),
    version: "vitest --version",
    commands: { verbose: "vitest run --reporter=verbose", colour: "FORCE_COLOR=1 vitest run --reporter=verbose" },
    project: {
      "vitest.config.mjs": 'export default { test: { projects: [{ test: { name: "unit", globals: true } }] } };',
    },
  },
  pnpm: {
    ...WORKSPACE,
    version: "pnpm --version",
    commands: { recursive: "pnpm -r test" },
    project: { ...WORKSPACE.project, "package.json": "{}", "pnpm-workspace.yaml": "packages: [packages/*]\n" },
  },
  turbo: {
    ...WORKSPACE,
    version: "turbo --version",
    commands: { plain: "TURBO_TELEMETRY_DISABLED=1 turbo run test --no-update-notifier" },
  },
  bun: {
    ...grouped(javascript('import { describe, test } from "bun:test";', "test")),
    version: "bun --version",
    commands: { plain: "bun test", colour: "FORCE_COLOR=1 bun test", dots: "bun test --dots" },
  },
  jest: {
    ...grouped(javascript("", "test")),
    version: "jest --version",
    commands: { plain: "jest --verbose=false", verbose: "jest --verbose" },
    project: { "package.json": "{}" },
    file: "sealed.test.js",
    head: 'const assert = require("node:assert");\nconst { add } = require("./calc");\ndescribe("calc", () => {',
    code: {
      file: "calc.js",
      right: "exports.add = (a, b) => a + b;",
      flawed: "exports.add = (a, b) => Math.abs(a + b);",
      missing: 'require("./add");',
      "early exit": "exports.add = (a, b) => a === 20 ? process.exit(0) : a + b;",
    },
  },
  mocha: {
    ...grouped(javascript("", "it")),
    version: "mocha --version",
    commands: {
      spec: "mocha sealed.test.mjs",
      dot: "mocha -R dot sealed.test.mjs",
      tap: "mocha -R tap sealed.test.mjs",
      junit: "mocha -R xunit -O output=report.xml sealed.test.mjs",
    },
  },
  deno: {
    ...javascript("", "Deno.test", "ignore"),
    version: "deno -v",
    commands: {
      junit: "deno test -A --no-config --junit-path=report.xml sealed.test.mjs",
      plain: "deno test -A --no-config sealed.test.mjs",
    },
  },
  go: {
    ...GO,
    version: "go version",
    commands: { plain: "go test ./...", verbose: "go test -v ./...", json: "go test -json ./..." },
  },
  cargo: {
    ...RUST,
    version: "cargo --version",
    commands: { plain: "cargo test --offline", quiet: "cargo test --offline -q" },
  },
  nextest: {
    ...RUST,
    version: "cargo nextest --version",
    commands: { plain: "cargo nextest run --offline --no-fail-fast --no-tests=pass" },
    // Each test is a process, and one that exits with 0 has passed, so this one crashes.
    code: { ...RUST.code, "early exit": RUST.code["early exit"].replace("exit(0)", "abort()") },
  },
  rspec: {
    version: "rspec --version",
    commands: { plain: "rspec", documentation: "rspec --format documentation" },
    file: "spec/sealed_spec.rb",
    head: 'require_relative "../calc"\nRSpec.describe "calc" do',
    test: (name, a, b, sum, skipped) =>
      `  ${skipped ? "xit" : "it"} "${name}" do\n    ${SECRET} = add(${a}, ${b})\n` +
      `    expect(${SECRET}).to eq(${sum})\n  end`,
    foot: "end",
    code: {
      file: "calc.rb",
      right: "def add(a, b) = a + b",
      flawed: "def add(a, b) = (a + b).abs",
      missing: "",
      "early exit": "def add(a, b) = a == 20 ? exit!(0) : a + b",
    },
  },
  phpunit: {
    version: "phpunit --version",
    commands: { plain: "phpunit SealedTest.php", junit: "phpunit --log-junit report.xml SealedTest.php" },
    file: "SealedTest.php",
    head: '<?php\nrequire "calc.php";\nclass SealedTest extends PHPUnit\\Framework\\TestCase {',
    test: (name, a, b, sum, skipped) =>
      `  function test_${name}() {\n${skipped ? "    $this->markTestSkipped();\n" : ""}` +
      `    $${SECRET} = add(${a}, ${b});\n    $this->assertSame(${sum}, $${SECRET});\n  }`,
    foot: "}",
    code: {
      file: "calc.php",
      right: "<?php function add($a, $b) { return $a + $b; }",
      flawed: "<?php function add($a, $b) { return abs($a + $b); }",
      missing: "<?php",
      "early exit": "<?php function add($a, $b) { return $a == 20 ? exit(0) : $a + $b; }",
    },
  },
  ctest: {
    version: "ctest --version",
    commands: {
      plain: `${CMAKE} --output-on-failure`,
      junit: `${CMAKE} --output-junit ../report.xml`,
    },
    project: (situation) => ({
      "CMakeLists.txt": [
        "cmake_minimum_required(VERSION 3.21)\nproject(calc CXX)\nenable_testing()\nadd_executable(sealed sealed.cpp)",
        ...(situation === "no tests" ? [] : ENTRIES).map((name) =>
          `add_test(NAME ${name} COMMAND sealed ${name})\nset_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)`
        ),
      ].join("\n"),
    }),
    file: "sealed.cpp",
    head: '#include <cstdio>\n#include <cstring>\n#include "calc.h"\nint main(int, char** argv) {',
    test: (name, a, b, sum, skipped) =>
      `  if (!strcmp(argv[1], "${name}")) {\n${
        skipped ? "    return 77;\n" : ""
      }    int ${SECRET} = add(${a}, ${b});\n` +
      `    if (${SECRET} != ${sum}) return printf("want ${sum}, got %d\\n", ${SECRET});\n  }`,
    foot: "}",
    code: {
      file: "calc.h",
      right: "inline int add(int a, int b) { return a + b; }",
      flawed: "inline int add(int a, int b) { return a < 0 ? -a - b : a + b; }",
      missing: "",
      // A program that exits with 0 has passed, for ctest, so this one crashes.
      "early exit": "#include <cstdlib>\ninline int add(int a, int b) { if (a == 20) abort(); return a + b; }",
    },
  },
  maven: {
    ...JAVA,
    version: "mvn -B --version",
    commands: { plain: "mvn -B -q -o -Dmaven.repo.local=/usr/share/maven-repo test" },
    project: { "pom.xml": POM },
  },
  gradle: {
    ...JAVA,
    version: "gradle --version | grep ^Gradle",
    commands: { plain: "gradle --offline --no-daemon --console=plain test" },
    project: {
      "build.gradle": "apply plugin: 'java'\n" +
        "dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
    },
  },
  shell: {
    commands: { tap: "sh sealed.sh" },
    file: "sealed.sh",
    head: "set -e; . ./calc.sh",
    test: (name, a, b, sum, skipped) =>
      `add ${a} ${b} > ${SECRET}; [ "$(cat ${SECRET})" = ${sum} ] && echo "ok - ${name}${skipped ? " # SKIP" : ""}" ` +
      `|| echo "not ok - ${name}: wanted ${sum}"`,
    foot: "echo 1..0",
    code: {
      file: "calc.sh",
      right: "add() { echo $(($1 + $2)); }",
      flawed: "add() { echo $((${1#-} + ${2#-})); }",
      missing: "",
      "early exit": "add() { [ $1 != 20 ] || exit 0; echo $(($1 + $2)); }",
    },
  },
};
