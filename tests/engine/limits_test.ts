import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { scenario, until } from "../support/scene.ts";
import { agent, documentStep, given, panelText, promptOf, reconfigure, turns } from "../support/scripted.ts";

const limited = (seconds) => `finish rate-limit ',"retry_after":${seconds}'`;
const twoSteps = [{ id: "both", steps: [documentStep("a"), documentStep("b")] }];

scenario("a rate limit is waited out as the provider asks, and spends no retry", async (scene) => {
  given(scene, `if [ $turn = 1 ]; then ${limited(1.2)}; else good; fi`, { limits: { retries: 0 } });
  await scene.exits(3, ["run", "a goal"]);
  const events = await scene.events();
  const wait = events.find(({ type }) => type === "wait");
  assert.ok(events.findLast(({ type }) => type === "turn").at >= wait.until);
  assert.deepEqual(turns(scene), ["doc start -", "doc start doc-1"]);
});

scenario("a rate limit after valid files ends the step", async (scene) => {
  given(scene, `good; ${limited(3600)}`);
  await scene.exits(3, ["run", "a goal"]);
  assert.equal(turns(scene).length, 1);
});

scenario("a rate limit that outlasts limits.wait fails the run without waiting", async (scene) => {
  given(scene, limited(3600), { limits: { wait: "10m" } });
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /outlasts limits\.wait/);
});

scenario("a wait can be stopped, and resume asks again at once", async (scene) => {
  given(scene, `if [ $turn = 1 ]; then ${limited(3600)}; else good; fi`);
  const { done, output } = scene.start(["run", "a goal"]);
  await until(() => output().includes("waiting 1h"));
  await scene.exits(0, ["stop"]);
  assert.equal((await done).code, 130);
  await scene.exits(3, ["resume"]);
});

scenario("a rate limit moves to the fallback, which starts its own session with the whole task", async (scene) => {
  const agents = {
    default: { ...agent(scene, limited(3600), "first"), fallback: "spare" },
    spare: agent(scene, "good", "spare"),
  };
  given(scene, "", { agents });
  await scene.exits(3, ["run", "a goal"]);
  assert.deepEqual(turns(scene), ["doc start -", "doc start -"]);
  assert.match(promptOf(scene, "doc", 2), /a goal/);
});

scenario("limits.cost_usd stops the run before the next turn, and a higher one lets it resume", async (scene) => {
  given(scene, `spend 10 ',"cost_usd":0.5'; good`, { phases: twoSteps, limits: { cost_usd: 0.5 } });
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /has cost \$0\.5, and limits\.cost_usd is 0\.5/);
  await scene.exits(1, ["resume"]);
  assert.deepEqual(turns(scene), ["a start -"]);
  reconfigure(scene, { limits: { cost_usd: 5 } });
  await scene.exits(3, ["resume"]);
  assert.deepEqual(turns(scene), ["a start -", "b start -"]);
  assert.equal((await scene.state()).usage.cost_usd, 1);
});

scenario("limits.tokens stops a turn that reports usage as it goes", async (scene) => {
  given(scene, "spend 600; spend 600; hang", { limits: { tokens: 1000 } });
  assert.match((await scene.exits(1, ["run", "a goal"])).stdout, /has used 1200 tokens, and limits\.tokens is 1000/);
  assert.equal(turns(scene).length, 1);
});

scenario("a cost that nobody reported is unknown, and never $0", async (scene) => {
  given(scene, "spend 1500; good");
  await scene.exits(3, ["run", "--skip-all", "a goal"]);
  const state = await scene.state();
  assert.equal(state.usage.cost_usd, null);
  assert.match(panelText(state), /1\.5k tokens, cost unknown/);
});

scenario("keys reach neither the state, the plan, the journal nor a transcript", async (scene) => {
  const script = 'echo "keys: $MY_KEY $OTHER_TOKEN $MISTRAL"; good';
  const keyed = { ...agent(scene, script), api_key_env: "MY_KEY", env: { OTHER_TOKEN: "tok-written-down" } };
  const phases = [documentStep("doc", { checks: ['echo "$MY_KEY"; false'] })];
  const other = { ...agent(scene, script), api_key_env: "MISTRAL" };
  given(scene, script, { agents: { default: keyed, other }, phases, workspace: { env: ["MY_KEY", "MISTRAL"] } });
  const env = { MY_KEY: "sk-from-the-shell", MISTRAL: "of-another-agent" };
  const { output } = await scene.exits(1, ["run", "a goal"], { env });
  assert.match(output, /keys:( \[redacted\]){3}/);
  assert.deepEqual(
    scene.filesHolding(/sk-from-the-shell|tok-written-down|of-another-agent/, (await scene.state()).run_dir),
    [],
  );
});

const FAKETIME = globSync("/usr/lib/*/faketime/libfaketimeMT.so.1")[0];

scenario("the wait for a rate limit ends on time though the clock is set back meanwhile", async (scene) => {
  given(scene, `if [ $turn = 1 ]; then finish rate-limit ',"retry_after":2'; else good; fi`);
  scene.write({ clock: "+0" }, scene.out);
  const clock = { LD_PRELOAD: FAKETIME, FAKETIME_TIMESTAMP_FILE: `${scene.out}/clock`, FAKETIME_NO_CACHE: "1" };
  const run = scene.start(["run", "--json", "a goal"], { env: { ...clock, FAKETIME_DONT_FAKE_MONOTONIC: "1" } });
  await until(() => run.output().includes('"type":"wait"'));
  scene.write({ clock: "-1d" }, scene.out);
  await until(() => run.output().includes('"status":"waiting"'));
  const times = (await run.done).stdout.trim().split("\n").map((line) => JSON.parse(line).at);
  assert.ok(times.at(-1) < times[0], "the clock was not set back");
}, { ignore: !FAKETIME && !process.env.TEST_EVERYTHING });
