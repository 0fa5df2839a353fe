import assert from "node:assert/strict";
import { turnsOf } from "../agents/support/traces.ts";
import { GOAL, realScenario, RIGHT, write, WRONG } from "./stage.ts";

realScenario(
  "opencode",
  "cut off with wrong headings, repaired, approved and merged",
  async ({ scene, model, configure }) => {
    configure();
    model.play([write(WRONG), { text: "Next I will", end: "length" }, write(RIGHT), { text: "Mended." }]);

    const { output } = await scene.exits(3, ["run", GOAL]);
    assert.deepEqual(await turnsOf(scene), ["start: cutoff (length)", "repair: finished"]);
    assert.match(output, /CHECKPOINT 1[^]*Medium.*salvaged.*1 repair/);

    const [, prompt, call, result, cut, repair] = model.requests[2].body.messages;
    assert(JSON.stringify(prompt.content).includes(GOAL));
    assert.equal(JSON.parse(call.tool_calls[0].function.arguments).content, WRONG);
    assert.deepEqual([result.role, cut.content, repair.role], ["tool", "Next I will", "user"]);
    assert.match(JSON.stringify(repair.content), /threats\.md:1.*Scope.*threats\.md:5.*Attacker model/);
    assert(!JSON.stringify(repair.content).includes(GOAL), "the repair names only the findings");

    await scene.exits(3, ["approve"]);
    assert(!scene.exists("threats.md"));
    await scene.exits(0, ["approve", "--merge"]);
    assert.equal(scene.git("show", "main:threats.md"), RIGHT.trimEnd());
    assert.equal(scene.git("status", "--short"), "");
  },
);

realScenario(
  "opencode",
  "its endless loop on a missing finish reason is ended",
  async ({ scene, model, configure }) => {
    configure();
    model.play([write(RIGHT), { text: "Next I will", end: "eof" }]);
    await scene.exits(3, ["run", GOAL]);
    assert.deepEqual(await turnsOf(scene), ["start: cutoff (no finish reason, five times in a row)"]);
  },
);

realScenario(
  "opencode",
  "a rate limit is waited out, for as long as Retry-After asks",
  async ({ scene, model, configure }) => {
    configure();
    // It asks six times before it gives up and reports the header.
    model.play([...Array(5).fill({ status: 429, retryAfter: "0" }), { status: 429, retryAfter: 12 }, write(RIGHT), {
      text: "Done.",
    }]);
    await scene.exits(3, ["run", GOAL]);
    const events = await scene.events();
    const wait = events.find(({ type }) => type === "wait");
    assert(Math.abs(Date.parse(wait.until) - Date.parse(wait.at) - 12_000) <= 2000, JSON.stringify(wait));
    assert(Date.parse(events.findLast(({ type }) => type === "turn").at) >= Date.parse(wait.until) - 1000);
    assert.equal((await scene.state()).usage.retries, 0);
  },
);
