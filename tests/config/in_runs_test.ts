import assert from "node:assert/strict";
import { copyingAgent, finishes } from "../contracts/support/copying_agent.ts";
import { yamlBlocks } from "../support/docs.ts";
import { scenario } from "../support/scene.ts";
import { SAVED_FORMS } from "../text/saved_forms.ts";

const example = (word) => yamlBlocks("docs/guides/write-a-pipeline.md").find((block) => block.includes(word));

const finding = (claim) => `# Location\napp.py\n# Claim\n${claim}\n`;
const review = (name, verdict = "real") =>
  finishes({ [`notes/reviews/${name}`]: `---\nverdict: ${verdict}\n---\n# Evidence\nSeen.\n` });

scenario("for_each gives each file its own session, budget and resume point", async (scene) => {
  scene.commit({ "gatehouse.yaml": `${example("for_each")}limits: { repairs: 1 }\n` });
  const [a, b, c] = ["a.md", "b [1] it's $(x).md", "c.md"];
  const agent = copyingAgent(scene, {
    "list-1": finishes(Object.fromEntries([a, b, c].map((name) => [`notes/findings/${name}`, finding(`Of ${name}`)]))),
    "review-1": review(a, "maybe"),
    "review-2": review(a),
    "review-3": review(b, "maybe"),
    "review-4": review(b, "perhaps"),
    "review-5": review(b),
    "review-6": review(c),
  });
  await scene.exits(1, ["run", "goal"]);
  assert.equal((await scene.state()).failure.step, `review:notes/findings/${b}`);
  assert.match((await scene.exits(3, ["resume"])).stdout, /Key metrics: 3 reviews/);
  assert.deepEqual(agent.turns().slice(1), [
    "review-1 start new",
    "review-2 repair review-1",
    "review-3 start new",
    "review-4 repair review-3",
    "review-5 repair review-3",
    "review-6 start new",
  ]);
  const prompt = agent.prompt("review-3");
  for (const part of [`whether notes/findings/${b} is real`, `Of ${b}`, `\`notes/reviews/${b}\``]) {
    assert.ok(prompt.includes(part), `${part} is not in:\n${prompt}`);
  }
  assert.ok(!prompt.includes(`Of ${a}`));
});

scenario("for_each with no matching file takes no turn", async (scene) => {
  scene.commit({ "gatehouse.yaml": example("for_each") });
  const agent = copyingAgent(scene, { "list-1": finishes() });
  assert.match((await scene.exits(3, ["run", "goal"])).stdout, /0 reviews/);
  assert.deepEqual(agent.turns(), ["list-1 start new"]);
});

scenario("a run step gets each file's name as text", async (scene) => {
  const name = "it's $(touch no) *.txt";
  scene.commit({
    "gatehouse.yaml":
      `phases: [{ id: a, for_each: in/*, run: "cp {{item}} {{item_stem}}.out", artifacts: "{{item_stem}}.out" }]`,
    [`in/${name}`]: "one",
    "in/b.txt": "two",
  });
  await scene.exits(3, ["run", "goal"]);
  const { worktree_path } = await scene.state();
  assert.deepEqual([name.replace(".txt", ".out"), "b.out"].map((path) => scene.read(path, worktree_path)), [
    "one",
    "two",
  ]);
});

scenario("the manual's analyser step needs no agent, and delivers only the report", async (scene) => {
  scene.commit({ "gatehouse.yaml": example("ruff check") });
  const standIn = `#!/bin/sh
for last; do :; done
mkdir -p "\${last%/*}" && echo '{"runs": []}' >"$last"`;
  scene.write({ ruff: standIn }, scene.bin);
  await scene.exits(3, ["run", "goal"]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.git("diff", "--name-only", "HEAD~", "HEAD"), "notes/scan.sarif");
});

scenario("--dry-run prints phases, checkpoints, agents and first prompts, and changes nothing", async (scene) => {
  const agent = copyingAgent(scene, {});
  const { stdout } = await scene.exits(0, [
    "run",
    "--dry-run",
    "--pipeline",
    "recon",
    "--model",
    "tiny",
    "Review $& it",
  ]);
  for (const part of [/Recon/, /checkpoint 1/i, /Delivery/, /tiny/, /1c/, /Review \$& it/, /`# Attacker model`/]) {
    assert.match(stdout, part);
  }
  assert.deepEqual(agent.turns(), []);
  assert.ok(!scene.exists("state", scene.dir));
  assert.deepEqual([scene.git("status", "--porcelain"), scene.git("for-each-ref", "--format=%(refname)")], [
    "",
    "refs/heads/main",
  ]);
});

scenario("a goal file gives the same prompt however it is saved, from a path or from stdin", async (scene) => {
  scene.commit({ "gatehouse.yaml": "phases: [{ id: a, prompt: '<{{goal}}>' }]" });
  copyingAgent(scene, {});
  const goal = "Déjà vu\n\nà Zürich\n";
  const dryRun = async (file, input) =>
    (await scene.exits(0, ["run", "--dry-run", "--goal-file", file], { input })).stdout;
  const clean = await dryRun("-", goal);
  assert.match(clean, /<Déjà vu[\s|]+à Zürich>/);
  assert.equal(await dryRun("-", SAVED_FORMS["UTF-16 from Notepad"](goal)), clean);
  for (const form of ["a byte order mark", "UTF-16 from Notepad", "trailing blank lines"]) {
    scene.write({ "my goal.txt": SAVED_FORMS[form](goal) });
    assert.equal(await dryRun("my goal.txt"), clean, form);
  }
});
