// The plan in a run's worktree. It is read for its tasks, ticked as they are built, and kept from agents' edits.

import { createHash } from "node:crypto";
import { chmodSync, existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolveInside } from "../../contracts/workspace_file.ts";
import { describeError, GatehouseError } from "../../errors.ts";
import { changesBetween, type FileChange } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { entryAfter, entryBefore, keepUnderRef, makeCommit, treeWith } from "../../git/commits.ts";
import { hasTasks, readTaskList, type Task, type TaskList, tick } from "../../plans/task_list.ts";
import { Failure } from "../../run/failure.ts";
import type { TaskSource } from "../../run/pipeline.ts";
import { roundOf } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { tasksIn, taskStepOf } from "../../run/tasks.ts";
import type { Transition } from "../../run/transition.ts";
import { begunIn, headOf, laneOf, openTaskOf, type StepNode, stepNodes } from "../../run/tree.ts";
import type { PlanBriefing } from "../../steps/kind.ts";
import { traitsOf } from "../../steps/kinds.ts";
import { givenPlanPath, keptRefs } from "../../store/folders.ts";
import { clearPath, statOf, writeDurably } from "../../system/files.ts";
import { readBytes } from "../../text/decode.ts";
import { listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";
import { commitAfterHead, headTree } from "./worktree.ts";

const LONGEST_TITLE = 200;

/** The step that follows a plan, and where that is. */
function sourceOf(run: Run): (TaskSource & { node: StepNode }) | undefined {
  const node = taskStepOf(run.plan);
  const source = node && run.stepOf(node).tasks;
  return node && source && { ...source, node };
}

/** The tasks in the plan under `root`. Throws `GatehouseError` if it cannot be followed. */
export function readTasks(root: string, { path, tag, is_optional }: TaskSource): TaskList {
  if (is_optional && !statOf(join(root, path))) return { context: "", tasks: [] };
  const bytes = readBytes(resolveInside(root, path));
  return is_optional && !hasTasks(path, bytes, tag) ? { context: "", tasks: [] } : readTaskList(path, bytes, tag);
}

/** Puts the copy of a plan that no commit holds into a new worktree, and returns its path, if there is one. */
export function placeGivenPlan(run: Run): string[] {
  const { path } = sourceOf(run) ?? {};
  if (path === undefined || !existsSync(givenPlanPath(run.dir))) return [];
  writeFileSync(clearPath(run.worktree.dir, path), readFileSync(givenPlanPath(run.dir)));
  run.worktree.changed();
  return [path];
}

function listing(run: Run, source: TaskSource & { node: StepNode }): Extract<Transition, { type: "listed" }> {
  const tasks = readTasks(run.worktree.dir, source).tasks.map(({ number, key, title, text, done }) => {
    const digest = createHash("sha256").update(text + done).digest("hex").slice(0, 12);
    return { number, key, title: oneLine(run.clean(title), LONGEST_TITLE), digest, done };
  });
  return { type: "listed", node: source.node, tasks };
}

/** Reads the tasks of a step that is about to begin. Throws `Failure` if its plan cannot be followed. */
export function beginTasks(run: Run, node: StepNode): void {
  const source = sourceOf(run)!;
  const advice = `Edit the plan in ${run.worktree.dir} and resume, or abort the run.`;
  try {
    run.apply(listing(run, source));
  } catch (error) {
    throw error instanceof GatehouseError ? new Failure(`${error.message}\n${advice}`) : error;
  }
  if (source.is_optional || openTaskOf(run.state, node) || nodeState(run.state, node.id).first) return;
  throw new Failure(`Every task in ${source.path} is done already.\n${advice}`);
}

/** Reads the plan again, so that what is shown is up to date. One that cannot be read leaves the tasks as they were. */
export function refreshTasks(run: Run, { reopens }: { reopens?: boolean } = {}): void {
  const source = sourceOf(run);
  if (!source || !statOf(join(run.worktree.dir, source.path))) return;
  try {
    run.apply({ ...listing(run, source), reopens });
  } catch (error) {
    if (!(error instanceof GatehouseError)) throw error;
    run.warnOnce([`The plan's tasks cannot be read: ${error.message}`]);
  }
}

/** In a run that has stopped within a task, takes what the person has changed in the plan. Throws if that spoils it. */
export async function acceptPlanEdits(run: Run): Promise<void> {
  const source = sourceOf(run);
  if (!source || nodeState(run.state, source.node.id).progress.is !== "running") return;
  const stopped = openTaskOf(run.state, source.node)?.task;
  if (!stopped) return;
  const edits = await editsOf(run, run.worktree, run.state.head, [source.path]);
  if (edits.length === 0) return warnOfOriginal(run, source);
  const listed = listing(run, source);
  const tree = await treeWith(run.state.repository, await headTree(run), edits.map(entryAfter));
  run.apply({ type: "accepted", head: await commitAfterHead(run, tree, "Edits to the plan") });
  run.apply(listed);
  run.log("info", `${source.path} has been edited, so the tasks that are not built are read again.`);
  if (!listed.tasks.some(({ key, done }) => key === stopped.key && !done)) {
    run.log(
      "warning",
      `Any files that task ${stopped.number} had written stay in the worktree, and go with the next task.`,
    );
  }
}

/** The person may have edited their own uncommitted plan, which the run does not follow. */
function warnOfOriginal(run: Run, { path, original }: TaskSource): void {
  if (original === undefined) return;
  const [now, given] = [join(run.state.repository.root, original), givenPlanPath(run.dir)]
    .map((file) => statOf(file)?.isFile() && readFileSync(file));
  if (!now || !given || now.equals(given)) return;
  run.log("warning", `${original} has changed, but the run follows its copy: ${join(run.worktree.dir, path)}`);
}

async function editsOf(run: Run, checkout: Checkout, head: string, paths: string[]): Promise<FileChange[]> {
  const changes = await changesBetween(run.state.repository, head, await checkout.snapshot());
  return changes.filter(({ path }) => paths.includes(path));
}

/** What a step with tasks, or one of those, is told of its plan. */
export function planFor(run: Run, { step, task }: StepNode): Omit<PlanBriefing, "room"> | undefined {
  const [source, { tasks: listed = [] }] = [sourceOf(run), nodeState(run.state, step.id)];
  const last = listed.at(-1);
  if (!source || !last) return;
  // Once the tasks are built, the plan may be what a builder is asked to fix, as after a conflict in it.
  const list = task ? readTasks(run.worktree.dir, source) : readIfSound(run.worktree.dir, source);
  return { context: "", tasks: [], ...list, path: source.path, current: task && { ...task, of: last.number } };
}

function readIfSound(root: string, source: TaskSource): TaskList | undefined {
  try {
    return readTasks(root, source);
  } catch (error) {
    if (!(error instanceof GatehouseError)) throw error;
  }
}

/** Says which task begins. */
export function announceTask(run: Run, { step, task }: StepNode): void {
  const last = nodeState(run.state, step.id).tasks?.at(-1);
  if (task) run.log("info", `Task ${task.number} of ${last?.number}: ${task.title}`);
}

/** Ticks a task whose work has passed. After a step's own work, it ticks those that had been left unfinished. */
export function tickBuilt(run: Run, { step, task }: StepNode): void {
  const source = sourceOf(run);
  if (!source || !step.hasTasks) return;
  const keys = task ? [task.key] : builtKeys(run, source, false);
  if (keys.length > 0 && tickIn(run.worktree.dir, source, keys)) run.worktree.changed();
}

/** The keys of the tasks that have been built, and that the run's plan has as `ticked` or not. */
function builtKeys(run: Run, source: TaskSource, ticked: boolean): string[] {
  const built = tasksIn(run.plan, run.state).filter(({ progress }) => progress.is === "done").map(({ key }) => key);
  const { tasks = [] } = readIfSound(run.worktree.dir, source) ?? {};
  return tasks.filter(({ key, done }) => done === ticked && built.includes(key)).map(({ key }) => key);
}

/** The plan's bytes with the tasks that have these keys ticked. */
function withTicks({ path, tag }: TaskSource, bytes: Uint8Array, keys: string[]): Uint8Array {
  return keys.reduce((ticked, key) => tick(path, ticked, key, tag), bytes);
}

/** Ticks the tasks with these keys in the plan under `root`, and says whether that changed it. */
function tickIn(root: string, source: TaskSource, keys: string[], write: typeof replaceWhole = writeFileSync): boolean {
  const file = resolveInside(root, source.path);
  const before = readBytes(file);
  const after = withTicks(source, before, keys);
  if (Buffer.compare(before, after) === 0) return false;
  write(file, after);
  return true;
}

/** The person's file is in no commit, so a crash must leave it whole. */
function replaceWhole(file: string, bytes: Uint8Array): void {
  const draft = `${file}.${process.pid}`;
  writeDurably(draft, bytes);
  chmodSync(draft, statSync(file).mode);
  renameSync(draft, file);
}

/** Once the work is merged, ticks in the person's uncommitted plan each built task that reads as in the run's copy. */
export function tickOriginal(run: Run): void {
  const source = sourceOf(run);
  if (source?.original === undefined || !run.worktree.exists()) return;
  try {
    const [{ root }, original] = [run.state.repository, { ...source, path: source.original }];
    const [keys, copy] = [builtKeys(run, source, true), readTasks(run.worktree.dir, source).tasks];
    const ticked = withTicks(original, readBytes(resolveInside(root, original.path)), keys);
    const built = readTaskList(original.path, ticked, source.tag).tasks.filter(({ key }) => keys.includes(key));
    const isSame = ({ key, text }: Task): boolean => copy.some((task) => task.key === key && task.text === text);
    if (tickIn(root, original, built.filter(isSame).map(({ key }) => key), replaceWhole)) {
      run.log("info", `Ticked the tasks that were built in ${original.path}, which stays uncommitted.`);
    }
    const changed = built.filter((task) => !isSame(task)).map(({ title }) => title);
    if (changed.length > 0) {
      run.log(
        "warning",
        `These were built as the run's copy had them, so are not ticked in ${original.path}: ${listSome(changed, 5)}`,
      );
    }
  } catch (error) {
    run.log("warning", `The tasks that were built are not ticked in ${source.original}: ${describeError(error)}`);
  }
}

/**
 * After a turn: undoes what an agent has changed in a plan that is being built. It may resolve a conflict there, and
 * after feedback it may change the plan, as long as it ticks no task.
 */
export async function guardPlan(run: Run, node: StepNode, checkout: Checkout): Promise<void> {
  const source = sourceOf(run);
  if (!source || traitsOf(run.stepOf(node)).ownCheckout) return;
  const [order, tasks] = [stepNodes(run.plan.phases).map(({ id }) => id), tasksIn(run.plan, run.state)];
  const { reason } = nodeState(run.state, node.id).request ?? {};
  if (tasks.length === 0 || order.indexOf(node.step.id) < order.indexOf(source.node.id) || reason === "resolve") return;
  const head = headOf(run.state, node);
  // An older version of an uncommitted plan may be in the checkout too.
  const edits = await editsOf(run, checkout, head, [source.path, source.original ?? source.path]);
  if (edits.length === 0) return;
  const over = tasks.filter(({ progress }) => progress.is !== "pending").map(({ key }) => key);
  const isHonest = ({ key, done }: Task): boolean => !done || over.includes(key);
  const mayStay = reason === "modify" && readIfSound(checkout.dir, source)?.tasks.every(isHonest);
  const undone = edits.filter(({ path }) => !mayStay || path !== source.path);
  if (undone.length === 0) return;
  const { repository } = run.state;
  const theirs = await makeCommit(repository, await checkout.snapshot(), [head], "An agent's edits to the plan");
  const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/plan`, theirs);
  await checkout.overlay(undone.map(entryBefore));
  const paths = undone.map(({ path }) => path).join(" and ");
  run.log(
    "info",
    `Only Gatehouse ticks tasks, so the changes to ${paths} during this turn are undone, and kept as ${ref}`,
  );
}

/** The same for a turn whose engine died, so that the agent's edits are never taken for the person's. */
export async function guardPlanAfterCrash(run: Run): Promise<void> {
  if (!sourceOf(run) || !run.worktree.exists()) return;
  for (const node of begunIn(run.state, run.plan.phases)) {
    if (laneOf(node) === null && roundOf(nodeState(run.state, node.id))) await guardPlan(run, node, run.worktree);
  }
}
