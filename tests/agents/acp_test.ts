import assert from "node:assert/strict";
import { RUNTIMES, scenario } from "../support/scene.ts";
import { acpProgram, error, result, sentTo, update } from "./support/acp_program.ts";
import { takeTurn } from "./support/take_turn.ts";

const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
const methods = (scene) => sentTo(scene).map(({ method }) => method);
const OPTIONS = ["reject_once", "allow_always", "allow_once"].map((kind) => ({ kind, optionId: kind, name: kind }));

scenario("an ACP turn answers permissions, and tells of words, tools, files and usage", async (scene) => {
  const toolCall = { toolCallId: "a", kind: "edit", title: "Write", locations: [{ path: `${scene.repo}/a.txt` }] };
  const agent = acpProgram(scene, {
    prompt: [{ id: 0, method: "session/request_permission", params: { sessionId: "s1", toolCall, options: OPTIONS } }],
    answered: [
      update("tool_call_update", { toolCallId: "a", status: "completed" }),
      update("tool_call", { toolCallId: "b", kind: "execute", status: "pending", rawInput: { command: "make" } }),
      update("tool_call_update", { toolCallId: "b", status: "completed", rawOutput: { metadata: { exit: 2 } } }),
      say("The key is dummy-"),
      say("key-1234."),
      update("usage_update", { used: 1, size: 2, cost: { amount: 0.25, currency: "USD" } }),
      result({ stopReason: "end_turn", usage: { inputTokens: 10, outputTokens: 5, totalTokens: 45 } }),
    ],
  });
  const turn = await takeTurn(scene, { ...agent, api_key_env: "MINE", env: { MINE: "dummy-key-1234" } });
  assert.deepEqual(turn.ending, { kind: "finished", confirmed: false });
  assert.deepEqual(sentTo(scene).at(-1).result, { outcome: { outcome: "selected", optionId: "allow_once" } });
  assert.deepEqual(turn.activities, [
    { type: "session", id: "s1" },
    { type: "tool", name: "edit", detail: "Write" },
    { type: "file", path: "a.txt" },
    { type: "tool", name: "execute", detail: "make" },
    { type: "exit", name: "execute", detail: "make", code: 2 },
    { type: "usage", input_tokens: 0, output_tokens: 0, cost_usd: 0.25 },
    { type: "text", text: "The key is [redacted]." },
    { type: "usage", input_tokens: 40, output_tokens: 5, cost_usd: null },
  ]);
  assert(!turn.transcript().includes("dummy-"));
});

scenario("an ACP session is reopened without its history being told again, or else is lost", async (scene) => {
  const session = { id: "s1" };
  const loaded = await takeTurn(scene, acpProgram(scene, { load: [say("Old words.\n"), result(null)] }), { session });
  assert.deepEqual([loaded.ending.kind, loaded.activities], ["finished", []]);
  assert.deepEqual(methods(scene), ["initialize", "session/load", "session/prompt"]);

  const lost = await takeTurn(scene, acpProgram(scene, { load: [error(-32603, "No such thing")] }), { session });
  assert.deepEqual(lost.ending, { kind: "cutoff", cause: "lost session", sessionGone: true });

  const forgetful = await takeTurn(scene, acpProgram(scene, { initialize: [result({ protocolVersion: 1 })] }));
  assert.deepEqual([forgetful.ending.kind, forgetful.seen("session")], ["finished", []]);
});

scenario("an ACP program's stop reasons and errors become endings", async (scene) => {
  const endingOf = async (replies) => (await takeTurn(scene, acpProgram(scene, replies))).ending;
  assert.equal((await endingOf({ prompt: [result({ stopReason: "max_tokens" })] })).cause, "length");
  assert.equal((await endingOf({ prompt: [result(null)] })).cause, "no finish reason");
  assert.equal((await endingOf({ prompt: [error(429, "Slow down")] })).kind, "rate-limit");
  assert.equal((await endingOf({ prompt: [error(500, "terminated")] })).cause, "dropped stream");
  assert.match((await endingOf({ new: [error(-32000, "Authentication required")] })).message, /could not sign in/);
  assert.match((await endingOf({ initialize: [result({ protocolVersion: 9 })] })).message, /version 9 of ACP/);

  const crash = await takeTurn(scene, { kind: "acp", command: ["sh", "-c", "echo 'no such flag' >&2; exit 2"] });
  assert.deepEqual([crash.ending.cause, crash.lastWords], ["exit code 2", "no such flag"]);
});

scenario("an ACP program is told its model, and one that it refuses is fatal", async (scene) => {
  const options = [{ group: "local", options: [{ value: "small" }, { value: "large" }] }];
  const opened = [result({ sessionId: "s1", configOptions: [{ id: "m", category: "model", options }] })];
  await takeTurn(scene, { ...acpProgram(scene, { new: opened, set_config_option: [result({})] }), model: "large" });
  assert.deepEqual(sentTo(scene)[2].params, { sessionId: "s1", configId: "m", value: "large" });

  const refusing = acpProgram(scene, { new: opened, set_config_option: [error(-32602, "Invalid params")] });
  const { ending } = await takeTurn(scene, { ...refusing, model: "huge" });
  assert.match(ending.message, /has no model "huge". Choose from: small, large/);
});

scenario("an ACP prompt is cancelled before the program is ended", async (scene) => {
  const agent = acpProgram(scene, { prompt: [say("At work.\n")], cancel: [result({ stopReason: "cancelled" })] });
  const stopper = new AbortController();
  const onActivity = ({ type }) => type === "text" && stopper.abort();
  const { ending } = await takeTurn(scene, agent, { signal: stopper.signal, onActivity });
  assert.deepEqual([ending.kind, methods(scene).at(-1)], ["interrupted", "session/cancel"]);
});

for (const [runtime, program] of RUNTIMES) {
  scenario(`a run with an ACP program ends, whatever odd messages it sends, under ${runtime}`, async (scene) => {
    scene.program = program;
    const odd = [{ id: 99, result: {} }, { id: null }, update("from_the_future"), { method: "_x/y" }, { method: 1 }];
    const agent = acpProgram(scene, {
      prompt: [...odd, { id: "x", method: "fs/read_text_file", params: {} }],
      answered: [result({ stopReason: "end_turn" })],
    });
    agent.command[2] = `echo Done > notes.md\n${agent.command[2]}`;
    const phases = [{ id: "notes", prompt: "{{goal}}", artifacts: ["notes.md"] }];
    scene.commit({ "gatehouse.yaml": JSON.stringify({ agents: { default: agent }, phases }) });
    const { stdout, stderr } = await scene.exits(3, ["run", "goal"]);
    assert.match(stdout, /Medium.*could not be confirmed/);
    assert.doesNotMatch(stderr, /Invalid message|unknown request|Error handling/);
    assert.equal(sentTo(scene).at(-1).error.code, -32601);
  });
}
