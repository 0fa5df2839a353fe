import { isLowFlag } from "../../evidence/confidence.ts";
import { diffStat, isRunDocument } from "../../git/changes.ts";
import { keepUnderRef } from "../../git/commits.ts";
import { workBase } from "../../git/repository.ts";
import type { Ranking } from "../../run/progress.ts";
import { nodeState } from "../../run/state.ts";
import { childrenOf, headOf, type StepNode } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { keptRefs } from "../../store/folders.ts";
import { count } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { removeCheckout, workInLane } from "../checkouts.ts";
import { examine } from "../flags/examine.ts";
import type { Run } from "../run.ts";
import { contextOf } from "./context.ts";
import { attempt } from "./nodes.ts";

type Standing = Ranking["entries"][number] & { scores: number[]; failing: string[] };

/** Judges a contest whose attempts have all ended. No ref names any of them until now, so none could read another. */
export async function rank(run: Run, node: StepNode): Promise<void> {
  const attempts = childrenOf(run.state, node);
  const ranking = await attempt(run, node, async () => {
    const standings = (await standingsOf(run, attempts)).toSorted(byScores);
    for (const each of attempts) {
      await keepUnderRef(run.state.repository, `${keptRefs(run.dir)}/attempt`, await workInLane(run, each));
    }
    const [best, ...rivals] = standings.filter(({ commit }) => commit !== null);
    const ranking = {
      from: headOf(run.state, node),
      chosen: best.attempt,
      entries: standings.map(({ attempt, commit, summary }) => ({ attempt, commit, summary: run.clean(summary) })),
      failed_by_all: best.failing.filter((test) =>
        rivals.length > 0 && rivals.every(({ failing }) => failing.includes(test))
      ),
      outdated: false,
    };
    run.record({ type: "ranked", node, ranking });
    return ranking;
  });
  if (!ranking) return;
  run.notice("info", `Step ${node.id} goes on with the work of ${ranking.chosen}: ${ranking.entries[0].summary}`);
  for (const each of attempts) if (each.attempt !== ranking.chosen) await removeCheckout(run, each);
}

/** After an error, the other measurements end first. */
async function standingsOf(run: Run, attempts: StepNode[]): Promise<Standing[]> {
  const standings: Promise<Standing>[] = [];
  for (const each of attempts) {
    standings.push(standingOf(run, each));
    if (run.plan.limits.parallel === 1) await standings.at(-1);
  }
  await Promise.allSettled(standings);
  return await Promise.all(standings);
}

/** The tests decide, then the flags. An agent's own concerns do not count against it. */
async function standingOf(run: Run, node: StepNode): Promise<Standing> {
  const { repository } = run.state;
  const { progress } = nodeState(run.state, node.id);
  const attempt = node.attempt ?? "";
  const { weigh } = kindOf(run.stepOf(node));
  if (progress.is !== "done" || !weigh) {
    const why = progress.is === "failed" ? oneLine(progress.failure.message.split("\n")[0]) : "";
    return { attempt, commit: null, summary: `dropped out: ${why}`, scores: [2], failing: [] };
  }
  const { from, to: commit, objection } = progress;
  const { scores, figures, failing, open } = await weigh(contextOf(run, node, run.worktree), commit);
  const { flags = [] } = (await examine(run, node.step.id, await workBase(repository, commit), open, commit)).claim;
  const { added, removed } = await diffStat(repository, from, commit, (path) => !isRunDocument(path));
  return {
    attempt,
    commit,
    summary: [
      ...objection ? ["checks fail"] : [],
      ...figures,
      flags.length === 0 ? "no flag" : count(flags.length, "flag"),
      `+${added} -${removed}`,
    ].join(", "),
    // Tests that it has added must not count against it as a larger diff.
    scores: [
      Number(objection !== null),
      ...scores,
      flags.filter(isLowFlag).length,
      flags.length,
      -(open?.tests?.tally.passed ?? 0),
      added + removed,
    ],
    failing,
  };
}

function byScores(a: Standing, b: Standing): number {
  return a.scores.map((score, index) => score - b.scores[index]).find((difference) => difference !== 0) ?? 0;
}
