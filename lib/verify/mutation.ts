// The checks that change the code on purpose, to learn whether the tests hold it. Such code runs only in the sandbox.

import type { ChangedFile } from "../evidence/flags/change.ts";
import { testPaths } from "../evidence/flags/files.ts";
import { idleTestFlags } from "../evidence/flags/lost_tests.ts";
import { findSurvivors, mutateAll, type Overlay, singleMutants, type Verdict } from "../evidence/mutants/mutants.ts";
import { newFailures } from "../evidence/report.ts";
import { changesBetween, isRunDocument } from "../git/changes.ts";
import { textEntry } from "../git/commits.ts";
import type { Check, Owner, Scanned, ScanSubject } from "./check.ts";

/** What these checks must know. `tests` is `workspace.tests`. */
export interface MutationSettings {
  tests?: string[];
  sandboxed: boolean;
}

type Project = NonNullable<ScanSubject["project"]>;

/** The id of the check that disables the whole change, and the kind of its flag. */
export const UNTESTED = "untested";

/** A mutant may loop for ever. It gets so many times as long as the tests took, and some time to compile. */
const PATIENCE = 3;
const SLACK_MS = 20_000;

/** Flags new tests that do not run, and a change that the tests pass without. It costs one run of the tests. */
export function untestedScan(settings: MutationSettings, owner: Owner): Check {
  const isTest = testPaths(settings.tests);
  const rule = async (subject: ScanSubject): Promise<Scanned> => {
    const [files, project] = [await landingFiles(subject), testable(subject, settings)];
    // A runner may stop at its first failure, and then never gets to the new tests.
    const flags = idleTestFlags(
      files,
      isTest,
      subject.project?.tests.outcome === "failed" ? [] : subject.project?.named,
    );
    const whole = await mutateAll(files, isTest);
    if (!whole || !project) return { flags, held: whole ? "unknown" : undefined };
    subject.log("info", "Running the tests with the changed lines disabled, to see whether they hold the change.");
    const verdict = await tryMutant(subject, project, whole.overlay, Infinity);
    if (verdict !== "survived") return { flags, held: verdict === "caught" ? "yes" : "unknown" };
    const { path, line, lines } = whole;
    const message = `the tests still pass with ${
      lines === 1 ? "the changed line" : `all ${lines} changed lines`
    } disabled`;
    return { flags: [{ kind: UNTESTED, path, line, message }, ...flags], held: "no" };
  };
  return { is: "scan", id: UNTESTED, owner, inputs: settings, landingOnly: true, rule };
}

/** Looks for single lines that no test holds, for at most `budgetMs`. */
export function survivorsScan(settings: MutationSettings, budgetMs: number, owner: Owner): Check {
  const rule = async (subject: ScanSubject): Promise<Scanned> => {
    const project = testable(subject, settings);
    const mutants = project ? await singleMutants(await landingFiles(subject), testPaths(settings.tests)) : [];
    if (!project || mutants.length === 0) return {};
    if (project.took_ms > budgetMs) {
      subject.log("info", "The tests take longer than limits.mutation, so no single line is tried.");
      return {};
    }
    const deadline = Date.now() + budgetMs;
    let told = -1;
    const survivors = await findSurvivors(
      mutants,
      (overlay) => tryMutant(subject, project, overlay, Math.max(1, deadline - Date.now())),
      AbortSignal.timeout(budgetMs),
      ({ runs, most }) => {
        if (runs === told || runs >= most) return;
        told = runs;
        subject.log("info", `Looking for lines that no test holds: run ${runs + 1} of at most ${most}.`);
      },
    );
    return { survivors };
  };
  return { is: "scan", id: "survivors", owner, inputs: [settings, budgetMs], landingOnly: true, rule };
}

/** The project's tests, if a mutant can be judged by them: some pass, and the change has broken none. */
function testable({ project }: ScanSubject, { sandboxed }: MutationSettings): Project | undefined {
  const isSound = project && project.tests.problem === null &&
    newFailures(project.before, project.tests).length === 0 &&
    (project.tests.outcome === "uncounted" || project.tests.passed > 0);
  return sandboxed && isSound ? project : undefined;
}

/** Neither the run's own documents, nor artifacts that git ignores. */
async function landingFiles({ repository, change, files }: ScanSubject): Promise<ChangedFile[]> {
  const behind = new Set((await changesBetween(repository, change.tree, change.working)).map(({ path }) => path));
  return files.filter(({ path }) => !behind.has(path) && !isRunDocument(path));
}

async function tryMutant(
  { repository, change }: ScanSubject,
  { tests, took_ms, runMutant }: Project,
  overlay: Overlay,
  mostMs: number,
): Promise<Verdict> {
  const changes = await changesBetween(repository, change.base, change.tree);
  const entries = await Promise.all(
    changes.filter(({ path }) => overlay.has(path)).map(async ({ path, newMode }) => ({
      ...await textEntry(repository, path, overlay.get(path)!),
      mode: newMode,
    })),
  );
  const mutated = await runMutant(entries, Math.min(mostMs, PATIENCE * took_ms + SLACK_MS));
  const failures = newFailures(tests, mutated);
  if (failures.some(Boolean) && mutated.compiles) return "caught";
  return failures.length === 0 && mutated.problem === null && mutated.passed >= tests.passed ? "survived" : "unknown";
}
