import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeError } from "../errors.ts";
import type { Checkout } from "../git/checkout.ts";
import { isInterruption } from "../run/failure.ts";
import { namesIn, textOf } from "../system/files.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import { type Loan, returnLoan } from "./cache.ts";
import type { Run } from "./run.ts";
import { runShell } from "./shell.ts";

// A file beside a checkout says that it has been set up, so that it is torn down even after a crash.
const MARK = ".set-up";

/** How long a teardown may take once the run has been told to stop. */
const PATIENCE_MS = 10_000;

/** Notes that a checkout must be torn down, and what it has from the cache. */
export function markSetUp(checkout: Checkout, loan: Loan | null): void {
  writeFileSync(checkout.dir + MARK, JSON.stringify(loan));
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
    if (problem !== null) run.notice("warning", `workspace.teardown, \`${oneLine(teardown ?? "")}\`, ${problem}`);
    const loan = loanIn(mark);
    if (loan !== null && !stays) await returnLoan(run, checkout, loan);
  }
  rmSync(checkout.dir + MARK, { force: true });
}

/** The checkouts in `folder`, or in its hidden folders, that have been set up and not yet torn down. */
export function standingIn(folder: string): string[] {
  return namesIn(folder).flatMap((name) => {
    if (name.endsWith(MARK)) return [join(folder, name.slice(0, -MARK.length))];
    return name.startsWith(".") ? standingIn(join(folder, name)) : [];
  });
}

/** Tears down all of those. */
export async function tearDownAll(run: Run, folder: string): Promise<void> {
  for (const dir of standingIn(folder)) await tearDown(run, run.checkout(dir, () => run.state.head));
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
function loanIn(mark: string): Loan | null {
  try {
    return JSON.parse(mark) as Loan | null;
  } catch {
    return null;
  }
}
