import { join } from "node:path";
import { expand, matches } from "../../contracts/glob.ts";
import { condensed } from "../../evidence/report.ts";
import type { Checkout } from "../../git/checkout.ts";
import { keepUnderRef, makeCommit, setRef, textEntry, treeOf, treeWith } from "../../git/commits.ts";
import { droppedOut } from "../../run/contest.ts";
import { Failure, isInterruption } from "../../run/failure.ts";
import { fill, itemValues, placeholdersIn, shellTemplate, type Step } from "../../run/pipeline.ts";
import { nodeState } from "../../run/state.ts";
import type { Transition } from "../../run/transition.ts";
import {
  childrenOf,
  divisionOf,
  headOf,
  isLeaf,
  laneOf,
  type Node,
  openTaskOf,
  standsBy,
  type StepNode,
} from "../../run/tree.ts";
import type { Result } from "../../steps/kind.ts";
import { kindOf, traitsOf, viewOf } from "../../steps/kinds.ts";
import { branchOf, keptRefs } from "../../store/folders.ts";
import { statOf } from "../../system/files.ts";
import { oneLine } from "../../text/sanitize.ts";
import { commandFinding } from "../../verify/check.ts";
import { failureOf, type Run } from "../run.ts";
import { runShell } from "../shell.ts";
import { checkoutOf, keepUncommitted, openCheckout, releaseCheckout } from "../workspace/checkouts.ts";
import { announceTask, beginTasks, refreshTasks, tickBuilt } from "../workspace/plan_file.ts";
import { persistHeld } from "../workspace/refs.ts";
import { temporary } from "../workspace/temporary.ts";
import { writeFiles } from "../workspace/worktree.ts";
import { contextOf } from "./context.ts";

/** Begins a phase, or a step with items, tasks or attempts, unless its `when` says to skip it. */
export async function open(run: Run, node: Node): Promise<void> {
  await attempt(run, node, async () => {
    if (!await shouldRun(run, node)) return skip(run, node);
    if (node.step?.hasTasks) beginTasks(run, node as StepNode);
    run.apply({
      type: "started",
      node,
      items: divisionOf(node) === "items" ? await listItems(run, node as StepNode) : undefined,
    });
    // A step without a task to build says so itself, as it begins its own work.
    if (!isLeaf(node) || openTaskOf(run.state, node)) tell(run, node, "running");
  });
}

/** Ends a phase or a step whose children have all settled. */
export function close(run: Run, node: Node): void {
  run.apply({ type: "closed", node });
  tell(run, node, "done");
}

/** Runs a step or an item to its end, and commits its work. */
export async function work(run: Run, node: StepNode): Promise<void> {
  const kind = kindOf(run.stepOf(node));
  const finished = await attempt(run, node, async () => {
    if (nodeState(run.state, node.id).progress.is === "pending") {
      if (!await shouldRun(run, node)) return skip(run, node);
      // An author in the run's worktree goes straight to its turn, which is stored. Any other step is stored now, so
      // that the status names it while its set-up or its commands take their time.
      const { role, ownCheckout } = kind.traits;
      if (role === "author" && !ownCheckout && laneOf(node) === null) {
        run.apply({ type: "started", node });
      } else run.persist({ type: "started", node });
    }
    tell(run, node, "running");
    announceTask(run, node);
    const checkout = await openCheckout(run, node);
    const result = await kind.run(
      contextOf(run, node, kind.traits.ownCheckout === "base" ? run.worktree : checkout),
      checkout,
    );
    if (!result.isUnfinished) tickBuilt(run, node);
    const change = await conclude(run, node, checkout, result);
    if (laneOf(node) !== null) await persistHeld(run, change);
    else {
      // The branch moves to this commit in any case, so outside a lane it can be the ref that leads to it.
      if (change.to !== null && !change.undone) {
        await setRef(run.state.repository, `refs/heads/${branchOf(run.dir)}`, change.to);
      }
      await (change.undone ? persistHeld(run, change) : run.persist(change));
    }
    return change;
  });
  if (!finished) return;
  await releaseCheckout(run, node, finished.undone);
  if (finished.change_request) return;
  tell(run, node, "done");
  if (node.step.hasTasks && !node.task) refreshTasks(run, { reopens: true });
}

/** Sends a step's change requests back. */
export function sendBack(run: Run, node: StepNode): void {
  run.persist({ type: "rework", node });
  const { id: step, onFail: to } = node.step;
  if (to === null) return;
  run.emit({ type: "rework", step, to, attempt: nodeState(run.state, step).reworks, of: run.plan.limits.rework });
}

async function conclude(
  run: Run,
  node: StepNode,
  checkout: Checkout,
  result: Result<unknown>,
): Promise<Extract<Transition, { type: "step" }>> {
  const { repository } = run.state;
  const { output, change_request, undo: undone = false } = result;
  const from = headOf(run.state, node);
  const before = await treeOf(repository, from);
  const tree = traitsOf(run.stepOf(node)).ownCheckout ? null : await treeAfter(run, checkout, from, result);
  const to = tree === null ? null : await makeCommit(repository, tree, [from], `Step ${node.id}`);
  const revised = result.revised ?? (tree !== null && tree !== before);
  return {
    type: "step",
    node,
    to,
    output,
    results: result.report ? condensed(result.report).results : [],
    change_request: change_request ? { ...change_request, follows: null } : null,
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
  return await treeWith(repository, await treeOf(repository, from), entries);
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
    run.persist({ type: "failed", node, failure });
    tell(run, node, "failed");
    if (droppedOut(run.plan, run.state).includes(node.id)) {
      run.log("warning", `${node.attempt} drops out, and the others go on: ${oneLine(failure.message)}`);
    }
  }
}

function skip(run: Run, node: Node): undefined {
  run.persist({ type: "skipped", node });
  tell(run, node, "skipped");
}

function tell(run: Run, { id, phase, step }: Node, status: "running" | "done" | "skipped" | "failed"): void {
  if (step) return run.emit({ type: "step", step: id, status });
  const name = run.pipeline.phases.find((other) => other.id === phase.id)?.name ?? "Delivery";
  if (status === "running") run.emit({ type: "phase", phase: phase.id, name });
  else if (status === "skipped") run.emit({ type: "phase", phase: phase.id, name, skipped: true });
}

/** Whether a phase, a step or an item that is pending runs. One that has been given feedback always does. */
async function shouldRun(run: Run, node: Node): Promise<boolean> {
  if (nodeState(run.state, node.id).request?.follows === null) return true;
  if (standsBy(run.state, node)) return false;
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
  if (!traitsOf(step).ownCheckout) return await holds(run, when, step.id, await openCheckout(run, own));
  const base = headOf(run.state, own);
  const files = { base, tree: await treeOf(run.state.repository, base) };
  return await temporary(
    run,
    files,
    { owner: viewOf(run, own).owner, to: "run" },
    (at) => holds(run, when, step.id, at),
  );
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
  const { dir } = await openCheckout(run, node.step.items === "in-order" ? node : node.parent as StepNode, true);
  if (statOf(join(dir, item)) || nodeState(run.state, node.id).began !== null) return true;
  const why = item.includes("\ufffd") ? "its name is not UTF-8; rename it" : "it is no longer there";
  run.log("warning", `Step ${node.step.id} passes over ${item}: ${why}.`);
  return false;
}

/**
 * The items of a `for_each` step that is about to begin. What the step itself wrote never becomes one, and those that
 * have been given feedback stay, even if their files have moved.
 */
async function listItems(run: Run, node: StepNode): Promise<string[]> {
  const step = run.stepOf(node);
  const { dir } = await openCheckout(run, node);
  const known = childrenOf(run.state, node);
  const paths = new Set(known.map(({ item }) => item));
  const own = known.flatMap((child) => run.stepOf(child).contract.artifacts);
  const found = expand(dir, step.for_each ?? "")
    .filter((path) => paths.has(path) || !own.some((artifact) => matches(artifact.path, path)));
  const addressed = known.flatMap(({ id, item }) => nodeState(run.state, id).request?.follows === null && item || []);
  const items = [...new Set([...addressed, ...found])].sort();
  refuseCollisions(step, items, dir);
  if (items.length === 0) run.log("info", `No file matches ${step.for_each}, so step ${step.id} has nothing to do.`);
  return items;
}

/** An artifact that is named after its item is that item's own, so another item must not overwrite it. */
function refuseCollisions({ contract }: Step, items: string[], dir: string): void {
  for (const { path } of contract.artifacts) {
    if (placeholdersIn(path).length === 0) continue;
    const owners = new Map<string, string>();
    for (const item of items) {
      const file = fill(path, itemValues(item));
      if (owners.has(file)) {
        throw new Failure(
          `${owners.get(file)} and ${item} would both write ${file}. Rename one in ${dir} and resume, or start again ` +
            "with {{item}} in the artifact's path.",
        );
      }
      owners.set(file, item);
    }
  }
}
