import { RUN_PLACEHOLDER } from "../../config/settings.ts";
import { UsageError } from "../../errors.ts";
import { findOnBranches, isBranchName, remotesOf, remoteTip } from "../../git/branches.ts";
import { branchTip } from "../../git/repository.ts";
import {
  type Approval,
  type DeliveryOptions,
  type Destination,
  namesDestination,
  type PlannedCommit,
  trailerOf,
} from "../../run/delivery.ts";
import type { Waiting } from "../../run/panel.ts";
import { tasksIn } from "../../run/tasks.ts";
import { sealedSuites } from "../../steps/kinds.ts";
import { didYouMean } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";
import { testsToAdd } from "./commit.ts";
import { checkMessage, commitMessage } from "./message.ts";
import { flaggedSecrets, guardPush } from "./publish.ts";
import { newPaths } from "./target.ts";

const NOWHERE: Destination = { branch: null, remote: null, no_commit: "unwanted" };

/** The commit that Approve would make. After an approval that could not be carried out, it is the same one again. */
export async function propose(run: Run): Promise<PlannedCommit> {
  const { order } = run.state;
  const { branch, remote, no_commit: unwanted } = order ?? configuredDestination(run);
  const with_tests = order?.with_tests ?? keepsTests(run);
  const isEmpty = run.state.repository.review && !with_tests && (await newPaths(run)).length === 0;
  return {
    branch,
    remote,
    no_commit: isEmpty ? "nothing-new" : unwanted,
    with_tests,
    message: await commitMessage(run),
  };
}

/** Whether the run waits at Delivery, and `delivery` in the configuration has changed since that was presented. */
export function isProposalStale(run: Run): boolean {
  const { status, order } = run.state;
  if (status.is !== "waiting" || !status.waiting.delivery || order) return false;
  const [shown, { branch, remote }] = [status.waiting.commit, configuredDestination(run)];
  return branch !== (shown?.branch ?? null) || remote !== (shown?.remote ?? null) ||
    keepsTests(run) !== (shown?.with_tests ?? false);
}

function keepsTests(run: Run): boolean {
  return run.settings.delivery?.with_tests === true && sealedSuites(run).length > 0;
}

function configuredDestination(run: Run): Destination {
  // Recon's notes describe flaws that are not fixed yet, and a review has its branch.
  if (run.pipeline.name === "recon") return NOWHERE;
  const { branch, push } = !run.state.repository.review && run.settings.delivery || {};
  return branch === undefined ? { branch: null, remote: null } : { branch: named(run, branch), remote: push ?? null };
}

/** Notes what an approval at Delivery asks for. Throws `UsageError` if that is known to be impossible. */
export async function takeApproval(run: Run, waiting: Waiting, options: DeliveryOptions): Promise<Approval> {
  const shown = waiting.commit ?? await propose(run);
  const isSpelledOut = namesDestination(options);
  const order: Approval = {
    ...isSpelledOut
      ? destinationOf(run, options)
      : shown.no_commit === "unwanted"
      ? NOWHERE
      : { branch: shown.branch, remote: shown.remote },
    message: await checkMessage(run, options.message ?? shown.message),
    with_tests: options.withTests ?? (isSpelledOut ? keepsTests(run) : shown.with_tests),
    when_green: options.whenGreen ?? false,
    commits: options.commits,
    secrets: flaggedSecrets(waiting.panel.flags),
    accepted: options.accept,
  };
  if (order.commits && !tasksIn(run.plan, run.state).some(({ progress }) => progress.is === "done")) {
    throw new UsageError("--commits makes a commit for each task of a plan, and this run has built none.");
  }
  await refuseSecondDelivery(run, UsageError);
  await checkDestination(run, order, null);
  await guardPush(run, order, UsageError);
  if (order.with_tests) await testsToAdd(run);
  if (options.message !== undefined) run.apply({ type: "reworded", message: order.message });
  run.apply({ type: "ordered", order });
  return order;
}

/** Gives the commit of a run that waits at Delivery another message, and has the run presented again. */
export async function reword(run: Run, message: string): Promise<void> {
  const { status, run_id } = run.state;
  if (status.is !== "waiting" || !status.waiting.delivery) throw new UsageError(`Run ${run_id} is not at Delivery.`);
  run.apply({ type: "reworded", message: await checkMessage(run, message) });
  run.persist({ type: "resumed" });
}

/** Where the command line sends the commit. `--push` alone takes the configuration's branch. */
export function destinationOf(run: Run, { merge, commit, branch, push }: DeliveryOptions): Destination {
  if (commit === false) return NOWHERE;
  if (merge || (run.state.repository.review && branch === undefined)) return { branch: null, remote: push ?? null };
  const name = branch ?? run.settings.delivery?.branch;
  if (name === undefined) throw new UsageError("--push needs a branch to push. Add --branch NAME, or --merge.");
  return { branch: named(run, name), remote: push ?? null };
}

/** Throws `UsageError` unless the remote exists and the branch can be made. It may already be at the commit `own`. */
export async function checkDestination(run: Run, { branch, remote }: Destination, own: string | null): Promise<void> {
  if (remote !== null && branch === null) await checkRemote(run, remote);
  if (branch === null) return;
  const { repository } = run.state;
  const refuse = (why: string): never => {
    throw new UsageError(`${run.clean(why)} Give another name with: gatehouse approve --branch NAME`);
  };
  if (run.clean(branch) !== branch || !await isBranchName(repository, branch)) {
    refuse(`"${oneLine(run.clean(branch))}" cannot be the name of a branch.`);
  }
  if (/^gatehouse(\/|$)/.test(branch)) refuse("Branches named gatehouse/… are the runs' own.");
  const isTaken = (tip: string | null): boolean => tip !== null && tip !== own;
  if (isTaken(await branchTip(repository, branch))) refuse(`There is already a branch ${branch}.`);
  if (remote === null) return;
  await checkRemote(run, remote);
  if (isTaken(await remoteTip(repository, remote, branch))) refuse(`${remote} already has a branch ${branch}.`);
}

async function checkRemote(run: Run, remote: string): Promise<void> {
  const remotes = await remotesOf(run.state.repository);
  if (remotes.includes(remote)) return;
  const advice = remotes.length > 0 ? `choose ${remotes.join(", ")}` : "add one with: git remote add NAME URL";
  throw new UsageError(`There is no remote "${oneLine(run.clean(remote))}"${didYouMean(remote, remotes)}; ${advice}`);
}

/** The commit with the run's trailer that some branch holds, as one may after the run was delivered in another clone. */
export function earlierDelivery({ state }: Run): Promise<{ commit: string; branch: string } | null> {
  return findOnBranches(state.repository, trailerOf(state.run_id), state.repository.base);
}

/** Throws a `Refusal` if a branch already holds the run's work. */
export async function refuseSecondDelivery(run: Run, Refusal: new (message: string) => Error): Promise<void> {
  const earlier = await earlierDelivery(run);
  if (earlier === null) return;
  throw new Refusal(
    `This run has already been delivered: ${earlier.branch} holds it as ${earlier.commit.slice(0, 10)}. ` +
      "Discard this copy with: gatehouse reject",
  );
}

function named({ state }: Run, template: string): string {
  return template.replace(RUN_PLACEHOLDER, state.run_id);
}
