import * as z from "zod/mini";
import { applying, type Detail, type Evidence } from "../../evidence/evidence.ts";
import { runnersOf } from "../../evidence/runners/results.ts";
import type { Checkout } from "../../git/checkout.ts";
import { Unrepaired } from "../../run/failure.ts";
import { type Pipeline, type Step, stepsOf } from "../../run/pipeline.ts";
import { remove } from "../../system/files.ts";
import { count } from "../../text/format.ts";
import type { Result, StepContext } from "../shared/context.ts";
import type { Circumstances, StepKind } from "../shared/kind.ts";
import { briefWith } from "../shared/prompts.ts";
import { describeSuite } from "./describe_suite.ts";
import { fingerprint } from "./faults.ts";
import prompt from "./prompt.md" with { type: "text" };
import { SealSite } from "./site.ts";
import { readSuite, testsAmong } from "./suite.ts";
import { hashFiles, openVault, placeFiles, type Shelf, storeFiles, vaultFolder } from "./vault.ts";

/** The reason for Low confidence in a suite that proves nothing. */
export const VACUOUS = "the sealed tests pass on the untouched code";

const output = z.object({
  /** The name of its attempt, where there are several sealers. */
  by: z.optional(z.string()),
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
  /** The second suite, once one has been asked for. Its hash is null if the sealer could not write it. */
  recheck: z.optional(z.object({ hash: z.nullable(z.string()) })),
});

/** What is known of a sealed suite outside the vault. */
export type Seal = z.infer<typeof output>;

/** A step in which an agent writes tests in a copy of the code as it was before the run, and they move to the vault. */
export const seal: StepKind<Seal> = {
  name: "seal",
  output,
  role: "aside",
  keys: ["uses", "agent", "agents", "prompt", "prompt_file", "inputs"],
  ownCheckout: "base",
  prompt,
  brief: (briefing) => briefWith(briefing, describeSuite(runnersOf(briefing.dir, briefing.test), briefing.test)),
  misplaced: (earlier) => earlier.includes("seal") ? 'a pipeline can have only one step with "uses: seal"' : undefined,
  async run(context, checkout): Promise<Result<Seal>> {
    const before = context.state().previous as Seal | null;
    if (before && (await checkout.addedFiles()).length === 0) {
      placeFiles(openVault(context.runDir, before), checkout.dir);
    }
    const { request } = context.state();
    if (before && request?.reason === "recheck") {
      return { output: { ...before, recheck: await sealAgain(context, checkout, before) } };
    }
    const site = new SealSite(context, checkout);
    const { family, keptSecrets } = await context.converse(site);
    const { files, suite, failedBefore, vacuous } = site.accepted();
    const hash = hashFiles(files);
    storeFiles(context.runDir, { by: context.attempt }, files);
    context.notice("info", `Sealed ${count(suite.tests.length, "test")} as ${hash}`);
    const faults = [...before?.faults ?? [], ...request?.reason === "rework" ? [fingerprint(request.text)] : []];
    const history_exposed = !keptSecrets || before?.history_exposed === true;
    return {
      output: {
        by: context.attempt,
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
  evidence: (_, circumstances) => sealEvidence(circumstances),
  commands: (sealed, runDir) =>
    suitesOf(sealed).map((stored) => readSuite(openVault(runDir, stored)))
      .flatMap((suite) => Array.isArray(suite) ? [] : suite.command),
  keptTests: (sealed, runDir) => testsAmong(openVault(runDir, sealed)),
  verify: (sealed, runDir) => suitesOf(sealed).forEach((stored) => openVault(runDir, stored)),
  secretsFolder: vaultFolder,
  sealedFiles: (sealed, runDir) =>
    openVault(runDir, sealed).map(({ path, content }) => ({ title: nameIn(sealed, path), text: content.toString() })),
  discard: (runDir) => remove(vaultFolder(runDir)),
};

/** The name of a suite's test or file, which no other sealer's has. */
export function nameIn({ by }: Pick<Seal, "by">, name: string): string {
  return by === undefined ? name : `${by}/${name}`;
}

/** How many tests of these suites failed on the untouched code, if that is known. */
export function failedBeforeIn(seals: Seal[]): number | undefined {
  if (seals.some(({ failed_before }) => failed_before === undefined)) return undefined;
  return seals.reduce((sum, { failed_before = 0 }) => sum + failed_before, 0);
}

/** A sealer's suites in the vault: its first, and that of a recheck if it has written one. */
function suitesOf({ by, hash, recheck }: Seal): (Shelf & { hash: string })[] {
  return [{ by, hash }, ...recheck?.hash ? [{ by, hash: recheck.hash, isRecheck: true }] : []];
}

/** The work stands whatever comes of a second suite, so a sealer that cannot write one does not fail the run. */
async function sealAgain(context: StepContext, checkout: Checkout, { by, hash }: Seal): Promise<Seal["recheck"]> {
  const site = new SealSite(context, checkout, hash);
  try {
    await context.converse(site);
  } catch (error) {
    if (error instanceof Unrepaired) return { hash: null };
    throw error;
  }
  const { files } = site.accepted();
  storeFiles(context.runDir, { by, isRecheck: true }, files);
  return { hash: hashFiles(files) };
}

function sealEvidence({ together: seals, step, pipeline, sandboxed }: Circumstances<Seal>): Evidence {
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
