import { formatFinding } from "../../contracts/contract.ts";
import { validateArtifacts } from "../../contracts/validate.ts";
import type { Checkout } from "../../git/checkout.ts";
import { keepUnderRef, makeCommit, treeOf } from "../../git/commits.ts";
import type { Change } from "../../run/change.ts";
import { nodeState } from "../../run/state.ts";
import { headOf, leavesOf, parentOf, type StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { runChecks } from "../../steps/shared/checks.ts";
import { keptRefs } from "../../store/folders.ts";
import { listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { openCheckout, removeCheckout } from "../checkouts.ts";
import type { Run } from "../run.ts";
import { needsSetUp } from "../setup.ts";
import { contextOf } from "./context.ts";

/**
 * Merges a finished lane into its parent's. Its work must merge cleanly and still meet its contract, as if it had been
 * done after those before it. Otherwise it runs again on the merged result.
 */
export async function join(run: Run, node: StepNode): Promise<void> {
  const { repository, lanes } = run.state;
  const merged = await merge(run, node);
  if ("commit" in merged) {
    // What the builder has installed is in its lane, and does not come with the merge.
    if (node.attempt !== undefined && needsSetUp(run)) run.note({ type: "unprepared" });
    run.record({ type: "joined", node, commit: merged.commit });
  } else {
    const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/conflict`, lanes[node.id].head);
    run.record({ type: "conflicted", node });
    run.notice("warning", `Step ${node.id} runs again, since ${merged.problem}. Its first attempt is kept as ${ref}`);
  }
  await removeCheckout(run, node);
}

async function merge(run: Run, node: StepNode): Promise<{ commit: string } | { problem: string }> {
  const { repository, lanes } = run.state;
  const { from, head: theirs } = lanes[node.id];
  const ours = headOf(run.state, parentOf(node));
  if (ours === from) return { commit: theirs };
  if (await treeOf(repository, theirs) === await treeOf(repository, from)) return { commit: ours };
  const checkout = await openCheckout(run, node, true);
  const result = await checkout.merge(from, ours, theirs);
  if ("conflicts" in result) {
    return { problem: `it conflicts with the steps before it in ${listSome(result.conflicts, 8)}` };
  }
  const commit = await makeCommit(repository, result.tree, [ours, theirs], `Merge step ${node.id}`);
  const problem = await recheck(run, node, checkout, commit);
  return problem === null ? { commit } : { problem: `on the merged result ${problem}` };
}

/** The first way in which the lane's contracts fail on the merged result; null if they hold. */
async function recheck(run: Run, node: StepNode, checkout: Checkout, commit: string): Promise<string | null> {
  const outputs: Change[] = [];
  for (const leaf of leavesOf(run.state, node)) {
    const { progress } = nodeState(run.state, leaf.id);
    if (progress.is !== "done" || progress.objection) continue;
    const context = contextOf(run, leaf, checkout);
    const findings = [
      ...validateArtifacts(checkout.dir, context.step.contract.artifacts, null).findings,
      ...(await runChecks(context, checkout)).findings,
    ];
    const again = await kindOf(context.step).remeasure?.(context, progress.output, { commit, checkout });
    const [finding] = [...findings, ...again?.findings ?? []];
    if (finding) return oneLine(formatFinding(finding));
    if (again) outputs.push({ type: "remeasured", node: leaf, output: again.output });
  }
  for (const change of outputs) run.note(change);
  return null;
}
