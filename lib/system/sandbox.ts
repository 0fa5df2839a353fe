import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { errorCode } from "../errors.ts";

/** What a confined process sees differently from the rest of the machine. */
export interface Walls {
  readOnly: string[];
  /** Replaced by an empty, read-only folder. */
  hidden: string;
  writable: string[];
}

const OPEN_MACHINE = ["bwrap", "--dev-bind", "/", "/"];
const ISOLATION = ["--unshare-user", "--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL", "--die-with-parent"];

/** Why the sandbox cannot be used on this machine; null if it can. */
export function sandboxProblem(): string | null {
  if (process.platform !== "linux") return "bubblewrap exists only on Linux";
  const [program, ...args] = [...OPEN_MACHINE, ...ISOLATION, "/bin/sh", "-c", ":"];
  const result = spawnSync(program, args, { encoding: "utf8", timeout: 30_000 });
  if (errorCode(result.error) === "ENOENT") return "bubblewrap (bwrap) is not on PATH";
  if (result.status === 0) return null;
  return `bubblewrap cannot start here: ${result.stderr?.trim() || result.error?.message || "it gave no reason"}`;
}

/** The command line that runs `command` in `directory`, inside the walls. */
export function confined(command: string[], directory: string, walls: Walls): string[] {
  const hidden = realpathSync(walls.hidden);
  const mounts = [
    ...existing(walls.readOnly).map((path) => ["--ro-bind", path, path]),
    ["--tmpfs", hidden],
    ...existing(walls.writable).map((path) => ["--bind", path, path]),
  ];
  // A later mount covers an earlier one, so outer folders go first, whichever of them holds the other.
  mounts.sort((a, b) => a[1].length - b[1].length);
  return [
    ...OPEN_MACHINE,
    ...mounts.flat(),
    "--remount-ro",
    hidden,
    ...ISOLATION,
    "--chdir",
    directory,
    "--",
    ...command,
  ];
}

function existing(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}
