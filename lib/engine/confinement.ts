import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentSettings } from "../agents/settings.ts";
import type { Confine } from "../agents/turn.ts";
import type { Settings } from "../config/settings.ts";
import { UsageError } from "../errors.ts";
import type { Checkout } from "../git/checkout.ts";
import { hooksFolder, userConfigFolder } from "../git/repository.ts";
import { homeOf } from "../store/folders.ts";
import { confined, sandboxProblem } from "../system/sandbox.ts";
import type { Run } from "./run.ts";

/** What is confined: set-up, any other command, or a turn of this agent. */
export type Purpose = "setup" | "command" | AgentSettings;

let problem: string | null | undefined;
const protectedPaths = new WeakMap<Run, Promise<string[]>>();

/** Whether agents and commands run in the sandbox. Throws if it is required and cannot be had. */
export function usesSandbox({ workspace: { sandbox } }: Settings): boolean {
  if (sandbox === "off") return false;
  if (problem === undefined) problem = sandboxProblem();
  if (problem !== null && sandbox === "required") {
    throw new UsageError(
      `workspace.sandbox is "required", but ${problem}. Install bubblewrap, or set it to "auto" to run without.`,
    );
  }
  return problem === null;
}

/** Does `work` with a way to confine a command to one checkout of the run; with null when there is no sandbox. */
export async function confinedTo<T>(
  run: Run,
  { checkout: { dir } }: { checkout: Checkout; purpose: Purpose; step: string },
  work: (confine: Confine | null) => Promise<T>,
): Promise<T> {
  if (!usesSandbox(run.settings)) {
    if (run.state.sandboxed) run.record({ type: "unconfined" });
    return await work(null);
  }
  const known = protectedPaths.get(run) ?? pathsToProtect(run);
  protectedPaths.set(run, known);
  const [readOnly, hidden] = [await known, homeOf(run.dir)];
  return await work((command, writable = []) =>
    confined(command, dir, { readOnly, hidden, writable: [dir, ...writable] })
  );
}

/** The person's checkout, and the files that say what Gatehouse and its git will later run outside the sandbox. */
async function pathsToProtect({ state: { repository }, frozen: { file } }: Run): Promise<string[]> {
  return [
    repository.root,
    repository.git_dir,
    await hooksFolder(repository),
    join(homedir(), ".gitconfig"),
    join(userConfigFolder(), "git"),
    join(userConfigFolder(), "gatehouse"),
    process.execPath,
    ...(file === null ? [] : [file]),
  ].filter((path) => !path.startsWith("/dev/"));
}
