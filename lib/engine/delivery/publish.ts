import { existsSync } from "node:fs";
import { join } from "node:path";
import { pushCommand, track } from "../../git/branches.ts";
import { branchTip, settingsFolder } from "../../git/repository.ts";
import { Failure } from "../../run/failure.ts";
import { deliveryFolder } from "../../store/folders.ts";
import { flushPaths } from "../../system/files.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import { removeWorkspace } from "../cleanup.ts";
import type { Run } from "../run.ts";
import { subjectOf } from "./message.ts";
import { runAsPerson } from "./person.ts";
import { guardPush } from "./push_guard.ts";
import { reportPath } from "./report.ts";

/** The file in the run's folder which says that `delivery.then` has succeeded. */
const RECEIPT = "then.done";
/** The shell writes the receipt itself, so a command that succeeds just as the engine dies is not run again. */
const WITH_RECEIPT = '/bin/sh -c "$1" && : > "$2"';

/** Pushes a commit that has landed on a new branch, and runs `delivery.then`. Throws `Failure` if either fails. */
export async function publish(run: Run): Promise<void> {
  const { state: { delivery, order }, settings } = run;
  if (delivery.is !== "landed" || delivery.commit === null || !order?.branch) return;
  const { branch, remote } = order;
  if (remote !== null && !delivery.pushed) {
    await guardPush(run, order, Failure);
    await push(run, remote, branch, delivery.commit);
    run.record({ type: "delivery", delivery: { ...delivery, pushed: true } });
  }
  const { then, branch: usualBranch, push: usualRemote } = settings.delivery ?? {};
  // A project that delivers to a branch and never pushes has `then` take it from there.
  const isDue = remote !== null || (usualBranch !== undefined && usualRemote === undefined);
  if (then === undefined || !isDue || existsSync(join(run.dir, RECEIPT))) return;
  await runThen(run, then, delivery.commit, {
    GATEHOUSE_BRANCH: branch,
    GATEHOUSE_TARGET: run.state.repository.branch,
    GATEHOUSE_COMMIT: delivery.commit,
    GATEHOUSE_TITLE: subjectOf(order.message),
    GATEHOUSE_BODY_FILE: reportPath(run.dir),
  });
}

async function push(run: Run, remote: string, branch: string, commit: string): Promise<void> {
  const { repository } = run.state;
  const { problem, output } = await runAsPerson(run, {
    command: pushCommand(remote, branch, commit),
    cwd: settingsFolder(repository),
    env: { GIT_TERMINAL_PROMPT: "0" },
  });
  if (problem !== null) {
    const why = output.includes("(stale info)")
      ? `${remote} already has another branch of that name.`
      : lastLines(output, 12);
    throw new Failure(`The commit is on ${branch}, but the push to ${remote} ${problem}.\n${why}`.trimEnd());
  }
  await track(repository, branch, remote);
  // A forge answers a new branch with the address at which to open a pull request.
  const said = output.split("\n").filter((line) => /^remote: *\S/.test(line)).slice(-8).map((line) => line.trimEnd());
  run.notice("info", [`Pushed ${branch} to ${remote}.`, ...said].join("\n"));
}

/** It runs in a checkout of the branch, since the forges' programs propose the branch that is checked out. */
async function runThen(run: Run, command: string, commit: string, env: Record<string, string>): Promise<void> {
  const { repository } = run.state;
  const branch = env.GATEHOUSE_BRANCH;
  const tip = await branchTip(repository, branch) ?? commit;
  const checkout = run.checkout(deliveryFolder(run.dir), () => tip, { branch });
  try {
    await checkout.create();
    const { problem, output } = await runAsPerson(run, {
      command: ["/bin/sh", "-c", WITH_RECEIPT, "then", command, join(run.dir, RECEIPT)],
      cwd: checkout.dir,
      env,
    });
    if (problem !== null) {
      const what = `delivery.then, \`${oneLine(command)}\`, ${problem}`;
      throw new Failure(`The commit is on ${branch}, but ${what}.\n${lastLines(output, 12)}`.trimEnd());
    }
    flushPaths(run.dir, [RECEIPT]);
    run.notice("info", `Ran delivery.then.\n${lastLines(output, 8, 1000)}`.trimEnd());
  } finally {
    await removeWorkspace(run.dir, repository);
  }
}
