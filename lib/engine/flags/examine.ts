import { applying, type Claim, type Flag } from "../../evidence/evidence.ts";
import { readChange } from "../../evidence/flags/change.ts";
import { bulkFlags, sensitiveFlags, testPaths } from "../../evidence/flags/files.ts";
import { secretFlags } from "../../evidence/flags/secrets.ts";
import type { Tally } from "../../evidence/runners/tally.ts";
import { isRunDocument } from "../../git/changes.ts";
import { SetupFailure } from "../../run/failure.ts";
import type { Run } from "../run.ts";
import { testsLoadOutside } from "./outside.ts";
import type { Subject } from "./subject.ts";
import { baselineOf } from "./test_runs.ts";
import { fewerTests, oldTestsFail, weakenedInSource } from "./weakened.ts";

/** What an examination of a run's whole change has found. */
export interface Examination {
  claim: Claim;
  /** The paths that the run has changed. */
  paths: string[];
  /** How the open tests went before the change, if they have been run after it. */
  before?: Tally;
}

/**
 * Examines the run's whole change, from the commit `base`, for flags. After the target branch has moved, that is the
 * change on top of its new tip, which is what the tests were last run on. `open` is the last claim on the open tests.
 */
export async function examine(
  run: Run,
  step: string,
  base: string,
  open: Claim = {},
  head: string = run.state.head,
): Promise<Examination> {
  const { repository, merged } = run.state;
  const { workspace } = run.settings;
  const [from, to] = merged ? [merged.onto, merged.commit] : [base, head];
  const change = await readChange(repository, from, to);
  const files = change.files.filter(({ path }) => !isRunDocument(path));
  const isTest = testPaths(workspace.tests);
  const subject: Subject = {
    run,
    step,
    from,
    to,
    files,
    isTest,
    tested: open.tests,
    testedAt: open.measured?.source ?? from,
  };
  const lost = weakenedInSource(subject);
  const byRunning = await runTests(subject, lost.length > 0);
  const flags = [
    ...lost,
    ...byRunning.flags,
    ...await secretFlags(change.files, run.secrets, isTest),
    ...sensitiveFlags(files, workspace.sensitive),
    ...bulkFlags(files, change.folders, isTest),
    ...applying<Flag>([
      change.unread > 0 &&
      { kind: "bulk", path: "", message: "the change is so large that its largest files were not examined" },
    ]),
  ];
  const claim = { ...byRunning.claim, flags };
  return { claim, paths: files.map(({ path }) => path), before: byRunning.before };
}

/** The part of the examination that runs tests. Where the source `showsLoss`, a lower count says nothing new. */
async function runTests(
  subject: Subject,
  showsLoss: boolean,
): Promise<{ flags: Flag[]; before?: Tally; claim?: Claim }> {
  const { run, step, from, tested } = subject;
  try {
    const failing = await oldTestsFail(subject);
    const fewer = showsLoss || failing.length > 0 ? [] : await fewerTests(subject);
    const before = tested && (await baselineOf(run, step, tested.command, from)).tally;
    return { flags: [...failing, ...fewer, ...await testsLoadOutside(subject)], before };
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    const notes = [`The tests could not be compared with those before the change: ${error.message.split("\n")[0]}`];
    return { flags: [], claim: { medium: ["the old tests could not be run"], notes } };
  }
}
