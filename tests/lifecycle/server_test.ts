import assert from "node:assert/strict";
import { BINARY, RUNTIMES, scenario, until } from "../support/scene.ts";
import { documentStep, given, reconfigure, turns } from "../support/scripted.ts";

const GATED = 'echo at work; touch "$OUT/started"; until [ -f "$OUT/go" ]; do sleep 0.02; done; good';
const lines = (text) => text.trim().split("\n").map((line) => JSON.parse(line));
const resting = (scene, ...args) => until(async () => (await scene.state(...args)).status !== "running");

for (const [runtime, program] of RUNTIMES) {
  scenario(
    `under ${runtime}, a detached run is followed by logs -f, and approved from another shell`,
    async (scene) => {
      given(scene, GATED);
      scene.program = program;
      const [{ run_id }] = lines((await scene.exits(0, ["run", "--detach", "--json", "a goal"])).stdout);
      scene.program = BINARY;
      assert.equal((await scene.state()).status, "running");
      const follower = scene.start(["logs", "-f"]);
      await until(() => follower.output().includes("at work"));
      await scene.exits(2, ["approve"]);
      scene.write({ go: "" }, scene.out);
      assert.match((await follower.done).stdout, /waiting at checkpoint 1\n$/);
      assert.deepEqual((await scene.state()).waiting.choices, ["approve", "modify", "skip", "abort"]);

      await scene.exits(0, ["approve", "--detach", "--run", run_id], { cwd: scene.home });
      assert.match((await scene.exits(3, ["attach"])).stdout, /CHECKPOINT 2 — Delivery/);
    },
  );
}

for (const sandbox of ["auto", "off"]) {
  const ways = {
    stop: (scene) => scene.exits(0, ["stop"]),
    SIGTERM: (_, child) => process.kill(child.pid, "SIGTERM"),
    SIGINT: (_, child) => process.kill(child.pid, "SIGINT"),
  };
  for (const [way, end] of Object.entries(ways)) {
    scenario(`with sandbox ${sandbox}, ${way} leaves no process, and a run that resumes`, async (scene) => {
      const script = "if [ $turn = 1 ]; then (setsid sleep 600 > /dev/null 2>&1 &); hang; else good; fi";
      given(scene, script, { workspace: { sandbox }, limits: { retries: 0 } });
      const { child, done } = scene.start(["run", "a goal"]);
      await until(() => scene.exists("hanging", scene.out));
      await end(scene, child);
      assert.equal((await done).code, 130);
      assert.deepEqual([scene.processes(), (await scene.state()).status], [[], "interrupted"]);
      await scene.exits(3, ["resume"]);
      assert.deepEqual(turns(scene), ["doc start -", "doc retry doc-1"]);
    });
  }
}

scenario("a foreground run outlives a hang-up and a reader that has gone", async (scene) => {
  given(scene, GATED);
  const { child, done } = scene.start(["run", "a goal"]);
  await until(() => scene.exists("started", scene.out));
  child.stdout.destroy();
  process.kill(child.pid, "SIGHUP");
  scene.write({ go: "" }, scene.out);
  assert.equal((await done).code, 3);
});

scenario("--json prints the journal's events, and nothing else", async (scene) => {
  given(scene, "if [ $reason = start ]; then wrong; cutoff; else good; fi");
  const events = lines((await scene.exits(3, ["run", "--json", "a goal"])).stdout);
  assert.deepEqual(events, await scene.events());
  assert.deepEqual(events.filter(({ type }) => type !== "notice").map(({ type }) => type), [
    ...["status", "phase", "step", "turn", "ending", "validation", "turn", "ending", "validation", "step", "status"],
  ]);
  assert.deepEqual([events.at(-1).status, events.at(-1).checkpoint], ["waiting", 1]);
});

scenario("notify hears of waiting, failing and delivery", async (scene) => {
  given(scene, '[ -f "$OUT/go" ] && good', { notify: ["sh", "-c", 'cat >> "$OUT/news"'], limits: { retries: 0 } });
  await scene.exits(1, ["run", "--skip-all", "a goal"]);
  scene.write({ go: "" }, scene.out);
  await scene.exits(3, ["resume"]);
  await scene.exits(0, ["approve", "--merge"]);
  const news = lines(scene.read("news", scene.out));
  assert.deepEqual(news.map(({ event, goal }) => `${event} ${goal}`), [
    "failed a goal",
    "waiting a goal",
    "delivered a goal",
  ]);
});

scenario("a notifier that is missing or hangs never harms the run (slow)", async (scene) => {
  given(scene, "good", { notify: ["no-such-notifier"] });
  assert.match((await scene.exits(3, ["run", "a goal"])).stdout, /The notifier, no-such-notifier, failed/);

  given(scene, "good", {
    notify: '[ -f "$OUT/pid" ] || { echo $$ > "$OUT/new"; mv "$OUT/new" "$OUT/pid"; exec sleep 600; }',
  });
  await scene.exits(0, ["approve", "--detach"]);
  await until(() => scene.exists("pid", scene.out));
  await scene.exits(4, ["reject"]);
  await until(() => scene.processes().length === 0);
});

scenario("with several unfinished runs a command lists them, and clean spares them unless told", async (scene) => {
  given(scene, "good");
  assert.match((await scene.exits(2, ["status"])).stderr, /no runs/);
  await scene.exits(3, ["run", "first"]);
  await scene.exits(4, ["abort"]);
  await scene.exits(3, ["run", "second"]);
  await scene.exits(0, ["run", "--detach", "third"]);
  await resting(scene, "--run", "third");
  assert.match((await scene.exits(2, ["approve"])).stderr, /third-\w+ +waiting[^]*second-\w+ +waiting/);
  assert.match((await scene.exits(0, ["runs"])).stdout, /third[^]*second[^]*first/);

  const goals = async () => JSON.parse((await scene.exits(0, ["runs", "--json"])).stdout).map(({ goal }) => goal);
  await scene.exits(0, ["clean"]);
  assert.deepEqual(await goals(), ["third", "second"]);
  assert.match((await scene.exits(2, ["clean", "second"])).stderr, /give its whole id/);
  await scene.exits(0, ["clean", (await scene.state("--run", "second")).run_id]);
  assert.deepEqual(await goals(), ["third"]);
  assert.doesNotMatch(scene.git("for-each-ref") + scene.git("worktree", "list"), /second/);
});

scenario("diff shows a phase, the run, a failed step's files, and what was merged", async (scene) => {
  const script = "put .gatehouse/own.md x; if [ $step = two ] && [ $turn = 1 ]; then wrong; else good; fi";
  given(scene, script, { phases: [documentStep("one"), documentStep("two")], limits: { repairs: 0 } });
  const files = async (...args) => (await scene.exits(0, ["diff", ...args])).stdout.match(/(?<=^\+\+\+ b\/).*/gm);
  await scene.exits(3, ["run", "a goal"]);
  await scene.exits(1, ["approve"]);
  assert.deepEqual(await files("--phase"), ["two.md"]);
  assert.deepEqual(await files(), [".gatehouse/own.md", "one.md", "two.md"]);
  reconfigure(scene, { limits: {} });
  await scene.exits(3, ["resume"]);
  await scene.exits(3, ["approve"]);
  assert.deepEqual(await files(), ["one.md", "two.md"]);
  await scene.exits(0, ["approve", "--merge"]);
  assert.deepEqual(await files(), ["one.md", "two.md"]);
  assert.match((await scene.exits(0, ["diff", "--stat"])).stdout, /2 files changed/);
});

scenario("Ctrl-C while git is at work interrupts the run, and does not fail it", async (scene) => {
  // A filter is git's child, and here ends git as the signal to its process group would.
  scene.git("config", "filter.stop.clean", "kill -INT $PPID");
  scene.commit({ ".gitattributes": "doc.md filter=stop\n" });
  given(scene, "good");
  await scene.exits(130, ["run", "a goal"]);
  scene.git("config", "--unset", "filter.stop.clean");
  await scene.exits(3, ["resume"]);
});

scenario("the commit that clean names holds a failed step's files", async (scene) => {
  given(scene, "wrong", { limits: { repairs: 0 } });
  await scene.exits(1, ["run", "a goal"]);
  const [commit] = /[0-9a-f]{40}/.exec((await scene.exits(0, ["clean", (await scene.state()).run_id])).stdout);
  assert.match(scene.git("show", `${commit}:doc.md`), /## Scope/);
});
