import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectSettings } from "../../agents/settings.ts";
import { describeError } from "../../errors.ts";
import type { Checkout } from "../../git/checkout.ts";
import { copyIn, untrackedAmong } from "../../git/copy_in.ts";
import { refuseStrangersCode } from "../../git/reviewed.ts";
import { isInterruption } from "../../run/failure.ts";
import { namesIn, textOf } from "../../system/files.ts";
import { listSome } from "../../text/format.ts";
import { lastLines, oneLine } from "../../text/sanitize.ts";
import { SetupFailure } from "../../verify/check.ts";
import type { Run } from "../run.ts";
import { usesSandbox, withheldNotice } from "../sandbox.ts";
import { conceal, runShell } from "../shell.ts";
import { type Lease, returnLease, throughCache } from "./cache.ts";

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
  if (run.state.repository.review && !usesSandbox(run.settings)) await refuseStrangersCode(run.state.repository);
  // A set-up that failed, or was damaged, is undone before it runs again.
  await tearDown(run, checkout, { stays: true });
  await copyAgentSettings(run, checkout);
  if (teardown !== undefined) markSetUp(checkout, null);
  if (!needsSetUp(run)) return [];
  // In a review, what set-up does to tracked files is undone, or it would be added to the author's work.
  const before = run.state.repository.review && checkout === run.worktree && await checkout.snapshot();
  return await checkout.leaving(async () => {
    const absent = await checkout.copyIn();
    const lease = setup === undefined
      ? null
      : await throughCache(run, checkout, () => install(run, checkout, step, setup));
    if (lease !== null) markSetUp(checkout, lease);
    return absent;
  }).finally(async () => {
    if (before && await checkout.snapshot() !== before) await checkout.reset(before);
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

// A file beside a checkout says that it has been set up, so that it is torn down even after a crash.
const MARK = ".set-up";

/** How long a teardown may take once the run has been told to stop. */
const PATIENCE_MS = 10_000;

/** Notes that a checkout must be torn down, and what it has from the cache. */
function markSetUp(checkout: Checkout, lease: Lease | null): void {
  writeFileSync(checkout.dir + MARK, JSON.stringify(lease));
}

/**
 * Runs `workspace.teardown` in a checkout that was set up. A failure is only a warning. Unless the checkout `stays`, it
 * then gives back what it has from the cache.
 */
export async function tearDown(run: Run, checkout: Checkout, { stays = false } = {}): Promise<void> {
  const mark = textOf(checkout.dir + MARK);
  if (mark === null) return;
  const { teardown } = run.settings.workspace;
  if (existsSync(checkout.dir)) {
    const problem = teardown === undefined ? null : await problemOf(run, teardown, checkout);
    if (problem !== null) run.log("warning", `workspace.teardown, \`${oneLine(teardown ?? "")}\`, ${problem}`);
    const lease = leaseIn(mark);
    if (lease !== null && !stays) await returnLease(run, checkout, lease);
  }
  rmSync(checkout.dir + MARK, { force: true });
}

/** The checkouts in `folder`, or in its hidden folders, that have been set up and not yet torn down. */
export function standingIn(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    if (name.endsWith(MARK)) return [join(folder, name.slice(0, -MARK.length))];
    return name.startsWith(".") && !name.endsWith(".gone") ? standingIn(join(folder, name)) : [];
  });
}

/** Tears down all of those. */
export async function tearDownAll(run: Run, folder: string): Promise<void> {
  for (const dir of standingIn(folder)) {
    const checkout = run.checkout(dir, () => run.state.head);
    // Nothing says what it has held.
    conceal(checkout);
    await tearDown(run, checkout);
  }
}

async function problemOf(run: Run, command: string, checkout: Checkout): Promise<string | null> {
  const signal = run.signal.aborted ? AbortSignal.timeout(PATIENCE_MS) : undefined;
  try {
    const job = { command, checkout, signal };
    const { problem, output } = await runShell(run, { step: "teardown", item: null }, job, "setup");
    return problem && `${problem}.\n${lastLines(output, 4)}`.trimEnd();
  } catch (error) {
    if (isInterruption(error)) throw error;
    return `could not be run: ${describeError(error)}`;
  }
}

/** A crash may have cut the mark short. */
function leaseIn(mark: string): Lease | null {
  try {
    return JSON.parse(mark) as Lease | null;
  } catch {
    return null;
  }
}
