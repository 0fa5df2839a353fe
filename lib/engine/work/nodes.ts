import type { Checkout } from "../../git/checkout.ts";
import { keepUnderRef, makeCommit, textEntry, treeOf, treeWith } from "../../git/commits.ts";
import type { Change } from "../../run/change.ts";
import { droppedOut } from "../../run/contest.ts";
import { isInterruption } from "../../run/failure.ts";
import { nodeState } from "../../run/state.ts";
import { headOf, type Node, type StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import type { Result } from "../../steps/shared/context.ts";
import { keptRefs } from "../../store/folders.ts";
import { oneLine } from "../../text/sanitize.ts";
import { checkoutOf, keepUncommitted, openCheckout, releaseCheckout } from "../checkouts.ts";
import { failureOf } from "../findings.ts";
import type { Run } from "../run.ts";
import { writeFiles } from "../worktree.ts";
import { shouldRun } from "./conditions.ts";
import { contextOf } from "./context.ts";
import { listItems } from "./items.ts";

/** Begins a phase, or a step with items or attempts, unless its `when` says to skip it. */
export async function open(run: Run, node: Node): Promise<void> {
  await attempt(run, node, async () => {
    if (!await shouldRun(run, node)) return skip(run, node);
    run.note({ type: "started", node, items: node.step?.items ? await listItems(run, node as StepNode) : undefined });
    tell(run, node, "running");
  });
}

/** Ends a phase or a step whose children have all settled. */
export function close(run: Run, node: Node): void {
  run.note({ type: "closed", node });
  tell(run, node, "done");
}

/** Runs a step or an item to its end, and commits its work. */
export async function work(run: Run, node: StepNode): Promise<void> {
  const kind = kindOf(run.stepOf(node));
  const finished = await attempt(run, node, async () => {
    if (nodeState(run.state, node.id).progress.is === "pending") {
      if (!await shouldRun(run, node)) return skip(run, node);
      run.note({ type: "started", node });
    }
    tell(run, node, "running");
    const checkout = await openCheckout(run, node);
    const result = await kind.run(
      contextOf(run, node, kind.ownCheckout === "base" ? run.worktree : checkout),
      checkout,
    );
    const change = await conclude(run, node, checkout, result);
    run.record(change);
    return change;
  });
  if (!finished) return;
  await releaseCheckout(run, node, finished.undone);
  if (!finished.objection) tell(run, node, "done");
}

/** Sends a step's objections back. */
export function sendBack(run: Run, node: StepNode): void {
  run.record({ type: "rework", node });
  const { id: step, onFail: to } = node.step;
  if (to === null) return;
  run.emit({ type: "rework", step, to, attempt: nodeState(run.state, step).reworks, of: run.plan.limits.rework });
}

async function conclude(
  run: Run,
  node: StepNode,
  checkout: Checkout,
  result: Result<unknown>,
): Promise<Extract<Change, { type: "step" }>> {
  const { repository } = run.state;
  const { output, objection, undo: undone = false } = result;
  const from = headOf(run.state, node);
  const before = await treeOf(repository, from);
  const tree = kindOf(run.stepOf(node)).ownCheckout ? null : await treeAfter(run, checkout, from, result);
  const to = tree === null ? null : await makeCommit(repository, tree, [from], `Step ${node.id}`);
  const revised = result.revised ?? (tree !== null && tree !== before);
  return {
    type: "step",
    node,
    to,
    output,
    objection: objection ? { ...objection, follows: null } : null,
    revised,
    undone,
  };
}

/** The tree to accept. The worktree keeps its own uncommitted files until Delivery, and a lane's go when it is merged. */
async function treeAfter(
  run: Run,
  checkout: Checkout,
  from: string,
  { files = {}, undo }: Result<unknown>,
): Promise<string> {
  const { repository } = checkout;
  const tree = await writeFiles(checkout, undo ? {} : files);
  if (checkout !== run.worktree) keepUncommitted(run, checkout);
  if (!undo) return tree;
  await keepUnderRef(
    repository,
    `${keptRefs(run.dir)}/undone`,
    await makeCommit(repository, tree, [from], "Undone work"),
  );
  const entries = await Promise.all(Object.entries(files).map(([path, text]) => textEntry(repository, path, text)));
  return await treeWith(repository, from, entries, `${checkout.dir}.index`);
}

/** Does `work`. If it throws, the node has failed, unless the run was told to stop. */
export async function attempt<T>(run: Run, node: Node, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (isInterruption(error) || run.signal.aborted) throw error;
    const failure = failureOf(run, error, node.step ? node.id : null);
    const checkout = node.step ? checkoutOf(run, node as StepNode) : run.worktree;
    if (checkout !== run.worktree && checkout.exists()) failure.message += `\nThis step works in ${checkout.dir}`;
    run.record({ type: "failed", node, failure });
    tell(run, node, "failed");
    if (droppedOut(run.plan, run.state).includes(node.id)) {
      run.notice("warning", `${node.attempt} drops out, and the others go on: ${oneLine(failure.message)}`);
    }
  }
}

function skip(run: Run, node: Node): undefined {
  run.record({ type: "skipped", node });
  tell(run, node, "skipped");
}

function tell(run: Run, { id, phase, step }: Node, status: "running" | "done" | "skipped" | "failed"): void {
  if (step) return run.emit({ type: "step", step: id, status });
  const name = run.pipeline.phases.find((other) => other.id === phase.id)?.name ?? "Delivery";
  if (status === "running") run.emit({ type: "phase", phase: phase.id, name });
  else if (status === "skipped") run.emit({ type: "phase", phase: phase.id, name, skipped: true });
}
