// The tasks of a plan, as nodes of the run.

import { type ListedTask, type NodeState, outputOf, type Progress, UNTOUCHED } from "./progress.ts";
import { nodeState, type State, withNode } from "./state.ts";
import type { NodeTransition } from "./transition.ts";
import { childrenOf, openTaskOf, type Plan, type StepNode, stepNodes } from "./tree.ts";

/** The step that follows a plan. A pipeline has at most one. */
export function taskStepOf({ phases }: Plan): StepNode | undefined {
  return stepNodes(phases).find(({ step }) => step.hasTasks);
}

/** The run's tasks in order, each with how far it has come. One that the plan had as done is skipped. */
export function tasksIn(plan: Plan, state: State): (ListedTask & { id: string; progress: Progress })[] {
  const step = taskStepOf(plan);
  if (!step || nodeState(state, step.id).progress.is === "skipped") return [];
  return childrenOf(state, step).flatMap(({ id, task }) =>
    task ? { ...task, id, progress: nodeState(state, id).progress } : []
  );
}

/**
 * The state once a step's plan has been read. A task that is built stays, and so does the one in hand if the plan still
 * has it as it was. The others are as the plan now has them, and are numbered after those.
 */
export function withTasks(before: State, { node, tasks, reopens }: Extract<NodeTransition, { type: "listed" }>): State {
  const read = new Map(tasks.map((task) => [task.key, task]));
  const old = childrenOf(before, node);
  const hasWork = ({ id, task }: StepNode): boolean => {
    const [{ is }, now] = [nodeState(before, id).progress, read.get(task?.key ?? "")];
    return is === "done" || ((is === "running" || is === "failed") && now?.digest === task?.digest);
  };
  const kept = old.slice(0, old.findLastIndex(hasWork) + 1).filter((it) =>
    hasWork(it) || read.get(it.task?.key ?? "")?.done
  );
  const listed = kept.flatMap(({ task }) => task ?? []);
  for (const { key } of listed) read.delete(key);
  const nodes = { ...before.nodes };
  for (const { id } of old.filter((it) => !kept.includes(it))) delete nodes[id];
  for (const { done, ...task } of read.values()) {
    const number = Math.max(task.number, (listed.at(-1)?.number ?? 0) + 1);
    listed.push({ ...task, number });
    if (done) nodes[`${node.id}:${number}`] = { ...UNTOUCHED, progress: { is: "skipped" } };
    else delete nodes[`${node.id}:${number}`];
  }
  const state = withNode({ ...before, nodes }, node.id, () => ({ tasks: listed }));
  if (!openTaskOf(state, node)) return state;
  return withNode(state, node.id, (own): Partial<NodeState> => {
    if (reopens) return { progress: { is: "pending" }, previous: outputOf(own), request: null };
    // The new tasks may be all that the request asks for.
    return own.progress.is === "done" ? {} : { request: own.request && { ...own.request, acted_on: true } };
  });
}
