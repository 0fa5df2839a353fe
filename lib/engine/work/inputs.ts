import { writeFileSync } from "node:fs";
import { pasteLimit } from "../../agents/settings.ts";
import { agentFor } from "../../config/settings.ts";
import { roundOf } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import type { StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { fitInputs, type Input } from "../../steps/shared/inputs.ts";
import { clearPath } from "../../system/files.ts";
import { checkoutOf } from "../checkouts.ts";
import type { Run } from "../run.ts";

/** Where a step with a checkout of its own finds its inputs. As a cache, it is never taken for the agent's work. */
const FOLDER = ".inputs-cache";

/**
 * A step's inputs for the agent that now works on it: pasted as far as they fit its window, and otherwise named. A step
 * that does not work where they were read gets a copy of each named one.
 */
export function inputsFor(run: Run, node: StepNode, files: { path: string; text: string }[]): Input[] {
  const step = run.stepOf(node);
  const agent = agentFor(run.settings, roundOf(nodeState(run.state, node.id))?.fallback ?? step.agent ?? "default");
  const inputs = fitInputs(files, agent ? pasteLimit(agent) : Infinity);
  if (!kindOf(step).ownCheckout || inputs.every(({ text }) => text !== null)) return inputs;
  const { dir } = checkoutOf(run, node);
  writeFileSync(clearPath(dir, `${FOLDER}/.gitignore`), "*\n");
  return inputs.map((input, index) => {
    if (input.text !== null) return input;
    const path = `${FOLDER}/${input.path}`;
    writeFileSync(clearPath(dir, path), files[index].text);
    return { path, text: null };
  });
}
