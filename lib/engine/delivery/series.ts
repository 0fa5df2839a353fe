// The commits of `approve --commits`. The last has the approved tree, and those before it have what each task left.

import { ABSENT, changesBetween } from "../../git/changes.ts";
import { entryBefore, filesIn, treeOf, treeWith } from "../../git/commits.ts";
import { workBase } from "../../git/repository.ts";
import { landingTree } from "../../git/squash.ts";
import { nodeState } from "../../run/state.ts";
import { outputsIn } from "../../steps/kinds.ts";
import type { Run } from "../run.ts";
import { mergeTrees } from "../workspace/temporary.ts";
import { fitForHistory } from "./message.ts";
import { secretsBetween } from "./publish.ts";

/** One commit of a series. `task` is absent for the one with the later fixes. */
export interface SeriesCommit {
  tree: string;
  message: string;
  task?: number;
}

const FIXES = "Fix what was found after the last task";
const SEALED_TESTS = "Add the acceptance tests";

/** The commits that lead from `base` to the `approved` tree. A task that changed nothing has none. */
export async function seriesFor(run: Run, base: string, approved: string): Promise<SeriesCommit[]> {
  const { state, state: { repository }, worktree } = run;
  const built = outputsIn(run).flatMap(({ node: { id, task }, kind, output }) => {
    const { progress } = nodeState(state, id);
    const message = kind.commitMessage?.(worktree.dir, output);
    return task && progress.is === "done" ? { ...task, commit: progress.to, message: message ?? task.title } : [];
  });
  const inEnd = new Set(await filesIn(repository, approved));
  // A new file that was taken out again after the last task was not wanted, and so is in no commit.
  const last = built.at(-1)?.commit ?? base;
  const unwanted = (await changesBetween(repository, await workBase(repository, last), last))
    .filter(({ path, oldMode }) => oldMode === ABSENT && !inEnd.has(path)).map(entryBefore);
  const series: SeriesCommit[] = [];
  let [previous, unused] = [await treeOf(repository, base), FIXES];
  for (const { number, title, commit, message: written } of built) {
    const start = await workBase(repository, commit);
    const own = await landingTree(
      worktree,
      start,
      await treeWith(repository, await treeOf(repository, commit), unwanted),
    );
    const laid = start === base ? { tree: own } : await mergeTrees(run, { base: start, ours: base, theirs: own });
    if ("tree" in laid && laid.tree === previous) continue;
    const message = await fitForHistory(run, written) || title;
    const problem = "tree" in laid
      ? await passingSecret(run, previous, laid.tree, approved)
      : `it conflicts with ${repository.branch}`;
    if ("tree" in laid && problem === null) {
      series.push({ tree: previous = laid.tree, message, task: number });
      unused = FIXES;
    } else {
      run.log("warning", `Task ${number} is committed with what follows it, since ${problem}.`);
      unused = message;
    }
  }
  if (previous !== approved) {
    series.push({ tree: approved, message: previous === state.shown?.change.tree ? SEALED_TESTS : unused });
  }
  return series.map((part) => part === series.at(-1) ? { ...part, message: state.message ?? part.message } : part);
}

/** The panel has judged only the final files. This names a secret in another version of one; null if there is none. */
async function passingSecret(run: Run, from: string, to: string, approved: string): Promise<string | null> {
  const found = await secretsBetween(run, from, to);
  if (found.length === 0) return null;
  const changed = await changesBetween(run.state.repository, to, approved);
  const place = found.find((place) => changed.some(({ path }) => place === path || place.startsWith(`${path}:`)));
  return place === undefined ? null : `it has what looks like a secret, at ${place}`;
}
