import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Finding } from "../../contracts/contract.ts";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { makeCommit } from "../../git/commits.ts";
import { DISPUTE_FILE } from "../../seal/dispute.ts";
import { names } from "../../seal/gap.ts";
import { describeCycle } from "../../seal/gap_report.ts";
import type { Hardening, Measurement, Round, Snapshot } from "../../store/state.ts";
import { clearPath } from "../../system/files.ts";
import { Failure } from "../failure.ts";
import { accept, carryOutReset, headTree, planReset } from "../history.ts";
import { adopt, isMeasured, measure, writeReports } from "../measure.ts";
import { type Assignment, stepsOf, wholeStep } from "../progress.ts";
import type { Run } from "../run.ts";
import { briefOf } from "../step/brief.ts";
import { converse } from "../step/loop.ts";
import { fenced, paragraphs } from "../step/prompts.ts";
import { openRound } from "../step/rounds.ts";
import { builderFamily, BuildSite } from "./build.ts";

const TOLD_FAILURES = 30;
const LONGEST_DISPUTE = 4000;

/** A `harden` step: the builder mends what the sealed tests found, a cycle at a time. A worse one is undone. */
export async function hardenStep(run: Run, assignment: Assignment): Promise<void> {
  const { state, settings } = run;
  const { task, label } = assignment;
  if (task.first === null) await begin(run, assignment);
  const site = new HardenSite(run, builderBefore(run, assignment), label);
  for (;;) {
    const { hardening, measurement } = state;
    if (!hardening || !measurement) throw new Error("hardening has no measurement");
    const goesOn = measurement.gap_score !== 0 && !hardening.dispute &&
      hardening.cycles.length < settings.limits.hardening;
    if (task.round === null && !goesOn) break;
    const round = task.round ??
      openRound(task, site.snapshot(), "harden", request(run, assignment, hardening, measurement));
    await cycle(run, assignment, site, { round, hardening, best: measurement });
  }
  const dispute = state.hardening?.dispute;
  // A cycle that was undone took the builder's objection with it.
  const lost = dispute && !existsSync(join(site.dir, DISPUTE_FILE));
  accept(run, writeReports(run, lost ? { [DISPUTE_FILE]: dispute.text + "\n" } : {}), `Step ${label}`);
}

/** The builder's site, where its contract still holds but nothing need be new. */
class HardenSite extends BuildSite {
  override snapshot(): Snapshot {
    if (existsSync(join(this.dir, DISPUTE_FILE))) this.run.worktree.snapshot([DISPUTE_FILE]);
    return super.snapshot();
  }

  protected override freshFiles(): null {
    return null;
  }

  protected override furtherFindings(): Finding[] {
    return [];
  }
}

async function begin(run: Run, { task, label }: Assignment): Promise<void> {
  const { state, worktree } = run;
  // A `validate` before the seal measured the open tests only.
  if (state.gap_score === null || !isMeasured(run, state.head)) adopt(run, await measure(run, state.head, label));
  if (existsSync(join(worktree.dir, DISPUTE_FILE))) {
    clearPath(worktree.dir, DISPUTE_FILE);
    worktree.changed();
  }
  if (worktree.snapshot() !== headTree(run)) accept(run, worktree.snapshot(), "Before hardening");
  state.hardening = { start: state.head, initial_gap: state.gap_score ?? 0, cycles: [], dispute: null };
  task.first = { tree: headTree(run), artifacts: {} };
}

async function cycle(
  run: Run,
  assignment: Assignment,
  site: HardenSite,
  { round, hardening, best }: { round: Round; hardening: Hardening; best: Measurement },
): Promise<void> {
  const { state, worktree } = run;
  const valid = await converse(run, assignment, site, round).then(() => true, (error: unknown) => {
    if (error instanceof Failure && error.evidence.unrepaired) return false;
    throw error;
  });
  const { tree } = site.snapshot();
  const message = `Hardening cycle ${hardening.cycles.length + 1}`;
  const result = !valid
    ? null
    : isMeasured(run, tree)
    ? best
    : await measure(run, makeCommit(state.repository, tree, [state.head], message), assignment.label);
  const worse = result === null || (result.gap_score ?? 0) > (best.gap_score ?? 0) ||
    result.open_tests.failed > best.open_tests.failed;
  const tried = best.failures.map(({ test_name }) => test_name);
  const outcome = { tried, gap_score: result?.gap_score ?? null, worse };

  hardening.cycles.push(outcome);
  hardening.dispute = readDispute(run, tried);
  assignment.task.round = null;
  if (worse) {
    planReset(run, state.head, "undone");
  } else {
    accept(run, tree, message);
    if (state.build) state.build.family = builderFamily(run, site, round);
    adopt(run, { ...result, commit: state.head });
  }
  run.save("cycle");
  run.notice(worse ? "warning" : "info", `${message}: ${describeCycle(outcome)}`);
  if (hardening.dispute) run.notice("warning", "The builder disputes a sealed test, which ends hardening.");
  if (worse) await carryOutReset(run);
  else worktree.publish();
}

function builderBefore({ state, pipeline }: Run, { step }: Assignment): Assignment {
  const steps = stepsOf(state.phases);
  const builder = steps.slice(0, steps.indexOf(step)).findLast(({ kind }) => kind === "build");
  if (!builder) throw new Error("hardening has no builder");
  return wholeStep(pipeline, builder);
}

function request(run: Run, assignment: Assignment, { cycles }: Hardening, { failures }: Measurement): string {
  const untold = failures.length - TOLD_FAILURES;
  const byMessage = Map.groupBy(failures.slice(0, TOLD_FAILURES), ({ message }) => message);
  return paragraphs(
    briefOf(run, assignment),
    "## Failing tests",
    ...[...byMessage].map(([message, tests]) =>
      `${tests.map(({ test_name }) => test_name).join(", ")}:\n${fenced(message)}`
    ),
    untold > 0 && `${untold} more fail.`,
    cycles.length > 0 && "## Already tried\n\nDo not repeat what has not helped.",
    cycles.map((earlier, index) => `${index + 1}. ${describeCycle(earlier)}`).join("\n"),
  );
}

/** The builder's objection. One that names none of the failing tests concerns them all. */
function readDispute(run: Run, failing: string[]): Hardening["dispute"] {
  const text = readWorkspaceText(run.worktree.dir, DISPUTE_FILE);
  if (typeof text !== "string" || text.trim() === "") return null;
  const named = failing.filter((test) => names(text, test, failing));
  return { text: run.clean(text).trim().slice(0, LONGEST_DISPUTE), tests: named.length > 0 ? named : failing };
}
