import type { Finding } from "../../contracts/contract.ts";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { changesBetween, isRunDocument, sourceDiffers } from "../../git/changes.ts";
import type { Checkout } from "../../git/checkout.ts";
import { makeCommit } from "../../git/commits.ts";
import { Unrepaired } from "../../run/failure.ts";
import type { Round } from "../../run/progress.ts";
import { builderBrief, testCommand } from "../build/build.ts";
import { BuildSite } from "../build/site.ts";
import { names } from "../seal/gap.ts";
import { seal } from "../seal/seal.ts";
import type { Result, StepContext } from "../shared/context.ts";
import type { Remeasured, StepKind } from "../shared/kind.ts";
import { fenced, paragraphs } from "../shared/prompts.ts";
import { DISPUTE_FILE } from "../validate/dispute.ts";
import { measurementEvidence } from "../validate/evidence.ts";
import { reconcile, seemsMended } from "../validate/flaky.ts";
import { describeCycle, gapReports } from "../validate/gap_report.ts";
import { measure, type Measured } from "../validate/measure.ts";
import {
  failingIn,
  gapOf,
  type Hardening,
  type Measurement,
  MEASURING,
  openFailures,
} from "../validate/measurement.ts";
import { hashOver } from "../validate/suites.ts";
import { measureAgain, validate } from "../validate/validate.ts";
import { rungOf } from "./ladder.ts";
import prompt from "./prompt.md" with { type: "text" };
import { recheckEvidence, recheckRequest, withRecheck } from "./recheck.ts";

type Hardened = Measurement & { hardening: Hardening };

const TOLD_FAILURES = 30;
const LONGEST_DISPUTE = 4000;

/**
 * A step in which the builder mends what the sealed tests found. Each time that it runs is one cycle, and while tests
 * fail it sends them back to itself. A cycle that makes things worse is undone.
 */
export const harden: StepKind<Measurement> = {
  ...validate,
  name: "harden",
  keys: ["uses", "prompt", "prompt_file", "inputs", "agents", "recheck"],
  prompt,
  ladder: true,
  undoable: true,
  reports: [DISPUTE_FILE, ...validate.reports ?? []],
  // Hardening may end in a dispute, with no change to the code.
  brief: (briefing) => builderBrief(briefing, "The"),
  misplaced: (earlier) =>
    earlier.includes("seal") && earlier.includes("build")
      ? undefined
      : '"uses: harden" needs an earlier "uses: seal" and an earlier "uses: build"',
  async run(context, checkout): Promise<Result<Measurement>> {
    const { previous, request: asked } = context.state();
    const start = previous ? { output: previous as Hardened } : await begin(context);
    const { output, undo, objection }: Result<Hardened> = asked ? await cycle(context, checkout, start.output) : start;
    if (objection) return { output, undo, objection };
    const { cycles, dispute } = output.hardening;
    // This removes an earlier hardening's dispute, and brings back one that an undone cycle took with it.
    const disputeFile = { [DISPUTE_FILE]: dispute && dispute.text + "\n" };
    if (gapOf(output) === 0 || dispute || cycles.length >= context.limits.hardening) {
      const recheck = recheckRequest(context, output);
      if (recheck) return { output, undo, files: disputeFile, objection: recheck };
      return { output: await withRecheck(context, output), undo, files: { ...gapReports(output), ...disputeFile } };
    }
    return { output, undo, files: disputeFile, objection: { reason: "harden", text: request(context, output) } };
  },
  async remeasure(context, before, revision): Promise<Remeasured<Measurement>> {
    const again = await measureAgain(context, before, revision);
    return { ...again, output: await withRecheck(context, again.output) };
  },
  evidence: (measurement) => ({ ...measurementEvidence(measurement), ...recheckEvidence(measurement) }),
};

/** The builder's site, where its contract still holds but nothing need be new. */
class HardenSite extends BuildSite {
  /** The reports only repeat the request. */
  override async onDisk(): Promise<string[]> {
    return (await super.onDisk()).filter((path) => !validate.reports?.includes(path));
  }

  /** Since unchanged code is valid here, a turn that is cut off with only notes written would spend the cycle. */
  override async produced({ snapshot, written }: Round): Promise<boolean> {
    const changes = await changesBetween(this.checkout.repository, snapshot.tree, (await this.snapshot()).tree);
    return [...changes.map(({ path }) => path), ...written].some((path) =>
      path === DISPUTE_FILE || !isRunDocument(path)
    );
  }

  protected override freshFiles(): null {
    return null;
  }

  protected override furtherFindings(): Promise<Finding[]> {
    return Promise.resolve([]);
  }
}

async function begin(context: StepContext): Promise<Result<Hardened>> {
  const last = context.outputsOf(...MEASURING).at(-1);
  const holds = last && last.sealed?.hash === hashOver(context.outputsOf(seal)) &&
    !await sourceDiffers(context.repository, last.commit, context.head());
  const { measurement, objection } = holds ? { measurement: last } : await measure(context, context.head());
  const hardening = { initial_gap: gapOf(measurement), cycles: [], dispute: null };
  // What an earlier hardening wrote is still in the code.
  const builders = [...new Set([...measurement.builders, ...context.state().families ?? []])];
  return { output: { ...measurement, builders, hardening }, objection };
}

async function cycle(context: StepContext, checkout: Checkout, best: Hardened): Promise<Result<Hardened>> {
  const { agent, speaker } = await rungOf(context, best.hardening.cycles.length);
  const site = new HardenSite(context, checkout, testCommand(context), speaker);
  const conversation = await context.converse(site).catch((error: unknown) => {
    if (error instanceof Unrepaired) return null;
    throw error;
  });
  const title = `Hardening cycle ${best.hardening.cycles.length + 1}`;
  const measured = conversation && await measureTree(context, (await site.snapshot()).tree, best);
  if (measured?.objection) return { output: best, undo: true, objection: measured.objection };
  const result = measured?.measurement ?? null;
  const worse = !conversation || !result || gapOf(result) > gapOf(best) || openFailures(result) > openFailures(best);
  const tried = failingIn(best);
  const outcome = { tried, gap_score: result && gapOf(result), worse, agent };
  const dispute = readDispute(context, checkout, tried);
  context.notice(worse ? "warning" : "info", `${title}: ${describeCycle(outcome)}`);
  if (dispute) context.notice("warning", "The builder disputes a sealed test, which ends hardening.");
  const kept = worse ? best : { ...result, builders: [...new Set([...result.builders, conversation.family])] };
  const hardening = { ...best.hardening, cycles: [...best.hardening.cycles, outcome], dispute };
  const flaky = [...new Set([...best.flaky ?? [], ...result?.flaky ?? []])];
  return { output: { ...kept, hardening, flaky }, undo: worse };
}

/** A test that now passes may have done so by luck, so it is believed only after a second run. */
async function measureTree(
  context: StepContext,
  tree: string,
  known: Measurement,
): Promise<Omit<Measured, "findings">> {
  const { repository } = context;
  if (!await sourceDiffers(repository, known.commit, tree)) return { measurement: known };
  const commit = await makeCommit(repository, tree, [context.head()], "Hardening");
  const first = await measure(context, commit);
  if (!seemsMended(known, first.measurement)) return first;
  context.notice("info", "Running the tests again, to be sure that they did not pass by luck");
  return { measurement: reconcile(first.measurement, (await measure(context, commit)).measurement) };
}

function request(context: StepContext, { sealed, hardening: { cycles } }: Hardened): string {
  const failures = sealed?.failures ?? [];
  const untold = failures.length - TOLD_FAILURES;
  const byMessage = Map.groupBy(failures.slice(0, TOLD_FAILURES), ({ message }) => message);
  return paragraphs(
    context.brief(),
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
function readDispute({ clean }: StepContext, { dir }: Checkout, failing: string[]): Hardening["dispute"] {
  const text = readWorkspaceText(dir, DISPUTE_FILE);
  if (typeof text !== "string" || text.trim() === "") return null;
  const named = failing.filter((test) => names(text, test, failing));
  return { text: clean(text).trim().slice(0, LONGEST_DISPUTE), tests: named.length > 0 ? named : failing };
}
