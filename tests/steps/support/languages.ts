// Tiny real projects, to which a scripted Express run adds a function that subtracts.
import { existsSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SECRET } from "../../support/calculator.ts";
import { given } from "../../support/scripted.ts";

/** A Go test file with one test for each name and body. */
export function goTests(tests) {
  const functions = Object.entries(tests).map(([name, body]) => `func ${name}(t *testing.T) {\n\t${body}\n}\n`);
  return `package calc\n\nimport "testing"\n\n${functions.join("\n")}`;
}

/** The body of a Go test that compares a call's result. */
export const goCheck = (call, want) =>
  `if ${SECRET} := ${call}; ${SECRET} != ${want} {\n\t\tt.Fatalf("want ${want}, got %v", ${SECRET})\n\t}`;

/** `project` is committed, `seal` and `build` are what those steps write, and `before` is the figure after the trial. */
export const LANGUAGES = {
  Go: {
    programs: ["go"],
    test: "go test ./...",
    project: {
      "go.mod": "module calc\n\ngo 1.19\n",
      "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
      "calc_test.go": goTests({ TestAdd: goCheck("Add(1, 2)", 3).replaceAll(SECRET, "sum"), TestNothing: "" }),
    },
    suite: { command: "go test -run TestSealed ./...", interface: "func Sub(a, b int) int" },
    seal: {
      "sealed_test.go": goTests({
        TestSealed_subtracts: goCheck("Sub(1, 3)", -2),
        TestSealed_adds: goCheck("Add(2, 2)", 4),
      }),
    },
    build: { "sub.go": "package calc\n\nfunc Sub(a, b int) int { return a - b }\n" },
    failedBefore: 2,
  },
  Rust: {
    programs: ["cargo", "rustc", "cc", "ld"],
    test: "cargo test --offline",
    project: {
      ".gitignore": "/target\n/Cargo.lock\n",
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n' +
        "[profile.dev]\ndebug = false\n",
      "src/lib.rs": "mod more;\npub use more::*;\npub fn add(a: i32, b: i32) -> i32 { a + b }\n" +
        "#[test]\nfn one() { assert_eq!(add(1, 2), 3); }\n#[test]\nfn two() {}\n",
      "src/more.rs": "",
    },
    suite: { command: "cargo test --offline --test sealed", interface: "pub fn sub(a: i32, b: i32) -> i32" },
    seal: {
      "tests/sealed.rs": `#[test]\nfn subtracts() { let ${SECRET} = calc::sub(1, 3); assert_eq!(${SECRET}, -2); }\n` +
        "#[test]\nfn adds() { assert_eq!(calc::add(2, 2), 4); }\n",
    },
    build: { "src/more.rs": "pub fn sub(a: i32, b: i32) -> i32 { a - b }\n" },
    failedBefore: 2,
  },
  Python: {
    programs: ["python3"],
    test: "python3 -m unittest",
    project: {
      ".gitignore": "__pycache__\n",
      "calc.py": "def add(a, b): return a + b\n",
      "test_calc.py": "import calc, unittest\nclass Calc(unittest.TestCase):\n" +
        "    def test_one(self): self.assertEqual(calc.add(1, 2), 3)\n    def test_two(self): pass\n",
    },
    suite: { command: "python3 -m unittest test_sealed", interface: "calc.sub(a, b)" },
    seal: {
      "test_sealed.py": "import calc, unittest\nclass Sealed(unittest.TestCase):\n" +
        `    def test_subtracts(self): ${SECRET} = calc.sub(1, 3); self.assertEqual(${SECRET}, -2)\n` +
        "    def test_adds(self): self.assertEqual(calc.add(2, 2), 4)\n",
    },
    build: { "calc.py": "def add(a, b): return a + b\ndef sub(a, b): return a - b\n" },
    failedBefore: 1,
  },
  Node: {
    programs: ["node"],
    test: "node --test",
    project: {
      "calc.js": "exports.add = (a, b) => a + b;\n",
      "calc.test.js": 'const { test } = require("node:test"), { equal } = require("node:assert");\n' +
        'test("one", () => equal(require("./calc").add(1, 2), 3));\ntest("two", () => {});\n',
    },
    suite: { command: "node --test --test-reporter=spec sealed.test.js", interface: "calc.js exports sub(a, b)" },
    seal: {
      "sealed.test.js": `const { test } = require("node:test"), ${SECRET} = require("node:assert").equal;\n` +
        `test("subtracts", () => ${SECRET}(require("./calc").sub(1, 3), -2));\n` +
        `test("adds", () => ${SECRET}(require("./calc").add(2, 2), 4));\n`,
    },
    build: { "calc.js": "exports.add = (a, b) => a + b;\nexports.sub = (a, b) => a - b;\n" },
    failedBefore: 1,
  },
};

/** Commits a language's project, with an agent that copies in files: `turns` maps "step-turn" to them. */
export function givenProject(scene, { programs, test, project, suite, seal, build }, turns = {}) {
  // The system's own toolchain comes first: a version manager's wrapper does not work without its home folder.
  for (const program of programs.filter((name) => existsSync(`/usr/bin/${name}`))) {
    symlinkSync(`/usr/bin/${program}`, join(scene.bin, program));
  }
  scene.allow(...programs);
  Object.assign(scene.env, {
    GOCACHE: join(tmpdir(), `gatehouse-tests-go-${process.getuid()}`),
    GOPROXY: "off",
    CGO_ENABLED: "0",
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(process.env.HOME, ".rustup"),
  });
  const description = { "suite.yaml": JSON.stringify({ tests: ["subtracts", "adds"], ...suite }) };
  const report = { ".gatehouse/BUILD.md": "# Summary\n\nDone.\n\n# Tests\n\nAll.\n" };
  const all = { "seal-1": seal, "build-1": build, ...turns };
  for (const [turn, files] of Object.entries(all)) {
    scene.write(
      { ...turn === "seal-1" && description, ...turn === "build-1" && report, ...files },
      join(scene.out, turn),
    );
  }
  scene.commit(project);
  given(scene, '[ ! -d "$OUT/$step-$turn" ] || cp -R "$OUT/$step-$turn/." .', {
    pipeline: "express",
    workspace: { test },
  });
}
