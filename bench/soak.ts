// Kills runs at random moments, cuts their power, and then runs many at once. Any loss, doubling or survivor ends it
// with an error. Cutting the power needs root. `soak.ts [KILLS [RUNS [SEED [CUTS]]]]`
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as crashes from "../tests/support/crashes.ts";
import { Disk, MOUNTS } from "../tests/support/disk.ts";
import { Scene, until } from "../tests/support/scene.ts";
import { documentStep, given, turns } from "../tests/support/scripted.ts";

const [KILLS = 500, RUNS = 50, SEED = 1, CUTS = 100] = process.argv.slice(2).map(Number);
/** About as long as the longest command takes, so that every moment of every command can be hit. */
const LONGEST_DELAY_MS = 900;

let seed = SEED;
const random = (): number => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;

/** Takes one run to its end under fire, and returns the number of kills that hit. */
async function underFire(sandbox: string, looping: boolean): Promise<number> {
  const scene = new Scene();
  (looping ? crashes.givenLoopingRun : crashes.givenEventfulRun)(scene, { workspace: { sandbox } });
  const witness = new crashes.Witness();
  let kills = 0, state;
  for (let command; (command = crashes.nextCommand(state));) {
    const { child, done } = scene.start(command);
    const timer = setTimeout(() => child.kill("SIGKILL"), random() * LONGEST_DELAY_MS);
    await new Promise((resolve) => child.on("exit", resolve));
    clearTimeout(timer);
    if ((await done).signal === "SIGKILL") kills++;
    state = await crashes.onlyRun(scene);
    if (!looping) witness.saw(state);
  }
  (looping ? crashes.assertLooped : crashes.assertSameResult)(scene, state);
  await scene.dispose();
  return kills;
}

/** Takes one run to its end, cutting the power during or after every command, and returns the number of cuts. */
async function withPowerCuts(looping: boolean): Promise<number> {
  const disk = new Disk();
  const { scene } = disk;
  // A turn whose files a cut has emptied costs a repair, or a cycle of hardening.
  (looping ? crashes.givenLoopingRun : crashes.givenEventfulRun)(scene, { limits: { repairs: 9, hardening: 9 } });
  disk.sync();
  let cuts = 0;
  for (let command, state; (command = crashes.nextCommand(state)); state = await crashes.onlyRun(scene)) {
    const { done } = scene.start(command[0] === "resume" ? [...command, "--restore"] : command);
    // Every tenth command may finish: after a cut in a landing, `resume` waits five seconds for git's locks.
    await (cuts % 10 === 9 ? done : Promise.race([done, sleep(random() * LONGEST_DELAY_MS)]));
    await disk.cutPower();
    cuts++;
    const { code, output } = await done;
    assert.ok([null, 0, 3].includes(code), output);
    scene.git("fsck", "--strict");
  }
  if (looping) crashes.assertLooped(scene);
  else {
    assert.deepEqual(
      [scene.git("rev-list", "--count", "main"), scene.git("show", "--name-only", "--format=", "main")],
      ["3", "calc.sh\nopen.sh"],
    );
    assert.deepEqual([scene.read("calc.sh"), scene.read("open.sh").includes("ok - adds")], [
      scene.read("calc-right", scene.out),
      true,
    ]);
    crashes.assertNothingLeft(scene);
  }
  await disk.dispose();
  return cuts;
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
for (; kills < KILLS; runs++) kills += await underFire(runs % 2 === 0 ? "auto" : "off", runs % 4 > 1);
console.log(`${kills} kills at random moments over ${runs} runs: each reached the same result, and landed once.`);
let cuts = 0;
if (MOUNTS.ignore && CUTS > 0) throw new Error("Cutting the power needs root and a loop device.");
for (runs = 0; cuts < CUTS; runs++) cuts += await withPowerCuts(runs % 2 === 1);
console.log(
  `${cuts} power cuts over ${runs} runs: git fsck was clean after each, and each run landed the same tree once.`,
);
const approvals = await manyAtOnce();
console.log(
  `${RUNS} simultaneous runs landed on one branch, each once, after ${approvals} approvals. Nothing is left running.`,
);
