// What only one of the programs does.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import { turnsOf } from "../agents/support/traces.ts";
import { inOrder } from "../support/model_server.ts";
import { filesHolding } from "../support/scene.ts";
import { TOKENS } from "../support/wire_formats.ts";
import { KEY } from "./programs.ts";
import { GOAL, realScenario, RIGHT, write } from "./stage.ts";

const RUN = ["run", GOAL];
const DONE = { text: "Done." };

/** A script in which the agent hands the work to a subagent, through this tool. */
function delegating(tool, subagent_type) {
  const main = inOrder([{ tool, input: { description: "Write it", prompt: "Write the file.", subagent_type } }, DONE]);
  const subagent = inOrder([{ shell: "sleep 4" }, write(RIGHT), DONE]);
  return ({ text }) => text.includes(GOAL) ? main() : subagent();
}

for (const [kind, tool, type] of [["opencode", "task", "general"], ["claude", "Agent", "general-purpose"]]) {
  realScenario(kind, "a subagent is waited for, and its tokens are counted", async ({ scene, model, configure }) => {
    configure();
    model.play(delegating(tool, type));
    await scene.exits(3, RUN);
    assert.deepEqual(await turnsOf(scene), ["start: finished"]);
    assert.equal((await scene.state()).usage.input_tokens, model.requests.length * TOKENS.input);
  });
}

realScenario("opencode", "without `context`, the first overflow names it", async (stage) => {
  const { scene, agentWith, configure } = stage;
  configure({ agents: { default: agentWith({ context: undefined }) } });
  assert.match((await scene.exits(0, ["doctor"])).stdout, /^warn +agent default .*\n.*Set `context`/m);
  assert.match((await scene.exits(1, RUN)).output, /Set the agent's `context`/);
  assert.deepEqual(await turnsOf(scene), ["start: fatal"]);
});

realScenario("opencode", "no credit is told from a rate limit by its code", async ({ scene, model, configure }) => {
  configure();
  const message = "You exceeded your current quota, please check your plan and billing details.";
  model.play([{ status: 429, code: "insufficient_quota", message, retryAfter: "0" }]);
  assert.match((await scene.exits(1, RUN)).output, /has no credit/);
});

realScenario("opencode", "with its own provider, it starts though npm never answers", async (stage) => {
  const { scene, model, configure } = stage;
  const registry = createServer((socket) => socket.on("error", () => {}).resume());
  await new Promise((resolve) => registry.listen(0, "127.0.0.1", resolve));
  const provider = { npm: "@ai-sdk/openai-compatible", options: { baseURL: model.url }, models: { scripted: {} } };
  const env = {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { mine: provider } }),
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    npm_config_registry: `http://127.0.0.1:${registry.address().port}/`,
  };
  configure({
    agents: { default: { kind: "opencode", model: "mine/scripted", context: 32_768, env } },
    limits: { idle: "60s", retries: 0 },
  });
  model.play([{ shell: 'echo "retries=${npm_config_fetch_retries:-usual}"' }, write(RIGHT), DONE]);
  await scene.exits(3, RUN).finally(() => registry.close());
  assert(model.requests[1].text.includes("retries=usual"));
});

realScenario("claude", "a sealer uses a Console sign-in", async ({ scene, model, configure }) => {
  delete scene.env.MODEL_KEY;
  scene.write({ ".claude.json": JSON.stringify({ primaryApiKey: KEY }) }, scene.home);
  // With `base_url` it would not be given the sign-in, so it is led to the server by its own variable.
  const env = { ANTHROPIC_BASE_URL: new URL(model.url).origin, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  configure({
    agents: { default: { kind: "claude", model: "scripted", context: 32_768, env } },
    limits: { repairs: 0 },
    phases: [{ id: "seal", uses: "seal" }, { id: "build", uses: "build" }],
  });
  model.play([DONE]);
  await scene.exits(1, RUN);
  assert.deepEqual(await turnsOf(scene), ["start: finished"]);
  assert.equal(model.requests[0].headers["x-api-key"], KEY);
  assert.deepEqual(filesHolding(scene.env.GATEHOUSE_HOME, KEY), []);
});
