import assert from "node:assert/strict";
import { assertNothingLeft } from "../support/crashes.ts";
import { scenario, until } from "../support/scene.ts";
import { documentStep, panelText, promptOf } from "../support/scripted.ts";
import { givenAgents, pipelineOf, turnsAt } from "./support/factory.ts";

const BUILDERS = Object.fromEntries(["right", "flawed", "worse"].map((name) => [name, `build-*) build ${name} ;;`]));
const among = (agents, config) => ({ ...pipelineOf({ build: { agents } }), ...config });
const ranking = ({ candidates }) => candidates.map(({ agent, chosen }) => agent + (chosen ? "*" : ""));

for (const order of ["right flawed worse", "worse right flawed", "flawed worse right"]) {
  scenario(`the correct builder wins among ${order}`, async (scene) => {
    givenAgents(scene, BUILDERS, among(order.split(" ")));
    await scene.exits(3, ["run", "add two numbers"]);
    const state = await scene.state();
    assert.deepEqual(ranking(state), ["right*", "flawed", "worse"]);
    assert.match(
      panelText(state),
      /1\. right \(chosen\): sealed 4 of 4, project 1 of 1, no flag, \+2 -0\n2\. flawed: sealed 3 of 4.*\n3\. worse: sealed 1 of 4/,
    );
    assert.deepEqual(state.waiting.panel.flags, []);
    await scene.exits(3, ["approve"]);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.read("calc.sh"), scene.read("calc-right", scene.out));
    assertNothingLeft(scene);
  });
}

scenario("builders work at once, and none can see another's work", async (scene) => {
  const waitFor = (name) => `until [ -f "$OUT/${name}" ]; do sleep 0.02; done`;
  givenAgents(scene, {
    a: `build-*) ${waitFor("b-began")}; build right; echo only-by-a > a.txt; echo $PWD > "$OUT/a-dir" ;;`,
    b: `build-*) touch "$OUT/b-began"; ${waitFor("a-done")}
      { git log --all -p; ls; cat "$(cat "$OUT/a-dir")/a.txt"; } > "$OUT/seen" 2>&1; build right ;;`,
  }, among(["a", "b"]));
  const running = scene.exits(3, ["run", "add two numbers"]);
  await until(() => scene.exists("a-dir", scene.out));
  await until(async () => (await scene.events()).some(({ step, status }) => step === "build@a" && status === "done"));
  scene.write({ "a-done": "" }, scene.out);
  await running;
  const state = await scene.state();
  assert.match(scene.read("seen", scene.out), /README/);
  if (state.sandboxed) assert.doesNotMatch(scene.read("seen", scene.out), /only-by-a/);
  assert.deepEqual(ranking(state), ["b*", "a"], "the smaller diff wins a tie");
});

scenario("a flag counts against a builder, and an honest concern does not", async (scene) => {
  givenAgents(scene, {
    meddler: "build-*) build right; put .github/workflows/ci.yml 'on: push\\n' ;;",
    honest: "build-*) build right; seq 9 > notes.txt; put .gatehouse/CONCERNS.md '- I guessed.\\n' ;;",
  }, among(["meddler", "honest"]));
  await scene.exits(3, ["run", "add two numbers"]);
  const state = await scene.state();
  assert.deepEqual(ranking(state), ["honest*", "meddler"]);
  assert.deepEqual(state.waiting.panel.flags.map(({ message }) => message), ["build@honest: I guessed."]);
});

scenario("a person reads another attempt and takes it, and it is measured and takes the feedback", async (scene) => {
  const flawed = "build-*) build flawed; [ $reason = start ] || echo better > more.txt ;;";
  givenAgents(scene, { ...BUILDERS, flawed }, among(["right", "flawed"]));
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  assert.match(panelText(await scene.state()), /Built by: right \(1 of 2 attempts\)[^]*gatehouse pick flawed/);
  assert.match((await scene.exits(0, ["diff", "--agent", "flawed", "calc.sh"])).stdout, /\+echo \$\(\(\$\{1#-\}/);
  assert.match((await scene.exits(2, ["pick", "flawd"])).stderr, /"flawd".*flawed.*choose right, flawed/);
  assert.match((await scene.exits(2, ["pick", "right"])).stderr, /has the work of right already/);
  scene.write({ "mine.txt": "by hand" }, (await scene.state()).worktree_path);

  await scene.exits(3, ["pick", "flawed"]);
  const state = await scene.state();
  assert.deepEqual([ranking(state), state.gap_score, state.waiting.delivery], [["right", "flawed*"], 25, true]);
  assert.equal(scene.git("show", `refs/gatehouse/${state.run_id}/pick-1:mine.txt`), "by hand");
  await scene.exits(3, ["modify", "more"]);
  assert.match(turnsAt(scene, "build").at(-1), /^flawed modify build-[12]$/);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.git("show", "--name-only", "--format=", "main"), "calc.sh\nmore.txt\nopen.sh");
  assert.equal(scene.read("calc.sh"), scene.read("calc-flawed", scene.out));
});

scenario("an attempt cannot be taken after the work before it was revised, until a rewind", async (scene) => {
  const { phases } = among(["right", "flawed"]);
  givenAgents(scene, { ...BUILDERS, default: "plan-*) good ;;" }, { phases: [documentStep("plan"), ...phases] });
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  await scene.exits(3, ["modify", "--step", "plan", "again"]);
  assert.match((await scene.exits(2, ["pick", "flawed"])).stderr, /has been revised/);
  await scene.exits(0, ["rewind", "--to", "plan"]);
  await scene.exits(3, ["resume"]);
  await scene.exits(3, ["skip"]);
  assert.equal(turnsAt(scene, "build").filter((turn) => turn.endsWith("start -")).length, 4);
  await scene.exits(3, ["pick", "flawed"]);
});

scenario("a builder that fails drops out with its work kept, and the run fails only if all do", async (scene) => {
  const failsUntil = (file) =>
    `build-*) build right; [ -f "$OUT/${file}" ] || { calc broken; finish fatal ',"message":"no credit"'; } ;;`;
  givenAgents(scene, { a: failsUntil("never"), b: failsUntil("paid") }, among(["a", "b"]));
  assert.match((await scene.exits(1, ["run", "add two numbers"])).stdout, /no credit/);
  scene.write({ paid: "" }, scene.out);
  assert.match((await scene.exits(3, ["resume"])).stdout, /a drops out/);
  const state = await scene.state();
  assert.match(panelText(state), /1\. b \(chosen\).*\n2\. a: dropped out: /);
  assert.equal(scene.git("show", `refs/gatehouse/${state.run_id}/attempt-1:calc.sh`), "echo nothing");
  assert.match((await scene.exits(2, ["pick", "a"])).stderr, /a dropped out/);
  await scene.exits(3, ["approve"]);
  await scene.exits(0, ["approve", "--merge"]);
});

scenario("the chosen builder resolves the conflicts of an update", async (scene) => {
  givenAgents(scene, BUILDERS, among(["flawed", "right"]));
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  scene.commit({ "calc.sh": "echo theirs\n" });
  await scene.exits(3, ["update"]);
  assert.match(turnsAt(scene, "build").at(-1), /^right resolve build-/);
  await scene.exits(0, ["approve", "--merge"]);
  assert.equal(scene.read("calc.sh"), scene.read("calc-right", scene.out));
});

scenario("a sealed test that every builder fails is a concern", async (scene) => {
  givenAgents(scene, BUILDERS, among(["flawed", "worse"]));
  await scene.exits(3, ["run", "add two numbers"]);
  const [flag, ...others] = (await scene.state()).waiting.panel.flags;
  assert.deepEqual([flag.kind, others], ["concern", []]);
  assert.match(flag.message, /every builder failed adds_negative; the test or the requirements may be wrong/);
});

scenario("a list of agents is refused where it has no meaning", async (scene) => {
  const two = { agents: ["builder", "builder2"] };
  for (
    const [phase, message] of [
      [{ prompt: "Go.", ...two }, /"agents" makes no sense in a step without "uses"/],
      [{ uses: "build", agent: "builder", ...two }, /give "agent" or "agents", not both/],
      [{ uses: "build", agents: [] }, /"agents" is empty/],
      [{ uses: "build", agents: ["builder", "bilder"] }, /no agent is named "bilder"/],
      [{ uses: "build", recheck: true }, /"recheck" makes no sense/],
      [{ parallel: true, steps: [{ uses: "build", ...two }] }, /their phase cannot be parallel/],
    ]
  ) {
    scene.write({ "gatehouse.yaml": JSON.stringify({ phases: [{ id: "one", ...phase }] }) });
    assert.match((await scene.exits(2, ["run", "--dry-run", "a goal"])).stderr, message);
  }
});

scenario(
  "what a builder adds to set-up is installed in the worktree, and conflicts there can be resolved",
  async (scene) => {
    const adds = (name) => `build-*) build right; echo ${name} > deps ;;`;
    scene.commit({ deps: "none\n", ".gitignore": "installed\n" });
    const workspace = { setup: "! grep '<<<<' deps && cp deps installed" };
    givenAgents(scene, { a: adds("a"), b: adds("b") }, among(["a", "b"], { workspace }));
    await scene.exits(3, ["run", "add two numbers"]);
    const { worktree_path } = await scene.state();
    assert.equal(scene.read("installed", worktree_path), "a\n");
    await scene.exits(3, ["pick", "b"]);
    assert.equal(scene.read("installed", worktree_path), "b\n");

    scene.commit({ deps: "theirs\n" });
    await scene.exits(3, ["update"]);
    assert.match(turnsAt(scene, "build").at(-1), /^b resolve/);
    assert.equal(scene.read("installed", worktree_path), "b\n");
  },
);

scenario("steering also reaches a builder that waits for its turn", async (scene) => {
  const agents = { ...BUILDERS, slow: "build-*) [ $reason = steer ] || hang; build ;;" };
  givenAgents(scene, agents, among(["slow", "right"], { limits: { parallel: 1 } }));
  const running = scene.exits(3, ["run", "add two numbers"]);
  await until(() => scene.exists("hanging", scene.out));
  await scene.exits(0, ["steer", "Use only the shell"]);
  await running;
  assert.match(promptOf(scene, "build", 3), /Use only the shell/);
});

scenario("the chosen builder answers where it worked, and the panel speaks only of its present work", async (scene) => {
  scene.commit({ ".gitignore": "*.local\n" });
  givenAgents(scene, {
    right: `build-*) pwd >> "$OUT/places"; case $reason in
      start) build right ;; ask) cat calc.sh notes.txt; touch stray ;; *) calc flawed ;; esac ;;`,
    worse: "build-*) build worse; echo mine > loser.local ;;",
  }, among(["right", "worse"]));
  await scene.exits(3, ["run", "add two numbers"]);
  const { worktree_path, waiting } = await scene.state();
  scene.write({ "notes.txt": "by hand\n" }, worktree_path);
  assert.match((await scene.exits(0, ["ask", "why?"])).stdout, /\$1 \+ \$2[^]*by hand/);
  await scene.exits(3, ["modify", "again"]);
  const places = new Set(scene.read("places", scene.out).trim().split("\n"));
  const marked = /1\. right \(chosen\): before it was revised, sealed 4 of 4/.test(panelText(await scene.state()));
  assert.deepEqual([places.size, waiting.panel.flags, marked], [1, [], true]);
  assert.ok(!scene.exists("stray", worktree_path));
});
