import assert from "node:assert/strict";
import { keyVariables, providersOf } from "../../lib/agents/own_folders.ts";
import { credentialVariables } from "../../lib/system/sandbox/credentials.ts";
import { scenario } from "../support/scene.ts";

const named = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, "made-up"]));

Deno.test("credentials and ways to them are withheld, and settings that only sound like one are not", () => {
  const withheld = named(`GITHUB_TOKEN CI_JOB_TOKEN SYSTEM_ACCESSTOKEN AWS_ACCESS_KEY_ID AWS_PROFILE AZURE_CLIENT_SECRET
    CARGO_REGISTRY_TOKEN TWINE_PASSWORD npm_config__authToken TEST_DATABASE_URL PGPASSWORD PGHOST SSH_ASKPASS`);
  const passed = named(`PATH PWD AWS_REGION MAX_THINKING_TOKENS TOKENIZERS_PARALLELISM GIT_AUTHOR_NAME GIT_CONFIG_KEY_0
    HTTPS_PROXY PIP_INDEX_URL NODE_EXTRA_CA_CERTS KEYMAP XAUTHORITY`);
  assert.deepEqual(credentialVariables({ ...withheld, ...passed }, []), Object.keys(withheld));
});

scenario("an agent keeps the credentials of its own provider, and no others", (scene) => {
  const keys = named(
    "ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY GH_TOKEN AWS_SESSION_TOKEN GOOGLE_CREDENTIALS MY_KEY",
  );
  scene.write({
    "bedrock/settings.json": '{ "env": { "CLAUDE_CODE_USE_BEDROCK": "1" } }',
    "gateway/config.toml": '[model_providers.mine]\nenv_key = "MY_KEY"\n',
  }, scene.home);
  const cases = [
    [{ kind: "claude" }, "ANTHROPIC_API_KEY"],
    [{ kind: "claude", env: { CLAUDE_CONFIG_DIR: `${scene.home}/bedrock` } }, "ANTHROPIC_API_KEY AWS_SESSION_TOKEN"],
    [{ kind: "claude", base_url: "http://localhost:8080" }, ""],
    [{ kind: "codex", env: { CODEX_HOME: `${scene.home}/gateway` } }, "OPENAI_API_KEY MY_KEY"],
    [{ kind: "copilot" }, "GH_TOKEN"],
    [{ kind: "copilot", env: { COPILOT_GITHUB_TOKEN: "made-up" } }, ""],
    [{ kind: "gemini", env: { GOOGLE_GENAI_USE_VERTEXAI: "true" } }, "GEMINI_API_KEY GOOGLE_CREDENTIALS"],
    [{ kind: "opencode", model: "openai/gpt" }, "OPENAI_API_KEY"],
    [{ kind: "acp", command: ["npx", "@vendor/codex-acp"] }, "OPENAI_API_KEY"],
    [{ kind: "command" }, "ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY"],
    [{ kind: "command", api_key_env: "MY_KEY" }, "MY_KEY"],
  ];
  // What this machine's shell says of its own agents must not count.
  const folders = named(
    "CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME XDG_CONFIG_HOME COPILOT_GITHUB_TOKEN",
  );
  const clouds = named("CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX OPENCODE_CONFIG_CONTENT");
  const unset = Object.fromEntries(Object.keys({ ...folders, ...clouds }).map((name) => [name, ""]));
  for (const [settings, expected] of cases) {
    const agent = { command: ["program"], ...settings, env: { ...unset, HOME: scene.home, ...settings.env } };
    const withheld = credentialVariables(keys, providersOf(agent));
    const kept = Object.keys(keys).filter((name) => !withheld.includes(name) || keyVariables(agent).includes(name));
    assert.equal(kept.join(" "), expected, JSON.stringify(settings));
  }
});
