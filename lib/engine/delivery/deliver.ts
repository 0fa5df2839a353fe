import { UsageError } from "../../errors.ts";
import { Obstacle } from "../../git/landing.ts";
import type { Delivery, Order } from "../../run/delivery.ts";
import { Failure } from "../../run/failure.ts";
import type { State } from "../../run/state.ts";
import { workFolder } from "../../store/folders.ts";
import { removeWorkspace } from "../cleanup.ts";
import type { Run } from "../run.ts";
import { tearDownAll } from "../teardown.ts";
import { archive } from "./archive.ts";
import { toBranch } from "./branch.ts";
import { MessageRefused } from "./commit.ts";
import { merge } from "./merge.ts";
import { commitMessage, subjectOf } from "./message.ts";
import { publish } from "./publish.ts";

/** Carries out an approval at Delivery. If that cannot be done as it was shown, the approval lapses and nothing changes. */
export async function deliver(run: Run): Promise<void> {
  if (run.state.delivery.is !== "landed") {
    const delivery = await commitAndLand(run, run.state.order ?? await plainMerge(run));
    if (delivery.is === "landed") await archive(run);
    run.record({ type: "delivery", delivery });
    if (delivery.is !== "landed") return;
  }
  await tearDownAll(run, workFolder(run.dir));
  await removeWorkspace(run.dir, run.state.repository);
  await publish(run);
  run.record({ type: "rested", status: { is: "delivered" } });
}

/** Throws if the run's work may already be on a branch of the person's, so that it can only go forward. */
export function refuseWhileMerging({ delivery, order }: State): void {
  if (delivery.is === "unapproved" || delivery.is === "approved") return;
  throw new UsageError(
    delivery.is === "landed" && order?.branch
      ? `This run's work is already on ${order.branch}. Finish with: gatehouse resume, or without a push: ` +
        `gatehouse approve --branch ${order.branch}`
      : "This run was approved and is being merged. Finish that with: gatehouse resume",
  );
}

async function commitAndLand(run: Run, order: Order): Promise<Delivery> {
  try {
    return await (order.branch === null ? merge(run, order) : toBranch(run, order, order.branch));
  } catch (error) {
    if (!(error instanceof Obstacle || error instanceof Failure)) throw error;
    run.notice("warning", `Nothing was merged. ${subjectOf(error.message)}`);
    return { is: "unapproved", obstacle: run.clean(error.message), message_refused: error instanceof MessageRefused };
  }
}

/** The only thing that an approval in a run of format 1 can have asked for. */
async function plainMerge(run: Run): Promise<Order> {
  return { branch: null, remote: null, message: await commitMessage(run), with_tests: false, when_green: false };
}
