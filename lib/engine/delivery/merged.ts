import { DELIVERY } from "../../config/pipeline.ts";
import { makeCommit } from "../../git/commits.ts";
import { type Deliverable, stageWork } from "../../git/deliver.ts";
import { lastLines } from "../../text/sanitize.ts";
import { accept, headTree } from "../history.ts";
import { adopt, measureIn, writeReports } from "../measure.ts";
import { deliveryFolder } from "../places.ts";
import { assignmentsOf, stepsOf } from "../progress.ts";
import type { Run } from "../run.ts";
import { inCopy } from "../setup.ts";
import { runChecks } from "../step/checks.ts";

/** Runs the checks and both suites on the work merged with `tip`, and stores what the next Delivery panel shows. */
export async function tryMerged(run: Run, tip: string, work: Deliverable): Promise<void> {
  const { state, pipeline } = run;
  const { repository } = state;
  run.notice("warning", `${repository.branch} has moved, so the work is checked again, merged with it.`);
  // The run's own documents stay in, since checks may read them.
  const tree = await stageWork(state, deliveryFolder(state), tip, { ...work, tree: headTree(run) });
  const commit = makeCommit(repository, tree, [tip], "Merged result");
  const problems: string[] = [];
  const measurement = await inCopy(run, { name: "measure", commit, step: DELIVERY }, async ({ dir }) => {
    for (const assignment of stepsOf(state.phases).flatMap((step) => assignmentsOf(pipeline, step))) {
      const { findings } = await runChecks(run, assignment, { dir, step: assignment.step.id });
      problems.push(...findings.map(({ message }) => brief(message)));
    }
    return await measureIn(run, state.head, { dir, step: DELIVERY });
  });
  if (measurement.open_tests.failed > 0) problems.push("the open tests fail");
  Object.assign(state.delivery, { onto: tip, problems: [...new Set(problems)] });
  if (state.build) state.build.open_tests = measurement.open_tests;
  if (state.measurement === null) return;
  adopt(run, measurement);
  accept(run, writeReports(run), "Gap reports for the merged result");
}

/** A failed command, and the last lines of its output. */
function brief(message: string): string {
  const [command, ...output] = message.split("\n");
  return `${command}\n${lastLines(output.join("\n"), 4, 400)}`.trimEnd();
}
