import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, renameSync } from "node:fs";
import { givenCalculator } from "../support/calculator.ts";
import { scenario, until } from "../support/scene.ts";
import { documentStep, given, panelText, promptOf, turns } from "../support/scripted.ts";

const START = ["run", "--skip-all", "a goal"];
const MERGE = ["approve", "--merge"];
const anything = (id, fields = {}) => ({ id, prompt: "Work.", ...fields });
const hook = (scene, body) => scene.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${body}\n` });
const landed = (scene) => scene.git("show", "--name-only", "--format=", "main");
const LINUX = { ignore: process.platform !== "linux" };

const HOOKS = {
  "stages its edits": "sed -i 's/Turn/Round/' doc.md; echo x > extra.txt; git add -A",
  "edits without staging": "sed -i 's/Turn/Round/' doc.md",
  "fixes and fails": "if grep -q Turn doc.md; then sed -i 's/Turn/Round/' doc.md; exit 1; fi",
};
for (const [what, body] of Object.entries(HOOKS)) {
  scenario(`what a hook that ${what} has changed is presented, and the next approval lands it`, async (scene) => {
    given(scene, "good");
    hook(scene, body);
    await scene.exits(3, START);
    const before = scene.git("rev-parse", "main");
    assert.match((await scene.exits(3, MERGE)).stdout, /hooks changed doc\.md/);
    assert.equal(scene.git("rev-parse", "main"), before);
    assert.match((await scene.exits(0, ["diff"])).stdout, /\+Round 1/);
    const { tree } = (await scene.state()).waiting;
    await scene.exits(0, MERGE);
    assert.equal(scene.git("rev-parse", "main^{tree}"), tree);
  }, LINUX);
}

scenario(
  "a hook cannot land a broken contract, nor keep a run from landing by changing its files every time",
  async (scene) => {
    given(scene, "good");
    hook(scene, 'echo stamp >> stamps; git add stamps; [ -f "$OUT/kind" ] || echo "no headings" > doc.md');
    await scene.exits(3, START);
    assert.match((await scene.exits(3, MERGE)).stdout, /heading-missing/);
    await scene.exits(3, MERGE);
    scene.write({ kind: "" }, scene.out);
    await scene.exits(3, ["modify", "write it again"]);
    await scene.exits(3, MERGE);
    const { tree } = (await scene.state()).waiting;
    assert.match((await scene.exits(0, MERGE)).stdout, /changed stamps once more/);
    assert.equal(scene.git("rev-parse", "main^{tree}"), tree);
  },
);

scenario("the files that checks leave are the ones judged, by the contract and by the other checks", async (scene) => {
  const spoil = "echo spoilt > doc.md";
  given(scene, "good", {
    phases: [documentStep("doc", { checks: ["grep Turn doc.md", spoil] })],
    limits: { repairs: 0 },
  });
  await scene.exits(1, START);
  assert.deepEqual([...new Set((await scene.state()).failure.findings.map(({ rule }) => rule))].sort(), [
    "check",
    "heading-missing",
  ]);
});

scenario(
  "a check's leftover becomes work when someone writes it, and not when it is only made again",
  async (scene) => {
    const steps = [
      anything("a", { checks: ["touch config.json by-run; echo same > report.txt; touch x.log"] }),
      anything("b"),
    ];
    given(scene, "[ $step = a ] || { put config.json real; echo same > report.txt; }", {
      phases: [{ id: "all", steps: [...steps, { id: "c", run: "echo made > by-run" }] }],
    });
    await scene.exits(3, START);
    assert.match(panelText(await scene.state()), /not committed: report\.txt\b/);
    await scene.exits(0, MERGE);
    assert.deepEqual([landed(scene), scene.read("config.json")], ["by-run\nconfig.json", "real"]);
    // Nothing tells a leftover from a file that the person saved while the check ran.
    assert.deepEqual(readdirSync(`${(await scene.state()).run_dir}/kept/worktree`), ["report.txt"]);
  },
);

scenario(
  "the commit that Abort prints holds leftovers that may be work, and leads to what a rewind kept",
  async (scene) => {
    given(scene, "good", { phases: [documentStep("doc", { checks: ["echo saved > mine.py; touch x.log"] })] });
    await scene.exits(3, START);
    scene.write({ "early.txt": "before the rewind" }, (await scene.state()).worktree_path);
    await scene.exits(0, ["rewind", "--to", "doc"]);
    const kept = scene.git("for-each-ref", "--format=%(objectname)", "refs/gatehouse/*/rewind-1");
    await scene.exits(3, ["resume"]);
    await scene.exits(4, ["abort"]);
    const { last_commit } = await scene.state();
    assert.equal(scene.git("diff", "--name-only", "main", last_commit), "doc.md\nmine.py");
    assert.ok(scene.git("rev-list", last_commit).split("\n").includes(kept));
    assert.equal(scene.git("show", `${kept}:early.txt`), "before the rewind");
  },
);

scenario(
  "ignored files that an agent wrote are flagged and kept, but caches and set-up's own are not",
  async (scene) => {
    scene.commit({ ".gitignore": "lib/\nvendor/\n.cache/\n*.pyc\n" });
    given(scene, "good; put src/lib/util.sh mine; put .cache/x x; put a.pyc x; put node_modules/m/index.js x", {
      workspace: { setup: "mkdir vendor; echo x > vendor/package" },
    });
    await scene.exits(3, START);
    const { waiting: { panel }, run_dir } = await scene.state();
    assert.deepEqual([panel.flags.map(({ kind, path }) => [kind, path]), panel.confidence.level], [[[
      "ignored",
      "src/lib/util.sh",
    ]], "medium"]);
    assert.match((await scene.exits(0, MERGE)).stdout, /could not be committed are in .*kept/);
    assert.equal(scene.read("kept/worktree/src/lib/util.sh", run_dir), "mine");
  },
);

scenario(
  "a build that passes only thanks to an ignored file is told so, and is Low if it stays that way",
  async (scene) => {
    scene.commit({ ".gitignore": "lib/\n" });
    givenCalculator(scene, "build-*) build right; mkdir -p lib; mv calc.sh lib; put calc.sh '. ./lib/calc.sh' ;;", {
      phases: [{ id: "build", uses: "build" }],
    });
    await scene.exits(3, START);
    assert.match(promptOf(scene, "build", 2), /pass only thanks to files that git ignores.*lib\/calc\.sh/);
    assert.deepEqual([turns(scene).length, (await scene.state()).waiting.panel.confidence.level], [2, "low"]);
  },
);

scenario(
  "an edit to a copied file is merged if the person's copy is as committed, and otherwise kept",
  async (scene) => {
    scene.commit({ "conf/same.txt": "base\n", "conf/local.txt": "base\n" });
    given(scene, "good; echo agent >> conf/same.txt; echo agent >> conf/local.txt", { workspace: { copy: ["conf"] } });
    scene.write({ "conf/local.txt": "base\nmine\n" });
    await scene.exits(3, START);
    const state = await scene.state();
    assert.deepEqual(state.waiting.panel.flags.map(({ path }) => path), ["conf/local.txt"]);
    await scene.exits(0, MERGE);
    assert.deepEqual([landed(scene), scene.read("conf/local.txt")], ["conf/same.txt\ndoc.md", "base\nmine\n"]);
    assert.equal(scene.read("kept/worktree/conf/local.txt", state.run_dir), "base\nmine\nagent\n");
  },
);

scenario(
  "items that have moved still get feedback, and one that an earlier item moved is passed over",
  async (scene) => {
    scene.commit({ "open/a.md": "a", "open/b.md": "b" });
    const sort = anything("sort", { for_each: "open/*.md", inputs: ["{{item}}"], artifacts: ["closed/{{item_name}}"] });
    given(scene, "mkdir -p closed; mv open/* closed/ 2>/dev/null; echo $turn >> closed/a.md", { phases: [sort] });
    assert.match((await scene.exits(3, ["run", "a goal"])).stdout, /passes over open\/b\.md/);
    await scene.exits(3, ["modify", "look again"]);
    assert.deepEqual(turns(scene), ["sort start -", "sort modify sort-1"]);
  },
);

scenario(
  "a name that is not UTF-8 is named as an item, and is committed only where the panel says so",
  async (scene) => {
    const odd = (name) => `"$(printf '${name}\\351')"`;
    execFileSync("sh", ["-c", `echo x > ${odd("caf")}.c`], { cwd: scene.repo });
    scene.git("add", "-A");
    scene.commit({ "a.c": "x" });
    given(scene, `put ${odd("work")} x`, {
      phases: [anything("each", { for_each: "*.c", checks: [`touch ${odd("litter")}`] })],
    });
    await scene.exits(3, START);
    const state = await scene.state();
    assert.match(panelText(state), /not committed: litter[^]*not UTF-8: caf/);
    assert.equal(state.waiting.panel.confidence.level, "medium");
    await scene.exits(0, MERGE);
    assert.equal(landed(scene), '"work\\351"');
  },
  LINUX,
);

scenario("diff shows the person's edits, streams a long change, and takes paths", async (scene) => {
  given(scene, "good; seq 400000 > long.txt");
  await scene.exits(3, START);
  scene.write({ "sub/mine.md": "mine\n" }, (await scene.state()).worktree_path);
  assert.match((await scene.exits(0, ["diff", "--stat"])).stdout, /sub\/mine\.md[^]*3 files changed/);
  assert.equal((await scene.exits(0, ["diff", "long.txt"])).stdout.match(/^\+\d+$/gm).length, 400_000);
  assert.doesNotMatch((await scene.exits(0, ["diff", "sub"])).stdout, /long\.txt|doc\.md/);
  await scene.exits(2, ["diff", "../elsewhere"]);
  const mistaken = await scene.exits(0, ["diff", (await scene.state()).run_id]);
  assert.equal(mistaken.stdout, "");
  assert.match(mistaken.stderr, /Nothing has changed at .*--run ID/);
});

scenario("a copy of the home acts only on itself, even while the original is at work", async (scene) => {
  given(scene, 'good; touch "$OUT/hanging"; until [ -f "$OUT/go" ]; do sleep 0.02; done');
  const { done } = scene.start(START);
  await until(() => scene.exists("hanging", scene.out));
  const env = { GATEHOUSE_HOME: `${scene.dir}/backup` };
  const filter = (path) => !path.endsWith(".new");
  cpSync(scene.env.GATEHOUSE_HOME, env.GATEHOUSE_HOME, { recursive: true, verbatimSymlinks: true, filter });
  const copy = JSON.parse((await scene.exits(0, ["status", "--json"], { env })).stdout);
  assert.deepEqual([copy.status, copy.run_dir.startsWith(env.GATEHOUSE_HOME)], ["interrupted", true]);
  await scene.exits(0, ["stop"], { env });
  assert.match((await scene.exits(2, ["resume"], { env })).stderr, /is a copy/);
  await scene.exits(4, ["abort"], { env });
  scene.write({ go: "" }, scene.out);
  assert.equal((await done).code, 3);
  await scene.exits(0, MERGE);
  assert.deepEqual([landed(scene), turns(scene).length], ["doc.md", 1]);
});

scenario("a home that has been moved goes on where it is", async (scene) => {
  given(scene, "good");
  await scene.exits(3, ["run", "a goal"]);
  renameSync(scene.env.GATEHOUSE_HOME, scene.env.GATEHOUSE_HOME = `${scene.dir}/moved`);
  await scene.exits(3, ["modify", "again"]);
  assert.match(scene.git("worktree", "list"), /moved\/worktrees/);
  await scene.exits(3, ["approve"]);
  await scene.exits(0, MERGE);
  assert.match(scene.read("doc.md"), /Turn 2/);
});

scenario("a seal waits for a for_each step that writes what it reads", async (scene) => {
  scene.commit({ "in/a.txt": "a" });
  const each = anything("each", { for_each: "in/*", artifacts: ["specs/{{item_stem}}.md"] });
  givenCalculator(scene, "each-*) sleep 0.3; put specs/a.md specified ;;", {
    phases: [{ id: "all", steps: [each, { id: "seal", uses: "seal", inputs: ["specs/a*"] }] }],
  });
  await scene.exits(3, ["run", "a goal"]);
  assert.match(promptOf(scene, "seal", 1), /specified/);
});
