import type { Finding } from "../../contracts/contract.ts";
import { firstMarker } from "../../evidence/flags/conflicts.ts";
import type { Checkout } from "../../git/checkout.ts";
import { fileAt } from "../../git/commits.ts";
import type { StepNode } from "../../run/tree.ts";
import type { Run } from "../run.ts";
import { setUpChanged } from "./checkouts.ts";
import { needsSetUp } from "./setup.ts";

/** A finding for each file of a checkout that still holds a conflict marker from the last update. */
export async function markersLeft({ state: { repository, update } }: Run, checkout: Checkout): Promise<Finding[]> {
  if (!update || update.conflicts.length === 0) return [];
  const message = "still has a conflict marker; keep what both sides need, and remove every marker line";
  const trees = [await checkout.snapshot(), update.ours, update.theirs];
  const findings: Finding[] = [];
  for (const path of update.conflicts) {
    const [now, ...sides] = await Promise.all(trees.map((tree) => fileAt(repository, tree, path)));
    const line = firstMarker(now, sides);
    if (line !== null) findings.push({ path, line, rule: "conflict", message });
  }
  return findings;
}

/** Before a node's work is validated: if it has resolved conflicts, its checkout has files that set-up has not seen. */
export async function setUpResolution(run: Run, node: StepNode, checkout: Checkout): Promise<void> {
  if (run.state.update?.resolver !== node.id || !needsSetUp(run)) return;
  if ((await markersLeft(run, checkout)).length === 0) await setUpChanged(run, checkout, node.step.id);
}

/** A node's findings, if it resolves conflicts: it may change those files whatever its `writes`, and must leave no marker. */
export async function asResolver(
  run: Run,
  node: StepNode,
  checkout: Checkout,
  findings: Finding[],
): Promise<Finding[]> {
  const { update } = run.state;
  if (update?.resolver !== node.id) return findings;
  const standing = findings.filter(({ rule, path }) => rule !== "writes" || !update.conflicts.includes(path));
  return [...await markersLeft(run, checkout), ...standing];
}
