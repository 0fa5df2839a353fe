import assert from "node:assert/strict";
import { join } from "node:path";
import { BUILTINS } from "../../lib/config/layers.ts";
import { detectCacheKey, detectCommands } from "../../lib/config/starter.ts";
import { loadIn } from "../config/support/project.ts";
import { inFolder } from "../contracts/support/folder.ts";
import { scenario } from "../support/scene.ts";

const PACKAGE = JSON.stringify({ scripts: { test: "node --test" }, dependencies: { a: "1" } });

scenario("init writes, at the repository's root, a file that loads and holds what it found", async (scene) => {
  scene.write({ "package.json": PACKAGE, "package-lock.json": "{}", "src/a.js": "" });
  scene.write({ codex: "#!/bin/sh\n" }, scene.bin);
  await scene.exits(0, ["init"], { cwd: join(scene.repo, "src") });
  const { settings, pipeline } = loadIn(scene.repo);
  assert.deepEqual([settings.agents.default.kind, pipeline.name], ["codex", "express"]);
  assert.deepEqual([settings.workspace.setup, settings.workspace.test], ["npm ci", "npm test"]);
  assert.deepEqual(settings.workspace.cache, { key: ["package.json", "package-lock.json"], paths: ["node_modules"] });
});

scenario("init that finds nothing says so, and its comments are valid once switched on", async (scene) => {
  assert.match((await scene.exits(0, ["init"])).stdout, /none found on PATH/);
  assert.deepEqual(loadIn(scene.repo).settings.agents, {});
  scene.write({ "gatehouse.yaml": scene.read("gatehouse.yaml").replace(/# (?=[a-z]+: )/g, "") });
  const { agents, workspace, limits } = loadIn(scene.repo).settings;
  assert.deepEqual([agents.default.kind, workspace.copy, limits.cost_usd], ["opencode", [".env"], 10]);
});

scenario("init leaves the user's own default agent in force", async (scene) => {
  scene.write({ codex: "#!/bin/sh\n" }, scene.bin);
  scene.write({ ".config/gatehouse/config.yaml": "agents: { mine: { kind: command, command: own } }" }, scene.home);
  assert.match((await scene.exits(0, ["init"])).stdout, /agent +as in .*config.yaml/);
  assert.match(
    (await scene.exits(0, ["run", "go", "--dry-run"])).stdout,
    /Step build: uses build, agent default \(command own\)/,
  );
});

scenario("init replaces a configuration only with --force", async (scene) => {
  scene.write({ "gatehouse.yml": "pipeline: recon\n" });
  assert.match((await scene.exits(2, ["init"])).stderr, /already exists/);
  assert.match((await scene.exits(0, ["init", "--eject", "express"])).stdout, /pipeline: gatehouse\/express.yaml/);
  assert.equal(scene.read("gatehouse.yml"), "pipeline: recon\n");
  await scene.exits(0, ["init", "--force"]);
  assert.equal(loadIn(scene.repo).pipeline.name, "express");
});

for (const name of BUILTINS) {
  scenario(
    `the ejected ${name} pipeline equals the built-in one, and each of its prompts can be edited`,
    async (scene) => {
      const { stdout } = await scene.exits(0, ["init", "--eject", name]);
      const { pipeline } = loadIn(scene.repo);
      assert.equal(pipeline.name, "custom");
      assert.deepEqual(pipeline.phases, loadIn(scene.repo, { pipeline: name }).pipeline.phases);

      const files = stdout.match(/gatehouse\/prompts\/\S+/g);
      scene.write(Object.fromEntries(files.map((path) => [path, `${path}\n`])));
      const prompts = loadIn(scene.repo).pipeline.phases.flatMap(({ steps }) =>
        steps.map(({ prompt }) => prompt.trim())
      );
      assert.deepEqual(prompts.filter(Boolean).sort(), files.sort());
    },
  );
}

scenario("ejecting again loses no edit", async (scene) => {
  assert.match((await scene.exits(2, ["init", "--eject", "ful"])).stderr, /did you mean "full"/);
  await scene.exits(0, ["init", "--eject", "full"]);
  scene.write({ "gatehouse/prompts/build.md": "Mine.\n", "gatehouse/full.yaml": "# Mine.\n" });
  await scene.exits(0, ["init", "--eject", "express"]);
  assert.match((await scene.exits(2, ["init", "--eject", "full"])).stderr, /has been edited/);
  assert.deepEqual([scene.read("gatehouse/prompts/build.md"), scene.read("gatehouse/full.yaml")], [
    "Mine.\n",
    "# Mine.\n",
  ]);
});

Deno.test("set-up and test commands are told from a project's files", () => {
  const projects = [
    [{ "package.json": PACKAGE, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
    [{ "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\""}}' }, undefined, undefined],
    [{ "package.json": "{ broken", "go.mod": "module a" }, undefined, "go test ./..."],
    [{ "Makefile": "test: build\n", "Cargo.toml": "[package]" }, undefined, "make test"],
    [{ "uv.lock": 'name = "pytest"\n', "pyproject.toml": "pytest" }, "uv sync --frozen", "uv run pytest"],
    [
      { "tox.ini": "[testenv]\ndeps = pytest\n", "src/cache/__init__.py": "" },
      undefined,
      "PYTHONPATH=src python3 -m pytest",
    ],
    [
      { "tox.ini": "[tox]\n", "src/cache.py": "", "tests/test_cache.py": "import unittest\n" },
      undefined,
      "PYTHONPATH=src python3 -m unittest discover -s tests",
    ],
    [{ "tests/__init__.py": "", "tests/test_a.py": "import unittest\n" }, undefined, "python3 -m unittest"],
    [{ "test_a.py": "def test_a(): pass\n" }, undefined, "python3 -m pytest"],
    [{ "composer.json": '{"require-dev": {"phpunit/phpunit": "9"}}' }, "composer install", "vendor/bin/phpunit"],
    [{ "package.json": "{}", "a.test.ts": 'import { test } from "bun:test";' }, undefined, "bun test"],
    [
      { "package.json": "{}", "pnpm-workspace.yaml": "", "packages/a/package.json": PACKAGE },
      undefined,
      "pnpm -r test",
    ],
    [{ "setup.py": "", "src/a.py": "" }, undefined, undefined],
  ];
  for (const [files, setup, test] of projects) assert.deepEqual(inFolder(files, detectCommands), { setup, test });
});

Deno.test("init writes no cache where a copy of node_modules would not do what an install does", () => {
  const project = (fields, files = { "package-lock.json": "{}" }) => ({
    "package.json": JSON.stringify({ dependencies: { a: "1" }, ...fields }),
    ...files,
  });
  const yarn = project({}, { "yarn.lock": "", ".npmrc": "" });
  assert.deepEqual(inFolder(yarn, detectCacheKey), ["package.json", "yarn.lock", ".npmrc"]);
  const unsafe = [
    project({}, {}),
    project({}, { "pnpm-lock.yaml": "" }),
    project({}, { "yarn.lock": "", ".yarnrc.yml": "" }),
    project({ workspaces: ["packages/*"] }),
    project({ scripts: { postinstall: "prisma generate" } }),
    project({ dependencies: { own: "file:../own" } }),
    project({ dependencies: {} }),
    { "uv.lock": 'name = "pytest"' },
  ];
  for (const files of unsafe) assert.equal(inFolder(files, detectCacheKey), undefined, JSON.stringify(files));
});
