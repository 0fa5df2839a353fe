import { UsageError } from "../../errors.ts";
import { candidateNamed, candidatesIn } from "../../run/contest.ts";
import type { Run } from "../run.ts";
import { needsSetUp } from "../setup.ts";

/** Goes on with the attempt that `name` stands for, in place of the chosen one. The run is then `running`. */
export function pick(run: Run, name: string): void {
  const candidates = candidatesIn(run.plan, run.state)
    .map((candidate) => ({ ...candidate, step: candidate.node.step.id, agent: candidate.node.attempt ?? "" }));
  const { node, step, agent, chosen, outdated } = candidateNamed(candidates, name);
  if (chosen) throw new UsageError(`The run has the work of ${agent} already.`);
  if (outdated) {
    throw new UsageError(
      `The work before step ${step} has been revised, and the attempt of ${agent} knows nothing of that.`,
    );
  }
  if (needsSetUp(run)) run.note({ type: "unprepared" });
  run.record({ type: "picked", node });
  run.notice("info", `Step ${step} now goes on with the work of ${agent}.`);
}
