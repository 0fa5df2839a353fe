import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { SECRET } from "../support/calculator.ts";
import { scenario } from "../support/scene.ts";
import { panelText, promptOf } from "../support/scripted.ts";
import { givenAgents, pipelineOf, turnsAt } from "./support/factory.ts";

const FACTORY = { pipeline: "factory" };
const blocks = (message) =>
  `put .gatehouse/REVIEW.json '{"findings":[{"path":"calc.sh","severity":"high","message":"${message}"}]}'`;

scenario(
  "with one agent, factory makes two attempts, calls the person only at Delivery, and leaks no test",
  async (scene) => {
    const look = `grep -rs ${SECRET} . .. >> "$OUT/found"; git log --all -p | grep ${SECRET} >> "$OUT/found"`;
    const cases = `build-*|harden-*) ${look}; $step ;;
    critic-*|security-*) ${look}; put .gatehouse/REVIEW.json '{"findings":[]}' ;;`;
    givenAgents(scene, { default: cases }, FACTORY);
    await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
    const state = await scene.state();
    assert.deepEqual([state.waiting.checkpoint, state.waiting.delivery, state.gap_score], [5, true, 0]);
    assert.deepEqual(state.candidates.map(({ agent }) => agent), ["builder", "builder2"]);
    assert.match(panelText(state), /recheck 2 of 2[^]*Independence is weak/);
    if (state.sandboxed) assert.equal(scene.read("found", scene.out), "");
    const told = scene.filesHolding(new RegExp(`${SECRET}|adds_negative_again`), scene.out).map((path) =>
      basename(path)
    );
    assert.deepEqual(told.filter((name) => name.startsWith("prompt-")), []);
    assert.doesNotMatch(promptOf(scene, "seal", 1) + promptOf(scene, "seal", 2), /architecture-only/);
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("show", "--name-only", "--format=", "main"), "calc.sh\nopen.sh");
  },
);

scenario("factory's reviews send work back, and its gates stop a run that overfits", async (scene) => {
  givenAgents(scene, {
    reviewer: `critic-1) ${blocks("No plan for errors")} ;; security-1) ${blocks("It evaluates its input")} ;;`,
    default: `arch-2) arch; echo errors >> .gatehouse/ARCH.md ;; harden-*) calc special ;;
      build-3) echo safe > safe.txt ;;`,
  }, FACTORY);
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  const state = await scene.state();
  assert.match(promptOf(scene, "arch", 2), /No plan for errors/);
  assert.match(promptOf(scene, "build", 3), /It evaluates its input/);
  assert.doesNotMatch(promptOf(scene, "build", 3), /adds_negative_again/);
  assert.equal(turnsAt(scene, "seal").length, 4);
  assert.equal(state.waiting.checkpoint, 4);
  assert.match(panelText(state), /A gate is breached: low_flags 1/);
});

for (const [second, independence] of [["gemini", "strong"], ["claude", "weak"]]) {
  scenario(`independence is ${independence} when a builder that lost is of the ${second} family`, async (scene) => {
    const agents = { sealer: "", builder: "build-*) build right ;;", builder2: "" };
    givenAgents(scene, agents, FACTORY, { sealer: "claude", builder: "gpt", builder2: second });
    await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
    const { report } = JSON.parse(scene.read(".gatehouse/GAP-REPORT.json", (await scene.state()).worktree_path));
    assert.equal(report.independence, independence);
  });
}

scenario("a dry run says how many turns a pipeline can spend", async (scene) => {
  givenAgents(scene, {}, { limits: { retries: 1, repairs: 1, rework: 2, hardening: 3 } });
  const turnsOf = async (name) =>
    JSON.parse((await scene.exits(0, ["run", "--dry-run", "--json", "--pipeline", name, "a goal"])).stdout).turns;
  assert.deepEqual(await turnsOf("quick"), { least: 2, most: 3 * 2 * 3 });
  assert.equal((await turnsOf("factory")).least, 8);
});

scenario("the suites of several sealers and of a recheck are told apart at Delivery and at import", async (scene) => {
  const sealer = (last) =>
    `seal-*) seal; echo "# ${last}" >> test/sealed.sh
    [ $reason != recheck ] || sed -i 's/^command: .*/command: sh test\\/sealed.sh again/' suite.yaml ;;`;
  givenAgents(scene, { a: sealer("a"), b: sealer("b") }, {
    ...pipelineOf({ seal: { agents: ["a", "b"] }, last: { uses: "harden", recheck: true } }),
  });
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  const { stderr } = await scene.exits(2, ["approve", "--merge", "--with-tests"]);
  const file = join(scene.dir, "run.bundle");
  await scene.exits(0, ["export", file]);
  await scene.exits(0, ["clean", (await scene.state()).run_id]);
  assert.match((await scene.exits(0, ["import", file])).stdout, /sealed.sh again/);
  assert.match(stderr, /several sealers wrote test\/sealed.sh/);
});

scenario("a rung of the sealer's family keeps independence weak after feedback", async (scene) => {
  const agents = { sealer: "", builder: "build-1) build ;; build-*) echo more > more.txt ;;", expert: "" };
  const steps = {
    seal: { agent: "sealer" },
    build: { agent: "builder" },
    last: { uses: "harden", agents: ["expert"] },
  };
  givenAgents(scene, agents, pipelineOf(steps), { sealer: "claude", builder: "gpt", expert: "claude" });
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  await scene.exits(3, ["modify", "--step", "build", "more"]);
  const { report } = JSON.parse(scene.read(".gatehouse/GAP-REPORT.json", (await scene.state()).worktree_path));
  assert.equal(report.independence, "weak");
});

scenario("--when-green does not merge where the recheck fails on the moved branch", async (scene) => {
  const harden = `harden-*) put calc.sh '[ -e moved ] && [ $1 = -7 ] || echo $(($1 + $2))\\n' ;;`;
  givenAgents(scene, { default: harden }, pipelineOf({ last: { uses: "harden", recheck: true } }));
  await scene.exits(3, ["run", "--skip-all", "add two numbers"]);
  scene.commit({ moved: "" });
  assert.match((await scene.exits(3, ["approve", "--merge", "--when-green"])).stdout, /worse: .*adds_negative_again/);
});
