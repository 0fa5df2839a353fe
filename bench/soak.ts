// Kills Full runs at random moments, then runs many at once. Any loss, doubling or survivor ends it with an error.
// `soak.ts [KILLS [RUNS [SEED]]]`
import assert from "node:assert/strict";
import { assertSameResult, givenEventfulRun, nextCommand, onlyRun, Witness } from "../tests/support/crashes.ts";
import { Scene, until } from "../tests/support/scene.ts";
import { documentStep, given, turns } from "../tests/support/scripted.ts";

const [KILLS = 500, RUNS = 50, SEED = 1] = process.argv.slice(2).map(Number);
/** About as long as the longest command takes, so that every moment of every command can be hit. */
const LONGEST_DELAY_MS = 900;

let seed = SEED;
const random = (): number => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;

/** Takes one run to its end under fire, and returns the number of kills that hit. */
async function underFire(sandbox: string): Promise<number> {
  const scene = new Scene();
  givenEventfulRun(scene, { workspace: { sandbox } });
  const witness = new Witness();
  let kills = 0, state;
  for (let command; (command = nextCommand(state));) {
    const { child, done } = scene.start(command);
    const timer = setTimeout(() => child.kill("SIGKILL"), random() * LONGEST_DELAY_MS);
    await new Promise((resolve) => child.on("exit", resolve));
    clearTimeout(timer);
    if ((await done).signal === "SIGKILL") kills++;
    witness.saw(state = await onlyRun(scene));
  }
  assertSameResult(scene, state);
  await scene.dispose();
  return kills;
}

async function manyAtOnce(): Promise<number> {
  const scene = new Scene();
  const gate = `touch "$OUT/at-$GATEHOUSE_GOAL"; until [ -f "$OUT/go" ]; do sleep 0.5; done`;
  given(scene, `${gate}; good "out/$GATEHOUSE_GOAL.md"`, {
    phases: [documentStep("doc", { artifacts: ["out/*.md"] })],
  });
  const goals = Array.from({ length: RUNS }, (_, index) => `run${index}`);
  let approvals = 0;
  const all = Promise.all(goals.map(async (goal) => {
    const { stdout } = await scene.exits(3, ["run", "--json", "--skip-all", goal]);
    const args = ["approve", "--merge", "--run", JSON.parse(stdout.split("\n")[0]).run_id];
    for (let result; approvals++, (result = await scene.start(args).done).code !== 0;) {
      assert.match(result.output, /main has moved/);
    }
  }));
  await until(() => goals.every((goal) => scene.exists(`at-${goal}`, scene.out)), "every agent to be at work", 600_000);
  scene.write({ go: "" }, scene.out);
  await all;
  assert.deepEqual(scene.git("log", `-${RUNS}`, "--format=%s").split("\n").sort(), goals.sort());
  assert.deepEqual([scene.git("ls-files", "out").split("\n").length, turns(scene).length], [RUNS, RUNS]);
  assert.deepEqual([scene.git("status", "--porcelain"), scene.git("branch"), scene.processes()], ["", "* main", []]);
  assert.equal(scene.git("worktree", "list").split("\n").length, 1);
  scene.git("fsck", "--strict");
  await scene.dispose();
  return approvals;
}

let kills = 0, runs = 0;
while (kills < KILLS) kills += await underFire(runs++ % 2 === 0 ? "auto" : "off");
console.log(`${kills} kills at random moments over ${runs} Full runs: each reached the same result, and landed once.`);
const approvals = await manyAtOnce();
console.log(
  `${RUNS} simultaneous runs landed on one branch, each once, after ${approvals} approvals. Nothing is left running.`,
);
