import { UsageError } from "../../errors.ts";
import { keepUnderRef } from "../../git/commits.ts";
import { nodeState } from "../../run/state.ts";
import { phaseNode, stepNodes } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { keptRefs } from "../../store/folders.ts";
import { didYouMean } from "../../text/format.ts";
import { begunIn } from "../artifacts.ts";
import { ownerOf, removeCheckout } from "../checkouts.ts";
import { refuseWhileMerging } from "../delivery/deliver.ts";
import type { Run } from "../run.ts";
import { resetWorktree } from "../worktree.ts";
import { requireOriginal } from "./claim.ts";
import { unmergedWork } from "./discard.ts";

/** Takes a run back to the start of a phase, and returns the refs that keep the abandoned work. It does not advance. */
export async function rewind(run: Run, name: string): Promise<string[]> {
  const { plan, state: { repository } } = run;
  const index = phaseIndex(run, name);
  const [phase, undone] = [plan.phases[index], plan.phases.slice(index)];
  if (nodeState(run.state, phaseNode(phase).id).began === null) {
    throw new UsageError(`The run has not reached phase "${phase.id}", so it cannot go back to it.`);
  }
  refuseWhileMerging(run.state);
  requireOriginal(run.dir, repository);

  await resetWorktree(run);
  const refs: string[] = [];
  for (const commit of await unmergedWork(run)) {
    refs.push(await keepUnderRef(repository, `${keptRefs(run.dir)}/unmerged`, commit));
  }
  const owners = begunIn(run, undone).flatMap((node) => ownerOf(run, node) ?? []);
  run.record({ type: "rewound", phase });
  for (const owner of owners) await removeCheckout(run, owner);
  for (const node of stepNodes(undone)) kindOf(run.stepOf(node)).discard?.(run.dir);
  refs.unshift(await resetWorktree(run) ?? "");
  run.notice(
    "info",
    `Rewound to the start of ${run.status.phases[index].name}. The abandoned work is kept as ${refs.join(", ")}`,
  );
  return refs;
}

function phaseIndex({ status: { phases } }: Run, name: string): number {
  const ids = phases.map(({ id }) => id);
  const index = ids.includes(name)
    ? ids.indexOf(name)
    : phases.findIndex((phase) => phase.name.toLowerCase() === name.toLowerCase());
  if (index !== -1) return index;
  throw new UsageError(`--to: no phase is "${name}"${didYouMean(name, ids)}; choose ${ids.join(", ")}`);
}
