import { Failure, isInterruption } from "../../run/failure.ts";
import { type Action, next } from "../../run/next.ts";
import { stepsOf } from "../../run/pipeline.ts";
import type { StepNode } from "../../run/tree.ts";
import { traitsOf } from "../../steps/kinds.ts";
import { count, listSome } from "../../text/format.ts";
import { verifyBase } from "../../verify/verify.ts";
import { deliver } from "../delivery/deliver.ts";
import { notify } from "../notify.ts";
import { failureOf, type Run } from "../run.ts";
import { withheldNotice } from "../sandbox.ts";
import { takeAnswers } from "../turns/questions.ts";
import { reportLateSteering } from "../turns/steering.ts";
import { INBOX_POLL_MS } from "../turns/turn.ts";
import { join, rank } from "../work/lanes.ts";
import { close, open, sendBack, work } from "../work/nodes.ts";
import { ownerOf } from "../workspace/checkouts.ts";
import { beginReview } from "../workspace/found_commands.ts";
import { placeGivenPlan } from "../workspace/plan_file.ts";
import { hold, persistHeld } from "../workspace/refs.ts";
import { needsSetUp } from "../workspace/setup.ts";
import { releaseSpares } from "../workspace/temporary.ts";
import { checkVault, workspaceOf } from "../workspace/verification.ts";
import { checkOutUnprepared, commitAfterHead, resetWorktree, setUpWorktree } from "../workspace/worktree.ts";
import { present } from "./checkpoint.ts";
import { awaitTurn } from "./queue.ts";

/** Takes a running or queued run to its next checkpoint, its end, a failure or a stop, and gives up its lock. */
export async function advance(run: Run): Promise<void> {
  try {
    if (run.state.status.is === "queued") await awaitTurn(run);
    if (run.state.delivery.is !== "landed") checkVault(run);
    await beginReview(run);
    await performAll(run);
    if (run.state.status.is !== "delivered") takeAnswers(run);
    if (run.state.status.is === "waiting") reportLateSteering(run);
  } catch (error) {
    const stopped = isInterruption(error) || run.signal.aborted;
    const failure = failureOf(run, error, null);
    // Neither is needed to come to rest, and the fault that stopped the run may stop these too.
    await releaseSpares(run).then(() => hold(run)).catch(() => {});
    run.persist({ type: "rested", status: stopped ? { is: "interrupted" } : { is: "failed", failure } });
  } finally {
    run.close();
  }
  await notify(run);
}

/** Starts each action that the core asks for as soon as its checkout is free. After an error, the rest end first. */
async function performAll(run: Run): Promise<void> {
  const inHand = new Map<string, Promise<unknown>>();
  const errors: unknown[] = [];
  // An action that concerns the whole run may have noted changes that must not be stored yet.
  const listen = (): void => {
    try {
      if (!inHand.has("") && errors.length === 0) takeAnswers(run);
    } catch (error) {
      errors.push(error);
    }
  };
  const listening = setInterval(listen, INBOX_POLL_MS);
  try {
    do {
      listen();
      for (const action of errors.length > 0 || run.signal.aborted ? [] : next(run.plan, run.state)) {
        const needed = checkoutFor(run, action);
        if (needed === null ? inHand.size > 0 : inHand.has(needed)) continue;
        const key = needed ?? "";
        inHand.set(key, perform(run, action).catch((error) => errors.push(error)).finally(() => inHand.delete(key)));
      }
      if (inHand.size === 0) break;
      await Promise.race(inHand.values());
    } while (inHand.size > 0 || run.state.status.is === "running");
  } finally {
    clearInterval(listening);
  }
  if (errors.length > 0) throw errors.find((error) => !isInterruption(error)) ?? errors[0];
  if (run.state.status.is !== "running") return;
  run.checkStopped();
  throw new Error("the run is not at rest, and has nothing to do");
}

/** The name of the checkout that an action uses; null if it concerns the whole run, and nothing else may be in hand. */
function checkoutFor(run: Run, action: Action): string | null {
  if (!("node" in action) || action.do === "rework") return null;
  const { node } = action;
  return node.step === null ? null : ownerOf(run, node as StepNode)?.id ?? "/worktree";
}

async function perform(run: Run, action: Action): Promise<unknown> {
  switch (action.do) {
    case "reset":
      return await resetWorktree(run);
    case "prepare":
      return await prepare(run);
    case "overrule":
      return run.persist({ type: "overruled" });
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
      return run.persist({ type: "passed", phase: action.phase });
    case "present":
    case "gate":
      await checkOutUnprepared(run);
      return await present(run, action.phase, action.do === "gate");
    case "deliver":
      return await deliver(run);
    case "fail":
      await releaseSpares(run);
      return await persistHeld(run, { type: "rested", status: { is: "failed", failure: action.failure } });
  }
}

const STEP = "setup";

/** Checks out the run's worktree and sets it up. Before the first step, it also tries the project's tests. */
async function prepare(run: Run): Promise<void> {
  const { worktree } = run;
  const isFirst = Object.keys(run.state.nodes).length === 0;
  await setUpWorktree(run, STEP);
  const test = isFirst && stepsOf(run.pipeline).some((step) => traitsOf(step).buildsCode) &&
    run.settings.workspace.test;
  if (test) await worktree.leaving(() => checkBaseline(run, test));
  const given = isFirst ? placeGivenPlan(run) : [];
  const mayDiffer = isFirst && (needsSetUp(run) || test || given.length > 0);
  const head = mayDiffer
    ? await commitAfterHead(run, await worktree.snapshot(given), "Changes made by set-up")
    : run.state.head;
  if (head !== run.state.head) await hold(run, head);
  run.persist({ type: "prepared", head });
  if (isFirst) await worktree.publish();
}

/** Tests that fail by name are known, and stop nothing. A command that fails without naming one can judge no work. */
async function checkBaseline(run: Run, command: string): Promise<void> {
  const { base, branch } = run.state.repository;
  const owner = { step: STEP, item: null };
  const { tests: { failures }, finding } = await verifyBase(workspaceOf(run), base, { command, owner }, run.worktree);
  if (failures.length > 0) {
    const names = listSome(failures.map(({ name }) => name), 8);
    const news = `Before any change, ${count(failures.length, "test fails", "tests fail")}: ${names}.`;
    return run.log("warning", [news, ...withheldNotice(run.settings)].join(" "));
  }
  if (finding === null) return;
  throw new Failure(
    "workspace.test already fails, before any change, and names no test, so no agent was started. Fix the command, or " +
      [`commit a fix on ${branch}, and resume.`, ...withheldNotice(run.settings)].join("\n"),
    [finding],
  );
}
