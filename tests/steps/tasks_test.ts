import assert from "node:assert/strict";
import { join } from "node:path";
import { givenCalculator } from "../support/calculator.ts";
import { built, givenPlan, ONLY_TASKS, planOf } from "../support/plans.ts";
import { scenario } from "../support/scene.ts";
import { panelText, turns } from "../support/scripted.ts";

const RUN = ["run", "--plan", "tasks.md"];
const statuses = ({ tasks }) => tasks.map(({ status }) => status);
const ticked = (plan) => plan.replaceAll("[ ]", "[x]");
const told = (scene, name) => scene.read(`told-${name}`, scene.out);

scenario("a plan is sealed once, built task by task, reviewed, and delivered as commits", async (scene) => {
  givenPlan(scene, 3, `review-*) review '"Task 2: nothing looks at part-2.txt"' ;;`);
  const base = scene.git("rev-parse", "main");
  const { stdout } = await scene.exits(3, RUN);
  assert.match(stdout, /Task 2 of 3: 2\. Part 2/);
  assert.deepEqual(turns(scene).sort(), [
    "build start -",
    "build start -",
    "build start -",
    "review start -",
    "seal start -",
  ]);

  const second = told(scene, "build-2-start");
  assert.match(second, /Keep each part short[^]*Wrote part 1[^]*## Later tasks[^]*Part 3[^]*## Your task[^]*2\.2 Look/);
  assert.match(second, /^Make this change to the repository:\n\nTask 2 of 3 /);
  assert.doesNotMatch(second, /3\.1 Write/);
  assert.match(told(scene, "seal-all-start"), /3\.1 Write/);
  assert.equal(scene.read("sealed-runs", scene.out), "run\nrun\n", "once on the base, and once after the last task");

  const state = await scene.state();
  assert.equal(state.goal, "Parts");
  assert.deepEqual(state.tasks.map(({ id, status }) => `${id} ${status}`), [
    "build:1 done",
    "build:2 done",
    "build:3 done",
  ]);
  assert.match(panelText(state), /3 of 3 tasks/);
  assert.match(JSON.stringify(state.waiting.panel.flags), /nothing looks at part-2\.txt/);
  assert.notEqual(state.waiting.panel.confidence.level, "high");

  await scene.exits(0, ["approve", "--merge", "--commits"]);
  assert.equal(scene.git("log", "--reverse", "--format=%s", `${base}..`), "Add part 1\nAdd part 2\nAdd part 3");
  assert.equal(scene.git("show", "--name-only", "--format=", "main~1"), "part-2.txt\ntasks.md");
  assert.equal(scene.read("tasks.md"), ticked(planOf(3)));
  assert.match((await scene.exits(0, RUN)).output, /Every task in tasks\.md is done/);
});

scenario("separate commits end in the tree of a single one, after a comment and a moved target", async (scene) => {
  const cases = `build-2-*) report ;;\nbuild-all-modify) put part-1.txt "longer\\n"; report ;;`;
  givenPlan(scene, 3, cases, ONLY_TASKS);
  await scene.exits(3, ["run", "parts"]);
  await scene.exits(0, ["comment", "part-1.txt:1", "too short"]);
  await scene.exits(3, ["modify"]);
  assert.match(told(scene, "build-all-modify"), /part-1\.txt[^]*[Tt]ask 1[^]*too short|[Tt]ask 1[^]*too short/);
  scene.commit({ "other.txt": "meanwhile\n" });
  const base = scene.git("rev-parse", "main");

  const [file, clone] = [join(scene.dir, "run.bundle"), join(scene.dir, "clone")];
  await scene.exits(0, ["export", file]);
  scene.git("clone", "-q", ".", clone);
  const there = { cwd: clone, env: { GATEHOUSE_HOME: join(scene.dir, "elsewhere") } };
  await scene.exits(0, ["import", file], there);
  await scene.exits(0, ["approve", "--merge", "--when-green"], there);
  assert.equal(scene.git("-C", clone, "rev-parse", "main~1"), base);

  await scene.exits(0, ["approve", "--merge", "--when-green", "--commits"]);
  assert.equal(scene.git("rev-parse", "main^{tree}"), scene.git("-C", clone, "rev-parse", "main^{tree}"));
  assert.deepEqual(scene.git("log", "--reverse", "--format=%s", `${base}..`).split("\n"), [
    "Add part 1",
    "Add part 2",
    "Add part 3",
    "Fix what was found after the last task",
  ]);
  assert.equal(scene.git("show", "main~1:part-1.txt"), "part 1");
});

scenario("a task has salvage and repair, and one that fails stops the run with the others kept", async (scene) => {
  const cases = `build-1-start) build; cutoff ;;
build-2-start) build; touch broken ;;
build-2-repair) rm broken ;;
build-3-*) if once 3; then finish fatal ',"message":"no credit"'; else build; fi ;;`;
  givenPlan(scene, 4, cases, ONLY_TASKS);
  await scene.exits(1, ["run", "parts"]);
  const state = await scene.state();
  assert.deepEqual(statuses(state), ["done", "done", "failed", "pending"]);
  assert.equal(scene.git("show", `${state.tasks[1].commit}:part-2.txt`), "part 2");

  const plan = scene.read("tasks.md", state.worktree_path);
  scene.write({ "tasks.md": plan.replace("4. Part 4", "4. The last part") }, state.worktree_path);
  await scene.exits(3, ["resume"]);
  assert.deepEqual(built(scene).map((turn) => turn[0]), ["1", "2", "2", "3", "3", "4"]);
  assert.match(told(scene, "build-4-start"), /## Your task: 4\. The last part/);
});

scenario("an agent's ticks count for nothing, and a task that is left unfinished is not ticked", async (scene) => {
  const cases = `build-1-*) build; sed 's/\\[ \\]/[x]/' tasks.md > t; mv t tasks.md ;;
build-2-*) part; report "unfinished: [looking at it]" ;;
build-all-modify) put more.txt $turn; report ;;
build-all-repair) if once repair; then report "unfinished: ['task 2: looking at it']"; else report "finished: [2]"; fi ;;`;
  givenPlan(scene, 3, cases, ONLY_TASKS);
  await scene.exits(3, ["run", "parts"]);
  assert.deepEqual(built(scene), ["1 start", "2 start", "3 start"]);
  const state = await scene.state();
  assert.equal(state.waiting.panel.confidence.level, "low");
  assert.match(JSON.stringify(state.waiting.panel.flags), /task 2: looking at it/);
  assert.match(panelText(state), /2 of 3 tasks/);
  const plan = () => scene.read("tasks.md", state.worktree_path);
  assert.equal(plan(), planOf(3).replace(/\[ \](?= [13])/g, "[x]"));

  // A new report that is silent about the task does not finish it.
  await scene.exits(3, ["modify", "something else"]);
  assert.match(told(scene, "build-all-repair"), /task 2 left this undone: looking at it/);
  assert.match(panelText(await scene.state()), /2 of 3 tasks/);
  await scene.exits(3, ["modify", "now finish it"]);
  assert.match(panelText(await scene.state()), /3 of 3 tasks/);
  await scene.exits(0, ["approve", "--merge", "--commits", "--message", "Finish the parts"]);
  assert.equal(scene.read("tasks.md"), ticked(planOf(3)));
});

scenario("an uncommitted plan from Windows never lands, and is ticked once the work is merged", async (scene) => {
  givenPlan(scene, 1);
  const plan = "\ufeff" + planOf(2).replaceAll("[ ] 1.", "[X] 1.").replaceAll("\n", "\r\n");
  scene.write({ "my plan.md": plan });
  await scene.exits(3, ["run", "--quick", "--plan", "my plan.md"]);
  assert.deepEqual(built(scene), ["2 start"]);
  assert.equal(scene.read("my plan.md"), plan);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "part-2.txt");
  assert.equal(scene.read("my plan.md"), ticked(plan));
});

scenario("a plan outside the repository is left alone, and its prompts keep to the window (slow)", async (scene) => {
  givenPlan(scene, 1, "");
  const config = JSON.parse(scene.read("gatehouse.yaml"));
  config.agents.default.context = 32768;
  scene.commit({ "gatehouse.yaml": JSON.stringify(config) });
  const words = "A long line about the work, which goes on for a while.\n".repeat(3000);
  const tasks = [1, 2].map((id) => ({ id, title: `Part ${id}`, details: words, status: "pending" }));
  const plan = JSON.stringify({ work: { tasks, metadata: { notes: words } }, other: { tasks } });
  scene.write({ "tasks.json": plan }, scene.dir);
  await scene.exits(3, ["run", "--plan", "../tasks.json#work"]);
  for (const name of ["seal-all", "build-1", "build-2", "review-all"]) {
    const { length } = told(scene, `${name}-start`);
    assert.ok(length < 32768, `${name} was told ${length} characters`);
  }
  assert.match(told(scene, "build-2-start"), /## Your task: Part 2[^]*A long line[^]*The rest is in/);
  await scene.exits(0, ["approve", "--branch", "parts", "--commits", "--message", "Mine"]);
  assert.equal(scene.git("log", "--format=%s", "main..parts"), "Mine\nAdd part 1");
  assert.equal(scene.read("tasks.json", scene.dir), plan);
});

scenario(
  "a box that no agent saw is not ticked in the person's plan, whose edits the run does not follow",
  async (scene) => {
    givenPlan(scene, 1, `build-2-*) if once 2; then finish fatal ',"message":"no credit"'; else build; fi ;;`);
    scene.write({ "plan.md": planOf(2) });
    await scene.exits(1, ["run", "--plan", "plan.md"]);
    const longer = planOf(2) + "- [ ] 2.3 One more thing\n";
    scene.write({ "plan.md": longer });
    assert.match((await scene.exits(3, ["resume"])).output, /plan\.md has changed, but the run follows its copy/);
    const { output } = await scene.exits(0, ["approve", "--merge", "--commits", "--with-tests"]);
    assert.match(output, /not ticked in plan\.md: 2\. Part 2/);
    assert.equal(scene.read("plan.md"), longer.replaceAll("[ ] 1.", "[x] 1."));
    assert.equal(scene.git("log", "-2", "--format=%s"), "Add the acceptance tests\nAdd part 2");
  },
);

scenario("a dry run lists the tasks, and a plan that cannot be followed starts nothing", async (scene) => {
  givenPlan(scene, 3);
  const { stdout } = await scene.exits(0, [...RUN, "--dry-run"]);
  assert.match(stdout.replace(/^ +\|.*\n/gm, ""), /Part 1\n.*Part 2\n.*Part 3/);
  const turnsOf = async (plan) =>
    JSON.parse((await scene.exits(0, ["run", "--plan", plan, "--dry-run", "--json"])).stdout).turns;
  scene.write({ "longer.md": planOf(5) });
  assert.equal((await turnsOf("longer.md")).least, (await turnsOf("tasks.md")).least + 2);
  const cycle = [{ id: 1, title: "a", dependencies: [2] }, { id: 2, title: "b", dependencies: [1] }];
  scene.write({ "prose.md": "Just words.\n", "cycle.json": JSON.stringify({ tasks: cycle }), "big.md": planOf(501) });
  const refusal = async (plan) => (await scene.exits(2, ["run", "--plan", plan])).stderr;
  assert.match(await refusal("prose.md"), /prose\.md has no tasks/);
  assert.match(await refusal("cycle.json"), /cycle\.json has a cycle of dependencies: 1 needs 2 needs 1/);
  assert.match(await refusal("big.md"), /big\.md has 501 tasks/);
  assert.match(await refusal("gone.md"), /gone\.md/);
  assert.equal(scene.exists("runs", scene.env.GATEHOUSE_HOME), false);
});

scenario("Full's architect may write tasks, which checkpoint 2 shows and the build follows", async (scene) => {
  const cases =
    `arch-*) arch; printf '\\n# Tasks\\n\\n### Task 1: Add\\n\\nSum.\\n\\n### Task 2: Signs\\n\\nMinus.\\n' >> .gatehouse/ARCH.md ;;
build-*) echo $GATEHOUSE_TASK >> "$OUT/built"; if [ $GATEHOUSE_TASK = 1 ]; then build; else build right; fi ;;`;
  givenCalculator(scene, cases, { limits: { mutation: 0 } });
  await scene.exits(3, ["run", "add numbers"]);
  await scene.exits(3, ["approve"]);
  const state = await scene.state();
  assert.equal(state.waiting.checkpoint, 2);
  assert.match(panelText(state), /Add[^]*Signs/);
  await scene.exits(3, ["skip"]);
  assert.deepEqual(built(scene), ["1", "2"]);
  assert.deepEqual(statuses(await scene.state()), ["done", "done"]);
  assert.doesNotMatch(scene.read("prompt-seal-1", scene.out), /Signs/);
});

scenario("when the task in hand is deleted from the plan, the person is told where its files go", async (scene) => {
  givenPlan(
    scene,
    2,
    `build-1-*) if once 1; then part; finish fatal ',"message":"no credit"'; else build; fi ;;`,
    ONLY_TASKS,
  );
  await scene.exits(1, ["run", "parts"]);
  const { worktree_path } = await scene.state();
  scene.write({ "tasks.md": planOf(2).replace(/## 1\.[^#]*/, "") }, worktree_path);
  assert.match((await scene.exits(3, ["resume"])).output, /files that task 1 had written stay in the worktree/);
  assert.deepEqual((await scene.state()).tasks.map(({ title }) => title), ["2. Part 2"]);
});
