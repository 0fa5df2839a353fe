// Where programs are: those on PATH, and Gatehouse itself.

import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";

/**
 * The absolute path of an executable, or null. A name with a slash is taken as a path. Relative entries of `path` are
 * passed over, since they would mean another folder in each workspace.
 */
export function findProgram(name: string, path: string = process.env.PATH ?? ""): string | null {
  const candidates = name.includes("/")
    ? [resolve(name)]
    : path.split(delimiter).filter((folder) => isAbsolute(folder)).map((folder) => join(folder, name));
  return candidates.find(isExecutable) ?? null;
}

/** Why `findProgram` found nothing, to follow the program's name. */
export function whyNotFound(name: string): string {
  return name.includes("/") ? "is not an executable file" : "is not on PATH";
}

/** The first argument with which Gatehouse starts itself inside a sandbox that has no network. */
export const RELAY_COMMAND = "sandbox-relay";
/** The first argument with which Gatehouse starts itself to put a command under Landlock. */
export const LANDLOCK_COMMAND = "sandbox-landlock";

const FROM_SOURCE = process.versions.deno !== undefined && /^deno(\.exe)?$/.test(basename(process.execPath));

/** The command that starts this same Gatehouse, compiled or from source. */
export function ownCommand(): string[] {
  return FROM_SOURCE ? [process.execPath, "run", "-A", process.argv[1]] : [process.execPath];
}

/** The files and folders that `ownCommand` reads. */
export function ownFiles(): string[] {
  return FROM_SOURCE ? [process.execPath, dirname(process.argv[1])] : [process.execPath];
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
