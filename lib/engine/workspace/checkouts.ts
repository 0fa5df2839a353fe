import { basename, join } from "node:path";
import { changesBetween } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { entryAfter, makeCommit, treeOf } from "../../git/commits.ts";
import type { Sides } from "../../git/merging.ts";
import { Failure } from "../../run/failure.ts";
import { roundOf } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { headOf, laneOf, leavesOf, type StepNode, stepNodes, subtreeOf } from "../../run/tree.ts";
import { declaredChecks, outputsIn, traitsOf } from "../../steps/kinds.ts";
import { branchOf, folderName, keptFolder, workFolder } from "../../store/folders.ts";
import { copyDurably } from "../../system/files.ts";
import { type OneAtATime, oneAtATime } from "../../system/lock.ts";
import { listSome } from "../../text/format.ts";
import { SetupFailure } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { conceal } from "../shell.ts";
import { setUp, tearDown } from "./setup.ts";
import { temporary } from "./temporary.ts";

/** A checkout that this process has used besides the worktree. */
interface Entry {
  checkout: Checkout;
  /** The commit at which it was last ready. */
  readyAt: string | null;
  /** Items that begin side by side all open their step's checkout, so they take turns. */
  inTurn: OneAtATime;
}

const opened = new WeakMap<Run, Map<string, Entry>>();

/** The node whose checkout this one works in: itself, or the lane that it is in. Null stands for the run's worktree. */
export function ownerOf(run: Run, node: StepNode): StepNode | null {
  return traitsOf(run.stepOf(node)).ownCheckout ? node : laneOf(node);
}

/** The checkout that a node works in. It may not exist. */
export function checkoutOf(run: Run, node: StepNode): Checkout {
  const owner = ownerOf(run, node);
  return owner === null ? run.worktree : entryOf(run, owner).checkout;
}

/** The checkout that a node works in, made and set up if need be. With work in hand, it is used as it stands. */
export async function openCheckout(
  run: Run,
  node: StepNode,
  inHand: boolean = roundOf(nodeState(run.state, node.id)) !== null,
): Promise<Checkout> {
  const owner = ownerOf(run, node);
  if (owner === null) return run.worktree;
  const entry = entryOf(run, owner);
  await entry.inTurn(() => makeReady(run, node, entry, commitFor(run, owner), inHand));
  return entry.checkout;
}

async function makeReady(run: Run, node: StepNode, entry: Entry, commit: string, inHand: boolean): Promise<void> {
  const { checkout } = entry;
  if (inHand && checkout.exists()) {
    if (entry.readyAt === null) await recover(run, checkout);
  } else if (entry.readyAt !== commit) {
    await tearDown(run, checkout);
    await checkout.create();
    await bringBackWork(run, node, checkout);
    await setUpChanged(run, checkout, node.step.id);
  }
  entry.readyAt = commit;
}

/** Gives a new checkout the unfinished work of its lane. If that is lost, the step in hand must do it again. */
async function bringBackWork(run: Run, node: StepNode, checkout: Checkout): Promise<void> {
  const lane = laneOf(node);
  if (lane === null || traitsOf(run.stepOf(node)).ownCheckout) return;
  const { saved } = nodeState(run.state, lane.id);
  if (saved !== null) {
    await checkout.overlay((await changesBetween(checkout.repository, commitFor(run, lane), saved)).map(entryAfter));
    run.apply({ type: "saved", node: lane, commit: null });
  } else if (roundOf(nodeState(run.state, node.id)) !== null) {
    run.apply({ type: "ending", node, retry: { answered: false, open: null } });
    run.apply({ type: "session", speaker: node.id, session: null });
  }
}

/**
 * Sets up a checkout whose files the run has changed. Set-up may fail on the very files that an agent is about to fix, so
 * that only warns, and the verifier reports it. If it fails on the untouched code too, the machine is at fault: that throws.
 */
export async function setUpChanged(run: Run, checkout: Checkout, step: string): Promise<void> {
  const { repository, repository: { base } } = run.state;
  try {
    await setUp(run, checkout, step);
  } catch (error) {
    if (!(error instanceof SetupFailure) || (await checkout.compare(base)).changed.length === 0) throw error;
    const untouched = { base, tree: await treeOf(repository, base) };
    await temporary(run, untouched, { owner: { step, item: null }, to: "run" }, () => Promise.resolve());
    const when = run.state.update?.resolver ? "while there are conflicts" : "on the changed code";
    run.log("warning", `Set-up fails ${when}, so the earlier one stands. ${error.message}`);
  }
}

/** Merges `theirs` into `ours` in a lane's checkout, and sets that up for the result. */
export async function mergeInLane(
  run: Run,
  node: StepNode,
  { base, ours, theirs }: Sides,
): ReturnType<Checkout["merge"]> {
  const checkout = await openCheckout(run, node, true);
  const result = await checkout.merge(base, ours, theirs);
  const needsIt = "tree" in result && declaredChecks(run, outputsOfLane(run, node)).some(({ is }) => is === "command");
  if (needsIt) await setUpChanged(run, checkout, node.step.id);
  return result;
}

/** What the finished leaves of a lane have produced. */
export function outputsOfLane(run: Run, lane: StepNode): ReturnType<typeof outputsIn> {
  const ids = new Set(leavesOf(run.state, lane).map(({ id }) => id));
  return outputsIn(run, [lane.phase]).filter(({ node }) => ids.has(node.id));
}

/** After a node's work has been accepted, makes its checkout agree, or removes it if it was the node's alone. */
export async function releaseCheckout(run: Run, node: StepNode, undone: boolean): Promise<void> {
  const owner = ownerOf(run, node);
  if (traitsOf(run.stepOf(node)).ownCheckout) return await removeCheckout(run, node);
  if (owner === null) return undone ? undefined : await run.worktree.publish();
  const entry = entryOf(run, owner);
  await (undone ? entry.checkout.reset() : entry.checkout.publish());
  if (undone) await setUpChanged(run, entry.checkout, node.step.id);
  entry.readyAt = commitFor(run, owner);
}

/** Removes the checkout that a node owns. */
export async function removeCheckout(run: Run, owner: StepNode): Promise<void> {
  const { checkout } = entryOf(run, owner);
  opened.get(run)?.delete(owner.id);
  await tearDown(run, checkout);
  await checkout.remove();
}

/** A commit of the files in a node's lane, as they are. */
export async function workInLane(run: Run, node: StepNode): Promise<string> {
  const [tree, head] = [await checkoutOf(run, node).peek(), headOf(run.state, node)];
  if (tree === null) return nodeState(run.state, node.id).saved ?? head;
  return await makeCommit(run.state.repository, tree, [head], `Unmerged work of step ${node.id}`);
}

/** Each lane that has not been merged, and a commit of its files as they are. */
export async function unmergedWork(run: Run): Promise<{ node: StepNode; commit: string }[]> {
  const lanes = stepNodes(run.plan.phases).flatMap((node) => subtreeOf(run.state, node))
    .filter((node) => Object.hasOwn(run.state.lanes, node.id) && !traitsOf(run.stepOf(node)).ownCheckout);
  return await Promise.all(lanes.map(async (node) => ({ node, commit: await workInLane(run, node) })));
}

/** Restores what a power cut has damaged in a checkout, and says so. True if there was anything. */
export async function recover(run: Run, checkout: Checkout): Promise<boolean> {
  const restored = await checkout.recover(run.state.status.is !== "waiting");
  if (restored.length === 0) return false;
  const files = listSome(restored, 8);
  run.log(
    "warning",
    `These files had lost their content, as after a power cut, and were restored from git: ${files}`,
  );
  return true;
}

/** Copies the files that someone has or may have written in a checkout, and that no commit holds, to the run's folder. */
export function keepUncommitted(run: Run, checkout: Checkout): void {
  const folder = join(keptFolder(run.dir), checkout === run.worktree ? "worktree" : basename(checkout.dir));
  for (const path of new Set([...checkout.uncommitted, ...checkout === run.worktree ? checkout.strays : []])) {
    copyDurably(join(checkout.dir, path), join(folder, path));
  }
}

/** Throws unless the checkout is there. */
export function requireCheckout(run: Run, checkout: Checkout): void {
  if (checkout.exists()) return;
  throw new Failure(
    checkout === run.worktree
      ? `The run's worktree, ${checkout.dir}, is gone or damaged. Finished steps are safe on the branch ` +
        `${branchOf(run.dir)}. Check them out again with: gatehouse resume --restore`
      : `The step's checkout, ${checkout.dir}, is gone. It is made again by: gatehouse resume`,
  );
}

function entryOf(run: Run, owner: StepNode): Entry {
  const entries = opened.get(run) ?? new Map();
  opened.set(run, entries);
  if (!entries.has(owner.id)) {
    const checkout = run.checkout(join(workFolder(run.dir), folderName(owner.id)), () => commitFor(run, owner));
    if (traitsOf(run.stepOf(owner)).seals) conceal(checkout);
    entries.set(owner.id, { checkout, readyAt: null, inTurn: oneAtATime() });
  }
  return entries.get(owner.id);
}

function commitFor(run: Run, owner: StepNode): string {
  return traitsOf(run.stepOf(owner)).ownCheckout === "base" ? run.state.repository.base : headOf(run.state, owner);
}
