import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/scene.ts";

const MODULES = join(ROOT, ".tools/agents/node_modules");
const PLATFORM = `${process.platform}-${process.arch}`;

/** Each agent's program among the project's tools. Install scripts are not run, so two are taken from their builds. */
export const PROGRAMS = {
  opencode: [`opencode-${PLATFORM}-baseline`, `opencode-${PLATFORM}`].map((name) => join(MODULES, name, "bin/opencode"))
    .find(existsSync),
  claude: join(MODULES, `@anthropic-ai/claude-code-${PLATFORM}/claude`),
  codex: join(MODULES, "@openai/codex/bin/codex.js"),
  copilot: join(MODULES, "@github/copilot/npm-loader.js"),
  gemini: join(MODULES, "@google/gemini-cli/bundle/gemini.js"),
};

/** The only key that any agent under test is given. */
export const KEY = "dummy-key-7f3a9c1e5b";

/**
 * Two of the programs as agents of kind `acp`, which knows nothing of them. Each is told of the model server in its own
 * way, as a person would do it.
 */
export const OVER_ACP = {
  opencode({ model, base_url, api_key_env, context }) {
    const settings = { limit: { context, output: context / 4 }, variants: { low: { reasoningEffort: "low" } } };
    const options = { baseURL: base_url, apiKey: api_key_env && `{env:${api_key_env}}` };
    const config = {
      enabled_providers: ["local"],
      agent: { title: { disable: true } },
      provider: { local: { npm: "@ai-sdk/openai-compatible", options, models: { [model]: settings } } },
    };
    const env = {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      npm_config_offline: "true",
    };
    return { command: ["opencode", "acp"], model: `local/${model}`, env };
  },
  gemini({ model, base_url, api_key_env }) {
    const env = { GOOGLE_GEMINI_BASE_URL: new URL(base_url).origin, ...(!api_key_env && { GEMINI_API_KEY: "none" }) };
    return { command: ["gemini", "--acp", "--skip-trust", "--model", model], model: undefined, env };
  },
};

/** What Gemini CLI needs in its home folder when Gatehouse does not set it up. Its retries would take minutes. */
export const GEMINI_SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 2 },
  privacy: { usageStatisticsEnabled: false },
};
