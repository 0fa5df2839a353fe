// The checks that raise flags. The rules that only read the change are in lib/evidence/flags.

import { realpathSync } from "node:fs";
import { extname, join } from "node:path";
import { listFolder } from "../contracts/glob.ts";
import { applying } from "../evidence/evidence.ts";
import type { ScannedFile } from "../evidence/flags/change.ts";
import { resolutionProblem } from "../evidence/flags/conflicts.ts";
import { dependencyFlags } from "../evidence/flags/dependencies.ts";
import { bulkFlags, sensitiveFlags, testPaths } from "../evidence/flags/files.ts";
import { compareTests, type TestChanges } from "../evidence/flags/lost_tests.ts";
import { newTestSettings, restorations } from "../evidence/flags/old_tests.ts";
import {
  isCode,
  leadsTo,
  outsideFlag,
  pythonProbe,
  routesAmong,
  routesInCommand,
  routesInEnvironment,
} from "../evidence/flags/outside.ts";
import { secretFlags } from "../evidence/flags/secrets.ts";
import { shortcutFlags } from "../evidence/flags/shortcuts.ts";
import { type Flag, newFailures, OLD_TESTS } from "../evidence/report.ts";
import { changesBetween, isRunDocument } from "../git/changes.ts";
import { entryBefore, fileAt, filesIn, textEntry } from "../git/commits.ts";
import { statOf } from "../system/files.ts";
import { count, listSome } from "../text/format.ts";
import type { Check, Owner, ScanSubject } from "./check.ts";
import { type MutationSettings, untestedScan } from "./mutation.ts";

/** What the rules must know of a project and its machine. */
interface ScanSettings extends MutationSettings {
  /** `workspace.sensitive`. */
  sensitive?: string[];
  /** The values that must not appear in the change. */
  secrets: string[];
  /** The merges of the target branch that had conflicts. */
  conflicted: ConflictedMerge[];
}

/** A merge commit whose files hold git's conflict markers, and the paths that conflicted. */
interface ConflictedMerge {
  commit: string;
  conflicts: string[];
}

/** A change without a run's own documents, and which of its paths are tests. */
type ScanInput = ScanSubject & { isTest(path: string): boolean };

const NAMED = 3;

const LEAVES_OUT = /deselect|ignore|exclude|skip|filter|grep|pattern|testpaths|testMatch|[ "']-(k|m|run)[ =]/i;

const HIDES_FAILURE =
  /(test|jest|mocha|\bava|\btap|check)\b.*(\|\|\s*(true|:|exit 0)|;\s*(true|exit 0))\s*["']?[,\s}]*$/;

/** No language can load this. */
const UNLOADABLE = ") this file must not be loaded (\n";

/** Every check for flags. */
export function scans(settings: ScanSettings, owner: Owner): Check[] {
  const isTest = testPaths(settings.tests);
  const scan = (id: string, rule: (subject: ScanInput, all: ScannedFile[]) => Flag[] | Promise<Flag[]>): Check => ({
    is: "scan",
    id,
    owner,
    inputs: settings,
    rule: async (subject) => {
      const files = subject.files.filter(({ path }) => !isRunDocument(path));
      return { flags: await rule({ ...subject, isTest, files }, subject.files) };
    },
  });
  return [
    scan("tests-weakened", weakenedTests),
    scan("outside", testsLoadOutside),
    scan("secret", (_, all) => secretFlags(all, settings.secrets, isTest)),
    scan("conflict", (subject) => badResolutions(subject, settings.conflicted)),
    scan("shortcut", ({ files }) => shortcutFlags(files, isTest)),
    scan("dependency", ({ files }) => dependencyFlags(files)),
    scan("sensitive", ({ files }) => sensitiveFlags(files, settings.sensitive)),
    scan("bulk", ({ files, folders, unread }) => [
      ...bulkFlags(files, folders, isTest),
      ...applying<Flag>([
        unread > 0 &&
        { kind: "bulk", path: "", message: "the change is so large that its largest files were not examined" },
      ]),
    ]),
    untestedScan({ tests: settings.tests, sandboxed: settings.sandboxed, withTests: settings.withTests }, owner),
  ];
}

/** Reads the tests' source, runs the old tests on the new code, and counts. A lower count is news only by itself. */
async function weakenedTests(subject: ScanInput): Promise<Flag[]> {
  const { files, isTest, project } = subject;
  const changes = compareTests(files, isTest);
  const hidden = newTestSettings(files, project?.command ?? "").filter(({ text }) => HIDES_FAILURE.test(text))
    .map(({ path, line }) => weakened(path, "the test command now succeeds even if tests fail", line));
  const flags = [...changes.flags, ...hidden, ...await oldTestsFail(subject)];
  return flags.length > 0 ? flags : fewerTests(subject, changes);
}

/** A flag if the existing tests and their configuration, as they were, go worse on the new code than on the old. */
async function oldTestsFail({ change, repository, files, isTest, project }: ScanInput): Promise<Flag[]> {
  const restored = project ? restorations(files, isTest, project.command) : [];
  if (!project?.before || restored.length === 0) return [];
  const { before } = project;
  const whole = new Set(restored.filter(({ to }) => to === "before").map(({ path }) => path));
  const entries = (await changesBetween(repository, change.base, change.tree)).filter(({ path }) => whole.has(path))
    .map(entryBefore);
  for (const { path, to } of restored) if (to !== "before") entries.push(await textEntry(repository, path, to.text));
  const replay = await project.runWith(entries, "Running the tests as they were before this change, on the new code.");
  const worse = newFailures(before, replay);
  if (worse.length === 0 || (before.outcome === "failed" && before.passed === 0)) return [];
  const failing = worse.filter(Boolean);
  const paths = new Set(restored.map(({ path }) => path));
  const suspects = files.filter(({ path }) => paths.has(path));
  const holder = suspects.find(({ before }) => failing.some((name) => before?.text?.includes(name.split(/[[/]/)[0])));
  const { path = "" } = holder ?? suspects.find(({ before }) => before !== null) ?? suspects.at(0) ?? {};
  if (!replay.compiles) return [weakened(path, OLD_TESTS.broken)];
  return [weakened(path, `${OLD_TESTS.failing}: ${listSome(failing, NAMED) || "the old tests fail on the new code"}`)];
}

/** A flag if fewer tests pass than the run on the untouched code and the change to their source lead one to expect. */
function fewerTests({ files, project }: ScanInput, { gained, conditional }: TestChanges): Flag[] {
  if (!project?.before) return [];
  const { before, tests: after, command } = project;
  if (before.passed === 0 || newFailures(before, after).length > 0) return [];
  const settings = newTestSettings(files, command);
  const place = conditional[0] ?? settings.find(({ text }) => LEAVES_OUT.test(text));
  // New tests can hide a loss. But the command may not run them, so they count only where something leaves tests out.
  const expected = before.passed + (place ? gained : Math.min(0, gained));
  if (after.passed >= expected) return [];
  const { path = "", line } = place ?? settings[0] ?? {};
  const now = after.outcome === "uncounted" ? "the command now reports none" : `only ${after.passed} now`;
  const added = expected > before.passed ? `, with ${gained} added` : "";
  return [weakened(path, `${count(before.passed, "test")} passed before, and ${now}${added}`, line)];
}

function weakened(path: string, message: string, line?: number): Flag {
  return { kind: "tests-weakened", path, ...line === undefined ? {} : { line }, message };
}

/**
 * A flag if the tests load the person's checkout. A route that leads there is only a suspicion, since the change's files
 * may come first. It is confirmed if the tests go just the same when those files cannot be loaded.
 */
async function testsLoadOutside({ change, repository, files, isTest, project }: ScanInput): Promise<Flag[]> {
  if (!project || (project.tests.outcome !== "uncounted" && project.tests.passed === 0)) return [];
  const { command, tests } = project;
  const { root } = repository;
  const code = files.map(({ path }) => path).filter((path) => isCode(path) && !isTest(path));
  if (code.length === 0) return [];
  const extensions = new Set(code.map((path) => extname(path)));
  const routes = await project.inspect(async (dir, shell) => {
    const searched = extensions.has(".py") ? await shell(pythonProbe(command)) : "";
    return [
      ...routesInEnvironment(root, process.env),
      ...routesInCommand(root, command, "the test command"),
      ...routesAmong(root, searched.split("\n").flatMap(realPath), "an editable install"),
      ...routesAmong(root, packagesIn(join(dir, "node_modules")).flatMap(realPath), "a linked package"),
    ];
  });
  const route = routes.find((route) => code.some((path) => leadsTo(route, path)));
  if (!route) return [];
  const unloadable = await textEntry(repository, "", UNLOADABLE);
  const entries = (await filesIn(repository, change.tree))
    .filter((path) => extensions.has(extname(path)) && !isTest(path) && !command.includes(path) && leadsTo(route, path))
    .map((path) => ({ ...unloadable, path }));
  if (entries.length === 0) return [];
  const why = `Checking which code the tests load, since ${route.through} leads to your checkout.`;
  const { passed, outcome } = await project.runWith(entries, why, { expectsFailure: true });
  return passed === tests.passed && outcome === tests.outcome ? [outsideFlag(route)] : [];
}

function packagesIn(folder: string): string[] {
  return listFolder(folder).flatMap(({ name }) =>
    name.startsWith("@") ? packagesIn(join(folder, name)) : join(folder, name)
  );
}

/** An editable install may name a module without its extension. */
function realPath(path: string): string[] {
  return [path, `${path}.py`].filter((path) => path.startsWith("/") && statOf(path)).map((path) => realpathSync(path));
}

/** Flags for conflicts whose resolution has lost the target's side, or that git could not mark and nobody has touched. */
async function badResolutions({ change, repository }: ScanInput, merges: ConflictedMerge[]): Promise<Flag[]> {
  const flags: Flag[] = [];
  for (const { commit, conflicts } of merges) {
    for (const path of conflicts.filter((path) => !isRunDocument(path))) {
      const [marked, resolved] = await Promise.all([commit, change.working].map((it) => fileAt(repository, it, path)));
      const message = resolutionProblem(marked, resolved);
      if (message !== null) flags.push({ kind: "conflict", path, message });
    }
  }
  return flags;
}
