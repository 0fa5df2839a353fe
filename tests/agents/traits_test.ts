import assert from "node:assert/strict";
import { keepsHistoryPrivate } from "../../lib/agents/run_turn.ts";
import { familyOf } from "../../lib/agents/settings.ts";
import { parsePs } from "../../lib/system/processes.ts";
import { scenario } from "../support/scene.ts";

const agent = (settings) => ({ name: "default", kind: "opencode", command: [], args: [], env: {}, ...settings });

Deno.test("a model's family is known by its name, or by its agent, or not at all", () => {
  const cases = [
    [{ model: "ollama/qwen3" }, "qwen"],
    [{ model: "openrouter/anthropic/claude-sonnet-4" }, "anthropic"],
    [{ model: "x", family: "Claude" }, "anthropic"],
    [{ kind: "claude" }, "anthropic"],
    [{ kind: "claude", base_url: "http://127.0.0.1:1" }, null],
    [{ kind: "copilot" }, null],
    [{ model: "ollama-custom" }, null],
  ];
  for (const [settings, family] of cases) assert.equal(familyOf(agent(settings)), family, JSON.stringify(settings));
});

scenario("Codex's history cannot move when its sign-in is in the keyring", (scene) => {
  const codex = agent({ kind: "codex", env: { CODEX_HOME: scene.out } });
  assert(keepsHistoryPrivate(codex));
  scene.write({ "config.toml": 'cli_auth_credentials_store = "keyring"\n' }, scene.out);
  assert(!keepsHistoryPrivate(codex));
  assert(keepsHistoryPrivate({ ...codex, api_key_env: "KEY" }));
});

Deno.test("where there is no /proc, processes are read from ps", () => {
  const output =
    "  7     1     7 Ss   /bin/sh -c x GATEHOUSE_TREE=abc\n  8     7     7 Z    (sleep)\n  9 1 9 R other\n";
  assert.deepEqual(parsePs(output, "abc"), [
    { pid: 7, parent: 1, session: 7, name: "/bin/sh", marked: true },
    { pid: 9, parent: 1, session: 9, name: "other", marked: false },
  ]);
});
