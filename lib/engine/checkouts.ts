import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import type { Checkout } from "../git/checkout.ts";
import { makeCommit } from "../git/commits.ts";
import { Failure, SetupFailure } from "../run/failure.ts";
import { roundOf } from "../run/progress.ts";
import { nodeState } from "../run/state.ts";
import { headOf, laneOf, type StepNode } from "../run/tree.ts";
import { kindOf } from "../steps/kinds.ts";
import { branchOf, keptFolder, workFolder } from "../store/folders.ts";
import { copyDurably } from "../system/files.ts";
import { type OneAtATime, oneAtATime } from "../system/lock.ts";
import { listSome } from "../text/format.ts";
import type { Run } from "./run.ts";
import { setUp } from "./setup.ts";
import { tearDown } from "./teardown.ts";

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
  return kindOf(run.stepOf(node)).ownCheckout ? node : laneOf(node);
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
    await setUpFor(run, node, checkout);
  }
  entry.readyAt = commit;
}

/** Set-up may fail on the very files that a node is asked to mend. It then gets the set-up of an earlier commit. */
async function setUpFor(run: Run, node: StepNode, checkout: Checkout): Promise<void> {
  const { update } = run.state;
  const { request, began } = nodeState(run.state, node.id);
  const earlier = update?.resolver === node.id ? update.ours : node.step.contest && request !== null ? began : null;
  try {
    await setUp(run, checkout, node.step.id);
  } catch (error) {
    if (!(error instanceof SetupFailure) || earlier === null) throw error;
    await checkout.reset(earlier);
    await setUp(run, checkout, node.step.id);
    await checkout.reset();
  }
}

/** After a node's work has been accepted, makes its checkout agree, or removes it if it was the node's alone. */
export async function releaseCheckout(run: Run, node: StepNode, undone: boolean): Promise<void> {
  const owner = ownerOf(run, node);
  if (kindOf(run.stepOf(node)).ownCheckout) return await removeCheckout(run, node);
  if (owner === null) return undone ? undefined : await run.worktree.publish();
  const entry = entryOf(run, owner);
  await (undone ? entry.checkout.reset() : entry.checkout.publish());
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
  return tree === null
    ? head
    : await makeCommit(run.state.repository, tree, [head], `Unmerged work of step ${node.id}`);
}

/** Restores what a power cut has damaged in a checkout, and says so. True if there was anything. */
export async function recover(run: Run, checkout: Checkout): Promise<boolean> {
  const restored = await checkout.recover(run.state.status.is !== "waiting");
  if (restored.length === 0) return false;
  const files = listSome(restored, 8);
  run.notice(
    "warning",
    `These files had lost their content, as after a power cut, and were restored from git: ${files}`,
  );
  return true;
}

/** Copies the files that someone has written in a checkout, and that no commit holds, to the run's folder. */
export function keepUncommitted(run: Run, checkout: Checkout): void {
  const folder = join(keptFolder(run.dir), checkout === run.worktree ? "worktree" : basename(checkout.dir));
  for (const path of checkout.uncommitted) copyDurably(join(checkout.dir, path), join(folder, path));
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
    entries.set(owner.id, { checkout, readyAt: null, inTurn: oneAtATime() });
  }
  return entries.get(owner.id);
}

function commitFor(run: Run, owner: StepNode): string {
  return kindOf(run.stepOf(owner)).ownCheckout === "base" ? run.state.repository.base : headOf(run.state, owner);
}

/** A name for a node's folder that no other has. "side" holds the agents' side files. */
export function folderName(id: string): string {
  if (/^[\w-]+$/.test(id) && id !== "side") return id;
  return `${id.replace(/[^\w-]+/g, "-").slice(-40)}-${createHash("sha1").update(id).digest("hex").slice(0, 8)}`;
}
