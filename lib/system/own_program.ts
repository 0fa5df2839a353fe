import { basename, dirname } from "node:path";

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
