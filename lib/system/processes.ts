// Finding and ending processes: a name for one that outlasts its pid, the table of all of them, the tree that a
// command starts, and the records by which a killed engine's trees are found again.

import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../errors.ts";

let bootId: string | undefined;
let host: string | undefined;

/**
 * A name for a live process that no other process will ever have: its id, start time and boot. Null when there is no
 * such process, or only a zombie.
 */
export function identify(pid: number): string | null {
  if (!Number.isInteger(pid) || pid <= 0) return null;
  const started = process.platform === "linux" ? startFromProc(pid) : startFromPs(pid);
  return started === null ? null : `${pid}:${started}`;
}

/** The process id in an identity. */
export function pidOf(identity: string): number {
  return parseInt(identity, 10);
}

/** Whether that same process still runs. A reused pid, or one after a reboot, does not count. */
export function isRunning(identity: string): boolean {
  return identify(pidOf(identity)) === identity;
}

/**
 * This host, as "hostname/machine id/pid namespace". The last two tell apart machines and containers that share a
 * name. It stays the same after a reboot.
 */
export function thisHost(): string {
  const orNothing = (read: () => string): string => {
    try {
      return read().replace(/\W/g, "");
    } catch {
      return "";
    }
  };
  return host ??= [
    encodeURIComponent(hostname()),
    orNothing(() => readFileSync("/etc/machine-id", "latin1").slice(0, 8)),
    orNothing(() => readlinkSync("/proc/self/ns/pid")),
  ].join("/");
}

function startFromProc(pid: number): string | null {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  } catch {
    return null;
  }
  // The program's name may hold spaces and brackets, so fields are counted from the last bracket.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (fields[0] === "Z" || fields[0] === "X") return null;
  bootId ??= readBootId();
  return `${fields[19]}:${bootId}`;
}

function readBootId(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").slice(0, 13);
  } catch {
    return "unknown";
  }
}

function startFromPs(pid: number): string | null {
  const { stdout } = spawnSync("/bin/ps", ["-o", "stat=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  });
  const [status, ...started] = (stdout ?? "").trim().split(/\s+/);
  return status === "" || status.startsWith("Z") ? null : started.join("-");
}

/** A live process. Zombies are never listed. */
interface ProcessEntry {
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

/** The pids that exist now. Empty without /proc, where listing them is slow. */
export function currentPids(): Set<string> {
  return new Set(HAS_PROC ? readdirSync("/proc") : []);
}

/** Every live process but those in `ignored`. Environments are read only when there is a `marker` to look for. */
function listProcesses(marker: string | null, ignored: ReadonlySet<string> = new Set()): ProcessEntry[] {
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

/** The variable that every process of a tree inherits. It lists the markers of all the trees that it is in. */
export const TREE_VARIABLE = "GATEHOUSE_TREE";

const TERM_GRACE_MS = 2000;
/** A process stuck in the kernel cannot be ended, and must not hold up the run for ever. */
const GIVE_UP_MS = 15_000;

/**
 * Every process that one command has started. A member is recognised by the marker in its environment, its parent or its
 * session, or because it was seen earlier. So `setsid`, `env -i` and being orphaned do not hide it.
 */
export class ProcessTree {
  /** The first process, which leads a session of its own. Set it only while its pid cannot have been reused. */
  leader: number | null = null;
  /** The identities of the processes last seen in the tree. */
  known: string[];

  constructor(readonly marker: string, known: string[] = []) {
    this.known = known;
  }

  /** The tree's live processes, looking at all but the `ignored` pids. */
  members(ignored?: ReadonlySet<string>): ProcessEntry[] {
    return this.#select(listProcesses(this.marker, ignored));
  }

  /** Remembers the current members, in case they later cannot be recognised in any other way. */
  track(): void {
    this.#select(listProcesses(null));
  }

  /** Asks every process to end, kills those that do not, and resolves when none is left. */
  async end(): Promise<void> {
    const stopwatch = new Stopwatch();
    const asked = new Set<number>();
    const forbidden = new Set<number>();
    for (let pause = 2; stopwatch.read() < GIVE_UP_MS; pause = Math.min(pause * 2, 100)) {
      const members = this.members().filter(({ pid }) => !forbidden.has(pid));
      if (members.length === 0) return;
      // Ending bubblewrap kills all that is inside at once, so it goes last and the agent can save its session.
      const inside = members.filter(({ name }) => name !== "bwrap");
      const force = inside.length === 0 || stopwatch.read() > TERM_GRACE_MS;
      for (const { pid } of force ? members : inside.filter(({ pid }) => !asked.has(pid))) {
        asked.add(pid);
        try {
          process.kill(pid, force ? "SIGKILL" : "SIGTERM");
        } catch (error) {
          if (errorCode(error) !== "ESRCH") forbidden.add(pid);
        }
      }
      await sleep(pause);
    }
  }

  #select(table: ProcessEntry[]): ProcessEntry[] {
    const pids = new Set(this.known.filter(isRunning).map(pidOf));
    if (this.leader !== null) pids.add(this.leader);
    const members = new Set<ProcessEntry>();
    for (let before = -1; before !== members.size;) {
      before = members.size;
      for (const entry of table) {
        if (entry.pid === process.pid) continue;
        if (entry.marked || pids.has(entry.pid) || pids.has(entry.parent) || pids.has(entry.session)) {
          members.add(entry);
          pids.add(entry.pid);
        }
      }
    }
    this.known = [...members].flatMap(({ pid }) => identify(pid) ?? []);
    return [...members];
  }
}

/** A record is a file named after a tree's marker, with the identity of a known process on each line. */
const RECORD_NAME = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Records a tree. Call it before the first process starts: the marker alone is enough to find most of them. */
export function recordTree(records: string, tree: ProcessTree): void {
  const write = (): void => writeFileSync(join(records, tree.marker), tree.known.join("\n"));
  try {
    write();
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    mkdirSync(records, { recursive: true });
    write();
  }
}

/** Drops the record of a tree that is gone. */
export function forgetTree(records: string, tree: ProcessTree): void {
  try {
    unlinkSync(join(records, tree.marker));
  } catch {
    // A record that stays matches no process, and the next `endSurvivors` removes it.
  }
}

/** Ends whatever a killed engine left running. It never signals another process that has the same pid. */
export async function endSurvivors(records: string): Promise<void> {
  let names: string[];
  try {
    names = readdirSync(records).filter((name) => RECORD_NAME.test(name));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return;
    throw error;
  }
  await Promise.all(names.map(async (marker) => {
    const known = readFileSync(join(records, marker), "utf8").split("\n").filter(Boolean);
    await new ProcessTree(marker, known).end();
    rmSync(join(records, marker), { force: true });
  }));
}

/** A stopwatch must be read about this often. */
export const TICK_MS = 200;
/** A longer gap between two readings means that this process was not running, and counts as only this much. */
const LONGEST_STEP_MS = 2 * TICK_MS;

/**
 * Measures the time for which this process has been running. Time that it spent stopped, or on a suspended machine, is
 * left out, because it could not listen to anyone then. Setting the clock has no effect on it.
 */
export class Stopwatch {
  #elapsed = 0;
  #lastRead = performance.now();

  /** The milliseconds since it was made. */
  read(): number {
    const now = performance.now();
    this.#elapsed += Math.min(now - this.#lastRead, LONGEST_STEP_MS);
    this.#lastRead = now;
    return this.#elapsed;
  }
}
