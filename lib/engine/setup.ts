import { writeFileSync } from "node:fs";
import type { DisposableCopy } from "../git/disposable.ts";
import { copyIn } from "../git/furnish.ts";
import { textOf } from "../system/files.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import { Failure } from "./failure.ts";
import { commandsMark, type CopyName, copyOf } from "./places.ts";
import type { Run } from "./run.ts";
import { runShell } from "./shell.ts";

/** Applies `workspace.copy` and `workspace.setup` to a new checkout, and returns the paths that could not be copied. */
export async function setUp(run: Run, dir: string, step: string): Promise<string[]> {
  const { copy, setup } = run.settings.workspace;
  const absent = copyIn(run.state.repository, dir, copy);
  if (setup === undefined) return absent;
  const { problem, output } = await runShell(run, { command: setup, dir, step });
  if (problem === null) return absent;
  throw new Failure(`workspace.setup, \`${oneLine(setup)}\`, ${problem}.\n${lastLines(output)}`.trimEnd());
}

/** Does `work` in a throw-away checkout of `commit` that has been set up, and removes it afterwards. */
export async function inCopy<T>(
  run: Run,
  { name, commit, step }: { name: CopyName; commit: string; step: string },
  work: (copy: DisposableCopy) => Promise<T>,
): Promise<T> {
  const copy = copyOf(run.state, name);
  try {
    copy.create(commit);
    await setUp(run, copy.dir, step);
    return await work(copy);
  } finally {
    copy.remove();
  }
}

/** Does `work` in the run's worktree. The new files that it leaves there are by-products, and are never committed. */
export async function leavingByproducts<T>(run: Run, work: () => Promise<T>): Promise<T> {
  writeFileSync(commandsMark(run.state), run.state.updated_at);
  try {
    return await work();
  } finally {
    noteByproducts(run);
  }
}

/** Notes the by-products of commands that a crash cut short: those begun since the state was last stored. */
export function recoverByproducts(run: Run): void {
  if (textOf(commandsMark(run.state)) === run.state.updated_at) noteByproducts(run);
}

function noteByproducts({ state, worktree }: Run): void {
  worktree.changed();
  if (worktree.exists()) state.byproducts = [...new Set([...state.byproducts, ...worktree.newPaths()])];
}
