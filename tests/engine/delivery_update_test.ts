import assert from "node:assert/strict";
import { givenCalculator } from "../support/calculator.ts";
import { atDelivery, killAtEachChange, start } from "../support/delivery.ts";
import { scenario } from "../support/scene.ts";
import { documentStep, given, panelText, promptOf, turns } from "../support/scripted.ts";

const MERGE = ["approve", "--merge"];
const GREEN = [...MERGE, "--when-green"];
/** Takes the markers out of list.txt, and leaves both sides. */
const RESOLVE = 'grep -v \'^[<=>]\\{7\\}\' list.txt > "$OUT/list"; cp "$OUT/list" list.txt';

scenario("two runs that conflict both land, and a marker left behind is a finding", async (scene) => {
  scene.commit({ "list.txt": "Title\n" });
  const script = `case $step-$reason in
    code-start) echo "$GATEHOUSE_GOAL" >> list.txt; put .gatehouse/BUILD.md '# Summary\\n\\nx\\n\\n# Tests\\n\\ny\\n' ;;
    code-resolve) sed -i '/^[<>]/d' list.txt ;;
    code-repair) ${RESOLVE} ;;
    *) good .gatehouse/notes.md ;; esac`;
  const notes = documentStep("notes", { artifacts: [".gatehouse/notes.md"] });
  const workspace = { test: 'cat list.txt >> "$OUT/tested"', setup: "! grep -q '^<<<' list.txt" };
  given(scene, script, { phases: [{ id: "code", uses: "build" }, notes], workspace });
  const [first, second] = [await start(scene, "one"), await start(scene, "two")];
  const run = ["--run", second.run_id];
  assert.equal(second.delivery.outlook.is, "current");
  const current = (await scene.exits(3, ["update", ...run])).stdout;
  assert.match(current, /already has all of main/);
  assert.doesNotMatch(current, /gatehouse update --run/);
  await scene.exits(0, [...MERGE, "--run", first.run_id]);

  const conflicting = await scene.state(...run);
  assert.deepEqual([conflicting.delivery.outlook.is, conflicting.delivery.outlook.conflicts], ["conflicts", [
    "list.txt",
  ]]);
  assert.match(panelText(conflicting), /The work conflicts with main in list\.txt/);
  assert.match(
    (await scene.exits(3, [...GREEN, ...run])).stdout,
    new RegExp(`conflicts with main in list\\.txt[^]*Answer with one of:\n  gatehouse update --run ${second.run_id}`),
  );

  scene.write({ "mine.txt": "mine" }, second.worktree_path);
  assert.doesNotMatch((await scene.exits(3, ["update", ...run])).stdout, /edited while/);
  assert.deepEqual(turns(scene).slice(4), ["code resolve code-1", "code repair code-1"]);
  assert.match(promptOf(scene, "code", 2), /^## Conflicts[^]*- list\.txt[^]*CONFLICT \(content\)/);
  assert.match(promptOf(scene, "code", 3), /list\.txt:3: still has a conflict marker/);
  assert.match(scene.read("tested", scene.out), /Title\ntwo\none\n/);
  assert.match(panelText(await scene.state(...run)), /main was merged into the run .* conflicts in list\.txt/);
  scene.write({ "mine.txt": "ours" }, second.worktree_path);
  await scene.exits(3, ["resume", ...run]);
  const changed = async (...scope) =>
    (await scene.exits(0, ["diff", ...scope, ...run])).stdout.match(/^[-+](?![-+]).*/gm);
  assert.deepEqual(await changed("--since"), ["-<<<<<<< this run", "-=======", "->>>>>>> main", "-mine", "+ours"]);
  assert.deepEqual(await changed(), ["+two", "+ours"]);

  await scene.exits(0, [...MERGE, ...run]);
  assert.equal(scene.git("log", "-3", "--format=%s"), "two\none\nAdd files");
  assert.deepEqual([scene.read("list.txt"), scene.git("status", "--porcelain")], ["Title\ntwo\none\n", ""]);
});

scenario("a clean update spends no turn, is checked, and follows a branch that was rewritten (slow)", async (scene) => {
  await atDelivery(scene, "good", { phases: [documentStep("doc", { checks: ["test ! -e bad.txt"] })] });
  scene.commit({ "bad.txt": "theirs" });
  assert.match(panelText(await scene.state()), /main has moved, and the work merges with it cleanly/);
  await scene.exits(3, ["update"]);
  assert.match((await scene.state()).waiting.panel.findings[0].message, /test ! -e bad\.txt/);
  scene.git("rm", "-q", "bad.txt");
  scene.git("commit", "-qm", "Fix");
  await scene.exits(3, ["update"]);
  await scene.exits(0, MERGE);
  assert.deepEqual([scene.git("show", "--name-only", "--format=", "main"), turns(scene).length], ["doc.md", 1]);

  await start(scene, "again");
  scene.write({ "README.md": "amended\n" });
  scene.git("commit", "-qa", "--amend", "-m", "Amended");
  assert.equal((await scene.state()).delivery.outlook.is, "clean");
  await scene.exits(3, ["update"]);
  assert.equal((await scene.state()).delivery.outlook.is, "current");
});

scenario("one item of the last step resolves any file, whatever its `writes`", async (scene) => {
  scene.commit({ "list.txt": "Title\n", "gone.txt": "old\n", "in/a.md": "a", "in/b.md": "b" });
  const script = `case $step-$reason in
    doc-start) good; echo ours | tee -a list.txt >> gone.txt ;;
    *-resolve) ${RESOLVE}; rm gone.txt ;;
    *) good "out/$GATEHOUSE_ITEM_NAME" ;; esac`;
  const each = { id: "each", prompt: "x", for_each: "in/*.md", artifacts: ["out/{{item_name}}"], writes: ["out/**"] };
  await atDelivery(scene, script, { phases: [documentStep("doc"), each] });
  scene.git("rm", "-q", "gone.txt");
  scene.commit({ "list.txt": "Title\ntheirs\n" });
  await scene.exits(3, ["update"]);
  assert.deepEqual(turns(scene).slice(3).map((turn) => turn.split(" ")[1]), ["resolve"]);
  await scene.exits(0, MERGE);
  assert.deepEqual([scene.read("list.txt"), scene.exists("gone.txt")], ["Title\nours\ntheirs\n", false]);
});

scenario(
  "a kill at any point of an update, or of an approval when green, loses and doubles nothing (slow)",
  async (scene) => {
    scene.commit({ "list.txt": "Title\n" });
    await atDelivery(
      scene,
      `if grep -q '^<<<' list.txt; then ${RESOLVE}; else good; grep -q ours list.txt || echo ours >> list.txt; fi`,
    );
    scene.commit({ "list.txt": "Title\ntheirs\n" }, "Theirs");
    const landsOnce = (log) => {
      assert.equal(scene.git("log", `-${log.length}`, "--format=%s"), log.join("\n"));
      assert.deepEqual([scene.read("list.txt"), scene.git("status", "--porcelain")], ["Title\nours\ntheirs\n", ""]);
    };
    const duringUpdate = await killAtEachChange(scene, ["update"], "after", async () => {
      await scene.exits(3, ["resume"]);
      await scene.exits(0, MERGE);
      landsOnce(["a goal", "Theirs"]);
    });
    await scene.exits(3, ["update"]);
    scene.commit({ "later.txt": "later" }, "Later");
    const duringApproval = await killAtEachChange(scene, GREEN, "before", async (nth) => {
      await scene.exits(0, nth === 1 ? GREEN : ["resume"]);
      landsOnce(["a goal", "Later", "Theirs"]);
    });
    assert.ok(duringUpdate >= 5 && duringApproval >= 5);
  },
);

scenario("20 runs land with 20 approvals (slow)", async (scene) => {
  const step = documentStep("doc", { artifacts: ["out/*.md"], checks: ["true"] });
  given(scene, 'good "out/$GATEHOUSE_GOAL.md"', { phases: [step] });
  const goals = Array.from({ length: 20 }, (_, index) => `goal-${10 + index}`);
  await Promise.all(goals.map((goal) => scene.exits(3, ["run", "--skip-all", goal])));
  const runs = JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);
  const approve = ({ run_id }) => scene.exits(0, [...GREEN, "--run", run_id]);
  for (const run of runs.slice(4)) await approve(run);
  await Promise.all(runs.slice(0, 4).map(approve));
  assert.deepEqual(scene.git("log", "-20", "--format=%s").split("\n").sort(), goals);
  assert.deepEqual([scene.git("status", "--porcelain"), scene.git("ls-files", "out").split("\n").length], ["", 20]);
});

scenario(
  "an approval when green stands for a failure that was shown, and lapses for a new one (slow)",
  async (scene) => {
    const steps = ["seal", "build", "validate"].map((id) => ({ id, uses: id }));
    // The calculator fails one sealed test. A file on main can fix that one and break another.
    const cases = `build-*) build; sed -i '1i [ ! -e swap.sh ] || . ./swap.sh' calc.sh ;;`;
    givenCalculator(scene, cases, { phases: [{ id: "all", steps }] });
    const [first, second] = [await start(scene, "one"), await start(scene, "two")];
    assert.equal(first.gap_score, 25);
    scene.commit({ "swap.sh": "[ $1 = 20 ] || echo $(($1 + $2)); exit\n" }, "Swap");
    const { stdout } = await scene.exits(3, [...GREEN, "--run", first.run_id]);
    assert.match(stdout, /The merged result is worse: sealed test .*adds_large fails\./);
    assert.deepEqual([(await scene.state("--run", first.run_id)).gap_score, scene.exists("calc.sh")], [25, false]);
    scene.commit({ "swap.sh": "true\n" }, "Fix");
    await scene.exits(0, [...GREEN, "--run", second.run_id]);
    assert.equal(scene.git("show", "--name-only", "--format=", "main"), "calc.sh\nopen.sh");
  },
);

scenario(
  "the list names waiting runs that conflict with each other, and not those that only share a file",
  async (scene) => {
    scene.commit({ "list.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n" });
    given(scene, 'sed -i "${GATEHOUSE_GOAL#* }s/.*/$GATEHOUSE_GOAL/" list.txt', {
      phases: [{ id: "edit", prompt: "Edit" }],
    });
    const [a, b] = await Promise.all(["a 1", "b 1", "c 5"].map((goal) => start(scene, goal)));
    // The third run conflicts with this commit, and so only seems to conflict with the run that starts from it.
    scene.commit({ "list.txt": "1\n2\n3\n4\nfive\n6\n7\n8\n9\n" });
    await start(scene, "d 9");
    const runs = JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout);
    assert.deepEqual(Object.fromEntries(runs.map(({ goal, conflicts_with }) => [goal, conflicts_with])), {
      "a 1": [{ run_id: b.run_id, paths: ["list.txt"] }],
      "b 1": [{ run_id: a.run_id, paths: ["list.txt"] }],
      "c 5": [],
      "d 9": [],
    });
    assert.equal(
      (await scene.exits(0, ["runs"])).stdout.match(/^Run \S+ conflicts with run \S+ in list\.txt\.$/gm).length,
      1,
    );
  },
);
