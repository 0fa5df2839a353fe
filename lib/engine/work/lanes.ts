import { formatFinding } from "../../contracts/contract.ts";
import { applying, describeTests } from "../../evidence/evidence.ts";
import { combined, gapScore, isLowFlag, newFailures, projectTestsIn, suitesIn } from "../../evidence/report.ts";
import { diffStat, isRunDocument } from "../../git/changes.ts";
import { keepUnderRef, makeCommit, treeOf } from "../../git/commits.ts";
import type { Ranking } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { childrenOf, headOf, type StepNode } from "../../run/tree.ts";
import { declaredChecks, outputsIn } from "../../steps/kinds.ts";
import { keptRefs } from "../../store/folders.ts";
import { count, listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";
import { checkoutOf, mergeInLane, outputsOfLane, removeCheckout, workInLane } from "../workspace/checkouts.ts";
import { persistHeld } from "../workspace/refs.ts";
import { changeOf, checksFor, verifyChange } from "../workspace/verification.ts";
import { attempt } from "./nodes.ts";

/**
 * Merges a finished lane into its parent's. Its work must merge cleanly and still meet its contract, as if it had been
 * done after those before it. Otherwise it runs again on the merged result.
 */
export async function join(run: Run, node: StepNode): Promise<void> {
  const { repository, lanes } = run.state;
  const merged = await merge(run, node);
  if ("commit" in merged) {
    await persistHeld(run, { type: "joined", node, commit: merged.commit });
  } else {
    const ref = await keepUnderRef(repository, `${keptRefs(run.dir)}/conflict`, lanes[node.id].head);
    run.persist({ type: "conflicted", node });
    run.log("warning", `Step ${node.id} runs again, since ${merged.problem}. Its first attempt is kept as ${ref}`);
  }
  await removeCheckout(run, node);
}

async function merge(run: Run, node: StepNode): Promise<{ commit: string } | { problem: string }> {
  const { repository, lanes } = run.state;
  const { from, head: theirs } = lanes[node.id];
  const ours = headOf(run.state, node.parent);
  if (ours === from) return { commit: theirs };
  if (await treeOf(repository, theirs) === await treeOf(repository, from)) return { commit: ours };
  const result = await mergeInLane(run, node, { base: from, ours, theirs });
  if ("conflicts" in result) {
    return { problem: `it conflicts with the steps before it in ${listSome(result.conflicts, 8)}` };
  }
  const commit = await makeCommit(repository, result.tree, [ours, theirs], `Merge step ${node.id}`);
  const problem = await firstProblem(run, node, commit);
  return problem === null ? { commit } : { problem: `on the merged result ${problem}` };
}

/** The first way in which the lane's own checks fail on the merged result; null if they hold. */
async function firstProblem(run: Run, node: StepNode, commit: string): Promise<string | null> {
  const isAccepted = ({ id }: StepNode): boolean => {
    const { progress } = nodeState(run.state, id);
    return progress.is === "done" && progress.change_request === null;
  };
  const steps = outputsOfLane(run, node).filter(({ node }) => isAccepted(node));
  const checks = declaredChecks(run, steps).filter(({ is }) => is !== "sealed");
  if (checks.length === 0) return null;
  const checkout = checkoutOf(run, node);
  const change = await changeOf(run, await treeOf(run.state.repository, commit), commit, checkout);
  const { results } = await verifyChange(run, node.id, change, checks, { checkout });
  const [finding] = results.flatMap(({ findings }) => findings);
  return finding ? oneLine(formatFinding(finding)) : null;
}

type Score = Ranking["entries"][number] & { scores: number[]; failing: string[] };

/** Judges a contest whose attempts have all ended. */
export async function rank(run: Run, node: StepNode): Promise<void> {
  const attempts = childrenOf(run.state, node);
  const ranking = await attempt(run, node, async () => {
    const scores = (await scoresOf(run, attempts)).toSorted(byScores);
    for (const each of attempts) {
      await keepUnderRef(run.state.repository, `${keptRefs(run.dir)}/attempt`, await workInLane(run, each));
    }
    const [best, ...rivals] = scores.filter(({ commit }) => commit !== null);
    const ranking = {
      from: headOf(run.state, node),
      chosen: best.attempt,
      entries: scores.map(({ attempt, commit, summary }) => ({ attempt, commit, summary: run.clean(summary) })),
      failed_by_all: best.failing.filter((test) =>
        rivals.length > 0 && rivals.every(({ failing }) => failing.includes(test))
      ),
      outdated: false,
    };
    await persistHeld(run, { type: "ranked", node, ranking });
    return ranking;
  });
  if (!ranking) return;
  run.log("info", `Step ${node.id} goes on with the work of ${ranking.chosen}: ${ranking.entries[0].summary}`);
  for (const each of attempts) if (each.attempt !== ranking.chosen) await removeCheckout(run, each);
}

/** After an error, the other measurements end first. */
async function scoresOf(run: Run, attempts: StepNode[]): Promise<Score[]> {
  const scores: Promise<Score>[] = [];
  for (const each of attempts) {
    scores.push(scoreOf(run, each));
    if (run.plan.limits.parallel === 1) await scores.at(-1);
  }
  await Promise.allSettled(scores);
  return await Promise.all(scores);
}

/** The tests decide, then the flags. An agent's own concerns do not count against it. */
async function scoreOf(run: Run, node: StepNode): Promise<Score> {
  const { repository } = run.state;
  const { progress } = nodeState(run.state, node.id);
  const attempt = node.attempt ?? "";
  if (progress.is !== "done") {
    const why = progress.is === "failed" ? oneLine(progress.failure.message.split("\n")[0]) : "";
    return { attempt, commit: null, summary: `dropped out: ${why}`, scores: [2], failing: [] };
  }
  const { from, to: commit, change_request } = progress;
  const change = await changeOf(run, await treeOf(repository, commit), commit, run.worktree);
  // Its contract has been checked in its lane. What is left are the tests and the scans.
  const steps = [...outputsIn(run).filter((other) => other.node.step !== node.step), ...outputsOfLane(run, node)];
  const checks = (await checksFor(run, change, { step: node.step.id, head: commit }, { steps, sealed: true }))
    .filter(({ is }) => is !== "contract" && is !== "command");
  const report = await verifyChange(run, node.id, change, checks);
  const [suites, project] = [suitesIn(report), projectTestsIn(report)];
  const sealed = combined(suites);
  const flags = report.results.flatMap(({ flags }) => flags);
  const { added, removed } = await diffStat(repository, from, commit, (path) => !isRunDocument(path));
  return {
    attempt,
    commit,
    summary: applying([
      change_request && "checks fail",
      suites.length > 0 && `sealed ${sealed.passed} of ${sealed.passed + sealed.failed}`,
      project && `project ${describeTests(project.tests)}`,
      flags.length === 0 ? "no flag" : count(flags.length, "flag"),
      `+${added} -${removed}`,
    ]).join(", "),
    // Tests that it has added must not count against it as a larger diff.
    scores: [
      Number(change_request !== null),
      gapScore(sealed),
      project ? newFailures(project.before, project.tests).length : 0,
      flags.filter(isLowFlag).length,
      flags.length,
      -(project?.tests.passed ?? 0),
      added + removed,
    ],
    failing: sealed.failures.map(({ name }) => name),
  };
}

function byScores(a: Score, b: Score): number {
  return a.scores.map((score, index) => score - b.scores[index]).find((difference) => difference !== 0) ?? 0;
}
