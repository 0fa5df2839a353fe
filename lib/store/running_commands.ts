// What a run's commands are printing just now. It is a file that is replaced, since the journal would keep all of it.

import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { textOf } from "../system/files.ts";
import { lockHolder } from "../system/lock.ts";
import { lockFolder } from "./folders.ts";

const commandSchema = z.object({
  step: z.string(),
  /** The command, or what a secret one is called. */
  command: z.string(),
  since: z.string(),
  /** The end of its output; null if that may not be shown. */
  lines: z.nullable(z.array(z.string())),
});

/** `writer` held the run's lock. What a crash leaves behind is known by that. */
const fileSchema = z.object({ writer: z.string(), commands: z.array(commandSchema) });

/** A command that is at work. */
export type RunningCommand = z.infer<typeof commandSchema>;

/** Replaces the list. Only the holder of the run's lock writes. */
export function writeRunningCommands(runDir: string, commands: RunningCommand[]): void {
  const path = pathIn(runDir);
  try {
    if (commands.length === 0) return rmSync(path, { force: true });
    writeFileSync(`${path}.new`, JSON.stringify({ writer: lockHolder(lockFolder(runDir)), commands }), { mode: 0o600 });
    renameSync(`${path}.new`, path);
  } catch {
    // This is only for show. A full disk is reported by the next write of the state.
  }
}

/** The commands that are at work, oldest first. */
export function runningCommands(runDir: string): RunningCommand[] {
  try {
    const text = textOf(pathIn(runDir));
    if (text === null) return [];
    const { writer, commands } = fileSchema.parse(JSON.parse(text));
    return writer === lockHolder(lockFolder(runDir)) ? commands : [];
  } catch {
    return [];
  }
}

function pathIn(runDir: string): string {
  return join(runDir, "running.json");
}
