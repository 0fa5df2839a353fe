import assert from "node:assert/strict";
import { scenario } from "../support/scene.ts";
import { takeTurn } from "./support/take_turn.ts";

scenario("each kind is told of the window in its own way", async (scene) => {
  const script = 'echo "$*"; env; cat "$GEMINI_CLI_HOME/.gemini/settings.json"';
  const told = {
    opencode: [/"limit":\{"context":32768,"output":8192\}/],
    // 19,660 at which to summarize, and its reserve of 8,192 and 13,000.
    claude: [/^CLAUDE_CODE_MAX_CONTEXT_TOKENS=40852$/m, /^CLAUDE_CODE_MAX_OUTPUT_TOKENS=8192$/m],
    codex: [/-c model_context_window=32768 /],
    copilot: [/^COPILOT_PROVIDER_MAX_PROMPT_TOKENS=24576$/m, /^COPILOT_PROVIDER_MAX_OUTPUT_TOKENS=8192$/m],
    gemini: [/"maxOutputTokens":8192/],
    command: [/^GATEHOUSE_CONTEXT=32768$/m, /^GATEHOUSE_MAX_OUTPUT=8192$/m],
  };
  for (const [kind, patterns] of Object.entries(told)) {
    const command = ["sh", "-c", `{ ${script}; } | grep -i 'context\\|output\\|tokens' > "$OUT/told"`, kind];
    await takeTurn(scene, { kind, command, base_url: "http://127.0.0.1:1/v1", context: 32_768 });
    for (const pattern of patterns) assert.match(scene.read("told", scene.out), pattern);
  }
});

scenario("doctor warns of a window that is missing or small, and one that cannot be is refused", async (scene) => {
  scene.write({ opencode: "#!/bin/sh\necho 99.0.0\n" }, scene.bin);
  const doctor = async (code, ...lines) => {
    const keys = ["kind: opencode", "base_url: http://127.0.0.1:1/v1", ...lines].map((line) => `    ${line}\n`);
    scene.write({ "gatehouse.yaml": `agents:\n  default:\n${keys.join("")}` });
    return (await scene.exits(code, ["doctor"])).output.replace(/\s+/g, " ");
  };
  assert.match(await doctor(0), /warn agent default .* Set `context`/);
  assert.match(await doctor(0, "context: 4096"), /warn agent default .* larger window/);
  assert.match(await doctor(0, "context: 32768", "max_output: 4096"), /ok agent default/);
  assert.match(await doctor(1, "context: 32k"), /gatehouse\.yaml:5:\d+: "context" must be a whole number/);
  assert.match(await doctor(1, "context: 8192", "max_output: 8192"), /gatehouse\.yaml:6:\d+: .* less than "context"/);
});
