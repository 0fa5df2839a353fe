import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { documentStep, given, promptOf } from "../support/scripted.ts";

const RUN = ["run", "a goal"];

/** Each sets a scene up, and gives the arguments, the message expected and the folder to run in. */
const CASES = {
  "no repository": (scene) => [RUN, /not in a git repository.*git init/, scene.home],
  "no commit": (scene) => (scene.git("init", "-q", scene.out), [RUN, /no commit yet.*git commit/, scene.out]),
  "a detached HEAD": (scene) => (scene.git("switch", "-q", "--detach"), [RUN, /HEAD is detached.*git switch -c/]),
  "no agent at all": (scene) => (scene.write({ "gatehouse.yaml": "{}" }), [RUN, /No agent is configured/]),
  "broken YAML": (
    scene,
  ) => (scene.write({ "gatehouse.yaml": "phases:\n  - id: [\n" }), [RUN, /gatehouse\.yaml:\d+:\d+: /]),
  "an artifact outside the workspace": (scene) => {
    given(scene, "good", { phases: [documentStep("doc", { artifacts: ["../out.md"] })] });
    return [RUN, /outside the workspace/];
  },
};

/** Mistakes in the command line alone: the arguments, and the message expected. */
const MISUSES = {
  "an empty goal": [["run", " \x1b[0m\n"], /goal is empty/],
  "no goal": [["run"], /goal is empty/],
  "a missing goal file": [["run", "--goal-file", "nowhere.md"], /nowhere\.md does not exist/],
  "two goals": [[...RUN, "--goal-file", "README.md"], /not both/],
  "a missing agent program": [[...RUN, "--agent", "claude"], /claude, is not on PATH.*npm install/],
  "an unknown flag": [[...RUN, "--detatch"], /unknown option '--detatch' .*--detach.*run --help/],
  "an unknown command": [["aprove", "--merge"], /unknown command 'aprove' .*"approve".*gatehouse --help/],
  "another tool's command": [["merge"], /did you mean "approve --merge"/],
  "a goal with no command": [["add CSV export"], /put "run" before it/],
  "a run's id with no flag": [["status", "add-csv"], /unexpected argument 'add-csv'.*--run ID/],
  "a checkpoint's number with no flag": [["approve", "1"], /unexpected argument '1'.*--checkpoint N/],
  "a phase with no flag": [["rewind", "design"], /For example: gatehouse rewind --to design/],
  "an unknown run": [["status", "--run", "nothing"], /no run "nothing"/],
};

async function assertRefused(scene, args, message, cwd) {
  const { stdout, stderr } = await scene.exits(2, args, { cwd });
  assert.match(stderr, message);
  assert.match(stderr, /^gatehouse: .*\n$/);
  assert.deepEqual([stdout, scene.exists("state", scene.dir)], ["", false]);
  assert.equal(scene.git("for-each-ref", "--format=%(refname)"), "refs/heads/main");
}

for (const [what, arrange] of Object.entries(CASES)) {
  scenario(`${what} gets one message and exit 2, with nothing left behind`, async (scene) => {
    given(scene, "good");
    await assertRefused(scene, ...arrange(scene));
  });
}

scenario("a wrong command line gets one message and exit 2, with nothing left behind", async (scene, t) => {
  given(scene, "good");
  for (const [what, misuse] of Object.entries(MISUSES)) await t.step(what, () => assertRefused(scene, ...misuse));
});

scenario("a goal in any script, given from a subfolder, names a run and reaches the agent", async (scene) => {
  scene.commit({ "sub dir/file": "" });
  given(scene, "good");
  await scene.exits(3, ["run", "CSV を追加 🎉 $& {{item}}"], { cwd: `${scene.repo}/sub dir` });
  assert.match((await scene.state()).run_id, /^csv-item-[0-9a-f]{6}$/);
  assert.ok(promptOf(scene, "doc", 1).includes("CSV を追加 🎉 $& {{item}}"));
});
