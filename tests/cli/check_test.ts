import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { scenario } from "../support/scene.ts";

const GOOD = "# Scope\n\nAll.\n";
const LOW = "Intro\r\n\r\n## Scope\r\n\r\nAll.";
const LEVEL = 'found "## Scope" (H2); expected "# Scope" (H1)';
const CONFIG = `phases:
  - id: model
    prompt: Write it.
    artifacts: [{ path: notes/*.md, headings: ["# Scope"] }]
  - id: plan
    prompt: Plan it.
    artifacts: [{ path: plan.yml, schema: { required: [units] } }]
`;

scenario("check --heading needs no configuration and no repository", async (scene) => {
  scene.write({ "my notes/a.md": GOOD, "my notes/b.md": LOW }, scene.out);
  const check = (code, ...files) => scene.exits(code, ["check", ...files, "--heading", "# Scope"], { cwd: scene.out });
  assert.equal((await check(0, "my notes/a.md")).stdout, "");
  for (const named of ["my notes/b.md", "my notes", "**/*.md"]) {
    assert.equal((await check(1, named)).stdout, `my notes/b.md:3: ${LEVEL} [heading-level]\n`);
  }
  assert.match((await check(1, "my notes/A.md")).stdout, /"my notes\/a.md" differs only in case/);
  assert.match((await check(2, "*.txt")).stderr, /matches no file/);
});

scenario("check applies every contract from any folder, to ignored files too, and stores nothing", async (scene) => {
  scene.commit({ "gatehouse.yaml": CONFIG, ".gitignore": "notes/\n" });
  scene.write({ "notes/a.md": LOW, "plan.yml": "unit: []\n" });
  const { stdout } = await scene.exits(1, ["check", "--json"], { cwd: join(scene.repo, "notes") });
  assert.deepEqual(JSON.parse(stdout), {
    ok: false,
    findings: [
      { path: "plan.yml", line: 1, rule: "schema", message: 'the field "units" is missing' },
      { path: "notes/a.md", line: 3, rule: "heading-level", message: LEVEL },
    ],
  });
  scene.write({ "notes/a.md": GOOD, "plan.yml": "units: []\n" });
  assert.deepEqual(JSON.parse((await scene.exits(0, ["check", "--json"])).stdout), { ok: true, findings: [] });
  assert.ok(!scene.exists("state", scene.dir));
});

scenario("--step and file names narrow the check, as a pre-commit hook needs", async (scene) => {
  scene.write({ "gatehouse.yaml": CONFIG, "notes/a.md": GOOD, "notes/b.md": LOW });
  assert.match((await scene.exits(1, ["check", "--step", "plan"])).stdout, /^plan.yml: .*\[missing\]\n$/);
  await scene.exits(0, ["check", "notes/a.md", "README.md"]);
  assert.match((await scene.exits(1, ["check", "notes/a.md", "notes/b.md"])).stdout, /^notes\/b.md:3: .*\n$/);
});

scenario("--fix corrects levels, changes no other byte and reports what is left", async (scene) => {
  scene.write({ "gatehouse.yaml": CONFIG, "notes/a.md": LOW });
  const { stdout } = await scene.exits(1, ["check", "--fix"]);
  assert.match(stdout, /^notes\/a.md: fixed heading levels\nplan.yml: .*\n$/);
  assert.equal(scene.read("notes/a.md"), LOW.replace("##", "#"));
  const again = await scene.exits(0, ["check", "notes/a.md", "--heading", "# Scope", "--fix", "--json"]);
  assert.deepEqual(JSON.parse(again.stdout).fixed, []);
});

scenario("check runs the steps' commands, once for each item, unless told not to", async (scene) => {
  scene.write({
    "gatehouse.yaml": `phases: [{ id: a, run: "true", for_each: f/*, checks: ["echo looked; grep -q ok {{item}}"] }]`,
    "f/it's good": "ok",
    "f/bad": "no",
  });
  const { stdout, stderr } = await scene.exits(1, ["check"]);
  assert.match(stdout, /^f\/bad: `echo looked; .*` exited with 1:\nlooked \[check\]\n$/);
  assert.match(stderr, /2 commands: 1 finding/);
  await scene.exits(0, ["check", "--no-checks"]);
});

scenario("check takes no step's own output for an item, and leaves out commands that need a goal", async (scene) => {
  const step = { id: "a", run: "true", for_each: "f/*.md", checks: "test -n {{goal}}" };
  const artifacts = ["{{item}}", "f/{{item_stem}}.review.md"];
  scene.write({ "gatehouse.yaml": JSON.stringify({ phases: [{ ...step, artifacts }] }) });
  scene.write({ "f/a.md": GOOD, "f/a.review.md": GOOD, "f/b.md": GOOD });
  assert.equal((await scene.exits(1, ["check"])).stdout, "f/b.review.md: the file does not exist [missing]\n");
});

scenario("a document's escape sequences do not reach the terminal", async (scene) => {
  scene.write({ "a\x1b[2J.md": "# Scope\x1b]0;title\x07s\n\nAll.\n" });
  const { stdout } = await scene.exits(1, ["check", "*.md", "--heading", "# Scope"]);
  assert.match(stdout, /^a.md:1: .*did you mean "Scope"/m);
  assert.ok(!stdout.includes("\x1b"));
});

scenario("wrong usage and wrong configuration exit 2 with one message", async (scene) => {
  const refused = async (args, message) => assert.match((await scene.exits(2, ["check", ...args])).stderr, message);
  await refused([], /no gatehouse.yaml here/);
  await refused(["--heading", "# Scope"], /--heading needs files/);
  await refused(["README.md", "--heading", "Scope"], /as in --heading "# Scope"/);
  scene.write({ "gatehouse.yaml": CONFIG });
  await refused(["--step", "modl"], /did you mean "model"/);
  scene.write({ "gatehouse.yaml": CONFIG.replace("headings", "heading") });
  await refused([], /^gatehouse: gatehouse.yaml:4:37: unknown key "heading" \(did you mean "headings"\?\)\n$/);
});

scenario("each file that is not UTF-8 gets one warning with its name, and stops nothing", async (scene) => {
  const polish = (text) => Buffer.from(text.replace("~", "b\xb3\xb9d"), "latin1");
  const artifacts = "[a.md, { path: '*.md', headings: '# Scope' }, { path: b.json, schema: s.json }]";
  scene.write({
    "gatehouse.yaml": polish(`phases: [{ id: a, prompt_file: p.txt, inputs: a.md, artifacts: ${artifacts} }]\n# ~\n`),
    "p.txt": polish("~"),
    "s.json": polish('{ "title": "~" }'),
    "a.md": polish("# Scope\n\n~\n"),
    "b.json": "{}",
    "README.md": GOOD,
    "goal.txt": polish("~"),
  });
  const warned = async (...args) => {
    const { stderr } = await scene.exits(0, args);
    return [...stderr.matchAll(/^gatehouse: warning: (\S+): .*not UTF-8/gm)].map(([, place]) => place).sort();
  };
  const configuration = ["gatehouse.yaml:2", "p.txt:1", "s.json:1"];
  assert.deepEqual(await warned("check", "--json"), ["a.md:3", ...configuration]);
  assert.deepEqual(await warned("check", "a.md", "--heading", "# Scope"), ["a.md:3"]);
  const inDryRun = await warned("run", "--dry-run", "--goal-file", "goal.txt");
  assert.deepEqual(inDryRun, ["a.md:3", ...configuration, "goal.txt:1"].sort());
});

scenario("a file or folder whose name is not UTF-8 is reported, not passed over", async (scene) => {
  const artifacts = `[{ path: "n/**/*.md", headings: "# Scope" }]`;
  scene.write({ "gatehouse.yaml": `phases: [{ id: a, prompt: Go., artifacts: ${artifacts} }]`, "n/\ufffd.md": GOOD });
  const script = `e=$(printf '\\351'); mkdir n/d$e; touch n/caf$e.md n/caf$e.txt n/d$e/a.md`;
  execFileSync("sh", ["-c", script], { cwd: scene.repo });
  const lines = ["n/caf\ufffd.md", "n/d\ufffd"].map((path) =>
    `${path}: the file has a name that is not UTF-8; rename it [unreadable]\n`
  );
  for (const args of [[], ["--fix"], ["n", "--heading", "# Scope"]]) {
    assert.equal((await scene.exits(1, ["check", ...args])).stdout, lines.join(""));
  }
}, { ignore: process.platform !== "linux" });
