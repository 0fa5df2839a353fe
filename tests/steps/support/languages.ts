// Tiny real projects, to which a scripted Express run adds a function that subtracts.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SECRET } from "../../support/calculator.ts";
import { which } from "../../support/scene.ts";
import { given } from "../../support/scripted.ts";

/** A Go test file with one test for each name and body. */
export function goTests(tests) {
  const functions = Object.entries(tests).map(([name, body]) => `func ${name}(t *testing.T) {\n\t${body}\n}\n`);
  return `package calc\n\nimport "testing"\n\n${functions.join("\n")}`;
}

/** The body of a Go test that compares a call's result. */
export const goCheck = (call, want) =>
  `if ${SECRET} := ${call}; ${SECRET} != ${want} {\n\t\tt.Fatalf("want ${want}, got %v", ${SECRET})\n\t}`;

/** Makes a repository of these files in the scene's home folder, and returns its path. */
function library(scene, files) {
  const folder = join(scene.home, "library");
  scene.write(files, folder);
  for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "Add"]]) scene.git("-C", folder, ...args);
  return folder;
}

/**
 * `project` is committed, and `seal` and `build` are what those steps write. The programs are put at `bin` in the home
 * folder. `publish` offers a library there, and gives the files that use it; `setup` fetches it into the tool's `cache`.
 */
export const LANGUAGES = {
  Go: {
    programs: ["go"],
    bin: "sdk/go/bin",
    runner: "go test",
    test: "go test ./...",
    setup: "go mod download lib.test/zero",
    cache: "go/pkg/mod/lib.test",
    publish(scene) {
      const files = { "go.mod": "module lib.test/zero\n", "zero.go": "package zero\n\nconst Zero = 0\n" };
      const versions = join(scene.home, "proxy/lib.test/zero/@v");
      scene.write({ "v1.0.0.mod": files["go.mod"], "v1.0.0.info": '{"Version":"v1.0.0"}' }, versions);
      const zip = ["--prefix=lib.test/zero@v1.0.0/", "-o", join(versions, "v1.0.0.zip")];
      scene.git("-C", library(scene, files), "archive", ...zip, "HEAD");
      scene.env.GOPROXY = `file://${scene.home}/proxy`;
      return {
        ".gitignore": "go.sum\n",
        "go.mod": "module calc\n\ngo 1.19\n\nrequire lib.test/zero v1.0.0\n",
        "zero.go": 'package calc\n\nimport "lib.test/zero"\n\nconst Zero = zero.Zero\n',
      };
    },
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
    bin: ".cargo/bin",
    runner: "cargo test",
    test: "cargo test --offline",
    setup: "cargo fetch",
    cache: ".cargo/git/db",
    publish(scene) {
      const folder = library(scene, {
        "Cargo.toml": '[package]\nname = "zero"\nversion = "1.0.0"\n',
        "src/lib.rs": "",
      });
      return { "Cargo.toml": `${this.project["Cargo.toml"]}[dependencies]\nzero = { git = "file://${folder}" }\n` };
    },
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
    programs: ["python3", "pytest"],
    bin: ".local/bin",
    runner: "pytest",
    test: "python -m pytest",
    publish(scene) {
      const venv = join(scene.home, ".virtualenvs/calc");
      const run = (program, ...args) => execFileSync(program, args, { env: scene.env, encoding: "utf8" }).trim();
      run("python3", "-m", "venv", "--system-site-packages", "--without-pip", venv);
      scene.env.PATH = `${venv}/bin:${scene.env.PATH}`;
      scene.write({ "zero.py": "" }, run("python", "-c", "import site; print(site.getsitepackages()[0])"));
      return { "conftest.py": "import zero\n" };
    },
    project: {
      ".gitignore": "__pycache__\n",
      "calc.py": "def add(a, b): return a + b\n",
      "test_calc.py": "import calc\ndef test_one(): assert calc.add(1, 2) == 3\ndef test_two(): pass\n",
    },
    suite: { command: "python -m pytest -v test_sealed.py", interface: "calc.sub(a, b)" },
    seal: {
      "test_sealed.py": `import calc\ndef test_subtracts(): ${SECRET} = calc.sub(1, 3); assert ${SECRET} == -2\n` +
        "def test_adds(): assert calc.add(2, 2) == 4\n",
    },
    build: { "calc.py": "def add(a, b): return a + b\ndef sub(a, b): return a - b\n" },
    failedBefore: 1,
  },
  Node: {
    programs: ["node", "npm"],
    bin: ".nvm/versions/node/bin",
    runner: "node --test",
    test: "npm test",
    setup: "npm install --offline --no-package-lock --no-audit",
    cache: ".npm/_cacache",
    publish(scene) {
      const folder = library(scene, { "package.json": '{ "name": "zero", "version": "1.0.0" }', "index.js": "" });
      scene.git("-C", folder, "archive", "--prefix=package/", "-o", "zero.tar", "HEAD");
      const manifest = { scripts: { test: "node --test" }, dependencies: { zero: `file:${folder}/zero.tar` } };
      return { "package.json": JSON.stringify(manifest) };
    },
    project: {
      ".gitignore": "node_modules\n",
      "calc.js": 'require("zero");\nexports.add = (a, b) => a + b;\n',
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

/**
 * Commits a language's project, with an agent that copies in files: `turns` maps "step-turn" to them. The builder also
 * writes to `$OUT/found` each file of the home and temporary folders that holds sealed source.
 */
export function givenProject(scene, language, turns = {}, workspace = {}) {
  const { programs, bin, test, setup, project, suite, seal, build } = language;
  mkdirSync(join(scene.home, bin), { recursive: true });
  for (const program of programs) {
    // The system's own toolchain comes first: a version manager's wrapper does not work without its home folder.
    symlinkSync(
      existsSync(`/usr/bin/${program}`) ? `/usr/bin/${program}` : which(program),
      join(scene.home, bin, program),
    );
  }
  Object.assign(scene.env, {
    PATH: `${join(scene.home, bin)}:${scene.env.PATH}`,
    GOSUMDB: "off",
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
  scene.commit({ ...project, ...language.publish(scene) });
  // The scene itself holds the sealed source, in $OUT and in this script, and may be in /tmp.
  const places = '"$HOME" "$XDG_CACHE_HOME" "${TMPDIR:-/tmp}"';
  const script = `[ ! -d "$OUT/$step-$turn" ] || cp -R "$OUT/$step-$turn/." .
    [ $step != seal ] || cp -R . "$(mktemp -d)"
    [ $step != build ] || grep -rls --exclude-dir=out --exclude-dir="gatehouse-tests-go-*" --exclude=agent.sh -e ${SECRET} -e TestSealed_ ${places} > "$OUT/found"; true`;
  given(scene, script, { pipeline: "express", limits: { mutation: 0 }, workspace: { test, setup, ...workspace } });
}

/** The Go project, for a test that is not about the sandbox. Its checkouts share a compile cache, to save time. */
export function givenGoProject(scene, turns) {
  mkdirSync(scene.env.GOCACHE = join(tmpdir(), `gatehouse-tests-go-${process.getuid()}`), { recursive: true });
  const share = [scene.out, scene.env.GOCACHE].map((path) => ({ path, writable: true }));
  givenProject(scene, LANGUAGES.Go, turns, { env: "GOCACHE", share: [scene.dir, ...share] });
}
