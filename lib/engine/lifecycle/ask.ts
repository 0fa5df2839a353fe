import { basename } from "node:path";
import { GatehouseError, UsageError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import { modifyTargets } from "../../run/invalidate.ts";
import { spentBudget } from "../../run/policy.ts";
import { briefOf } from "../../run/questions.ts";
import { nodeState } from "../../run/state.ts";
import { currentPhase, laneOf, leavesOf, type StepNode } from "../../run/tree.ts";
import { ContractValidator } from "../../steps/contract.ts";
import { traitsOf } from "../../steps/kinds.ts";
import { questionPrompt, reviewedSection } from "../../steps/prompts.ts";
import { briefSection } from "../../steps/questions.ts";
import { vaultFolder } from "../../steps/vault.ts";
import { paragraphs } from "../../text/format.ts";
import { oneLine, sanitize } from "../../text/sanitize.ts";
import { requireAgents } from "../agents.ts";
import type { Run } from "../run.ts";
import { runShell } from "../shell.ts";
import { agentOf, type Dialogue, sessionOf, speak } from "../turns/turn.ts";
import { contextOf } from "../work/context.ts";
import { checkoutOf, openCheckout, removeCheckout, requireCheckout } from "../workspace/checkouts.ts";
import { hold } from "../workspace/refs.ts";
import { setUp } from "../workspace/setup.ts";
import { projectTestCommand } from "../workspace/verification.ts";
import { adoptCommits, currentTree, putBack } from "../workspace/worktree.ts";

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
  requireAgents(run);
  requireCheckout(run, worktree);
  run.log("info", `Question to step ${node.id}: ${oneLine(question)}`);

  if (traitsOf(run.stepOf(node)).ownCheckout) {
    return await answer(run, node, await openCheckout(run, node), question).finally(() => removeCheckout(run, node));
  }
  await adoptCommits(run);
  const before = await currentTree(run);
  await hold(run, before);
  const lane = laneOf(node);
  const isHeldInLane = lane && nodeState(state, node.id).session?.checkout === basename(checkoutOf(run, lane).dir);
  if (isHeldInLane) return await answerInLane(run, node, before, question).finally(() => removeCheckout(run, lane));
  return await answer(run, node, worktree, question).finally(() => undoChanges(run, before));
}

/** Agents tie a session to its folder, so that of a merged lane is made again, with the files of `tree`. */
async function answerInLane(run: Run, node: StepNode, tree: string, question: string): Promise<string> {
  const checkout = await openCheckout(run, node);
  await checkout.restore(tree);
  return await answer(run, node, checkout, question);
}

async function answer(run: Run, node: StepNode, checkout: Checkout, question: string): Promise<string> {
  const context = contextOf(run, node, run.worktree);
  const secretsFolder = traitsOf(context.step).seals ? vaultFolder(run.dir, node.attempt) : undefined;
  const validator = Object.assign(new ContractValidator(context, checkout), { secretsFolder });
  let words: string[] = [];
  const dialogue: Dialogue = { run, node, validator, onText: (text) => words.push(text) };
  const agent = agentOf(dialogue);
  for (;;) {
    words = [];
    const prompt = questionPrompt(
      question,
      sessionOf(dialogue, agent)
        ? null
        : paragraphs(context.brief(), await reviewedSection(context), briefSection(briefOf(run.state), node.step.id)),
    );
    const { ending, resumed, unpriced } = await speak(dialogue, agent, prompt, "ask");
    run.persist({ type: "ending", node, retry: {}, unpriced, last_words: context.state().last_words });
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
  const ref = await putBack(run, before, "ask");
  if (ref) run.log("warning", `The agent changed files while it answered. That was undone, and is kept as ${ref}`);
}

/**
 * Runs the project tests in the worktree of a waiting run, for the person to watch. The result is not evidence, and changes
 * no panel. It is how the command failed, as in "exited with 1", or null if it did not.
 */
export async function tryTests(run: Run, onLine: (line: string) => void): Promise<string | null> {
  const { state, worktree } = run;
  if (state.status.is !== "waiting") {
    throw new UsageError("The tests can be run only while the run waits at a checkpoint.");
  }
  const command = projectTestCommand(run);
  if (command === undefined) {
    throw new UsageError("This run has no test command yet. Set workspace.test in gatehouse.yaml.");
  }
  requireCheckout(run, worktree);
  // New files that are there now are the person's, and not left by the tests.
  await currentTree(run);
  if (!state.prepared) {
    // A run that has just been imported has not been set up.
    onLine("Setting up the worktree…");
    await setUp(run, worktree, "setup");
    run.persist({ type: "prepared", head: state.head });
  }
  onLine(`$ ${run.clean(command)}`);
  const job = { command, checkout: worktree, onLine: (line: string) => onLine(run.clean(line)) };
  return (await worktree.leaving(() => runShell(run, { step: "tests", item: null }, job))).problem;
}
