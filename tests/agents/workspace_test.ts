// What of the person's checkout reaches an agent.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scenario } from "../support/scene.ts";
import { agent, documentStep, given, panelText, promptOf } from "../support/scripted.ts";

const RESULT = `echo '{"type":"result","is_error":false,"terminal_reason":"completed"}'`;

scenario("untracked project settings reach every checkout, and are nobody's work", async (scene) => {
  const script = `cat .claude/settings.local.json CLAUDE.local.md CLAUDE.md > "$OUT/$step"; good; ${RESULT}`;
  scene.commit({ ".gitignore": ".claude/settings.local.json\n", "CLAUDE.md": "committed" });
  given(scene, "", {
    agents: { default: { ...agent(scene, script, "claude"), kind: "claude" } },
    phases: [{ id: "docs", parallel: true, steps: [documentStep("a"), documentStep("b")] }, documentStep("c")],
  });
  scene.write({ ".claude/settings.local.json": "deny ", "CLAUDE.local.md": "mine ", "CLAUDE.md": "edited" });
  await scene.exits(3, ["run", "goal"]);
  await scene.exits(3, ["skip"]);
  for (const step of "abc") assert.equal(scene.read(step, scene.out), "deny mine committed");
  const state = await scene.state();
  assert.deepEqual(state.waiting.panel.flags, []);
  assert.doesNotMatch(panelText(state), /settings\.local/);
  assert.equal(scene.git("diff", "--name-only", "main", state.head), "a.md\nb.md\nc.md");
});

scenario("relative links in a copied folder lead where they did, and into the checkout if they can", async (scene) => {
  scene.write({ "shared/rules.txt": "outside\n", "shared/more/x.txt": "folder\n" }, scene.dir);
  scene.write({ "conf/own.txt": "own\n", "secret.txt": "untracked\n" });
  const links = {
    beside: "own.txt",
    tracked: "../README.md",
    untracked: "../secret.txt",
    outside: "../../shared/rules.txt",
    folder: "../../shared/more",
    broken: "nowhere",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(scene.repo, "conf", name));
  const script = 'echo changed > README.md; (cd conf; cat beside tracked untracked outside folder/x.txt > "$OUT/seen")';
  given(scene, `${script}; good`, { workspace: { copy: ["conf"] } });
  await scene.exits(3, ["run", "goal"]);
  assert.equal(scene.read("seen", scene.out), "own\nchanged\nuntracked\noutside\nfolder\n");
});

scenario("inputs that do not fit the agent's window are named, and can be read where it works", async (scene) => {
  scene.commit({ "long.md": "long-text\n".repeat(3000), "short.md": "short-text\n" });
  const review = `wc -l < "$(sed -n 's/^- \\(.*long.md\\)$/\\1/p' "$OUT/prompt-review-1")" > "$OUT/lines"
    put .gatehouse/REVIEW.json '{"findings":[]}'`;
  const small = { ...agent(scene, `if [ $step = review ]; then ${review}; else good; fi`, "small"), context: "32,768" };
  const inputs = ["long.md", "short.md"];
  const steps = [
    documentStep("any", { inputs }),
    documentStep("small", { inputs, agent: "small" }),
    { id: "review", uses: "review", inputs, agent: "small" },
  ];
  given(scene, "good", { agents: { small }, phases: [{ id: "docs", steps }] });
  await scene.exits(3, ["run", "goal"]);
  assert.match(promptOf(scene, "any", 1), /long-text/);
  assert.match(promptOf(scene, "small", 1), /short-text[^]*## Inputs to read[^]*^- long\.md$/m);
  assert.doesNotMatch(promptOf(scene, "small", 1) + promptOf(scene, "review", 1), /long-text/);
  assert.equal(scene.read("lines", scene.out).trim(), "3000");
  assert.deepEqual((await scene.state()).waiting.panel.flags, []);
});

scenario("a long goal and a long diff are cut to the window, and the agent can read what is cut", async (scene) => {
  const script = `cat .inputs-cache/prompt-$step-1.txt > "$OUT/whole-$step"
    if [ $step = review ]; then put .gatehouse/REVIEW.json '{"findings":[]}'; else good; seq -f "line %g" 4000 > a.txt; fi`;
  const phases = [{ id: "docs", steps: [documentStep("doc"), { id: "review", uses: "review" }] }];
  given(scene, "", { agents: { default: { ...agent(scene, script, "small"), context: 32_768 } }, phases });
  await scene.exits(3, ["run", Array.from({ length: 3000 }, (_, index) => `wish ${index}`).join("\n")]);
  for (const [step, closing] of [["doc", "## Questions and"], ["review", "belongs in this file"]]) {
    assert(promptOf(scene, step, 1).length <= 26_046);
    assert.match(
      promptOf(scene, step, 1),
      new RegExp(`wish 0\n[^]*Cut here.*prompt-\\w+-1\\.txt[^]*wish 2999\n[^]*${closing}`),
    );
    assert.match(scene.read(`whole-${step}`, scene.out), /^wish 2000$/m);
  }
  assert.match(promptOf(scene, "review", 1), /REVIEW\.json[^]*## The change[^]*\+line 1\n[^]*Cut here/);
  assert.match(scene.read("whole-review", scene.out), /^\+line 2000$/m);
  const { waiting, head } = await scene.state();
  assert.deepEqual([waiting.panel.flags, scene.git("diff", "--name-only", "main", head)], [[], "a.txt\ndoc.md"]);
});

scenario("a failed command and the cause of a wait are told, and an overload spends no retry", async (scene) => {
  const item = { id: "i", type: "command_execution", command: "make test", exit_code: 2 };
  const events = [
    { type: "item.started", item },
    { type: "item.completed", item },
    { type: "turn.failed", error: { message: "Selected model is at capacity." } },
  ];
  const script = events.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
  const codex = { ...agent(scene, script, "codex"), kind: "codex" };
  given(scene, "", { agents: { default: codex }, limits: { wait: "100ms" } });
  const { output } = await scene.exits(1, ["run", "goal"]);
  assert.match(output, /exit 2 · make test[^]*overloaded · waiting[^]*\(overloaded\) outlasts limits\.wait/);
  assert.equal((await scene.state()).usage.retries, 0);
});
