import * as z from "zod/mini";
import type { Artifact } from "../../contracts/contract.ts";
import { readFrontmatter } from "../../contracts/schema.ts";
import { applying } from "../../evidence/evidence.ts";
import { tallySchema } from "../../evidence/runners/tally.ts";
import { listSome } from "../../text/format.ts";
import { seal } from "../seal/seal.ts";
import type { Briefing, Result } from "../shared/context.ts";
import type { Remeasured, StepKind } from "../shared/kind.ts";
import { sendChecksBack } from "../shared/objections.ts";
import { openTestsClaim, runOpenTests } from "../shared/open_tests.ts";
import { briefWith, contractSection, fenced } from "../shared/prompts.ts";
import prompt from "./prompt.md" with { type: "text" };
import { BUILD_REPORT, BuildSite } from "./site.ts";

const output = z.object({
  /** The command of the open tests. The first build freezes it. */
  test: z.string(),
  open_tests: tallySchema,
  /** The tree or commit on which they ran. */
  source: z.string(),
  /** The model family of each agent that has worked on the code; null where it is not known. */
  families: z.array(z.nullable(z.string())),
  /** The uncommitted files without which the open tests fail. */
  depends_on: z.array(z.string()),
});

type Build = z.infer<typeof output>;

/** A step that changes the source until the open tests pass. */
export const build: StepKind<Build> = {
  name: "build",
  output,
  role: "author",
  keys: [
    "uses",
    "agent",
    "agents",
    "prompt",
    "prompt_file",
    "inputs",
    "on_fail",
    "artifacts",
    "writes",
    "checks",
    "autofix",
  ],
  prompt,
  buildsCode: true,
  testCommand: ({ test }) => test,
  artifacts: ({ hasTests }) => [buildReport(hasTests)],
  brief: (briefing) => builderBrief(briefing, "You must change the code, and the"),
  async run(context, checkout): Promise<Result<Build>> {
    const site = new BuildSite(context, checkout, testCommand(context));
    const { findings, family } = await context.converse(site);
    const families = [...new Set([...context.outputsOf(build).flatMap(({ families }) => families), family])];
    const { tree: source } = await site.snapshot();
    return { output: { ...site.tested(), source, families }, objection: sendChecksBack(context, findings) };
  },
  commitMessage(worktree): string | undefined {
    const message = readFrontmatter(worktree, BUILD_REPORT)?.commit;
    return typeof message === "string" ? message : undefined;
  },
  async remeasure(context, before, { commit, checkout }): Promise<Remeasured<Build>> {
    const test = testCommand(context) ?? before.test;
    const { counts, findings } = await runOpenTests(context, test, checkout);
    return { output: { ...before, test, open_tests: counts, source: commit }, findings };
  },
  commands: ({ test }) => [test],
  evidence: ({ test, open_tests, source, depends_on }) => ({
    "build": {
      rows: { "Test command": test },
      low: applying([depends_on.length > 0 && "the tests need files that are not delivered"]),
      notes: applying([
        depends_on.length > 0 &&
        `The tests fail without ${listSome(depends_on, 8)}, which git ignores and will not merge.`,
      ]),
    },
    "open tests": openTestsClaim(test, open_tests, { source }),
  }),
};

/** The command of the open tests: `workspace.test`, else the one that the first build froze. */
export function testCommand({ test, outputsOf }: Pick<Briefing, "test" | "outputsOf">): string | undefined {
  return test ?? outputsOf(build)[0]?.test;
}

/** The task of whoever works on the code. `demand` starts the sentence about the tests. */
export function builderBrief(briefing: Briefing, demand: string): string {
  const test = testCommand(briefing);
  const interfaces = [...new Set(briefing.outputsOf(seal).map((sealed) => sealed.interface))];
  return briefWith(
    briefing,
    interfaces.length > 0 && "## The interface that the acceptance tests call",
    interfaces.length > 1 && "There are several suites, each by another author. Your code must fit them all.",
    ...interfaces.map(fenced),
    contractSection(briefing),
    test === undefined
      ? `In the frontmatter of \`${BUILD_REPORT}\`, set \`test\` to the command that runs all the tests, old and new, from ` +
        `the repository's root. ${demand} \`test\` command must exit 0.`
      : `${demand} tests must pass: \`${test}\``,
  );
}

/** The report that the builder writes last. It must name the test command unless the configuration does. */
function buildReport(hasTests: boolean): Artifact {
  const test = { type: "string", pattern: "\\S", description: "the shell command that runs the tests" };
  const commit = { type: "string", description: "the message of the commit that will hold your change" };
  return {
    path: BUILD_REPORT,
    min_count: 1,
    fresh: true,
    headings: [{ level: 1, title: "Summary" }, { level: 1, title: "Tests" }],
    forbid: [],
    frontmatter: hasTests ? { properties: { commit } } : { required: ["test"], properties: { test, commit } },
  };
}
