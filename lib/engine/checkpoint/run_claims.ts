import { join } from "node:path";
import { formatFinding } from "../../contracts/contract.ts";
import { validateArtifacts } from "../../contracts/validate.ts";
import { applying, type Claim, type Flag } from "../../evidence/evidence.ts";
import { sourceDiffers } from "../../git/changes.ts";
import { looksLikeOutput } from "../../git/ignore.ts";
import type { Deliverable } from "../../git/squash.ts";
import { candidatesIn } from "../../run/contest.ts";
import { feedbackChangedNothing } from "../../run/feedback.ts";
import type { PlannedPhase } from "../../run/plan.ts";
import { nodeState } from "../../run/state.ts";
import { leavesOf, stepNodes } from "../../run/tree.ts";
import { kindOf } from "../../steps/kinds.ts";
import { keptFolder } from "../../store/folders.ts";
import { filesUnder, namesIn } from "../../system/files.ts";
import { count, listSome } from "../../text/format.ts";
import { begunIn } from "../artifacts.ts";
import { folderName } from "../checkouts.ts";
import type { Run } from "../run.ts";

// What the engine itself knows of a run, in the same form as the steps' own evidence.

const LISTED = 8;

/** Whether the last Modify had an effect. */
export function feedbackClaim({ state }: Run): Claim {
  if (!feedbackChangedNothing(state)) return {};
  const notes = ["Nothing changed: the agent left the files as they were before your feedback."];
  return { low: ["the feedback changed nothing"], notes };
}

/** The last step's artifacts have just been validated; those of the steps before it may have been changed since. */
export function spoiledClaim(run: Run, phases: PlannedPhase[]): Claim {
  const last = stepNodes(phases).at(-1);
  const artifacts = begunIn(run, phases).filter(({ step }) => step !== last?.step).map((node) => run.stepOf(node))
    .flatMap((step) => kindOf(step).ownCheckout ? [] : step.contract.artifacts);
  const { findings } = validateArtifacts(run.worktree.dir, artifacts, null);
  return {
    low: applying([findings.length > 0 && "a later step spoiled an artifact"]),
    notes: findings.slice(0, LISTED).map((finding) => `No longer valid: ${formatFinding(finding)}`),
  };
}

/** Whether the source has changed since these claims were measured. */
export async function staleClaim({ state: { repository, merged, head } }: Run, claims: Claim[]): Promise<Claim> {
  for (const { measured } of claims) {
    if (!measured?.ifChanged || !await sourceDiffers(repository, measured.source, merged?.commit ?? head)) continue;
    return { medium: [measured.ifChanged] };
  }
  return {};
}

/** The steps that were skipped, and the items that were passed over. */
export function skippedClaim({ state }: Run, phases: PlannedPhase[]): Claim {
  const isSkipped = ({ id }: { id: string }): boolean => nodeState(state, id).progress.is === "skipped";
  const steps = stepNodes(phases).filter(isSkipped).map(({ id }) => id);
  const items = stepNodes(phases).flatMap((node) => leavesOf(state, node)).filter(isSkipped).flatMap(({ item }) =>
    item ?? []
  );
  const unnamed = items.filter((item) => item.includes("\ufffd"));
  return {
    rows: { "Skipped": listSome([...steps, ...items], LISTED) },
    medium: applying([unnamed.length > 0 && `${count(unnamed.length, "item")} passed over`]),
    notes: applying([
      unnamed.length > 0 && `Passed over, since their names are not UTF-8: ${listSome(unnamed, LISTED)}.`,
    ]),
  };
}

/** The hosts that the sandbox has refused so far, or that there was no sandbox. */
export function sandboxClaim({ state: { refused_hosts, sandboxed } }: Run): Claim {
  const refused = `The sandbox refused connections to: ${listSome(refused_hosts, LISTED)}.`;
  const off = "The sandbox is off: agents and commands could do all that you can.";
  return { notes: applying([!sandboxed && off, refused_hosts.length > 0 && refused]) };
}

/** The files that someone has written and that no commit holds. Those of an attempt that lost do not count. */
export function uncommittedClaim(run: Run): Claim {
  const kept = keptFolder(run.dir);
  const ofLosers = candidatesIn(run.plan, run.state).flatMap(({ node, chosen }) => chosen ? [] : folderName(node.id));
  const ofLanes = namesIn(kept).filter((name) => !ofLosers.includes(name)).flatMap((name) =>
    filesUnder(join(kept, name))
  );
  const paths = [...new Set([...run.worktree.uncommitted, ...ofLanes])];
  const isCopied = (path: string): boolean =>
    run.settings.workspace.copy.some((copied) => path === copied || path.startsWith(`${copied}/`));
  const flags = paths.filter((path) => !looksLikeOutput(path)).map((path): Flag => {
    const why = isCopied(path) ? "workspace.copy names it" : "git ignores it";
    return { kind: "ignored", path, message: `${path} was written, but ${why}, so it is not merged` };
  });
  const notes = [`Not committed, and kept after Delivery in the run's kept/ folder: ${listSome(paths, LISTED)}.`];
  return paths.length === 0 ? {} : { flags: flags.slice(0, LISTED), notes };
}

/** Whether the last approval of Delivery could not be carried out. */
export function isBlocked({ state: { delivery } }: Run): boolean {
  return delivery.is === "unapproved" && delivery.obstacle !== null;
}

/** What stands in the way of Delivery, and what it leaves out. */
export function deliveryClaim(run: Run, work: Deliverable): Claim {
  const { state: { delivery, merged, repository }, worktree: { leftovers } } = run;
  return {
    low: applying([
      isBlocked(run) && "Delivery is blocked",
      merged && merged.problems.length > 0 && "checks fail on the merged result",
    ]),
    notes: applying([
      delivery.is === "unapproved" && delivery.obstacle && `Nothing was merged. ${delivery.obstacle}`,
      merged && merged.onto !== work.base &&
      `${repository.branch} has moved since the run began. The results above are for the work merged with ` +
        `${merged.onto.slice(0, 10)}; approve to deliver that.`,
      ...(merged?.problems ?? []).map((problem) => `On the merged result: ${problem}`),
      work.ignored.length > 0 &&
      `git ignores these, so they are copied and not committed: ${listSome(work.ignored, LISTED)}.`,
      leftovers.length > 0 && `Left by set-up or checks, and not committed: ${listSome(leftovers, LISTED)}.`,
    ]),
  };
}
