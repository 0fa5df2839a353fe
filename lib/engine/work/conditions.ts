import { join } from "node:path";
import type { Checkout } from "../../git/checkout.ts";
import { Failure } from "../../run/failure.ts";
import { nodeState } from "../../run/state.ts";
import { shellTemplate } from "../../run/template.ts";
import { headOf, laneOf, type Node, parentOf, type StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { commandFinding } from "../../steps/shared/checks.ts";
import { statOf } from "../../system/files.ts";
import { openCheckout } from "../checkouts.ts";
import type { Run } from "../run.ts";
import { inCopy } from "../setup.ts";
import { runShell } from "../shell.ts";

/** Whether a phase, a step or an item that is pending runs. One that has been given feedback always does. */
export async function shouldRun(run: Run, node: Node): Promise<boolean> {
  if (nodeState(run.state, node.id).request?.follows === null) return true;
  if (node.step === null) {
    const when = run.pipeline.phases.find(({ id }) => id === node.phase.id)?.when ?? null;
    return when === null || await holds(run, when, node.phase.id, run.worktree);
  }
  const own = node as StepNode;
  if (own.item !== null) return await isThere(run, own, own.item);
  if (own.attempt !== undefined) return true;
  const step = run.stepOf(own);
  const { when } = step;
  if (when === null) return true;
  if (laneOf(own) === null) return await holds(run, when, step.id, run.worktree);
  if (!kindOf(step).ownCheckout) return await holds(run, when, step.id, await openCheckout(run, own));
  return await inCopy(run, step.id, headOf(run.state, own), (copy) => holds(run, when, step.id, copy));
}

async function holds(run: Run, when: string, step: string, checkout: Checkout): Promise<boolean> {
  const command = shellTemplate(when, run.pipeline.params);
  const result = await checkout.leaving(() => runShell(run, { step, item: null }, { command, checkout }));
  if (result.code === 0 || result.code === 1) return result.code === 0;
  const message = `The "when" of ${step} ${result.problem}. It must exit with 0 to run, or with 1 to skip.`;
  throw new Failure(message, [commandFinding(when, result)]);
}

/** An earlier item may have moved this one. */
async function isThere(run: Run, node: StepNode, item: string): Promise<boolean> {
  const { dir } = await openCheckout(run, node.step.items === "in-order" ? node : parentOf(node) as StepNode, true);
  if (statOf(join(dir, item)) || nodeState(run.state, node.id).began !== null) return true;
  const why = item.includes("\ufffd") ? "its name is not UTF-8; rename it" : "it is no longer there";
  run.notice("warning", `Step ${node.step.id} passes over ${item}: ${why}.`);
  return false;
}
