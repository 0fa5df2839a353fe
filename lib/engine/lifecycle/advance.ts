import { isInterruption } from "../../run/failure.ts";
import { type Action, next } from "../../run/next.ts";
import { ownerOf } from "../checkouts.ts";
import { present, verifyOutputs } from "../checkpoint/present.ts";
import { deliver } from "../delivery/deliver.ts";
import { failureOf } from "../findings.ts";
import type { Run } from "../run.ts";
import { reportLateSteering } from "../turns/steering.ts";
import { join } from "../work/join.ts";
import { close, open, sendBack, work } from "../work/nodes.ts";
import { rank } from "../work/rank.ts";
import { resetWorktree } from "../worktree.ts";
import { notify } from "./notify.ts";
import { prepare } from "./prepare.ts";
import { awaitTurn } from "./queue.ts";

/** Takes a running or queued run to its next checkpoint, its end, a failure or a stop, and gives up its lock. */
export async function advance(run: Run): Promise<void> {
  try {
    if (run.state.status.is === "queued") await awaitTurn(run);
    if (run.state.delivery.is !== "landed") verifyOutputs(run);
    await performAll(run);
    if (run.state.status.is === "waiting") reportLateSteering(run);
  } catch (error) {
    const stopped = isInterruption(error) || run.signal.aborted;
    const failure = failureOf(run, error, null);
    run.record({ type: "rested", status: stopped ? { is: "interrupted" } : { is: "failed", failure } });
  } finally {
    run.close();
  }
  await notify(run);
}

/** Starts each action that the core asks for as soon as its checkout is free. After an error, the rest end first. */
async function performAll(run: Run): Promise<void> {
  const inHand = new Map<string, Promise<unknown>>();
  const errors: unknown[] = [];
  do {
    for (const action of errors.length > 0 || run.signal.aborted ? [] : next(run.plan, run.state)) {
      const needed = checkoutFor(run, action);
      if (needed === null ? inHand.size > 0 : inHand.has(needed)) continue;
      const key = needed ?? "";
      inHand.set(key, perform(run, action).catch((error) => errors.push(error)).finally(() => inHand.delete(key)));
    }
    if (inHand.size === 0) break;
    await Promise.race(inHand.values());
  } while (inHand.size > 0 || run.state.status.is === "running");
  if (errors.length > 0) throw errors.find((error) => !isInterruption(error)) ?? errors[0];
  if (run.state.status.is !== "running") return;
  run.checkStopped();
  throw new Error("the run is not at rest, and has nothing to do");
}

/** The name of the checkout that an action uses; null if it concerns the whole run, and nothing else may be in hand. */
function checkoutFor(run: Run, action: Action): string | null {
  if (!("node" in action) || action.do === "rework") return null;
  const { node, node: { step } } = action;
  return step === null ? null : ownerOf(run, { ...node, step })?.id ?? "/worktree";
}

async function perform(run: Run, action: Action): Promise<unknown> {
  switch (action.do) {
    case "reset":
      return await resetWorktree(run);
    case "prepare":
      return await prepare(run);
    case "open":
      return await open(run, action.node);
    case "close":
      return close(run, action.node);
    case "work":
      return await work(run, action.node);
    case "join":
      return await join(run, action.node);
    case "rank":
      return await rank(run, action.node);
    case "rework":
      return sendBack(run, action.node);
    case "pass":
      return run.note({ type: "passed", phase: action.phase });
    case "present":
    case "gate":
      return await present(run, action.phase, action.do === "gate");
    case "deliver":
      return await deliver(run);
    case "fail":
      return run.record({ type: "rested", status: { is: "failed", failure: action.failure } });
  }
}
