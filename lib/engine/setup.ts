import { existsSync } from "node:fs";
import { join } from "node:path";
import { projectSettings } from "../agents/settings.ts";
import type { Checkout } from "../git/checkout.ts";
import { copyIn, untrackedAmong } from "../git/copy_in.ts";
import { SetupFailure } from "../run/failure.ts";
import { workFolder } from "../store/folders.ts";
import { remove } from "../system/files.ts";
import { listSome } from "../text/format.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import { throughCache } from "./cache.ts";
import type { Run } from "./run.ts";
import { withheldNotice } from "./sandbox.ts";
import { runShell } from "./shell.ts";
import { markSetUp, tearDown } from "./teardown.ts";

/** Whether a new checkout needs more than its commit's files. */
export function needsSetUp({ settings: { workspace } }: Run): boolean {
  return workspace.setup !== undefined || workspace.copy.length > 0;
}

/**
 * Applies `workspace.copy` and `workspace.setup` to a new checkout, and returns the paths that could not be copied. Call
 * `tearDown` before the checkout is removed.
 */
export async function setUp(run: Run, checkout: Checkout, step: string): Promise<string[]> {
  const { setup, teardown } = run.settings.workspace;
  // A set-up that failed, or was damaged, is undone before it runs again.
  await tearDown(run, checkout, { stays: true });
  await copyAgentSettings(run, checkout);
  if (teardown !== undefined) markSetUp(checkout, null);
  if (!needsSetUp(run)) return [];
  return await checkout.leaving(async () => {
    const absent = await checkout.copyIn();
    const loan = setup === undefined
      ? null
      : await throughCache(run, checkout, () => install(run, checkout, step, setup));
    if (loan !== null) markSetUp(checkout, loan);
    return absent;
  });
}

async function install(run: Run, checkout: Checkout, step: string, command: string): Promise<void> {
  const left = new Set<string>();
  const job = { command, checkout, onLingerer: (name: string) => void left.add(name) };
  const { problem, output } = await runShell(run, { step, item: null }, job, "setup");
  if (problem !== null) {
    const failure = `workspace.setup, \`${oneLine(command)}\`, ${problem}.\n${lastLines(output)}`.trimEnd();
    throw new SetupFailure([failure, ...withheldNotice(run.settings)].join("\n"));
  }
  if (left.size === 0) return;
  run.warnOnce([
    `workspace.setup left ${listSome([...left].sort(), 5)} running, which has been ended. Start a service in the ` +
    "command that needs it, or outside Gatehouse.",
  ]);
}

/** An agent's project settings may hold deny rules, so those that no commit has are copied, and never committed. */
async function copyAgentSettings({ settings, state: { repository } }: Run, checkout: Checkout): Promise<void> {
  const lacking = projectSettings(Object.values(settings.agents)).filter((path) =>
    !existsSync(join(checkout.dir, path))
  );
  const paths = await untrackedAmong(repository, lacking);
  if (paths.length > 0) await checkout.leaving(() => Promise.resolve(copyIn(repository, checkout.dir, paths)));
}

/** Does `work` in a throw-away checkout of `commit` that has been set up, and removes it afterwards. */
export async function inCopy<T>(
  run: Run,
  step: string,
  commit: string,
  work: (copy: Checkout) => Promise<T>,
): Promise<T> {
  const folder = join(copiesFolder(run), `.${crypto.randomUUID().slice(0, 8)}`);
  const copy = run.checkout(join(folder, "copy"), () => commit);
  try {
    await copy.create();
    await setUp(run, copy, step);
    return await work(copy);
  } finally {
    await tearDown(run, copy);
    remove(folder);
  }
}

/** The folder of the throw-away checkouts. What a crash leaves there may hold sealed files. */
export function copiesFolder({ dir }: Run): string {
  return join(workFolder(dir), ".copies");
}
