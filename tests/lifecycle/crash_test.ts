import assert from "node:assert/strict";
import * as fc from "fast-check";
import { givenAgents, pipelineOf } from "../steps/support/factory.ts";
import {
  assertLooped,
  assertNothingLeft,
  assertSameResult,
  givenEventfulRun,
  givenLoopingRun,
  nextCommand,
  onlyRun,
  Witness,
} from "../support/crashes.ts";
import { scenario, until } from "../support/scene.ts";
import { documentStep, given, promptOf, turns } from "../support/scripted.ts";

/** Each type of change that the run stores, in an order in which they come. "resumed" needs an earlier crash. */
const IN_ORDER = ["created", "resumed", "prepared", "turn", "session", "progress", "ending", "step", "presented"]
  .concat(["decision", "turn", "session", "ending", "step", "step", "rework", "reset"])
  .concat(["delivery", "delivery", "delivery", "rested"]);

/** Takes the eventful run to its end, killing it at each of `failpoints` in turn. */
async function crashThrough(scene, failpoints) {
  givenEventfulRun(scene);
  const witness = new Witness();
  const left = [...failpoints];
  let state;
  for (let command; (command = nextCommand(state));) {
    const [failpoint = ""] = left;
    const { signal } = await scene.start(command, { env: { GATEHOUSE_FAILPOINT: failpoint, CRASH_AT: failpoint } })
      .done;
    if (signal === "SIGKILL") left.shift();
    witness.saw(state = await onlyRun(scene));
  }
  assert.deepEqual(left, [], "these transitions were never reached");
  assertSameResult(scene, state);
}

scenario(
  "a Full run that is killed just after each kind of stored transition reaches the same result",
  (scene) => crashThrough(scene, IN_ORDER),
);

scenario("a Full run that is killed just before each kind of stored transition reaches the same result", (scene) => {
  // Nothing is stored before "created", so there is nothing to resume until the next crash.
  const [created, resumed, prepared, ...rest] = IN_ORDER;
  return crashThrough(scene, [created, prepared, resumed, ...rest].map((kind) => `${kind}:1:before`));
});

const anywhere = fc.tuple(fc.constantFrom("turn", "session", "ending", "step"), fc.constantFrom("before", "after"));
for (const points of await fc.sample(fc.array(anywhere, { minLength: 2, maxLength: 2 }), { seed: 7, numRuns: 2 })) {
  const failpoints = points.map(([kind, side]) => `${kind}:2:${side}`);
  scenario(
    `a Full run that is killed at ${failpoints.join(", ")} reaches the same result`,
    (scene) => crashThrough(scene, failpoints),
  );
}

scenario("a run with rework and lanes reaches the same result if it is killed every few changes", async (scene) => {
  givenLoopingRun(scene);
  let kills = 0;
  for (let command, state; (command = nextCommand(state)); state = await onlyRun(scene)) {
    // The first change that a command stores only starts it. A turn that is killed as it begins would never end.
    const failpoint = state?.status === "interrupted" ? `any:${2 + kills % 4}` : "any:1";
    const { signal } = await scene.start(command, { env: { GATEHOUSE_FAILPOINT: failpoint } }).done;
    if (signal === "SIGKILL") kills++;
  }
  assert.ok(kills > 15, `only ${kills} kills`);
  assertLooped(scene);
});

scenario(
  "a contest, a ladder and a recheck reach the same result if they are killed every few changes",
  async (scene) => {
    const whole = (build) => `build-*) aside calc ${build}; put open.sh 'echo ok - adds\\n'; aside report ;;`;
    givenAgents(
      scene,
      {
        a: whole("worse"),
        b: whole("flawed"),
        c: "build-*) finish fatal ;;",
        expert: "harden-*) aside calc special ;;",
      },
      pipelineOf({
        seal: { agents: ["sealer", "sealer2"] },
        build: { agents: ["a", "b", "c"], checkpoint: false },
        last: { uses: "harden", agents: ["expert"], recheck: true },
      }),
    );
    let kills = 0, state;
    for (let command; !state?.waiting && (command = nextCommand(state)); state = await onlyRun(scene)) {
      const { signal } = await scene.start(command, { env: { GATEHOUSE_FAILPOINT: `any:${4 + kills % 5}` } }).done;
      if (signal === "SIGKILL") kills++;
    }
    assert.ok(kills > 5, `only ${kills} kills`);
    assert.deepEqual(state.candidates.map(({ agent, to }) => to && agent), ["b", "a", null]);
    assert.deepEqual([state.gap_score, state.waiting.panel.flags.map(({ kind }) => kind)], [0, ["overfit", "concern"]]);
    await scene.exits(0, ["approve", "--merge"]);
    assertNothingLeft(scene);
  },
);

scenario("a crash between two items repeats neither", async (scene) => {
  scene.commit({ "in/a.txt": "a", "in/b.txt": "b" });
  const phases = [documentStep("doc", { for_each: "in/*.txt", artifacts: ["{{item_stem}}.md"] })];
  given(scene, 'good "$GATEHOUSE_ITEM_STEM.md"', { phases });
  const { signal } = await scene.start(["run", "a goal"], { env: { GATEHOUSE_FAILPOINT: "step" } }).done;
  assert.deepEqual([signal, turns(scene).length], ["SIGKILL", 1]);
  await scene.exits(3, ["resume"]);
  assert.equal(turns(scene).length, 2);
});

for (const sandbox of ["auto", "off"]) {
  scenario(`with sandbox ${sandbox}, work on disk at a kill is salvaged, and no agent survives`, async (scene) => {
    given(scene, "good; setsid sleep 600 & hang", { workspace: { sandbox } });
    const { child, done } = scene.start(["run", "a goal"]);
    await until(() => scene.exists("hanging", scene.out));
    child.kill("SIGKILL");
    await until(async () => (await scene.state()).status === "interrupted");
    assert.match((await scene.exits(3, ["resume"])).stdout, /salvaged/);
    await done;
    assert.equal(turns(scene).length, 1);
    assert.deepEqual(scene.processes(), []);
  });
}

scenario("a crash resets no budget, and loses no feedback", async (scene) => {
  given(scene, "if [ $reason = start ]; then good; else wrong; fi");
  await scene.exits(3, ["run", "a goal"]);
  await scene.start(["modify", "be brief"], { env: { GATEHOUSE_FAILPOINT: "decision" } }).done;
  await scene.start(["resume"], { env: { GATEHOUSE_FAILPOINT: "ending:2" } }).done;
  await scene.exits(1, ["resume"]);
  assert.deepEqual(turns(scene).map((turn) => turn.split(" ")[1]), ["start", "modify", "repair", "repair"]);
  assert.match(promptOf(scene, "doc", 2), /be brief/);
});

scenario("an abort that a crash cut short is finished by resume", async (scene) => {
  given(scene, "good");
  await scene.exits(3, ["run", "a goal"]);
  await scene.start(["abort"], { env: { GATEHOUSE_FAILPOINT: "decision" } }).done;
  await scene.exits(4, ["resume"]);
  assert.equal(scene.git("branch", "--format=%(refname:short)"), "main");
});

scenario("what a check leaves behind is not committed after a crash either", async (scene) => {
  given(scene, "good", { phases: [documentStep("doc", { checks: ["touch litter"] })] });
  await scene.start(["run", "a goal"], { env: { GATEHOUSE_FAILPOINT: "step:1:before" } }).done;
  await scene.exits(3, ["resume"]);
  assert.equal(scene.git("diff", "--name-only", "main", (await scene.state()).branch), "doc.md");
});
