// Text that is too long for an agent's prompt is left in its checkout, where the agent can read it a part at a time.

import { writeFileSync } from "node:fs";
import { type AgentSettings, promptLimit } from "../../agents/settings.ts";
import { fitPrompt } from "../../steps/fit_prompt.ts";
import { clearPath } from "../../system/files.ts";

/** As a cache, it is never taken for the agent's work. */
const FOLDER = ".inputs-cache";

/** Leaves `text` in the checkout at `dir` under this name, and returns its path there. */
export function handOut(dir: string, name: string, text: string): string {
  writeFileSync(clearPath(dir, `${FOLDER}/.gitignore`), "*\n");
  writeFileSync(clearPath(dir, `${FOLDER}/${name}`), text);
  return `${FOLDER}/${name}`;
}

/** The prompt of the turn called `turn`, as far as it fits the agent's window. If it is cut, the whole is handed out. */
export function promptWithin(agent: AgentSettings, prompt: string, dir: string, turn: string): string {
  const name = `prompt-${turn}.txt`;
  const fitted = fitPrompt(prompt, promptLimit(agent), `${FOLDER}/${name}`);
  if (fitted !== prompt) handOut(dir, name, prompt);
  return fitted;
}
