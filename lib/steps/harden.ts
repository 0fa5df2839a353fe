import * as z from "zod/mini";
import type { Finding } from "../contracts/contract.ts";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { applying, failureEntries, flakyFlags, type Topics } from "../evidence/evidence.ts";
import { combined, gapScore, namesOf, regressions, type Report, suitesIn } from "../evidence/report.ts";
import { changesBetween, isRunDocument } from "../git/changes.ts";
import type { Checkout } from "../git/checkout.ts";
import { treeOf } from "../git/commits.ts";
import { Unrepaired } from "../run/failure.ts";
import { type Round, roundOf } from "../run/progress.ts";
import { yesOrNo } from "../text/fields.ts";
import { fenced, listSome, paragraphs } from "../text/format.ts";
import type { Check } from "../verify/check.ts";
import { entryFinder } from "../verify/sealed.ts";
import { SUITE_FILE } from "../verify/suite.ts";
import { build, builderBrief, BuildValidator, testCommand } from "./build.ts";
import { commandChecks } from "./contract.ts";
import { describeCycle, GAP_REPORT_JSON, GAP_REPORT_MARKDOWN, type Hardening } from "./gap_report.ts";
import prompt from "./harden.md" with { type: "text" };
import type { ChangeRequest, EvidenceView, Result, StepContext, StepKind, StepView } from "./kind.ts";
import { changeSection } from "./prompts.ts";
import { realignment } from "./realign.ts";
import { seal } from "./seal.ts";
import { measure, type Measurement, measurementSoFar, newFault, validate, writeGapReports } from "./validate.ts";

/** Where the builder says that a sealed test is wrong. */
const DISPUTE_FILE = ".gatehouse/DISPUTE.md";

const TOLD_FAILURES = 30;
const LONGEST_DISPUTE = 4000;
const LISTED = 8;

const TAKING_OVER = "Another agent has done the task below, and some tests still fail. Your job is to fix those " +
  "failures, which are listed at the end. This was its task:";

const options = z.object({
  recheck: yesOrNo.describe("On harden: have the sealer write new cases for the tests that were fixed. Default false.")
    .optional(),
});

/** How far hardening has come, and what the verifier finds on its best commit. */
interface Cycles {
  output: Measurement & { hardening: Hardening };
  report: Report;
  /** The last cycle made things worse. */
  undo?: boolean;
  change_request?: ChangeRequest;
}

/**
 * A step in which the builder fixes what the sealed tests found. Each time that it runs is one cycle, and while tests
 * fail it sends them back to itself. A cycle that makes things worse is undone.
 */
export const harden: StepKind<Measurement, z.infer<typeof options>> = {
  name: "harden",
  keys: ["uses", "prompt", "prompt_file", "inputs", "agents"],
  options,
  output: validate.output,
  traits: { role: "judge", measures: true, agents: "take-turns", undoable: true },
  prompt,
  // Hardening may end in a dispute, with no change to the code.
  brief: (briefing) => builderBrief(briefing, "The"),
  misplaced: (earlier) =>
    earlier.includes("seal") && earlier.includes("build")
      ? undefined
      : '"uses: harden" needs an earlier "uses: seal" and an earlier "uses: build"',

  async run(context, checkout): Promise<Result<Measurement>> {
    const start = await begin(context);
    const progress = context.state().request ? await cycle(context, checkout, start) : start;
    if (progress.change_request) return progress;
    const { output, report } = progress;
    const { cycles, dispute } = output.hardening;
    // This removes an earlier hardening's dispute, and brings back one that an undone cycle took with it.
    const files = { [DISPUTE_FILE]: dispute && dispute.text + "\n" };
    if (failingIn(report).length > 0 && !dispute && cycles.length < context.limits.hardening) {
      return { ...progress, files, change_request: { reason: "harden", text: request(context, progress) } };
    }
    const recheck = options.parse(context.step.options).recheck && recheckRequest(context, progress);
    if (recheck) return { ...progress, files, change_request: recheck };
    return {
      ...progress,
      report: await measure(context, report.change.working, { withRechecks: true }),
      files: { ...writeGapReports(context, output, report), ...files },
    };
  },

  checks: () => [],
  reports: { paths: [DISPUTE_FILE, GAP_REPORT_MARKDOWN, GAP_REPORT_JSON], write: writeGapReports },
  evidence: (view, output) => ({ ...validate.evidence(view, output), ...recheckEvidence(view) }),
};

async function begin(context: StepContext): Promise<Cycles> {
  const report = await measure(context, await treeOf(context.repository, context.head()));
  const previous = z.nullable(validate.output).parse(context.state().previous);
  if (previous?.hardening) return { output: { ...previous, hardening: previous.hardening }, report };
  // What an earlier hardening wrote is still in the code.
  const builders = [...new Set([...measurementSoFar(context).builders, ...context.state().families])];
  const hardening = { initial_gap: gapIn(report), cycles: [], dispute: null, flaky: [] };
  return {
    output: { builders, hardening },
    report,
    change_request: realignment(context, report) ?? newFault(context, report),
  };
}

async function cycle(context: StepContext, checkout: Checkout, best: Cycles): Promise<Cycles> {
  const { builders, hardening } = best.output;
  const builder = context.earlier(build) ?? context;
  const { agent, speaker } = await rungOf(context, builder, hardening.cycles.length);
  const validator = new HardenValidator(context, checkout, builder, speaker);
  const conversation = await context.converse(validator).catch((error: unknown) => {
    if (error instanceof Unrepaired) return null;
    throw error;
  });
  const report = conversation && await measure(context, (await validator.snapshot()).tree, { doubted: best.report });
  const change_request = report && newFault(context, report);
  if (change_request) return { ...best, undo: true, change_request };
  const worse = !report || regressions(best.report, report).length > 0;
  const tried = failingIn(best.report);
  const outcome = { tried, gap_score: report && gapIn(report), worse, agent };
  const dispute = readDispute(context, checkout, tried);
  const { log } = context.workspace;
  log(worse ? "warning" : "info", `Hardening cycle ${hardening.cycles.length + 1}: ${describeCycle(outcome)}`);
  if (dispute) log("warning", "The builder disputes a sealed test, which ends hardening.");
  const flaky = [...hardening.flaky, ...[best.report, report].flatMap((it) => it ? flakyFlags(it) : [])];
  const output = {
    builders: worse || !conversation ? builders : [...new Set([...builders, conversation.family])],
    hardening: { ...hardening, cycles: [...hardening.cycles, outcome], dispute, flaky },
  };
  return { output, report: worse ? best.report : report, undo: worse };
}

/** The builder's validator, where its contract still holds but nothing need be new. */
class HardenValidator extends BuildValidator {
  constructor(context: StepContext, checkout: Checkout, private readonly builder: StepView, speaker: StepContext) {
    super(context, checkout, testCommand(context), speaker);
  }

  /** The reports only repeat the request. */
  override async onDisk(): Promise<string[]> {
    return (await super.onDisk()).filter((path) => !validate.reports?.paths.includes(path));
  }

  /** Since unchanged code is valid here, a turn that is cut off with only notes written would spend the cycle. */
  override async produced({ snapshot, written }: Round): Promise<boolean> {
    const changes = await changesBetween(this.checkout.repository, snapshot.tree, (await this.snapshot()).tree);
    return [...changes.map(({ path }) => path), ...written].some((path) =>
      path === DISPUTE_FILE || !isRunDocument(path)
    );
  }

  protected override commands(): Check[] {
    return commandChecks({ ...this.builder, owner: { ...this.builder.owner, id: this.context.id } });
  }

  protected override freshFiles(): null {
    return null;
  }

  protected override furtherFindings(): Promise<Finding[]> {
    return Promise.resolve([]);
  }
}

/**
 * Who takes the cycle with this index. The last rung takes all that remain. Only the builder, on the first rung, goes on
 * in its own session: any other begins a new one, with the builder's task and contract and the diff so far.
 */
async function rungOf(
  context: StepContext,
  builder: StepContext,
  cycle: number,
): Promise<{ agent?: string; speaker: StepContext }> {
  const { agents } = context.step;
  const rung = Math.min(cycle, agents.length - 1);
  const agent = agents.at(rung);
  if (agent === undefined || (rung === 0 && agent === builder.step.agent)) return { agent, speaker: builder };
  if (rung === cycle && roundOf(context.state()) === null) context.endSession();
  const change = await changeSection(context, true);
  const speaker: StepContext = {
    ...builder,
    id: context.id,
    attempt: undefined,
    step: { ...builder.step, id: context.id, agent },
    state: () => ({ ...builder.state(), session: context.state().session }),
    brief: () => paragraphs(TAKING_OVER, builder.brief(), change),
  };
  return { agent, speaker };
}

function request(context: StepContext, { report, output: { hardening: { cycles } } }: Cycles): string {
  const { failures } = combined(suitesIn(report));
  const untold = failures.length - TOLD_FAILURES;
  const byMessage = Map.groupBy(failures.slice(0, TOLD_FAILURES), ({ message }) => message);
  return paragraphs(
    context.brief(),
    "## Failing tests",
    ...[...byMessage].map(([message, tests]) => `${tests.map(({ name }) => name).join(", ")}:\n${fenced(message)}`),
    untold > 0 && `${untold} more fail.`,
    cycles.length > 0 && "## Already tried\n\nDo not repeat what has not helped.",
    cycles.map((earlier, index) => `${index + 1}. ${describeCycle(earlier)}`).join("\n"),
  );
}

/** The builder's objection. One that names none of the failing tests concerns them all. */
function readDispute(
  { workspace: { clean } }: StepContext,
  { dir }: Checkout,
  failing: string[],
): Hardening["dispute"] {
  const text = readWorkspaceText(dir, DISPUTE_FILE);
  if (typeof text !== "string" || text.trim() === "") return null;
  const named = entryFinder(failing)(text);
  return { text: clean(text).trim().slice(0, LONGEST_DISPUTE), tests: named.length > 0 ? named : failing };
}

/**
 * Hardening is told what the sealed tests expect, so passing them no longer proves much. This asks for new cases from the
 * next sealer whose tests it has turned green. Each is asked once.
 */
function recheckRequest(context: StepContext, { output, report }: Cycles): ChangeRequest | undefined {
  const failing = new Set(failingIn(report));
  const fixed = output.hardening.cycles.flatMap(({ tried }) => tried).filter((test) => !failing.has(test));
  for (const sealed of context.outputsOf(seal)) {
    const tests = namesOf(sealed, [...new Set(fixed)]);
    if (sealed.recheck || tests.length === 0) continue;
    const text = paragraphs(
      "## A second suite",
      "The builder failed these tests of yours, was shown their names and messages, and now passes them:",
      tests.map((test) => `- ${test}`).join("\n"),
      "It may have fixed the behaviour, or only the values that it was shown. To tell which, write two or three new " +
        "cases for each of these tests, named after it: the same behaviour, with other inputs and other expected values. " +
        "Ask for nothing that your first tests did not, so that every correct implementation passes.",
      "Your folder holds the code as it was before the change. Your first suite is saved, so overwrite the copy that is " +
        `here with the new cases. In \`${SUITE_FILE}\`, list those alone, and leave \`interface\` as it is.`,
    );
    return { reason: "recheck", text, only: sealed.by };
  }
}

/** A second suite that cannot run at all is its sealer's failure, and counts neither for the code nor against it. */
function recheckEvidence({ outputsOf, report }: EvidenceView<Measurement>): Topics {
  const asked = outputsOf(seal).flatMap(({ by, recheck }) => recheck ? [{ by, ...recheck }] : []);
  if (asked.length === 0) return {};
  const results = suitesIn(report, true);
  const problem = applying([
    ...asked.map(({ by, hash }) => hash === null && `the sealer wrote no valid second suite${by ? ` (${by})` : ""}`),
    combined(results).problem,
  ]).join("; ");
  const { passed, failures: all } = combined(results.filter(({ tests }) => !tests?.problem));
  // A sealer may leave an old test in its second suite. One that never passed says nothing of overfitting.
  const stillFailing = new Set(failingIn(report));
  const failures = all.filter(({ name }) => !stillFailing.has(name));
  const total = passed + failures.length;
  const failing = listSome(failures.map(({ name }) => name), LISTED);
  const message = `hardening made the sealed tests pass, but new cases of the same behaviour fail: ${failing}`;
  return {
    "recheck": {
      figures: applying([total > 0 && `recheck ${passed} of ${total}`]),
      flags: applying([failures.length > 0 && { kind: "overfit", path: "", message }]),
      medium: applying([problem && "the recheck is incomplete"]),
      high: "the recheck passes",
      notes: applying([problem && `The recheck is incomplete: ${problem}.`]),
      details: [{ title: "Failing cases of the recheck", entries: failureEntries(failures) }],
    },
  };
}

function failingIn(report: Pick<Report, "results">): string[] {
  return combined(suitesIn(report)).failures.map(({ name }) => name);
}

function gapIn(report: Report): number {
  return gapScore(combined(suitesIn(report)));
}
