import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { scenario } from "../support/scene.ts";
import { documentStep, given, promptOf, turns } from "../support/scripted.ts";

const sideBySide = (...steps) => ({ phases: [{ id: "all", parallel: true, steps }] });
const MEET = 'meet() { touch "$OUT/at-$1"; until [ -f "$OUT/at-$2" ]; do sleep 0.02; done; }\n';

scenario("steps work at once in checkouts of their own, and Modify continues each session", async (scene) => {
  const script = MEET + 'good; [ $step = a ] && meet a b || meet b a; ls > "$OUT/saw-$step-$turn"';
  given(scene, script, { ...sideBySide(documentStep("a"), documentStep("b")), workspace: { setup: "touch ready" } });
  await scene.exits(3, ["run", "a goal"]);
  assert.deepEqual(scene.read("saw-b-1", scene.out).split("\n").filter((name) => /^(a|b)\.md|ready/.test(name)), [
    "b.md",
    "ready",
  ]);
  await scene.exits(3, ["modify", "again"]);
  assert.deepEqual(turns(scene).slice(2).sort(), ["a modify a-1", "b modify b-1"]);
  const { worktree_path, run_id } = await scene.state();
  assert.deepEqual(
    readdirSync(dirname(worktree_path)).filter((name) => /^[ab]/.test(name) && !name.startsWith(run_id)),
    [],
  );
  await scene.exits(3, ["approve"]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.match(scene.read("a.md") + scene.read("b.md"), /Turn 2 of a[^]*Turn 2 of b/);
});

scenario(
  "lanes merge in the written order, and one that conflicts or breaks runs again on the result",
  async (scene) => {
    const script = MEET + `case $step in
    a) meet a b; echo a >> list.txt ;; b) echo b >> list.txt; touch "$OUT/at-b" ;; c) cat list.txt > copy.txt 2>/dev/null; true ;; esac`;
    const step = (id, fields) => ({ id, prompt: "Add.", ...fields });
    scene.commit({ "list.txt": "" });
    given(scene, script, sideBySide(step("a"), step("b"), step("c", { checks: ["cmp list.txt copy.txt"] })));
    const { stdout } = await scene.exits(3, ["run", "--skip-all", "a goal"]);
    const [, ref] = /b runs again, since it conflicts .* in list\.txt.* kept as (\S+)/.exec(stdout);
    assert.equal(scene.git("show", `${ref}:list.txt`), "b");
    assert.match(stdout, /c runs again, since on the merged result `cmp/);
    assert.deepEqual(turns(scene).sort(), ["a start -", "b start -", "b start -", "c start -", "c start -"]);
    await scene.exits(0, ["approve", "--merge"]);
    assert.deepEqual([scene.read("list.txt"), scene.read("copy.txt")], ["a\nb\n", "a\nb\n"]);
  },
);

scenario("items run limits.parallel at a time, and after a failure only what is left runs", async (scene) => {
  scene.commit(Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`in/${name}.txt`, name])));
  const script = `item=$GATEHOUSE_ITEM_STEM; echo $item >> "$OUT/items"
    if [ $item = b ] && [ ! -f "$OUT/fixed" ]; then finish fatal ',"message":"no"'; else good "out/$item.md"; fi`;
  const each = documentStep("doc", { for_each: "in/*.txt", artifacts: ["out/{{item_stem}}.md"], parallel: true });
  given(scene, script, { phases: [each], limits: { parallel: 3 } });
  assert.match(
    (await scene.exits(1, ["run", "a goal"])).stdout,
    /failed at step doc:in\/b\.txt[^]*This step works in /,
  );
  scene.write({ fixed: "" }, scene.out);
  await scene.exits(3, ["resume"]);
  assert.deepEqual(scene.read("items", scene.out).trim().split("\n").sort(), ["a", "b", "b", "c", "d", "e"]);
  assert.equal((await scene.state()).waiting.panel.artifacts.length, 5);
  let atWork = 0, most = 0;
  for (const { type, step, status } of await scene.events()) {
    if (type === "step" && step.includes(":")) most = Math.max(most, atWork += status === "running" ? 1 : -1);
  }
  assert.equal(most, 3);
});

scenario(
  "a for_each step and a review can run beside other steps, and send work back once all have ended",
  async (scene) => {
    scene.commit({ "in/a.txt": "a", "in/b.txt": "b" });
    const script =
      `case $step in review) put .gatehouse/REVIEW.json '{"findings":[]}' ;; each) good "out/$GATEHOUSE_ITEM_STEM.md" ;; *) good ;; esac`;
    const each = documentStep("each", { for_each: "in/*", artifacts: ["out/{{item_stem}}.md"] });
    const lint = { id: "lint", run: "grep 'Turn 2' doc.md", on_fail: "doc" };
    given(scene, script, {
      phases: [documentStep("doc"), ...sideBySide(each, lint, { id: "review", uses: "review" }).phases],
    });
    await scene.exits(3, ["run", "--skip-all", "a goal"]);
    assert.match(promptOf(scene, "review", 2), /\+Turn 2 of doc/);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("show", "--name-only", "--format=", "main"), "doc.md\nout/a.md\nout/b.md");
  },
);

scenario("abort keeps the work of lanes that were never merged", async (scene) => {
  given(scene, "good; [ $step = b ] || wrong", {
    ...sideBySide(documentStep("a"), documentStep("b")),
    limits: { repairs: 0 },
  });
  await scene.exits(1, ["run", "a goal"]);
  await scene.exits(4, ["abort"]);
  const added = scene.git("log", "--name-only", "--format=", `main..${(await scene.state()).last_commit}`);
  assert.deepEqual(added.split("\n").filter(Boolean).sort(), ["a.md", "b.md"]);
});
