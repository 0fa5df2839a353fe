import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { TestRun } from "../../evidence/flags/test_runs.ts";
import type { Checkout } from "../../git/checkout.ts";
import { runOpenTests } from "../../steps/shared/open_tests.ts";
import { textOf, writeDurably } from "../../system/files.ts";
import type { Run } from "../run.ts";
import { inCopy } from "../setup.ts";
import { runShell } from "../shell.ts";

/** Runs the test command in a checkout, on behalf of `step`. The findings say how it failed, if it did. */
export async function testIn(
  run: Run,
  step: string,
  command: string,
  checkout: Checkout,
): Promise<TestRun & Pick<Awaited<ReturnType<typeof runOpenTests>>, "findings">> {
  const context = { shell: runShell.bind(null, run, { step, item: null }), clean: run.clean.bind(run) };
  const { counts, results, findings } = await runOpenTests(context, command, checkout);
  const failing = results.cases.filter(({ status }) => status === "failed").map(({ name }) => name);
  return { tally: counts, failing, findings };
}

/** How the tests go on the commit that the run's change is measured from. They are run only if that is not known yet. */
export function baselineOf(run: Run, step: string, command: string, commit: string): Promise<TestRun> {
  return remembered(run, ["baseline", command, commit], async () => {
    run.notice("info", "Running the tests on the untouched code, for comparison.");
    const { tally, failing } = await inCopy(run, step, commit, (copy) => testIn(run, step, command, copy));
    return { tally, failing };
  });
}

/** Keeps the result of the tests that were run before the first turn. */
export async function rememberBaseline(run: Run, command: string, { tally, failing }: TestRun): Promise<void> {
  await remembered(run, ["baseline", command, run.state.repository.base], () => Promise.resolve({ tally, failing }));
}

/** The result of `measure`, kept in the run's folder so that later checkpoints with the same `inputs` run nothing. */
export async function remembered<Result>(run: Run, inputs: unknown[], measure: () => Promise<Result>): Promise<Result> {
  const folder = join(run.dir, "measured");
  const name = createHash("sha256").update(JSON.stringify([run.settings.workspace.setup, ...inputs])).digest("hex");
  const path = join(folder, `${name.slice(0, 32)}.json`);
  const kept = textOf(path);
  if (kept) return JSON.parse(kept) as Result;
  const result = await measure();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeDurably(path, JSON.stringify(result));
  return result;
}
