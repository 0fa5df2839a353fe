import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { filesHolding, needs, RUNTIMES, scenario, until } from "../support/scene.ts";
import { takeTurn } from "./support/take_turn.ts";
import { Sleeper, turnsOf } from "./support/traces.ts";

const WRITE = "echo '# Notes\n\nSome.' > notes.md";
const FINISH = `echo '{"type":"finish","reason":"stop"}'`;

/** A one-step pipeline whose agent is a shell script. */
function given(scene, script, { agent = {}, limits = {}, sandbox = "off" } = {}) {
  const config = {
    agents: { default: { kind: "command", command: ["sh", "-c", script], ...agent } },
    limits: { retries: 0, ...limits },
    workspace: { sandbox },
    phases: [{ id: "notes", prompt: "{{goal}}", artifacts: [{ path: "notes.md" }] }],
  };
  scene.commit({ "gatehouse.yaml": JSON.stringify(config) });
}

/** Starts four processes that each try another way to be overlooked, and waits until they all run. */
function fugitives({ command }) {
  const run = (name) => `sh -c 'trap "" TERM HUP; : >"$0"; exec ${command}' "$OUT/${name}"`;
  return `
    ${run("holds-stdout")} &
    setsid ${run("own-session")} >/dev/null 2>&1 &
    (setsid ${run("orphan")} >/dev/null 2>&1 &)
    env -i PATH="$PATH" ${run("no-environment")} >/dev/null 2>&1 &
    until [ "$(ls "$OUT" | wc -l)" -eq 4 ]; do sleep 0.02; done`;
}

/** Resolves when all four run. Counting them starts `ps`, so it first waits for their files. */
function allRunning(scene, sleeper, run) {
  return until(() => readdirSync(scene.out).length === 4 && sleeper.count() === 4, run.output);
}

/** One turn of a shell script in this process, which is to say under Deno. */
function scriptTurn(scene, script, request) {
  return takeTurn(scene, { command: [join(scene.bin, "sh"), "-c", script] }, request);
}

const HUGE_GOAL = `- 漢字 "$(false)" `.repeat(15_000) + "end";

scenario("an agent that prints its result and hangs has finished, in the binary and under Deno", async (scene) => {
  const sleeper = new Sleeper();
  const script = `${WRITE}; ${FINISH}; exec ${sleeper.command}`;
  given(scene, script);
  const [{ ending }] = await Promise.all([scriptTurn(scene, script), scene.exits(3, ["run", "goal"])]);
  assert.deepEqual([ending.kind, turnsOf(scene)], ["finished", ["start: finished"]]);
  assert.equal(sleeper.count(), 0);
});

scenario("a 300 KB prompt arrives whole, and an agent need not read it (binary)", async (scene) => {
  scene.write({ goal: HUGE_GOAL }, scene.dir);
  given(scene, `if [ "$GATEHOUSE_TURN" = 1 ]; then cat > "$OUT/prompt"; fi; exit 1`, { limits: { retries: 1 } });
  await scene.exits(1, ["run", "--goal-file", "../goal"]);
  assert(scene.read("prompt", scene.out).includes(HUGE_GOAL));
  assert.deepEqual(turnsOf(scene), ["start: cutoff (exit code 1)", "retry: cutoff (exit code 1)"]);
});

scenario("a 300 KB prompt arrives whole, and an agent need not read it (deno)", async (scene) => {
  for (const script of ['cat > "$OUT/prompt"; exit 1', "exit 1"]) {
    const { ending } = await scriptTurn(scene, script, { prompt: HUGE_GOAL });
    assert.deepEqual([ending.kind, ending.cause], ["cutoff", "exit code 1"]);
  }
  assert(scene.read("prompt", scene.out).includes(HUGE_GOAL));
});

for (const [runtime, program] of RUNTIMES) {
  for (const sandbox of ["off", "required"]) {
    const test = (name, body) =>
      scenario(
        `${name}, sandbox ${sandbox}, under ${runtime}`,
        (scene) => body(Object.assign(scene, { program }), new Sleeper()),
        sandbox === "required" ? needs("bwrap") : {},
      );

    test("no child outlives a turn or holds it up", async (scene, sleeper) => {
      given(scene, `${fugitives(sleeper)}; ${WRITE}`, { sandbox });
      await scene.exits(3, ["run", "goal"]);
      assert.deepEqual(turnsOf(scene), ["start: finished"]);
      assert.equal(sleeper.count(), 0);
    });

    test("no child outlives SIGTERM", async (scene, sleeper) => {
      given(scene, `${fugitives(sleeper)}; wait`, { sandbox });
      const run = scene.start(["run", "goal"]);
      await allRunning(scene, sleeper, run);
      process.kill(run.child.pid, "SIGTERM");
      assert.equal((await run.done).code, 130);
      assert.equal(sleeper.count(), 0);
    });
  }
}

scenario("no child outlives a timeout, and output does not put it off (slow)", async (scene) => {
  const sleeper = new Sleeper();
  given(scene, `${fugitives(sleeper)}; while :; do echo busy; sleep 0.1; done`, { limits: { timeout: "2s" } });
  await scene.exits(1, ["run", "goal"]);
  assert.deepEqual(turnsOf(scene), ["start: cutoff (timeout)"]);
  assert.equal(sleeper.count(), 0);
});

scenario("resume first ends what a killed Gatehouse left running", async (scene) => {
  const sleeper = new Sleeper();
  given(scene, `if [ "$GATEHOUSE_TURN" = 1 ]; then ${fugitives(sleeper)}; wait; fi; ${WRITE}`, {
    limits: { retries: 1 },
  });
  const run = scene.start(["run", "goal"]);
  await allRunning(scene, sleeper, run);
  run.child.kill("SIGKILL");
  await run.done;
  assert.equal(sleeper.count(), 4);
  await scene.exits(3, ["resume"]);
  assert.equal(sleeper.count(), 0);
});

scenario("a result that is given only on being ended does not hide the silence", async (scene) => {
  given(scene, `finish() { ${FINISH}; exit; }; trap finish TERM; sleep 600 & wait`, { limits: { idle: "1s" } });
  await scene.exits(1, ["run", "goal"]);
  assert.deepEqual(turnsOf(scene), ["start: cutoff (silence)"]);
});

scenario("prose about errors is only prose", async (scene) => {
  const script = 'echo "HTTP 429: rate limit exceeded"; echo "Error: 401 invalid API key" >&2';
  assert.equal((await scriptTurn(scene, script)).ending.kind, "finished");
});

scenario("a key that the agent prints is never stored or shown, even when it comes in pieces", async (scene) => {
  const script = `echo "out $MINE"; echo "err $MINE" >&2; printf %s "\${MINE%-*}"; sleep 0.3; echo "-\${MINE##*-}"
    printf '{"type":"finish","reason":"fatal","message":"refused %s"}\\n' "$MINE"`;
  given(scene, script, { agent: { api_key_env: "MINE" } });
  const key = "plain-looking-value";
  const { output } = await scene.exits(1, ["run", "goal"], { env: { MINE: key } });
  assert.match(output, /refused \[redacted\]/);
  assert(!output.includes(key));
  assert.deepEqual(filesHolding(scene.env.GATEHOUSE_HOME, key), []);
  assert.notDeepEqual(filesHolding(scene.env.GATEHOUSE_HOME, "err [redacted]"), []);
});
