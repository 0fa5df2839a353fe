import { createScratch, DEMO_GOAL, demoAdvice, describeResult } from "../demo/project.ts";
import { createRun } from "../engine/lifecycle/create.ts";
import { stopRun } from "../engine/lifecycle/lock.ts";
import type { Run } from "../engine/run.ts";
import { EXIT } from "../errors.ts";
import { readStatus } from "../store/run_files.ts";
import { remove } from "../system/files.ts";
import { ownCommand } from "../system/programs.ts";
import { isInteractive } from "../ui/lines/paint.ts";
import { renderOutcome } from "../ui/plain/summary.ts";
import { renderCheckpoint } from "../ui/status/panel.ts";
import { detach } from "./handle.ts";
import { exitCodeOf, type GlobalOptions, print } from "./output.ts";
import { advanceHere, Presenter, showScreen } from "./presenter.ts";

/** How long the scripted agent pauses between lines for someone who is watching. */
const PACE_MS = 350;
const INTRODUCTION = [
  "This demo's agent is scripted: no model is called.",
  "Git, validation, the tests and the merge are real.",
];

/** `gatehouse demo`: the Full pipeline in a scratch repository, with a home of its own. */
export async function demoCommand(options: GlobalOptions & { auto?: boolean; keep?: boolean }): Promise<number> {
  const attended = !options.auto && isInteractive();
  const presenter = new Presenter({ ascii: options.ascii, plain: options.plain || !attended });
  const scratch = await createScratch([...ownCommand(), "demo-agent", String(attended ? PACE_MS : 0)]);
  let runDir: string | undefined;
  try {
    const advice = attended
      ? `To reach its run from another shell: export GATEHOUSE_HOME=${scratch.home}`
      : "Nobody is asked, so the demo answers its own checkpoints.";
    print([...INTRODUCTION, ...(presenter.fullScreen ? [] : [advice]), ""]);
    const run = await createRun({ cwd: scratch.repository, goal: DEMO_GOAL, overrides: {} }, presenter.listener);
    runDir = run.dir;
    run.log("info", INTRODUCTION.join(" "));
    if (!attended) await answerAll(presenter, run);
    else if (presenter.fullScreen) {
      detach(run, undefined);
      await showScreen(runDir, { ascii: options.ascii }, { leaveWhenFinished: true, advice: demoAdvice });
    } else await presenter.follow(run);

    await stopRun(runDir);
    const state = readStatus(runDir);
    const left = state.status === "waiting" || (attended && state.status === "interrupted");
    if (left) print(["You left the demo before its end."]);
    else if (!attended || presenter.fullScreen) print(renderOutcome(state, presenter.theme));
    if (state.status === "delivered") print(["", ...await describeResult(scratch.repository)]);
    return left ? EXIT.ok : exitCodeOf(state);
  } finally {
    if (runDir) await stopRun(runDir);
    if (!options.keep) remove(scratch.folder);
    print([
      "",
      options.keep
        ? `Kept. To look around: cd ${scratch.repository} && export GATEHOUSE_HOME=${scratch.home}`
        : 'The scratch repository is removed.\nIn one of your own, try: gatehouse run --express "your goal"',
    ]);
  }
}

async function answerAll(presenter: Presenter, first: Run): Promise<void> {
  for (let run = first;;) {
    await advanceHere(run);
    const { waiting, run_dir, delivery } = run.status;
    if (!waiting) return print([""]);
    print(["", ...renderCheckpoint(waiting, presenter.theme), ""]);
    if (delivery.obstacle !== null) throw new Error(delivery.obstacle);
    print(["The demo answers for you: Approve.", ""]);
    run = await presenter.decide(run_dir, { choice: "approve" }, waiting.presentation);
  }
}
