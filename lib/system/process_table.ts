import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** A live process. Zombies are never listed. */
export interface ProcessEntry {
  pid: number;
  parent: number;
  /** Its session's id; where `ps` does not tell that, its process group's. */
  session: number;
  name: string;
  /** Whether its environment holds the text that was looked for. */
  marked: boolean;
}

const HAS_PROC = process.platform === "linux";
const MOST_PASSES = 5;

/** The pids that exist now, where that is cheap to know; else none. */
export function currentPids(): Set<string> {
  return new Set(HAS_PROC ? readdirSync("/proc") : []);
}

/** Every live process but those in `ignored`. Environments are read only when there is a `marker` to look for. */
export function listProcesses(marker: string | null, ignored: ReadonlySet<string> = new Set()): ProcessEntry[] {
  return HAS_PROC ? listFromProc(marker, ignored) : listFromPs(marker);
}

/** A process that forks and exits during one pass hides its child from that pass, so such a pass is repeated. */
function listFromProc(marker: string | null, ignored: ReadonlySet<string>): ProcessEntry[] {
  const seen = new Map<string, ProcessEntry | null>();
  for (let pass = 0, unsteady = true; unsteady && pass < MOST_PASSES; pass++) {
    unsteady = false;
    for (const pid of readdirSync("/proc")) {
      if (ignored.has(pid) || seen.has(pid) || !/^\d/.test(pid)) continue;
      const entry = readEntry(pid, marker);
      seen.set(pid, entry);
      unsteady ||= entry === null;
    }
  }
  return [...seen.values()].filter((entry) => entry !== null);
}

function readEntry(pid: string, marker: string | null): ProcessEntry | null {
  let environment = marker === null ? null : readProc(pid, "environ");
  const stat = readProc(pid, "stat");
  if (!stat) return null;
  const nameEnd = stat.lastIndexOf(")");
  const [state, parent, , session] = stat.slice(nameEnd + 2).split(" ", 4);
  if (state === "Z" || state === "X") return null;
  // The environment reads as empty for an instant during exec, while the process is runnable or waits for the disk.
  if (environment === "" && (state === "R" || state === "D")) environment = awaitEnvironment(pid);
  else if (environment === "") environment = readProc(pid, "environ");
  return {
    pid: Number(pid),
    parent: Number(parent),
    session: Number(session),
    name: stat.slice(stat.indexOf("(") + 1, nameEnd),
    marked: marker !== null && environment !== null && environment.includes(marker),
  };
}

function awaitEnvironment(pid: string): string | null {
  for (let attempt = 0; attempt < 20; attempt++) {
    const environment = readProc(pid, "environ");
    if (environment !== "") return environment;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  return "";
}

function readProc(pid: string, file: string): string | null {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return null; // It has gone, or is another user's.
  }
}

function listFromPs(marker: string | null): ProcessEntry[] {
  const flags = marker === null ? "-axww" : "-axwwE";
  const { stdout } = spawnSync("/bin/ps", [flags, "-o", "pid=,ppid=,pgid=,stat=,command="], {
    encoding: "utf8",
    maxBuffer: 256 << 20,
  });
  return parsePs(stdout ?? "", marker);
}

/** Reads the columns pid, ppid, pgid, stat and command (followed by the environment) as `ps` prints them. */
export function parsePs(output: string, marker: string | null): ProcessEntry[] {
  return output.split("\n").flatMap((line) => {
    const [, pid, parent, group, state, name] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
    if (!pid || state.startsWith("Z")) return [];
    const marked = marker !== null && line.includes(marker);
    return [{ pid: Number(pid), parent: Number(parent), session: Number(group), name, marked }];
  });
}
