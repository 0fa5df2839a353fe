import { DELIVERY } from "../../config/pipeline.ts";
import { treeOf } from "../../git/changes.ts";
import * as delivering from "../../git/deliver.ts";
import { removeLinked } from "../../git/linked.ts";
import { branchTip, isAncestor, resolveCommit, shared } from "../../git/repository.ts";
import type { State } from "../../store/state.ts";
import { supervise } from "../../system/supervise.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import { Failure } from "../failure.ts";
import { removeWorkspace } from "../lifecycle/discard.ts";
import { deliveryFolder, recordsFolder } from "../places.ts";
import type { Run } from "../run.ts";
import { setUp } from "../setup.ts";
import { archive } from "./archive.ts";
import { tryMerged } from "./merged.ts";

const LONGEST_SUBJECT = 72;
const LONGEST_BODY = 8000;

/** Carries out an approval to merge. If that cannot be done as it was shown, the approval lapses and nothing changes. */
export async function deliver(run: Run): Promise<void> {
  const { state } = run;
  const { delivery } = state;
  if (!delivery.landed) {
    let landed = false;
    try {
      landed = await land(run);
    } catch (error) {
      if (!(error instanceof delivering.Obstacle || error instanceof Failure)) throw error;
      delivery.obstacle = run.clean(error.message);
      run.notice("warning", `Nothing was merged. ${error.message.split("\n")[0]}`);
    } finally {
      await removeLinked(state.repository, deliveryFolder(state));
    }
    if (!landed) return void Object.assign(delivery, { approved: false, commit: null });
    archive(run);
    delivery.landed = true;
    run.save("landed");
  }
  await removeWorkspace(state);
  for (const phase of state.phases) phase.passed = true;
  run.saveStatus("delivered", "rested");
}

/** True once the work is on the target branch; false if the branch has moved, and the person must look again. */
async function land(run: Run): Promise<boolean> {
  const { state, settings, worktree } = run;
  const { repository, delivery } = state;
  for (;;) {
    const tip = branchTip(repository, repository.branch);
    if (tip === null) {
      const remedy = `git branch ${repository.branch} ${repository.base.slice(0, 10)}`;
      throw new delivering.Obstacle(
        `The branch ${repository.branch} is gone. Bring it back (${remedy}), and approve again.`,
      );
    }
    // A stored commit is one that a crash kept from landing, or from being known to have landed.
    if (delivery.commit !== null && isAncestor(repository, delivery.commit, tip)) return true;
    if (delivery.commit === null || resolveCommit(shared(repository), `${delivery.commit}^`) !== tip) {
      const work = delivering.deliverable(state, worktree);
      if (work.tree === treeOf(repository, work.base)) return true;
      if (tip !== work.base && tip !== delivery.onto) {
        await tryMerged(run, tip, work);
        return false;
      }
      delivery.commit = await buildCommit(run, tip, work);
      if (delivery.commit === null) return true;
      run.save("commit");
    }
    if (await delivering.land(state, tip, delivery.commit, settings.limits.timeout)) return true;
  }
}

/** Commits the work on top of `tip` as the person would. Null if `tip` already has all of it. */
async function buildCommit(run: Run, tip: string, work: delivering.Deliverable): Promise<string | null> {
  const { state, settings } = run;
  const scratch = deliveryFolder(state);
  if (await delivering.stageWork(state, scratch, tip, work) === treeOf(state.repository, tip)) return null;
  await setUp(run, scratch, DELIVERY);
  let output = "";
  const { code, end } = await supervise({
    command: delivering.commitCommand(state.repository, scratch, settings.workspace.copy),
    cwd: scratch,
    env: { GATEHOUSE_RUN: state.run_id },
    input: commitMessage(state),
    timeoutMs: settings.limits.timeout,
    signal: run.signal,
    records: recordsFolder(state),
    onLine: (line) => void (output = `${output}${line}\n`.slice(-4000)),
  });
  run.checkStopped();
  if (code === 0) return delivering.scratchHead(state.repository, scratch);
  const what = end === "timeout" ? "did not end in time" : "was refused";
  throw new delivering.Obstacle(
    `git commit ${what}. Mend the hook, signing or identity, or the work, and approve again.\n${lastLines(output, 12)}`,
  );
}

function commitMessage({ goal, run_id }: State): string {
  const subject = oneLine(goal.split("\n")[0].replace(/^#+\s+/, ""), LONGEST_SUBJECT);
  const body = goal === subject ? [] : [goal.length > LONGEST_BODY ? goal.slice(0, LONGEST_BODY) + "…" : goal];
  return [subject, ...body, `Gatehouse-Run: ${run_id}`].join("\n\n") + "\n";
}
