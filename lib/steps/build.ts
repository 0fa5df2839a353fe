import { writeFileSync } from "node:fs";
import * as z from "zod/mini";
import type { Artifact, Finding } from "../contracts/contract.ts";
import { readFrontmatter } from "../contracts/schema.ts";
import { readWorkspaceText } from "../contracts/workspace_file.ts";
import { applying } from "../evidence/evidence.ts";
import { type Change, type CheckResult, newFailures, projectTestsIn, type Report } from "../evidence/report.ts";
import { changesBetween, isRunDocument, RUN_FOLDER, sourceDiffers } from "../git/changes.ts";
import type { Checkout } from "../git/checkout.ts";
import type { Step } from "../run/pipeline.ts";
import { type Round, roundOf } from "../run/progress.ts";
import { clearPath } from "../system/files.ts";
import { fenced, listSome } from "../text/format.ts";
import { type Check, type Owner, projectTests, type Scanned, type ScanSubject } from "../verify/check.ts";
import { runProjectTests } from "../verify/run_tests.ts";
import prompt from "./build.md" with { type: "text" };
import { checklistEntry, contractChecks, ContractValidator, sendChecksBack, warnOnce } from "./contract.ts";
import { type Briefing, NO_OPTIONS, type Result, type StepContext, type StepKind, type Validation } from "./kind.ts";
import { briefWith, contractSection } from "./prompts.ts";
import { seal } from "./seal.ts";
import {
  forgottenTasks,
  goalWithin,
  planSections,
  readTaskReport,
  type TaskReport,
  taskReportSchema,
  unfinishedIn,
  wholeReport,
} from "./tasks.ts";

/** The builder's own account of its work. */
const BUILD_REPORT = `${RUN_FOLDER}/BUILD.md`;

const output = z.object({
  /** The command of the project's tests. The first build freezes it. */
  test: z.string(),
  /** The model family of each agent that has worked on the code; null where it is not known. */
  families: z.array(z.nullable(z.string())),
  /** The uncommitted files without which the tests fail. */
  depends_on: z.array(z.string()),
  /** What the builder of a task has reported. */
  task: z.optional(taskReportSchema),
  /** How many tasks' reports have been put together as the step's. */
  reported: z.optional(z.number()),
});

type Build = z.infer<typeof output>;

/** A step that changes the source until the project tests pass. */
export const build: StepKind<Build> = {
  name: "build",
  output,
  options: NO_OPTIONS,
  traits: { role: "author", buildsCode: true, agents: "compete" },
  keys: [
    "uses",
    "agent",
    "agents",
    "prompt",
    "prompt_file",
    "inputs",
    "tasks",
    "on_fail",
    "artifacts",
    "writes",
    "checks",
    "autofix",
  ],
  prompt,
  artifacts: ({ hasTests }) => [buildReport(hasTests)],
  brief: (briefing) => builderBrief(briefing, briefing.plan ? "The" : "You must change the code, and the"),
  async run(context, checkout): Promise<Result<Build>> {
    const reports = reportsOfTasks(context);
    if (roundOf(context.state()) === null) prepareReport(context, checkout, reports);
    const validator = new BuildValidator(context, checkout, testCommand(context));
    const { findings, family } = await context.converse(validator);
    const families = [...new Set([...context.outputsOf(build).flatMap(({ families }) => families), family])];
    const { report, ...tested } = validator.tested();
    const text = context.workspace.clean(String(readWorkspaceText(checkout.dir, BUILD_REPORT)));
    const ofPlan = context.task ? { task: readTaskReport(context.task, text) } : { reported: reports.length };
    return {
      output: { ...tested, families, ...ofPlan },
      report,
      change_request: sendChecksBack(context, findings),
      isUnfinished: unfinishedIn(text).length > 0,
    };
  },

  commitMessage(worktree, { task }): string | undefined {
    const message = task ? task.message : readFrontmatter(worktree, BUILD_REPORT)?.commit;
    return typeof message === "string" ? message : undefined;
  },
  checks: (view, { test }) => [...contractChecks(view), projectTests(test, view.owner), unfinishedScan(view.owner)],

  evidence: ({ report }, { test, depends_on }) => ({
    "build": {
      rows: { "Test command": projectTestsIn(report)?.label ?? test },
      low: applying([depends_on.length > 0 && "the tests need files that are not delivered"]),
      notes: applying([
        depends_on.length > 0 &&
        `The tests fail without ${listSome(depends_on, 8)}, which git ignores and will not merge.`,
      ]),
    },
  }),
};

/** The command of the project tests: `workspace.test`, else the one that the first build froze. */
export function testCommand({ test, outputsOf }: Pick<Briefing, "test" | "outputsOf">): string | undefined {
  return test ?? outputsOf(build)[0]?.test;
}

function reportsOfTasks({ outputsOf }: Pick<Briefing, "outputsOf">): TaskReport[] {
  return outputsOf(build).flatMap(({ task }) => task ?? []);
}

/** Each task writes a report of its own. After the last, the step's report is made from all of them. */
function prepareReport(context: StepContext, checkout: Checkout, reports: TaskReport[]): void {
  const { reported = 0 } = z.nullable(output).parse(context.state().previous) ?? {};
  if (!context.step.tasks || (!context.task && reports.length === reported)) return;
  const path = clearPath(checkout.dir, BUILD_REPORT);
  if (!context.task) writeFileSync(path, wholeReport(reports, context.values.goal, testCommand(context)));
  checkout.changed();
}

/** A step's artifacts are due after its last task. A task owes only its report. */
function artifactsOf({ contract: { artifacts } }: Step, isTask: boolean): Artifact[] {
  return artifacts.filter(({ path }) => !isTask || path === BUILD_REPORT);
}

/** The task of whoever works on the code. `demand` starts the sentence about the tests. */
export function builderBrief(briefing: Briefing, demand: string): string {
  const test = testCommand(briefing);
  const interfaces = [...new Set(briefing.outputsOf(seal).map((sealed) => sealed.interface))];
  const { step, plan, values } = briefing;
  const contract = { ...step.contract, artifacts: artifactsOf(step, plan?.current !== undefined) };
  return briefWith(
    plan ? { ...briefing, values: { ...values, goal: goalWithin(plan, values.goal) } } : briefing,
    plan && planSections(plan, reportsOfTasks(briefing)),
    interfaces.length > 0 && "## The interface that the acceptance tests call",
    interfaces.length > 0 && plan?.current &&
      "They are run after the last task. Write only the parts that your task needs, and no stubs for the rest.",
    interfaces.length > 1 && "There are several suites, each by another author. Your code must fit them all.",
    ...interfaces.map(fenced),
    contractSection({ ...briefing, step: { ...step, contract } }),
    test === undefined
      ? `In the frontmatter of \`${BUILD_REPORT}\`, set \`test\` to the command that runs all the tests, old and new, from ` +
        `the repository's root. ${demand} \`test\` command must exit 0 in a fresh checkout, which has no files that git ignores.`
      : `${demand} tests must pass: \`${test}\``,
  );
}

/** The report that the builder writes last. It must name the test command unless the configuration does. */
function buildReport(hasTests: boolean): Artifact {
  const test = { type: "string", pattern: "\\S", description: "the shell command that runs the tests" };
  const commit = { type: "string", description: "the message of the commit that will hold your change" };
  const unfinished = {
    description: "a list of all that the task asks for and that you have not done; leave it out if there is none",
  };
  return {
    path: BUILD_REPORT,
    min_count: 1,
    fresh: true,
    headings: [{ level: 1, title: "Summary" }, { level: 1, title: "Tests" }],
    forbid: [],
    frontmatter: hasTests
      ? { properties: { commit, unfinished } }
      : { required: ["test"], properties: { test, commit, unfinished } },
  };
}

/** Flags what the builder's report lists as not done. */
function unfinishedScan(owner: Owner): Check {
  const rule = ({ files }: ScanSubject): Scanned => {
    const report = files.find(({ path }) => path === BUILD_REPORT)?.after?.text ?? "";
    const items = unfinishedIn(report);
    return { flags: items.map((item) => ({ kind: "unfinished", path: "", message: `not done: ${item}` })) };
  };
  return { is: "scan", id: "unfinished", owner, inputs: null, rule };
}

type Tested = Omit<Build, "families"> & { report: Report };

/** Work on the code: any file counts as produced, the source must change, and the project tests must pass. */
export class BuildValidator extends ContractValidator {
  #tested: Tested | null = null;

  /** `test` is the command of the project tests, if it is settled. */
  constructor(context: StepContext, checkout: Checkout, private readonly test: string | undefined, speaker = context) {
    super(context, checkout, speaker);
  }

  /** The project tests as the last validation ran them. */
  tested(): Tested {
    if (!this.#tested) throw new Error("the project tests have not been run");
    return this.#tested;
  }

  override async onDisk(): Promise<string[]> {
    const { first } = this.speaker.state();
    const changes = first
      ? await changesBetween(this.checkout.repository, first.tree, (await this.snapshot()).tree)
      : [];
    return changes.map(({ path }) => path);
  }

  override watches(path: string, round: Round): boolean {
    return round.written.length === 0 || super.watches(path, round);
  }

  override async produced(round: Round): Promise<boolean> {
    return (await this.snapshot()).tree !== round.snapshot.tree || round.written.length > 0;
  }

  override async validate(round: Round): Promise<Validation> {
    const { context } = this;
    const validation = await super.validate(round);
    const reports = context.task ? [] : reportsOfTasks(context);
    if (reports.length > 0 && validation.findings.length === 0) {
      const written = String(readWorkspaceText(this.checkout.dir, BUILD_REPORT));
      validation.findings.push(...forgottenTasks(reports, written, BUILD_REPORT));
    }
    const stated = readFrontmatter(this.checkout.dir, BUILD_REPORT)?.test;
    const test = this.test ?? (typeof stated === "string" && stated.trim() !== "" ? stated : undefined);
    if (test === undefined) return validation;
    const report = await context.verify((await this.snapshot()).tree, [projectTests(test, context.owner)]);
    const [result] = report.results;
    const depends_on = result.findings.length > 0 ? await this.#neededFiles(report.change, result) : [];
    this.#tested = { test, depends_on, report };
    const message = `the tests pass only thanks to files that git ignores, and those are not delivered: ` +
      `${listSome(depends_on, 20)}. Move them, or change .gitignore. Without them, ${result.findings[0]?.message}`;
    const findings = depends_on.length === 0
      ? result.findings
      : applying([warnOnce(context) && { path: "", line: null, rule: "ignored", message }]);
    return {
      ...validation,
      findings: [...validation.findings, ...findings],
      checklist: [...validation.checklist, checklistEntry(result)],
    };
  }

  override handsBack(findings: Finding[]): boolean {
    return !this.context.task && super.handsBack(findings);
  }

  protected override dueArtifacts(): Artifact[] {
    return artifactsOf(this.speaker.step, this.context.task !== undefined);
  }

  protected override isFree(path: string): boolean {
    return isRunDocument(path);
  }

  protected override async furtherFindings(tree: string): Promise<Finding[]> {
    const { first } = this.speaker.state();
    // In a review the change is there already, and a comment may need no more than an answer. A task may only check.
    if (this.context.repository.review || this.context.task) return [];
    if (!first || await sourceDiffers(this.checkout.repository, first.tree, tree)) return [];
    const message = `no file outside ${RUN_FOLDER}/ has changed; make the change in the source`;
    return [{ path: "", line: null, rule: "stale", message }];
  }

  /** The tests have failed in a fresh checkout. If they pass in the builder's own, these are the files that only it has. */
  async #neededFiles(change: Change, { label: command, tests, before }: CheckResult): Promise<string[]> {
    const { context: { workspace, owner }, checkout } = this;
    if (tests?.problem) return [];
    const ignoredIn = async (at: Checkout): Promise<string[]> => (await at.compare(change.base)).ignored;
    const extra = new Set(checkout.uncommitted);
    if (extra.size === 0) {
      const own = (await ignoredIn(checkout)).filter((path) => !/(__pycache__|cache)\/$/.test(path));
      const usual = own.length > 0 ? await workspace.temporary(change, { owner, to: "inspect" }, ignoredIn) : [];
      for (const path of own) if (!usual.includes(path)) extra.add(path);
    }
    if (extra.size === 0) return [];
    const here = await checkout.leaving(() => runProjectTests(workspace, owner, { command, checkout }));
    return here.finding === null || (here.tests.failures.length > 0 && newFailures(before, here.tests).length === 0)
      ? [...extra]
      : [];
  }
}
