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
