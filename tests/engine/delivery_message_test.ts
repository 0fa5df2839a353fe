import assert from "node:assert/strict";
import { withTrailer } from "../../lib/run/delivery.ts";
import { cutAtWord } from "../../lib/text/sanitize.ts";
import { start } from "../support/delivery.ts";
import { scenario } from "../support/scene.ts";
import { given, panelText, promptOf } from "../support/scripted.ts";

const KEY = "hunter2hunter2";
const CONVENTIONAL =
  '#!/bin/sh\ngit status >/dev/null; grep -q "^feat: " "$1" || { echo "start with feat:"; exit 1; }\n';

Deno.test("text is cut only where a word ends", () => {
  const cases = [
    ["one two three", 13, "one two three"],
    ["one two three", 12, "one two…"],
    ["one two three", 8, "one two…"],
    ["one two three", 7, "one…"],
    ["unbreakable word", 5, "unbreakable…"],
    ["unbreakable", 5, "unbreakable"],
    ["添加导出功能", 4, "添加…"],
  ];
  for (const [text, limit, cut] of cases) assert.equal(cutAtWord(text, limit), cut);
});

Deno.test("the run's trailer joins the message's own, and never its subject", () => {
  assert.equal(withTrailer("feat: x", "r"), "feat: x\n\nGatehouse-Run: r\n");
  assert.equal(
    withTrailer("x\n\nRefs: 4\nSigned-off-by: A", "r"),
    "x\n\nRefs: 4\nSigned-off-by: A\nGatehouse-Run: r\n",
  );
});

scenario("the builder's message is shown and committed, without keys or another run's trailer", async (scene) => {
  scene.env.MY_TOKEN = KEY;
  const report = (commit) =>
    `put .gatehouse/BUILD.md '---\\ncommit: ${commit}\\n---\\n# Summary\\n\\nx\\n\\n# Tests\\n\\ny\\n'`;
  const message = `|\\n  feat: add a list\\n\\n  # Tried with ${KEY}.\\n  Gatehouse-Run: other`;
  const script = `echo x > list.txt; if [ $reason = start ]; then ${report("feat: broken YAML")}; else ${
    report(message)
  }; fi`;
  given(scene, script, { phases: [{ id: "build", uses: "build" }], workspace: { test: "true" } });
  scene.write({ ".git/hooks/commit-msg": CONVENTIONAL });
  const state = await start(scene);
  assert.match(promptOf(scene, "build", 1), /commit: \|[^]*git log/);
  assert.match(panelText(state), /Commit: feat: add a list → main/);
  await scene.exits(0, ["approve", "--merge"]);
  const expected = `feat: add a list\n\n# Tried with [redacted].\n\nGatehouse-Run: ${state.run_id}`;
  assert.equal(scene.git("log", "-1", "--format=%B"), expected);
});

scenario("a goal is redacted and cut between words, and a refused message can be replaced", async (scene) => {
  scene.env.MY_TOKEN = KEY;
  given(scene, "good");
  scene.write({ ".git/hooks/commit-msg": CONVENTIONAL, ".git/hooks/pre-commit": '#!/bin/sh\ntest -e "$OUT/pass"\n' });
  const token = "ghp_" + "a1B2c3".repeat(6);
  const words = "and then go on until the subject has become unreasonably long";
  const state = await start(scene, `Use ${KEY} or ${token} ${words}`);
  const subject = "Use [redacted] or [redacted] and then go on until the subject has…";
  assert.equal(state.waiting.commit.message, `${subject}\n\nUse [redacted] or [redacted] ${words}`);
  assert.doesNotMatch(state.run_id, /hunter|ghp/);

  await scene.exits(3, ["approve", "--merge"]);
  assert.equal((await scene.state()).delivery.message_refused, false);
  scene.write({ pass: "" }, scene.out);
  assert.match((await scene.exits(3, ["approve", "--merge"])).stdout, /commit-msg hook refused[^]*start with feat:/);
  assert.equal((await scene.state()).delivery.message_refused, true);
  await scene.exits(0, ["approve", "--merge", "--message", `feat: use ${KEY}`]);
  assert.equal(scene.git("log", "-1", "--format=%s"), "feat: use [redacted]");
});
