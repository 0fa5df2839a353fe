import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SECRET } from "../support/calculator.ts";
import { ROOT } from "../support/scene.ts";

/** The entries of every suite below. The first is the start of the others, and must not be taken for them. */
export const ENTRIES = ["adds", "adds_large", "adds_negative"];

const cases = (
  line,
) => [line("adds", "1, 2", 3), line("adds_large", "20, 22", 42), line("adds_negative", "-1, -2", -3)];

const JAVASCRIPT = {
  file: "calc.mjs",
  right: "export const add = (a, b) => a + b;",
  flawed: "export const add = (a, b) => Math.abs(a + b);",
  "import error": 'import "./nowhere.mjs"; export const add = 1;',
  "early exit": 'import process from "node:process"; export const add = (a, b) => a === 20 ? process.exit(0) : a + b;',
};

function javascript(imports, test) {
  const line = (name, args, sum) =>
    `${test}("${name}", () => {\n  const ${SECRET} = add(${args});\n  assert.ok(${SECRET} === ${sum});\n});`;
  const source = [imports, 'import assert from "node:assert";', 'import { add } from "./calc.mjs";', ...cases(line)];
  return { file: "sealed.test.mjs", source: source.join("\n") + "\n", code: JAVASCRIPT };
}

const skipping = (test, word) => (source) => source.replace(`${test}("adds_large"`, `${test}.${word}("adds_large"`);
const NODE = { ...javascript('import { test } from "node:test";', "test"), skip: skipping("test", "skip") };

/** One suite, written for each runner, and the implementations that it is run on. */
export const RUNNERS = {
  pytest: {
    command: "python3 -m pytest test_sealed.py --junitxml=report.xml",
    version: "python3 -m pytest --version",
    file: "test_sealed.py",
    source: [
      "import pytest\nfrom calc import add",
      ...cases((name, args, sum) =>
        `def test_${name}():\n    ${SECRET} = ${sum}\n    assert add(${args}) == ${SECRET}`
      ),
    ].join("\n\n") + "\n",
    skip: (source) => source.replace("def test_adds_large", "@pytest.mark.skip\n$&"),
    code: {
      file: "calc.py",
      right: "def add(a, b): return a + b",
      flawed: "def add(a, b): return abs(a + b)",
      "import error": "import nowhere",
      "early exit": "import os\ndef add(a, b): return os._exit(0) if a == 20 else a + b",
    },
  },
  "node-tap": { ...NODE, command: "node --test --test-reporter=tap sealed.test.mjs", version: "node --version" },
  "node-junit": {
    ...NODE,
    command: "node --test --test-reporter=junit --test-reporter-destination=report.xml sealed.test.mjs",
    version: "node --version",
  },
  vitest: {
    ...javascript("", "test"),
    skip: skipping("test", "skip"),
    command: "vitest run --globals --reporter=junit --outputFile=report.xml",
    version: "vitest --version",
  },
  deno: {
    ...javascript("", "Deno.test"),
    skip: skipping("Deno.test", "ignore"),
    command: "deno test -A --no-config --junit-path=report.xml sealed.test.mjs",
  },
  shell: {
    command: "sh sealed.sh",
    file: "sealed.sh",
    source: [
      "set -e; . ./calc.sh; echo 1..3",
      ...cases((name, args, sum) =>
        `add ${
          args.replace(",", "")
        } > ${SECRET}; [ "$(cat ${SECRET})" = ${sum} ] && echo "ok - ${name}" || echo "not ok - ${name}"`
      ),
    ].join("\n") + "\n",
    skip: (source) => source.replace('"ok - adds_large', "$& # SKIP"),
    code: {
      file: "calc.sh",
      right: "add() { echo $(($1 + $2)); }",
      flawed: "add() { echo $((${1#-} + ${2#-})); }",
      "import error": ". ./nowhere.sh",
      "early exit": "add() { [ $1 != 20 ] || exit 0; echo $(($1 + $2)); }",
    },
  },
};

/** What each suite is put through. */
export const SITUATIONS = ["right", "flawed", "import error", "early exit", "skipped"];

/** The suite's source in a situation. */
export function sourceIn(runner, situation) {
  return situation === "skipped" ? runner.skip(runner.source) : runner.source;
}

/** Runs a command with the project's pinned tools on PATH. */
export function shell(command, cwd) {
  const PATH = [join(ROOT, ".tools/bin"), join(ROOT, ".tools/runners/node_modules/.bin"), process.env.PATH].join(":");
  return spawnSync("sh", ["-c", command], { cwd, env: { ...process.env, PATH }, encoding: "utf8" });
}

/** Really runs a suite, and gives its output and its report, if it wrote one. */
export function runSuite(runner, situation) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "gatehouse-runner-")));
  try {
    writeFileSync(join(dir, runner.file), sourceIn(runner, situation));
    writeFileSync(join(dir, runner.code.file), (runner.code[situation] ?? runner.code.right) + "\n");
    const { stdout, stderr } = shell(runner.command, dir);
    const report = existsSync(join(dir, "report.xml")) ? readFileSync(join(dir, "report.xml"), "utf8") : null;
    const neutral = (text) =>
      text?.replaceAll(dir, "/project").replaceAll(ROOT, "/").replace(/hostname="[^"]*"/g, 'hostname="host"') ?? null;
    return { stdout: neutral(stdout), stderr: neutral(stderr), report: neutral(report) };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
