import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { applying, type Detail, type Topics } from "../evidence/evidence.ts";
import type { SuiteId } from "../evidence/report.ts";
import { runnersOf } from "../evidence/runners/results.ts";
import type { Runner } from "../evidence/runners/table.ts";
import type { Checkout } from "../git/checkout.ts";
import { Unrepaired } from "../run/failure.ts";
import { type Pipeline, type Step, stepsOf } from "../run/pipeline.ts";
import { count, paragraphs } from "../text/format.ts";
import { placeFiles, SUITE_FILE, suiteSchema } from "../verify/suite.ts";
import { claimSchema, claimsOf, criteriaEvidence } from "./criteria.ts";
import { type EvidenceView, NO_OPTIONS, type Result, type StepContext, type StepKind } from "./kind.ts";
import { briefWith } from "./prompts.ts";
import prompt from "./seal.md" with { type: "text" };
import { SealValidator, suiteCheck } from "./seal_trial.ts";
import { hashFiles, openVault, storeFiles } from "./vault.ts";

/** The reason for Low confidence in a suite that proves nothing. */
export const VACUOUS = "the sealed tests pass on the untouched code";

/** How the request to bring a suite into line with the brief starts. It is no fault of the suite. */
export const REALIGN = "The person has changed what they want since you wrote your tests, and these now fail:";

const output = z.object({
  /** The name of its attempt, where there are several sealers. */
  by: z.optional(z.string()),
  hash: z.string(),
  tests: z.number(),
  interface: z.string(),
  family: z.nullable(z.string()),
  /** How many tests failed on the untouched code; the others are guards. Null if that is not known. */
  failed_before: z.nullable(z.number()),
  criteria: z.optional(z.array(claimSchema)),
  /** The fingerprint of each fault that was sent back to the sealer. */
  faults: z.array(z.string()),
  /** The id of the last of the person's directions that the sealer has been asked to follow. */
  heard: z.optional(z.number()),
  /** The suite passed on the untouched code, and was not meant to. */
  vacuous: z.boolean(),
  /** The sealer's agent saved its session outside the vault. */
  history_exposed: z.boolean(),
  /** The second suite, once one has been asked for. Its hash is null if the sealer could not write it. */
  recheck: z.optional(z.object({ hash: z.nullable(z.string()) })),
});

/** What is known of a sealed suite outside the vault. */
export type Seal = z.infer<typeof output>;

/** A step in which an agent writes tests in a copy of the code as it was before the run, and they move to the vault. */
export const seal: StepKind<Seal> = {
  name: "seal",
  output,
  options: NO_OPTIONS,
  traits: { role: "aside", ownCheckout: "base", seals: true },
  keys: ["uses", "agent", "agents", "prompt", "prompt_file", "inputs"],
  prompt,
  brief: (briefing) => briefWith(briefing, describeSuite(runnersOf(briefing.dir, briefing.test), briefing.test)),
  misplaced: (earlier) => earlier.includes("seal") ? 'a pipeline can have only one step with "uses: seal"' : undefined,
  async run(context, checkout): Promise<Result<Seal>> {
    const before = z.nullable(output).parse(context.state().previous);
    if (before && (await checkout.addedFiles()).length === 0) {
      placeFiles(openVault(context.runDir, before), checkout.dir);
    }
    const { request } = context.state();
    if (before && request?.reason === "recheck") {
      return { output: { ...before, recheck: await sealAgain(context, checkout, before) } };
    }
    const validator = new SealValidator(context, checkout);
    const { family, keptSecrets } = await context.converse(validator);
    const { files, suite, onBase, vacuous } = validator.accepted();
    const hash = hashFiles(files);
    storeFiles(context.runDir, { by: context.attempt }, files);
    context.workspace.log("info", `Sealed ${count(suite.tests.length, "test")} as ${hash}`);
    const isRealigned = request?.text.startsWith(REALIGN) === true;
    const isFault = request?.reason === "rework" && !isRealigned;
    const faults = [...before?.faults ?? [], ...isFault ? [fingerprint(request.text)] : []];
    const history_exposed = !keptSecrets || before?.history_exposed === true;
    return {
      output: {
        by: context.attempt,
        hash,
        tests: suite.tests.length,
        interface: context.workspace.clean(suite.interface),
        family,
        failed_before: onBase.failed,
        criteria: claimsOf(suite, context.inputs(), onBase, context.attempt)
          ?.map((claim) => ({ ...claim, text: context.workspace.clean(claim.text) })),
        faults,
        heard: before && !isRealigned ? heardSince(context, before) : context.directions().at(-1)?.id,
        vacuous,
        history_exposed,
      },
      revised: hash !== before?.hash,
    };
  },
  checks: (view, sealed) => suitesOf(sealed).map((suite) => suiteCheck(view, suite)),
  evidence: sealEvidence,
};

/** What was said to another step is in the sealer's brief too, but as that step's job. So it does not count. */
function heardSince({ step, directions }: StepContext, { heard = 0 }: Seal): number | undefined {
  const missed = directions().find(({ id, steps }) => id > heard && steps.length > 0 && !steps.includes(step.id));
  return missed ? missed.id - 1 : directions().at(-1)?.id;
}

/** How many tests of these suites failed on the untouched code; null if that is not known. */
export function failedBeforeIn(seals: Seal[]): number | null {
  if (seals.some(({ failed_before }) => failed_before === null)) return null;
  return seals.reduce((sum, { failed_before }) => sum + (failed_before ?? 0), 0);
}

/** A short stand-in for a fault, so that the sealer is not sent the same one twice. */
export function fingerprint(fault: string): string {
  return createHash("sha256").update(fault).digest("hex").slice(0, 16);
}

/** A sealer's suites in the vault: its first, and that of a recheck if it has written one. */
export function suitesOf({ by, hash, recheck }: Seal): SuiteId[] {
  return [{ by, hash }, ...recheck?.hash ? [{ by, hash: recheck.hash, isRecheck: true }] : []];
}

/** The work stands whatever comes of a second suite, so a sealer that cannot write one does not fail the run. */
async function sealAgain(context: StepContext, checkout: Checkout, { by, hash }: Seal): Promise<Seal["recheck"]> {
  const validator = new SealValidator(context, checkout, hash);
  try {
    await context.converse(validator);
  } catch (error) {
    if (error instanceof Unrepaired) return { hash: null };
    throw error;
  }
  const { files } = validator.accepted();
  storeFiles(context.runDir, { by, isRecheck: true }, files);
  return { hash: hashFiles(files) };
}

function sealEvidence({ together: seals, step, pipeline, sandboxed, report }: EvidenceView<Seal>): Topics {
  const tests = seals.reduce((sum, { tests }) => sum + tests, 0);
  const sealed = count(tests, "sealed test");
  const failedBefore = failedBeforeIn(seals);
  return {
    "seal": {
      rows: { "Sealers": seals.flatMap(({ by, tests }) => by ? `${by} ${count(tests, "test")}` : []).join(", ") },
      details: [{
        title: "Seal",
        entries: seals.map(({ by, hash }) => ({ text: by ? `${by}: ${hash}` : hash, is: "plain" })),
      }],
      low: applying([
        seals.some(({ vacuous }) => vacuous) && VACUOUS,
        isNeverRun(step, pipeline) && "no step runs the sealed tests",
      ]),
    },
    "sealed tests": {
      figures: [sealed + describeTrial(failedBefore, "failing now")],
      details: [{
        title: "Tests",
        entries: [{ text: `${sealed}, not yet run`, is: "plain" }, ...trialEntries(tests, failedBefore)],
      }],
    },
    "criteria": criteriaEvidence(seals.flatMap(({ criteria = [] }) => criteria), report),
    "vault": {
      lasting: true,
      notes: applying([
        !sandboxed && "The seal is not enforced: without the sandbox, an agent could read the vault.",
        seals.some(({ history_exposed }) => history_exposed) &&
        "The seal is not enforced: the sealer's agent saves its session outside the vault.",
      ]),
    },
  };
}

/** What follows a number of sealed tests, as in " (8 failed before)"; nothing if that is not known. */
export function describeTrial(failedBefore: number | null, verb: string): string {
  return failedBefore === null ? "" : failedBefore === 0 ? " (all guards)" : ` (${failedBefore} ${verb})`;
}

/** The same in full, for the findings and tests. */
export function trialEntries(tests: number, failedBefore: number | null): Detail["entries"] {
  if (failedBefore === null) return [];
  const guards = count(tests - failedBefore, "guard");
  return [{ text: `On the untouched code, ${failedBefore} failed and ${guards} passed`, is: "plain" }];
}

/** Whether the pipeline builds, and yet measures nothing after its seal. */
function isNeverRun({ id }: Step, pipeline: Pipeline): boolean {
  const steps = stepsOf(pipeline);
  const later = steps.slice(steps.findIndex((step) => step.id === id));
  return steps.some(({ kind }) => kind === "build") &&
    !later.some(({ kind }) => kind === "validate" || kind === "harden");
}

const SCRIPT = { command: "sh test/sealed.sh", tests: ["joins_words", "rejects_empty_input"] };

const COMPILING =
  "A test of something that does not exist yet will not compile, and that counts as failing. Call the " +
  "new code directly, and do not work around the compiler. To check that the rest compiles, put a stub into a file " +
  "that already exists: such edits are thrown away. Until the change is made, no test that is compiled together with " +
  "such a test can run. So a guard must be in another package or test binary; where it cannot be, it counts as failing now.";

/** What the sealer is told about `suite.yaml`: the keys of its schema, and examples for the project's `runners` only. */
export function describeSuite(runners: Runner[], projectTest: string | undefined): string {
  const [{ command, tests } = SCRIPT, ...others] = runners.map(({ example }) => example);
  const advice = new Set(runners.flatMap(({ example }) => example.advice ?? []));
  const needsReport = runners.length === 0 || [...advice].some((text) => text.includes("`report`"));
  const keys = Object.entries(suiteSchema.shape).filter(([key]) => key !== "report" || needsReport);
  return paragraphs(
    "## The suite",
    "A program checks your files when you stop, by running your command on the code as it is now.",
    projectTest && `The project's own tests run with \`${projectTest}\`.`,
    runners.some(({ compiles }) => compiles) && COMPILING,
    `Last, write \`${SUITE_FILE}\` at the repository's root, with these keys:`,
    keys.map(([key, field]) => `- \`${key}\`: ${field.description}`).join("\n"),
    "An example from another project:",
    [
      "```yaml",
      `command: ${command}`,
      `tests: [${tests.join(", ")}]`,
      "criteria:",
      `  - { text: "Words are joined by hyphens", tests: [${tests[0]}] }`,
      "interface: |",
      "  The module slug exports slugify(title), which takes a string and returns one.",
      "```",
    ].join("\n"),
    ...others.map((other) => `This would work too: \`${other.command}\``),
    ...advice,
    runners.length === 0 &&
      "The results of the common test runners are read as they are. Any other command must write JUnit XML, or print " +
        "`ok - NAME` or `not ok - NAME` for each test, and `# WHY` after a failure.",
  );
}
