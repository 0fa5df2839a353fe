import * as z from "zod/mini";
import { applying, type Detail } from "../../evidence/evidence.ts";
import { runnersOf } from "../../evidence/runners/project.ts";
import { type Pipeline, type Step, stepsOf } from "../../run/pipeline.ts";
import { remove } from "../../system/files.ts";
import { count } from "../../text/format.ts";
import type { Result } from "../shared/context.ts";
import type { StepKind } from "../shared/kind.ts";
import { briefWith } from "../shared/prompts.ts";
import { describeSuite } from "./describe_suite.ts";
import { fingerprint } from "./faults.ts";
import prompt from "./prompt.md" with { type: "text" };
import { SealSite } from "./site.ts";
import { testsAmong } from "./suite.ts";
import { readSuite } from "./suite.ts";
import { hashFiles, openVault, placeFiles, storeFiles, vaultFolder } from "./vault.ts";

/** The reason for Low confidence in a suite that proves nothing. */
export const VACUOUS = "the sealed tests pass on the untouched code";

const output = z.object({
  hash: z.string(),
  tests: z.number(),
  interface: z.string(),
  family: z.nullable(z.string()),
  /** How many tests failed on the untouched code; the others are guards. A run of format 1 does not know. */
  failed_before: z.optional(z.number()),
  /** The fingerprint of each fault that was sent back to the sealer. */
  faults: z.optional(z.array(z.string())),
  /** The suite passed on the untouched code, and was not meant to. */
  vacuous: z.boolean(),
  /** The sealer's agent saved its session outside the vault. */
  history_exposed: z.boolean(),
});

/** What is known of a sealed suite outside the vault. */
export type Seal = z.infer<typeof output>;

/** A step in which an agent writes tests in a copy of the code as it was before the run, and they move to the vault. */
export const seal: StepKind<Seal> = {
  name: "seal",
  output,
  role: "aside",
  keys: ["uses", "agent", "prompt", "prompt_file", "inputs"],
  ownCheckout: "base",
  prompt,
  brief: (briefing) => briefWith(briefing, describeSuite(runnersOf(briefing.dir, briefing.test), briefing.test)),
  misplaced: (earlier) => earlier.includes("seal") ? 'a pipeline can have only one step with "uses: seal"' : undefined,
  async run(context, checkout): Promise<Result<Seal>> {
    const before = context.state().previous as Seal | null;
    if (before && (await checkout.addedFiles()).length === 0) {
      placeFiles(openVault(context.runDir, before.hash), checkout.dir);
    }
    const site = new SealSite(context, checkout);
    const { family, keptSecrets } = await context.converse(site);
    const { files, suite, failedBefore, vacuous } = site.accepted();
    const hash = hashFiles(files);
    storeFiles(context.runDir, files);
    context.notice("info", `Sealed ${count(suite.tests.length, "test")} as ${hash}`);
    const { request } = context.state();
    const faults = [...before?.faults ?? [], ...request?.reason === "rework" ? [fingerprint(request.text)] : []];
    const history_exposed = !keptSecrets || before?.history_exposed === true;
    return {
      output: {
        hash,
        tests: suite.tests.length,
        interface: context.clean(suite.interface),
        family,
        failed_before: failedBefore,
        faults,
        vacuous,
        history_exposed,
      },
      revised: hash !== before?.hash,
    };
  },
  evidence: ({ hash, tests, failed_before, vacuous, history_exposed }, { step, pipeline, sandboxed }) => ({
    "seal": {
      details: [{ title: "Seal", entries: [{ text: hash, is: "plain" }] }],
      low: applying([vacuous && VACUOUS, isNeverRun(step, pipeline) && "no step runs the sealed tests"]),
    },
    "sealed tests": {
      figures: [count(tests, "sealed test") + describeTrial(failed_before, "failing now")],
      details: [{
        title: "Tests",
        entries: [
          { text: `${count(tests, "sealed test")}, not yet run`, is: "plain" },
          ...trialEntries(tests, failed_before),
        ],
      }],
    },
    "vault": {
      lasting: true,
      notes: applying([
        !sandboxed && "The seal is not enforced: without the sandbox, an agent could read the vault.",
        history_exposed && "The seal is not enforced: the sealer's agent saves its session outside the vault.",
      ]),
    },
  }),
  commands({ hash }, runDir): string[] {
    const suite = readSuite(openVault(runDir, hash));
    return Array.isArray(suite) ? [] : [suite.command];
  },
  verify: ({ hash }, runDir) => void openVault(runDir, hash),
  secretsFolder: vaultFolder,
  sealedFiles: ({ hash }, runDir) =>
    openVault(runDir, hash).map(({ path, content }) => ({ title: path, text: content.toString() })),
  keptTests: ({ hash }, runDir) => testsAmong(openVault(runDir, hash)),
  discard: (runDir) => remove(vaultFolder(runDir)),
};

/** What follows a number of sealed tests, as in " (8 failed before)"; nothing if that is not known. */
export function describeTrial(failedBefore: number | undefined, verb: string): string {
  return failedBefore === undefined ? "" : failedBefore === 0 ? " (all guards)" : ` (${failedBefore} ${verb})`;
}

/** The same in full, for the findings and tests. */
export function trialEntries(tests: number, failedBefore: number | undefined): Detail["entries"] {
  if (failedBefore === undefined) return [];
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
