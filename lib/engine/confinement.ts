import { homedir } from "node:os";
import { join } from "node:path";
import type { Confine } from "../agents/turn.ts";
import type { Settings } from "../config/settings.ts";
import { UsageError } from "../errors.ts";
import { hooksFolder, userConfigFolder } from "../git/repository.ts";
import { gatehouseHome } from "../store/home.ts";
import { confined, sandboxProblem } from "../system/sandbox.ts";
import type { Run } from "./run.ts";

let problem: string | null | undefined;
const protectedPaths = new WeakMap<Run, string[]>();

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

/** Confines a command to `dir`, the one checkout of the run that it may see; null when there is no sandbox. */
export function confinement(run: Run, dir: string): Confine | null {
  if (!usesSandbox(run.settings)) {
    run.state.sandboxed = false;
    return null;
  }
  const readOnly = protectedPaths.get(run) ?? pathsToProtect(run);
  protectedPaths.set(run, readOnly);
  const hidden = gatehouseHome();
  return (command, writable = []) => confined(command, dir, { readOnly, hidden, writable: [dir, ...writable] });
}

/** The person's checkout, and the files that say what Gatehouse and its git will later run outside the sandbox. */
function pathsToProtect({ state: { repository }, plan }: Run): string[] {
  return [
    repository.root,
    repository.git_dir,
    hooksFolder(repository),
    join(homedir(), ".gitconfig"),
    join(userConfigFolder(), "git"),
    join(userConfigFolder(), "gatehouse"),
    process.execPath,
    ...(plan.file === null ? [] : [plan.file]),
  ].filter((path) => !path.startsWith("/dev/"));
}
