import type { Flag } from "../../evidence/evidence.ts";
import { compareTests } from "../../evidence/flags/lost_tests.ts";
import { type Restoration, restorations } from "../../evidence/flags/old_tests.ts";
import { isCode } from "../../evidence/flags/outside.ts";
import { fewerTestsFlags, hiddenFailureFlags, replayFlags, type TestRun } from "../../evidence/flags/test_runs.ts";
import { outcomeOf } from "../../evidence/runners/tally.ts";
import { ABSENT, changesBetween, isRunDocument } from "../../git/changes.ts";
import { entryBefore, textEntry, treeWith } from "../../git/commits.ts";
import { inCopy } from "../setup.ts";
import type { Subject } from "./subject.ts";
import { baselineOf, remembered, testIn } from "./test_runs.ts";

/** What the source of the tests shows to be lost. This runs nothing. */
export function weakenedInSource({ run, files, isTest, tested }: Subject): Flag[] {
  const command = tested?.command ?? run.settings.workspace.test ?? "";
  return [...compareTests(files, isTest).flags, ...hiddenFailureFlags(files, command)];
}

/** A flag if fewer tests pass than did on the untouched code. */
export async function fewerTests({ run, step, from, files, isTest, tested }: Subject): Promise<Flag[]> {
  if (!tested) return [];
  const { tally: before } = await baselineOf(run, step, tested.command, from);
  return fewerTestsFlags({ before, after: tested.tally }, compareTests(files, isTest), files, tested.command);
}

/** A flag if the existing tests and their configuration, as they were, fail on the new code. */
export async function oldTestsFail(subject: Subject): Promise<Flag[]> {
  const { run, step, from, files, isTest, tested } = subject;
  const command = tested?.command ?? run.settings.workspace.test;
  if (command === undefined) return [];
  const restored = restorations(files, isTest, command);
  if (restored.length === 0 && !await hasUntestedCode(subject)) return [];
  const versions = files.map(({ path, after }) => [path, after?.id]);
  const replay = await remembered(run, ["replay", command, from, versions], () => replayed(subject, command, restored));
  if (outcomeOf(replay.tally) !== "failed") return [];
  return replayFlags(await baselineOf(run, step, command, from), replay, restored, files);
}

/** Whether existing code has changed since a step last ran the tests. */
async function hasUntestedCode({ run, to, testedAt, files }: Subject): Promise<boolean> {
  if (!files.some(({ path }) => isCode(path))) return false;
  const changes = await changesBetween(run.state.repository, testedAt, to);
  return changes.some(({ path, oldMode }) => oldMode !== ABSENT && isCode(path) && !isRunDocument(path));
}

/** Set-up comes first, since the new code may need new dependencies. A failure is believed only the second time. */
function replayed({ run, step, from, to }: Subject, command: string, restored: Restoration[]): Promise<TestRun> {
  const { repository } = run.state;
  run.notice("info", "Running the tests as they were before this change, on the new code.");
  return inCopy(run, step, to, async (copy) => {
    const whole = new Set(restored.filter(({ to }) => to === "before").map(({ path }) => path));
    const entries = (await changesBetween(repository, from, to)).filter(({ path }) => whole.has(path)).map(entryBefore);
    for (const { path, to } of restored) if (to !== "before") entries.push(await textEntry(repository, path, to.text));
    await copy.reset(await treeWith(repository, to, entries, `${copy.dir}.index`));
    const first = await testIn(run, step, command, copy);
    const { tally, failing } = outcomeOf(first.tally) === "failed" ? await testIn(run, step, command, copy) : first;
    return { tally, failing };
  });
}
