import type { Finding } from "../contracts/contract.ts";
import type { Checkout } from "../git/checkout.ts";
import { markersIn } from "../git/merging.ts";
import type { StepNode } from "../run/tree.ts";
import type { Run } from "./run.ts";

/** A finding for each file of a checkout that still holds a conflict marker from the last update. */
export async function markersLeft({ state: { repository, update } }: Run, checkout: Checkout): Promise<Finding[]> {
  if (!update || update.conflicts.length === 0) return [];
  const message = "still has a conflict marker; keep what both sides need, and remove every marker line";
  return (await markersIn(repository, await checkout.snapshot(), update, update.conflicts))
    .map((place) => ({ ...place, rule: "conflict", message }));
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
