// When Gatehouse goes on waiting for an agent, and when it does not.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scenario, until } from "../support/scene.ts";
import { takeTurn } from "./support/take_turn.ts";
import { turnsOf } from "./support/traces.ts";

const say = (...events) => events.map((event) => `echo '${JSON.stringify(event).replaceAll("'", "")}'\n`).join("");
const shell = (kind, script) => ({ kind, command: ["sh", "-c", script] });
const FINISHED = { kind: "finished", confirmed: true };
const INIT = { type: "system", subtype: "init", session_id: "s" };
const RESULT = { type: "result", is_error: false, terminal_reason: "completed" };
const tasks = (...types) => ({
  type: "system",
  subtype: "background_tasks_changed",
  tasks: types.map((task_type) => ({ task_type })),
});

/** Starts a run whose agent talks until the file `enough` appears, and resolves when the agent has begun. */
async function talkingRun(scene, limits, options) {
  const script = `touch "$OUT/talking"; until [ -e "$OUT/enough" ]; do echo tick; sleep 0.05; done; echo all > a.md`;
  const phases = [{ id: "notes", prompt: "{{goal}}", artifacts: ["a.md"] }];
  const config = { agents: { default: shell("command", script) }, limits: { retries: 0, ...limits }, phases };
  scene.commit({ "gatehouse.yaml": JSON.stringify(config) });
  const run = scene.start(["run", "goal"], options);
  await until(() => scene.exists("talking", scene.out), run.output);
  return run;
}

scenario("the time for which Gatehouse is paused counts towards no limit", async (scene) => {
  const run = await talkingRun(scene, { idle: "2s", timeout: "3s" });
  process.kill(run.child.pid, "SIGSTOP");
  await sleep(3200);
  process.kill(run.child.pid, "SIGCONT");
  await sleep(100);
  scene.write({ enough: "" }, scene.out);
  assert.equal((await run.done).code, 3);
  assert.deepEqual(turnsOf(scene), ["start: finished"]);
});

scenario("a clock that is set back does not put off a timeout", async (scene) => {
  const clock = `const { existsSync, writeFileSync } = require("node:fs"), now = Date.now;
    writeFileSync(process.env.OUT + "/loaded", "");
    Date.now = () => now() - (existsSync(process.env.OUT + "/talking") ? 3_600_000 : 0);`;
  scene.write({ "clock.cjs": clock }, scene.dir);
  const env = { BUN_OPTIONS: `--preload ${join(scene.dir, "clock.cjs")}` };
  const run = await talkingRun(scene, { timeout: "1s" }, { env });
  assert(scene.exists("loaded", scene.out));
  assert.equal((await run.done).code, 1);
  assert.deepEqual(turnsOf(scene), ["start: cutoff (timeout)"]);
});

scenario("a running tool is not silence, but the quiet after it is, and the timeout still holds", async (scene) => {
  const item = { id: "i", type: "command_execution", command: "make test" };
  const [start, end] = [say({ type: "item.started", item }), say({ type: "item.completed", item })];
  const endingOf = async (script, limits) =>
    (await takeTurn(scene, shell("codex", script), { idleMs: 1000, ...limits })).ending;
  assert.deepEqual(
    await Promise.all([
      endingOf(`${start} sleep 1.6; ${end} ${say({ type: "turn.completed" })}`),
      endingOf(`${start} ${end} sleep 600`),
      endingOf(`${start} sleep 600`, { timeoutMs: 1600 }),
    ]),
    [FINISHED, { kind: "cutoff", cause: "silence" }, { kind: "cutoff", cause: "timeout" }],
  );
});

scenario("Claude Code's result is not the end while a background task is pending", async (scene) => {
  const goesOn = (type) => `${say(INIT, tasks(type), RESULT)} sleep 3.6; touch ${type}; ${say(tasks(), INIT, RESULT)}`;
  const hangs = (type) => `${say(INIT, tasks(type), RESULT)} sleep 600`;
  const turns = await Promise.all([
    takeTurn(scene, shell("claude", goesOn("local_agent"))),
    takeTurn(scene, shell("claude", goesOn("local_bash"))),
    takeTurn(scene, shell("claude", hangs("local_agent")), { idleMs: 2000 }),
    takeTurn(scene, shell("claude", hangs("local_bash")), { idleMs: 2000 }),
  ]);
  assert(scene.exists("local_agent") && scene.exists("local_bash"));
  // A server that was left running does not spoil the result, and a subagent that never ends does.
  assert.deepEqual(turns.map(({ ending }) => ending.cause ?? ending.kind), [
    "finished",
    "finished",
    "silence",
    "finished",
  ]);
});

scenario("Claude Code's limit lasts until its reset, and only if `status` says that it was reached", async (scene) => {
  const resetsAt = Math.floor(Date.now() / 1000) + 3 * 86_400;
  const limited = { type: "result", is_error: true, result: "You've hit your weekly limit", api_error_status: 429 };
  const endingOf = async (limit, last) => {
    const event = { type: "rate_limit_event", rate_limit_info: { ...limit, resetsAt } };
    return (await takeTurn(scene, shell("claude", say(INIT, event, last)))).ending;
  };
  const { retryAfterMs } = await endingOf({ status: "rejected" }, limited);
  assert.equal(Math.round(retryAfterMs / 3_600_000), 72);
  assert.deepEqual(await endingOf({ status: "allowed", overageStatus: "rejected" }, limited), { kind: "rate-limit" });
  assert.deepEqual(await endingOf({ status: "rejected", overageStatus: "allowed" }, RESULT), FINISHED);
});

scenario("an overflow is fatal on a session's first request, and a cutoff on any later one", async (scene) => {
  const failed = { type: "turn.failed", error: { message: "Codex ran out of room in the context window." } };
  const reply = { type: "item.completed", item: { type: "agent_message", text: "First I will" } };
  const endingOf = async (events, settings, request) =>
    (await takeTurn(scene, { ...shell("codex", say(...events)), ...settings }, request)).ending;
  assert.match((await endingOf([failed], { base_url: "http://127.0.0.1:1" })).message, /Set the agent's `context`/);
  assert.match((await endingOf([failed], { context: 32768 })).message, /really holds 32768 tokens/);
  assert.equal((await endingOf([reply, failed])).cause, "context overflow");
  assert.equal((await endingOf([failed], {}, { session: { id: "t" } })).cause, "context overflow");
});

scenario("opencode's retries are judged as they happen, and its subagents are counted", async (scene) => {
  const retry = (message, wait) => ({ type: "retry", attempt: 1, message, wait });
  const turnOf = (...events) => takeTurn(scene, shell("opencode", say(...events)));
  const hour = await takeTurn(scene, shell("opencode", `${say(retry("Slow down", 3_600_000))} sleep 600`));
  assert.deepEqual([hour.ending.kind, hour.ending.retryAfterMs], ["rate-limit", 3_600_000]);
  assert.deepEqual((await turnOf(retry("Loading model", 2100))).ending, { kind: "rate-limit", cause: "model loading" });
  assert.equal((await turnOf(retry("Unable to connect", 2100))).ending.cause, "no connection to the model");

  const message = "You exceeded your current quota, please check your plan and billing details.";
  const data = { message, statusCode: 429, responseBody: '{"error":{"code":"insufficient_quota"}}' };
  assert.match((await turnOf(retry(message, 2100), { type: "error", error: { data } })).ending.message, /no credit/);

  const part = { type: "step-finish", reason: "stop", tokens: { input: 7, output: 3 } };
  const { ending, seen } = await turnOf({ type: "subagent", part });
  assert.deepEqual(seen("usage"), [{ type: "usage", input_tokens: 7, output_tokens: 3, cost_usd: null }]);
  assert.equal(ending.kind, "cutoff", "a subagent's last reply is not the turn's");
});

scenario("a turn that repeats its calls and their results is cut off, but not one that gets on", async (scene) => {
  const call = (command, aggregated_output) =>
    ["item.started", "item.completed"].map((type) =>
      JSON.stringify({ type, item: { id: "i", type: "command_execution", command, aggregated_output, exit_code: 0 } }) +
      "\n"
    ).join("");
  const endingOf = async (name, nth) => {
    scene.write({ [name]: Array.from({ length: 200 }, (_, index) => nth(index)).join("") }, scene.out);
    return (await takeTurn(scene, shell("codex", `cat ${join(scene.out, name)}; ${say({ type: "turn.completed" })}`)))
      .ending;
  };
  const stuck = { kind: "cutoff", cause: "the same tool call over and over" };
  assert.deepEqual(await endingOf("same", () => call("ls", "a.md")), stuck);
  assert.deepEqual(await endingOf("two", (index) => call(index % 2 ? "ls" : "pwd", "")), stuck);
  assert.deepEqual(await endingOf("polling", (index) => call("tail log", `${index}%`)), FINISHED);
  assert.deepEqual(await endingOf("editing", (index) => call(`edit ${index}`, "") + call("make", "failed")), FINISHED);
});
