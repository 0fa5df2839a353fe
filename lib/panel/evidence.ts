// The wording of what the verifier and the engine have found. Each kind of step words its own output.

import { type Finding, formatFinding } from "../contracts/contract.ts";
import {
  applying,
  type Criterion,
  describeTests,
  type Detail,
  type Evidence,
  flakyFlags,
} from "../evidence/evidence.ts";
import { placeNamedIn } from "../evidence/flags/concerns.ts";
import {
  type CheckResult,
  type Flag,
  newFailures,
  projectTestsIn,
  type Regression,
  type Report,
  suitesIn,
  type Survivor,
  type TestFailure,
  type TestRun,
} from "../evidence/report.ts";
import type { DiffStat } from "../git/changes.ts";
import { looksLikeOutput } from "../git/ledger.ts";
import type { PlannedCommit } from "../run/delivery.ts";
import { feedbackChangedNothing } from "../run/invalidate.ts";
import { nodeState, type State } from "../run/state.ts";
import { tasksIn, taskStepOf } from "../run/tasks.ts";
import { leavesOf, type Plan, type PlannedPhase, stepNodes } from "../run/tree.ts";
import { unfinishedTasks } from "../steps/tasks.ts";
import { count, listSome } from "../text/format.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";

const LISTED = 8;

/** What the project's tests, the contracts, the commands and the scans of a report show. */
export function reportEvidence(report: Pick<Report, "results">): { tests: Evidence; others: Evidence } {
  const findingsOf = (is: CheckResult["is"]): Finding[] =>
    report.results.filter((result) => result.is === is).flatMap(({ findings }) => findings);
  const [spoiled, failed] = [findingsOf("contract"), findingsOf("command")];
  const outputs = [...new Set([...failed, ...findingsOf("tests")].map(({ message }) => message))];
  const project = projectTestsIn(report);
  return {
    tests: project ? testsEvidence(project) : {},
    others: {
      low: applying([
        spoiled.length > 0 && "a later step spoiled an artifact",
        failed.length > 0 && `${count(failed.length, "check fails", "checks fail")}`,
      ]),
      notes: [
        ...spoiled.slice(0, LISTED).map((finding) => `No longer valid: ${formatFinding(finding)}`),
        ...[...new Set(failed.map(({ message }) => brief(message)))].slice(0, LISTED),
      ],
      flags: [...report.results.flatMap(({ flags }) => flags), ...flakyFlags(report)],
      details: [{ title: "Failing checks", entries: outputs.map((text) => ({ text, is: "quote" })) }],
    },
  };
}

/** Which checks hold the change. */
export function heldEvidence(report: Report): Evidence {
  const { results } = report;
  const held = results.find(({ held }) => held)?.held;
  const project = projectTestsIn(report);
  const ran = project ? "the tests pass" : results.some(({ is }) => is === "command") ? "the checks pass" : undefined;
  return {
    high: held === "yes" ? "tests hold the change" : ran,
    medium: applying([
      held && !ran && suitesIn(report).length === 0 && "no test or check ran on the code",
      held === "doubtful" && project?.findings.length === 0 && "no test is known to hold the change",
    ]),
  };
}

/** The criteria and the lines that no test holds, in a row each. */
export function tallyEvidence(criteria: Criterion[], survivors: Survivor[]): Evidence {
  const having = (...wanted: Criterion["status"][]): number =>
    criteria.filter(({ status }) => wanted.includes(status)).length;
  const [all, hasResults] = [count(criteria.length, "criterion", "criteria"), having("proved", "guard", "failing") > 0];
  const summary = criteria.length === 0 ? "" : applying([
    hasResults ? `${having("proved")} of ${all} proved` : `${having("tested")} of ${all} with a test`,
    having("guard") > 0 && `${having("guard")} held before too`,
    having("failing") > 0 && `${having("failing")} failing`,
    hasResults && having("untested") > 0 && `${having("untested")} without a test`,
  ]).join(", ");
  return {
    high: summary,
    rows: {
      "Criteria": summary.replace(/ criteri(a|on)/, ""),
      "No test holds": survivors.map(({ path, line }) => `${path}:${line}`).join(", "),
    },
  };
}

/** A regression in a few words. */
export function describeRegression(regression: Regression): string {
  const { is, suite } = regression.result;
  if (regression.is === "flag") {
    return `${regression.flag.kind}: ${regression.flag.message} (${regression.flag.path})`.replace(" ()", "");
  }
  if (regression.is === "finding") return formatFinding(regression.finding).split("\n")[0].replace(/:$/, "");
  if (regression.name === "") return is === "tests" ? "the project tests fail" : "the sealed tests do not run";
  return `${!suite ? "the test" : suite.isRecheck ? "the recheck's case" : "sealed test"} ${regression.name} fails`;
}

/** A test that fails on the base too is nobody's fault, so it leaves confidence Medium. */
function testsEvidence({ label, tests, before, fixed = [] }: CheckResult & { tests: TestRun }): Evidence {
  const names = (failures: TestFailure[]): string => listSome([...new Set(failures.map(({ name }) => name))], LISTED);
  const [failedBefore, failsNow] = [before, tests].map((run) => new Set(run?.failures.map(({ id }) => id)));
  const old = tests.failures.filter(({ id }) => failedBefore.has(id));
  const own = tests.failures.filter(({ id }) => !failedBefore.has(id));
  const fails = tests.outcome === "failed" && (old.length === 0 || newFailures(before, tests).length > 0);
  const unrun = fails
    ? []
    : before?.failures.filter(({ id, name }) => !failsNow.has(id) && !fixed.includes(name)) ?? [];
  const low = applying([
    fails && "the project tests fail",
    tests.outcome === "empty" && "the test command ran no test",
  ]);
  return {
    figures: [`project tests ${describeTests(tests)}${before?.passed ? ` (${before.passed} before)` : ""}`],
    rows: { "Fixed": listSome([...new Set(fixed)], LISTED) },
    low,
    medium: applying([
      old.length > 0 && `${count(old.length, "test still fails", "tests still fail")}`,
      unrun.length > 0 && `${count(unrun.length, "failing test")} did not run`,
      before === null && "the old tests could not be run",
    ]),
    notes: applying([
      tests.problem && `The project tests did not run to their end: ${tests.problem}.`,
      own.length > 0 && `Tests that fail now, and did not before: ${names(own)}.`,
      old.length > 0 && `Tests that failed before the change, and still fail: ${names(old)}.`,
      unrun.length > 0 && `Tests that failed before the change, and did not run now: ${names(unrun)}.`,
      before === null && "The tests could not be compared with those before the change, since set-up fails there.",
    ]),
    details: [{
      title: "Tests",
      entries: [{
        text: `Project tests (${label}): ${describeTests(tests)}`,
        is: tests.outcome === "failed" || low.length > 0 ? "bad" : "good",
      }],
    }],
  };
}

/** A failed command, and the last lines of its output. */
function brief(message: string): string {
  const [command, ...output] = message.split("\n");
  return `${command}\n${lastLines(output.join("\n"), 4, 400)}`.trimEnd();
}

/** Whether the last Modify had an effect. */
export function feedbackEvidence(state: State): Evidence {
  if (!feedbackChangedNothing(state)) return {};
  const notes = ["Nothing changed: the agent left the files as they were before your feedback."];
  return { low: ["the feedback changed nothing"], notes };
}

/** The plan's tasks: which there are while the build is ahead, and afterwards how many were built. */
export function tasksEvidence(plan: Plan, state: State, { results }: Pick<Report, "results">): Evidence {
  const [step, all] = [taskStepOf(plan), tasksIn(plan, state)];
  if (!step || all.length === 0) return {};
  const tasks = all.filter(({ progress }) => progress.is !== "skipped");
  const unbuilt = tasks.filter(({ progress }) => progress.is !== "done");
  const partial = unfinishedTasks(results.flatMap(({ flags }) => flags));
  const built = tasks.filter(({ number, progress }) => progress.is === "done" && !partial.has(number));
  const entries = all.map(({ number, title, progress: { is } }): Detail["entries"][number] => ({
    text: `${number}. ${title}${is === "skipped" ? " (done before)" : partial.has(number) ? " (unfinished)" : ""}`,
    is: is === "failed" || partial.has(number) ? "bad" : is === "done" ? "good" : "plain",
  }));
  const details = [{ title: "Tasks", entries }];
  if (nodeState(state, step.id).progress.is !== "done") {
    const titles = listSome(unbuilt.map(({ title }) => oneLine(title, 40)), 5);
    return { details, rows: { "Tasks": unbuilt.length > 0 ? `${unbuilt.length} to build: ${titles}` : "" } };
  }
  return {
    details,
    figures: [`${built.length} of ${count(tasks.length, "task")} built`],
    flags: unbuilt.map(({ number, title }) => (
      { kind: "unfinished", path: "", message: `task ${number} is not built, and Modify builds it: ${title}` }
    )),
  };
}

/** The steps that were skipped, and the items that were passed over. */
export function skippedEvidence(state: State, phases: PlannedPhase[]): Evidence {
  const isSkipped = ({ id }: { id: string }): boolean => nodeState(state, id).progress.is === "skipped";
  const steps = stepNodes(phases).filter(isSkipped).map(({ id }) => id);
  const items = stepNodes(phases).flatMap((node) => leavesOf(state, node)).filter(isSkipped).flatMap(({ item }) =>
    item ?? []
  );
  const unnamed = items.filter((item) => item.includes("\ufffd"));
  return {
    rows: { "Skipped": listSome([...steps, ...items], LISTED) },
    medium: applying([unnamed.length > 0 && `${count(unnamed.length, "item")} passed over`]),
    notes: applying([
      unnamed.length > 0 && `Passed over, since their names are not UTF-8: ${listSome(unnamed, LISTED)}.`,
    ]),
  };
}

/** What a review is of, and the commands with which it was checked. */
export function reviewEvidence(
  { repository: { review }, found_commands: found }: State,
  report: Report,
  { documents }: Observations,
): Evidence {
  const project = projectTestsIn(report);
  const commands = applying([project?.label === found?.test && found?.setup, project?.label]).join("; ");
  const wasBroken = project?.tests.outcome === "failed" && project.before?.outcome === "failed" &&
    project.before.failures.length === 0;
  return {
    rows: {
      "Reviewing": `${review?.name}${review?.staged ? " and its uncommitted work" : ""}, against ${review?.against}`,
      "Checked with": commands || "no tests; set workspace.test in gatehouse.yaml",
    },
    medium: applying([documents.length > 0 && "files that the diff leaves out"]),
    notes: applying([
      wasBroken && "The test command fails without the change too, and names no test.",
      documents.length > 0 && `The change has files that the diff leaves out: ${listSome(documents, LISTED)}.`,
    ]),
  };
}

/** The commands that a review has guessed, and given up. */
export function droppedEvidence({ found_commands }: State): Evidence {
  const dropped = found_commands?.dropped ?? [];
  return {
    notes: dropped.map(({ command }) =>
      `\`${command}\` does not work here even without the change, so it is left out.`
    ),
    details: [{
      title: "Commands that are left out",
      entries: dropped.map(({ problem }) => ({ text: brief(problem), is: "quote" })),
    }],
  };
}

/** How the contests in these phases came out. Delivery leaves out the figures, which later work has outdated. */
export function rankingEvidence(state: State, phases: PlannedPhase[], atDelivery: boolean): Evidence[] {
  const isRevised = (attempt: string, ranked: string | null): boolean => {
    const { progress } = nodeState(state, attempt);
    return progress.is === "done" && progress.to !== ranked;
  };
  return stepNodes(phases).flatMap(({ id }) => {
    const { ranking } = nodeState(state, id);
    if (!ranking) return [];
    const { chosen, entries, failed_by_all } = ranking;
    const places = entries.map(({ attempt, commit, summary }, index) => [
      `${index + 1}. ${attempt}${attempt === chosen ? " (chosen)" : ""}`,
      isRevised(`${id}@${attempt}`, commit) ? `before it was revised, ${summary}` : summary,
    ]);
    const other = entries.find(({ attempt, commit }) => attempt !== chosen && commit !== null)?.attempt;
    const advice = other && !ranking.outdated &&
      { "To read another": `gatehouse diff --agent ${other}`, "To take it": `gatehouse pick ${other}` };
    return [{
      rows: atDelivery
        ? { "Built by": `${chosen} (1 of ${entries.length} attempts)`, ...advice }
        : { ...Object.fromEntries(places), ...advice },
      flags: applying([
        failed_by_all.length > 0 && {
          kind: "concern",
          path: "",
          message: `${id}: every builder failed ${
            listSome(failed_by_all, LISTED)
          }; the test or the requirements may be wrong`,
        },
      ]),
    }];
  });
}

/**
 * The concerns of the steps of these phases, even of one that has since been skipped. One that names one of the changed
 * `paths` is placed there. `changedSince` has, by step, the files that have changed after it.
 */
export function concernsEvidence(
  state: State,
  phases: PlannedPhase[],
  { paths, changedSince }: Pick<Observations, "paths" | "changedSince">,
): Evidence {
  const flags = new Map<string, Flag>();
  for (const { id, item } of stepNodes(phases).flatMap((node) => leavesOf(state, node))) {
    for (const text of nodeState(state, id).concerns) {
      const place = placeNamedIn(text, paths);
      const age = changedSince[id]?.includes(place.path) ? " (the file has changed since)" : "";
      // A step that continues another's session may repeat its concerns.
      if (!flags.has(`${item} ${text}`)) {
        flags.set(`${item} ${text}`, { kind: "concern", ...place, message: `${id}: ${text}${age}` });
      }
    }
  }
  return { flags: [...flags.values()] };
}

/** The files that someone has written and that no commit holds. */
export function uncommittedEvidence(files: Observations["uncommitted"]): Evidence {
  if (files.length === 0) return {};
  const flags = files.filter(({ path }) => !looksLikeOutput(path)).map(({ path, isCopied }): Flag => {
    const why = isCopied ? "workspace.copy names it" : "git ignores it";
    return { kind: "ignored", path, message: `${path} was written, but ${why}, so it is not merged` };
  });
  const paths = listSome(files.map(({ path }) => path), LISTED);
  return {
    flags: flags.slice(0, LISTED),
    notes: [`Not committed, and kept after Delivery in the run's kept/ folder: ${paths}.`],
  };
}

/** What stands in the way of Delivery, and what it leaves out. */
export function deliveryEvidence(state: State, { ignored, leftovers }: Observations): Evidence {
  const { merged, repository } = state;
  const obstacle = obstacleOf(state);
  return {
    low: applying([obstacle !== null && "Delivery is blocked"]),
    notes: applying([
      obstacle && `Nothing was merged. ${obstacle}`,
      merged && `${repository.branch} has moved since the run began. The results above are for the work merged with ` +
        `${merged.base.slice(0, 10)}; approve to deliver that.`,
      ignored.length > 0 && `git ignores these, so they are copied and not committed: ${listSome(ignored, LISTED)}.`,
      leftovers.length > 0 && `Left by set-up or checks, and not committed: ${listSome(leftovers, LISTED)}.`,
    ]),
  };
}

/** What the last update did, or else that the person's edits have been accepted. */
export function editsEvidence({ update, repository }: State, { isEdited, findings }: Observations): Evidence {
  const merged = update && `${repository.branch} was merged into the run at ${update.theirs.slice(0, 10)}`;
  return {
    notes: applying([
      findings.length > 0 && "Fix the findings in the worktree, or have the agent do it with Modify.",
      update?.conflicts.length === 0 && `${merged}, without a conflict.`,
      update && update.conflicts.length > 0 &&
      `${merged}, with conflicts in ${
        listSome(update.conflicts, LISTED)
      }. Read their resolution with: gatehouse diff --since`,
      !update && isEdited && findings.length === 0 && "The files were edited, and have been validated again.",
    ]),
  };
}

/** The hosts that the sandbox has refused so far, or that there was no sandbox. */
export function sandboxEvidence({ refused_hosts, sandboxed }: State): Evidence {
  return {
    notes: applying([
      !sandboxed && "The sandbox is off: agents and commands could do all that you can.",
      refused_hosts.length > 0 && `The sandbox refused connections to: ${listSome(refused_hosts, LISTED)}.`,
    ]),
  };
}

/** Why the last approval of Delivery could not be carried out; null if there was none, or it could. */
export function obstacleOf({ delivery }: State): string | null {
  return delivery.is === "unapproved" ? delivery.obstacle : null;
}

/** What a panel needs besides the report and the state: things that must be looked up in git or on disk. */
export interface Observations {
  /** The size of the work under review, without the run's documents and with them. */
  source: DiffStat;
  whole: DiffStat;
  /** Every path that the run's change touches. */
  paths: string[];
  /** The paths under `.gatehouse/` that would land, as only those of a reviewed change can. */
  documents: string[];
  artifacts: string[];
  /** The `metrics` of each step that has run. A value is null if its heading was not found. */
  metrics: { phase: string; label: string; value: number | null }[];
  /** By step, for each that has an opinion, the files that it saw and that have changed since. */
  changedSince: Record<string, string[]>;
  uncommitted: { path: string; isCopied: boolean }[];
  /** The artifacts that git ignores, and what commands have left. */
  ignored: string[];
  leftovers: string[];
  /** At Delivery, the commit that Approve would make. */
  commit?: PlannedCommit;
  /** Whether the files were edited since the last presentation, and what that has broken. */
  isEdited: boolean;
  findings: Finding[];
}
