import type { Assignment } from "../progress.ts";
import type { Run } from "../run.ts";
import { converse } from "../step/loop.ts";
import { owedRound } from "../step/rounds.ts";
import { WorktreeSite } from "../step/worktree_site.ts";

/** A step in which an agent meets a contract. */
export async function agentStep(run: Run, assignment: Assignment): Promise<void> {
  const site = new WorktreeSite(run, assignment);
  const round = owedRound(assignment.task, () => site.snapshot());
  await converse(run, assignment, site, round);
  site.commit(round);
}
