import { UsageError } from "../errors.ts";
import { didYouMean } from "../text/format.ts";
import { restartAfter } from "./invalidate.ts";
import type { Ranking } from "./progress.ts";
import { nodeState, type State, withNode } from "./state.ts";
import { everyChildOf, type Plan, type StepNode, stepNodes, withoutLane } from "./tree.ts";

// A contest is a step whose attempts compete. Each works in a lane, and only the chosen one's is merged.

/** An attempt of a contest that has been judged. `to` is null if it dropped out. */
interface Candidate {
  node: StepNode;
  chosen: boolean;
  from: string;
  to: string | null;
  summary: string;
  outdated: boolean;
}

/** The ids of the attempts that have failed while their contest goes on without them. If all fail, the step has. */
export function droppedOut({ phases }: Plan, state: State): string[] {
  return stepNodes(phases).filter(({ step }) => step.contest).flatMap((node) => {
    const attempts = everyChildOf(state, node);
    const failed = attempts.filter(({ id }) => nodeState(state, id).progress.is === "failed");
    const { ranking } = nodeState(state, node.id);
    if (ranking === null && failed.length === attempts.length) return [];
    return failed.filter(({ attempt }) => attempt !== ranking?.chosen).map(({ id }) => id);
  });
}

/** The attempts of every contest that has been judged, the best of each first. */
export function candidatesIn({ phases }: Plan, state: State): Candidate[] {
  return stepNodes(phases).flatMap((step) => {
    const { ranking } = nodeState(state, step.id);
    if (ranking === null) return [];
    const { from, chosen, entries, outdated } = ranking;
    return entries.flatMap(({ attempt, commit: to, summary }) =>
      everyChildOf(state, step).filter((node) => node.attempt === attempt)
        .map((node) => ({ node, chosen: attempt === chosen, from, to, summary, outdated }))
    );
  });
}

/** The last of the `candidates` that `name` stands for, as `AGENT` or `STEP@AGENT`. Throws `UsageError` if none finished. */
export function candidateNamed<Entry extends { step: string; agent: string; to: string | null; summary: string }>(
  candidates: Entry[],
  name: string,
): Entry & { to: string } {
  if (candidates.length === 0) throw new UsageError("No builders have competed in this run so far.");
  const found = candidates.findLast(({ step, agent }) => name === agent || name === `${step}@${agent}`);
  const names = [...new Set(candidates.filter(({ to }) => to !== null).map(({ agent }) => agent))];
  if (!found) throw new UsageError(`No attempt is by "${name}"${didYouMean(name, names)}; choose ${names.join(", ")}`);
  if (found.to === null) throw new UsageError(`${name} ${found.summary}\nChoose ${names.join(", ")}`);
  return { ...found, to: found.to };
}

/** The state in which a contest has been judged, and only the chosen attempt has a lane. */
export function ranked(before: State, node: StepNode, ranking: Ranking): State {
  const others = everyChildOf(before, node).filter(({ attempt }) => attempt !== ranking.chosen);
  return withNode(others.map(({ id }) => id).reduce(withoutLane, before), node.id, () => ({ ranking }));
}

/** The state in which the run stands on the work of this attempt, and all that comes after its step begins again. */
export function picked(plan: Plan, before: State, node: StepNode): State {
  const { progress: done } = nodeState(before, node.id);
  if (done.is !== "done") return before;
  const step = node.parent as StepNode;
  const state = withNode(before, step.id, ({ ranking, progress }) => ({
    ranking: ranking && { ...ranking, chosen: node.attempt ?? "" },
    progress: progress.is === "done" ? { ...progress, to: done.to } : progress,
  }));
  return restartAfter(plan, {
    ...state,
    head: done.to,
    reset: "pick",
    unvalidated_since: null,
    results: [],
    shown: null,
  }, step);
}
