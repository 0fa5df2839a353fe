import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scenario } from "../support/scene.ts";
import { copyingAgent, finishes, isCutOff } from "./support/copying_agent.ts";

const [GOOD, LOW] = ["# Scope\r\n\r\nAll.", "## Scope\r\n\r\nAll."];

function configure(scene, keys, files = {}) {
  scene.commit({ "gatehouse.yaml": `phases: [{ id: a, prompt: Go., ${keys} }]\n`, ...files });
}

scenario("autofix corrects heading levels without a turn, and leaves the rest to the agent", async (scene) => {
  configure(scene, `autofix: true, artifacts: [{ path: "*.txt", headings: ["# Scope"] }]`, { "old.txt": LOW });
  const agent = copyingAgent(scene, {
    "a-1": finishes({ "low.txt": LOW, "other.txt": "# Other\ntext\n" }),
    "a-2": finishes({ "other.txt": LOW }),
  });
  await scene.exits(3, ["run", "goal"]);
  assert.equal(agent.turns().length, 2);
  assert.deepEqual(agent.prompt("a-2").match(/\w+\.txt/g), ["other.txt"]);
  const { worktree_path } = await scene.state();
  assert.deepEqual(["low", "other", "old"].map((name) => scene.read(`${name}.txt`, worktree_path)), [GOOD, GOOD, LOW]);
});

scenario(
  "a git-ignored artifact is salvaged, repaired and delivered like any other, but not committed",
  async (scene) => {
    configure(scene, `checkpoint: false, artifacts: [{ path: private/a.md, headings: ["# Scope"] }]`, {
      ".gitignore": "private/\n",
    });
    const agent = copyingAgent(scene, {
      "a-1": isCutOff({ "private/a.md": LOW }),
      "a-2": isCutOff({ "private/a.md": GOOD }),
    });
    await scene.exits(3, ["run", "goal"]);
    assert.deepEqual(agent.turns(), ["a-1 start new", "a-2 repair a-1"]);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.read("private/a.md"), GOOD);
    assert.equal(scene.git("ls-files", "private"), "");
  },
);

scenario("with min_count 0, finding nothing is a result, but a cutoff is not", async (scene) => {
  configure(scene, "artifacts: [{ path: f/*.md, min_count: 0 }], metrics: { findings: f/*.md }");
  const agent = copyingAgent(scene, { "a-1": isCutOff(), "a-2": finishes() });
  assert.match((await scene.exits(3, ["run", "goal"])).stdout, /Key metrics: 0 findings/);
  assert.deepEqual(agent.turns(), ["a-1 start new", "a-2 retry a-1"]);
});

scenario("10,000 findings cost one short repair prompt and a short report", async (scene) => {
  configure(scene, "artifacts: [{ path: a.md, forbid: TODO }]");
  const agent = copyingAgent(scene, {
    "a-1": finishes({ "a.md": "TODO\n".repeat(10_000) }),
    "a-2": finishes({ "a.md": GOOD }),
  });
  const { output } = await scene.exits(3, ["run", "goal"]);
  assert.match(agent.prompt("a-2"), /and 9960 more/);
  assert.ok(agent.prompt("a-2").length < 9000 && output.length < 9000);
});

scenario(
  "two items that would write one artifact stop the step before any turn, until one is renamed",
  async (scene) => {
    const keys = `for_each: "s/*/*.py", artifacts: "out/{{item_stem}}.md", checks: "test -f {{item}}"`;
    configure(scene, keys, { "s/a/i.py": "a", "s/b/i.py": "b" });
    const agent = copyingAgent(scene, { "a-1": finishes({ "out/i.md": GOOD }), "a-2": finishes({ "out/j.md": GOOD }) });
    assert.match(
      (await scene.exits(1, ["run", "goal"])).output,
      /s\/a\/i.py and s\/b\/i.py would both write out\/i.md/,
    );
    const { worktree_path, usage } = await scene.state();
    assert.equal(usage.turns, 0);
    scene.git("-C", worktree_path, "mv", "s/b/i.py", "s/b/j.py");
    await scene.exits(3, ["resume"]);
    assert.equal(agent.turns().length, 2);
    assert.match(agent.prompt("a-1"), /test -f "\$\{?GATEHOUSE_ITEM\}?"/);
  },
);

scenario(
  "an input or artifact that is not UTF-8 gets one warning, and is delivered as it was written",
  async (scene) => {
    const polish = (text) => Buffer.from(`${text}b\xb3\xb9d\n`, "latin1");
    const rule = `{ pattern: "# Rule: *", contains: MUST }`;
    configure(scene, `inputs: in.txt, checkpoint: false, artifacts: [{ path: a.md, headings: [${rule}] }]`, {
      "in.txt": polish(""),
    });
    const written = polish("# Rule: one\nIt MUST ");
    const agent = copyingAgent(scene, {
      "a-1": finishes({ "a.md": polish("# Rule: one\nIt may ") }),
      "a-2": finishes({ "a.md": written }),
    });
    const { output } = await scene.exits(3, ["run", "goal"]);
    assert.deepEqual(output.match(/\S+(?=: some bytes are not UTF-8)/g), ["in.txt:1", "a.md:2"]);
    assert.match(agent.prompt("a-2"), /a.md:1: found no match under "# Rule: one".*\[section-content\]/);
    await scene.exits(0, ["approve", "--merge"]);
    assert.deepEqual(readFileSync(join(scene.repo, "a.md")), written);
  },
);
