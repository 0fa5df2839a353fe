import { basename } from "node:path";
import { GatehouseError, UsageError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import { keepUnderRef, makeCommit } from "../../git/commits.ts";
import { spentBudget } from "../../run/budget.ts";
import { modifyTargets } from "../../run/feedback.ts";
import { nodeState } from "../../run/state.ts";
import { currentPhase, laneOf, leavesOf, type StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { ContractSite } from "../../steps/shared/contract_site.ts";
import { questionPrompt } from "../../steps/shared/prompts.ts";
import { keptRefs } from "../../store/folders.ts";
import { oneLine, sanitize } from "../../text/sanitize.ts";
import { checkoutOf, openCheckout, removeCheckout, requireCheckout } from "../checkouts.ts";
import type { Run } from "../run.ts";
import { agentOf, type Dialogue, sessionOf, speak } from "../turns/turn.ts";
import { contextOf } from "../work/context.ts";
import { adoptCommits, currentTree } from "../worktree.ts";

/**
 * At a checkpoint, puts a question to a step's session and returns the answer. The step is the one `named`, else the
 * last that a Modify would reach. The files, the confidence and the presentation stay as they were.
 */
export async function ask(run: Run, said: string, named: string | undefined): Promise<string> {
  const { plan, state, worktree } = run;
  const question = sanitize(said).trim();
  if (question === "") throw new UsageError("The question is empty.");
  if (state.status.is !== "waiting") {
    throw new UsageError(
      `Run ${state.run_id} is not waiting at a checkpoint: its status is ${state.status.is}. To tell its agent ` +
        "something: gatehouse steer TEXT",
    );
  }
  const overBudget = spentBudget(state.usage, run.settings.limits, "reached");
  if (overBudget) throw new UsageError(`${overBudget} Raise the limit, and ask again.`);
  const leaves = modifyTargets(plan, state, currentPhase(plan, state), named).flatMap((node) => leavesOf(state, node));
  const node = leaves.findLast(({ id }) => nodeState(state, id).progress.is === "done") ?? leaves[0];
  requireCheckout(run, worktree);
  run.notice("info", `Question to step ${node.id}: ${oneLine(question)}`);

  if (kindOf(run.stepOf(node)).ownCheckout) {
    return await answer(run, node, await openCheckout(run, node), question).finally(() => removeCheckout(run, node));
  }
  await adoptCommits(run);
  const before = await currentTree(run);
  const lane = laneOf(node);
  const isHeldInLane = lane && nodeState(state, node.id).session?.checkout === basename(checkoutOf(run, lane).dir);
  if (isHeldInLane) return await answerInLane(run, node, before, question).finally(() => removeCheckout(run, lane));
  return await answer(run, node, worktree, question).finally(() => undoChanges(run, before));
}

/** Agents tie a session to its folder, so that of a merged lane is made again, with the files of `tree`. */
async function answerInLane(run: Run, node: StepNode, tree: string, question: string): Promise<string> {
  const checkout = await openCheckout(run, node);
  await checkout.reset(tree);
  return await answer(run, node, checkout, question);
}

async function answer(run: Run, node: StepNode, checkout: Checkout, question: string): Promise<string> {
  const context = contextOf(run, node, run.worktree);
  const secretsFolder = kindOf(context.step).secretsFolder?.(run.dir, node.attempt);
  const site = Object.assign(new ContractSite(context, checkout), { secretsFolder });
  let words: string[] = [];
  const dialogue: Dialogue = { run, node, site, onText: (text) => words.push(text) };
  const agent = agentOf(dialogue);
  for (;;) {
    words = [];
    const prompt = questionPrompt(question, sessionOf(dialogue, agent) ? null : context.brief());
    const { ending, resumed, unpriced } = await speak(dialogue, agent, prompt, "ask");
    run.record({ type: "ending", node, tally: {}, unpriced, last_words: context.state().last_words });
    run.checkStopped();
    if (ending.kind === "cutoff" && ending.sessionGone && resumed) continue;
    const text = words.join("\n").trim();
    if (ending.kind === "fatal") throw new GatehouseError(ending.message);
    if (ending.kind === "rate-limit") throw new GatehouseError("The provider is at its limit. Ask again later.");
    if (text === "") throw new GatehouseError("The agent gave no answer. Ask again, or read its transcript.");
    return ending.kind === "finished" ? text : `${text}\n\n(The answer was cut off.)`;
  }
}

async function undoChanges(run: Run, before: string): Promise<void> {
  const { state: { repository, head }, worktree } = run;
  await worktree.settle();
  const tree = await currentTree(run);
  if (tree === before) return;
  const commit = await makeCommit(repository, tree, [head], "Changed while answering");
  const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/ask`, commit);
  await worktree.reset(before);
  run.notice("warning", `The agent changed files while it answered. That was undone, and is kept as ${ref}`);
}
