import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeDurably } from "../system/files.ts";
import type { AgentSettings } from "./settings.ts";

/** A variable as the agent would see it without Gatehouse. */
export function variableOf(agent: AgentSettings, name: string): string | undefined {
  return agent.env[name] ?? process.env[name];
}

/** Where the agent usually keeps something: the folder that `variable` names, else `fallback` under the home folder. */
export function usualFolder(agent: AgentSettings, variable: string, fallback: string): string {
  return variableOf(agent, variable) || join(variableOf(agent, "HOME") || homedir(), fallback);
}

/** Makes the folder `name` in `parent`. An earlier turn may have left a link there, which is never followed. */
export function ownFolder(parent: string, name: string): string {
  const path = join(parent, name);
  if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  rmSync(path, { force: true });
  mkdirSync(path, { mode: 0o700 });
  return path;
}

/** Writes the file `name` in `parent`, in place of whatever an earlier turn left there, and returns its path. */
export function ownFile(parent: string, name: string, content: string): string {
  const path = join(parent, name);
  rmSync(path, { force: true, recursive: true });
  writeFileSync(path, content, { flag: "wx", mode: 0o600 });
  return path;
}

/**
 * Links the `shared` entries of the agent's `usual` folder into a stand-in for it. The agent then has the person's
 * sign-in and settings, none of which is copied, while all else that it saves stays in the stand-in.
 */
export function share(usual: string, standIn: string, shared: RegExp): void {
  for (const name of existsSync(usual) ? readdirSync(usual) : []) {
    const link = join(standIn, name);
    if (shared.test(name) && !lstatSync(link, { throwIfNoEntry: false })) symlinkSync(join(usual, name), link);
  }
}

/**
 * An agent that saves a renewed sign-in by renaming a file over it replaces the stand-in's link with a copy. This moves
 * each such copy of the `names` to the `usual` folder, unless the person has signed in again or out since.
 */
export function returnSignIn(usual: string, standIn: string, names: string[]): void {
  for (const name of names) {
    const [theirs, copy] = [join(usual, name), join(standIn, name)];
    const renewed = lstatSync(copy, { throwIfNoEntry: false });
    if (!renewed?.isFile()) continue;
    const present = statSync(theirs, { throwIfNoEntry: false });
    if (present && present.mtimeMs <= renewed.mtimeMs) writeDurably(realpathSync(theirs), readFileSync(copy));
    rmSync(copy);
  }
}
