// The checks that change the code on purpose, to learn whether the tests hold it. Such code runs only in the sandbox.

import type { ScannedFile } from "../evidence/flags/change.ts";
import { testPaths } from "../evidence/flags/files.ts";
import { hasAssertion, idleTestFlags, newTests } from "../evidence/flags/lost_tests.ts";
import type { TestDefinition } from "../evidence/flags/test_definitions.ts";
import { findSurvivors, mutateAll, type Overlay, singleMutants, type Verdict } from "../evidence/mutants/mutants.ts";
import { newFailures, ONLY_SEALED, type TestRun } from "../evidence/report.ts";
import { changesBetween, isRunDocument } from "../git/changes.ts";
import { textEntry, type TreeEntry } from "../git/commits.ts";
import type { Check, Owner, Scanned, ScanSubject } from "./check.ts";

/** What these checks must know. `tests` is `workspace.tests`. */
export interface MutationSettings {
  tests?: string[];
  sandboxed: boolean;
  /** The sealed tests land with the change. */
  withTests?: boolean;
}

type Project = NonNullable<ScanSubject["project"]>;

/** The id of the check that disables the whole change, and the kind of its flag. */
export const UNTESTED = "untested";

/** A mutant may loop for ever. It gets so many times as long as the tests took, and some time to compile. */
const PATIENCE = 3;
const SLACK_MS = 20_000;

const CRASH = /NoneType|Cannot read propert|is not (a function|iterable)|nil pointer|out of range|\bmutant\b/;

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
    const added = newTests(files, isTest);
    const touchesTests = added.length > 0 ||
      files.some(({ path }) => isTest(path) || subject.project?.command.includes(path));
    const whole = await mutateAll(files, isTest, !touchesTests);
    if (!whole) return { flags };
    const unknown = { flags, held: touchesTests ? "unknown" : "doubtful" } as const;
    if (!project) return unknown;
    subject.log("info", "Running the tests with the changed lines disabled, to see whether they hold the change.");
    const [entries, timeoutMs] = [await entriesOf(subject, whole.overlay), patienceFor(project)];
    const mutated = await project.runMutant(entries, timeoutMs);
    const verdict = whole.addsFunction && onlyCrashes(project, mutated, added)
      ? "survived"
      : verdictOn(project, mutated);
    // A script that names no test can only say so by its exit code.
    const exitsBadly = project.tests.outcome === "uncounted" && mutated.problem === null && mutated.compiles;
    if (verdict === "caught" || (verdict === "unknown" && exitsBadly && touchesTests)) return { flags, held: "yes" };
    if (verdict === "unknown") return unknown;

    const { path, line, lines } = whole;
    const found = (held: "no" | "sealed", message: string): Scanned => ({
      held,
      flags: [{ kind: UNTESTED, path, line, message }, ...flags],
    });
    if (!await project.failsSealed(entries, timeoutMs + SLACK_MS)) {
      return found("no", `no test checks ${lines === 1 ? "this line" : `the ${lines} changed lines from here on`}`);
    }
    if (!settings.withTests) return found("sealed", ONLY_SEALED.left);
    const kept = await project.runMutant(entries, timeoutMs + SLACK_MS, true);
    return newFailures(project.tests, kept).length > 0 && kept.compiles
      ? { flags, held: "yes" }
      : found("no", "only sealed tests hold the change, and workspace.test does not run them");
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
      async (overlay) => {
        const timeoutMs = Math.min(patienceFor(project), Math.max(1, deadline - Date.now()));
        return verdictOn(project, await project.runMutant(await entriesOf(subject, overlay), timeoutMs));
      },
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
async function landingFiles({ repository, change, files }: ScanSubject): Promise<ScannedFile[]> {
  const behind = new Set((await changesBetween(repository, change.tree, change.working)).map(({ path }) => path));
  return files.filter(({ path }) => !behind.has(path) && !isRunDocument(path));
}

function patienceFor({ took_ms }: Project): number {
  return PATIENCE * took_ms + SLACK_MS;
}

async function entriesOf({ repository, change }: ScanSubject, overlay: Overlay): Promise<TreeEntry[]> {
  const changes = await changesBetween(repository, change.base, change.tree);
  return await Promise.all(
    changes.filter(({ path }) => overlay.has(path)).map(async ({ path, newMode }) => ({
      ...await textEntry(repository, path, overlay.get(path)!),
      mode: newMode,
    })),
  );
}

/** Only a test that passes on the real code can catch a mutant. A file that no longer loads is no such test. */
function verdictOn({ tests, named }: Project, mutated: TestRun): Verdict {
  const failures = newFailures(tests, mutated);
  const known = named && new Set(named.map(({ name }) => name));
  if (mutated.compiles && failures.some((name) => known?.has(name) ?? name !== "")) return "caught";
  return failures.length === 0 && mutated.problem === null && mutated.passed >= tests.passed ? "survived" : "unknown";
}

/** A disabled function returns nothing, which crashes its caller. That fails even a test that checks nothing. */
function onlyCrashes({ tests }: Project, mutated: TestRun, added: TestDefinition[]): boolean {
  const hollow = added.filter((test) => !hasAssertion(test));
  const failing = new Set(newFailures(tests, mutated));
  const failures = mutated.failures.filter(({ name }) => failing.has(name));
  return failures.length > 0 &&
    failures.every(({ name, message }) => CRASH.test(message) && hollow.some((test) => name.includes(test.name)));
}
