import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../errors.ts";
import { identify, isRunning, pidOf } from "./process_identity.ts";
import { listProcesses, type ProcessEntry } from "./process_table.ts";
import { Stopwatch } from "./stopwatch.ts";

/** The variable that every process of a tree inherits. It lists the markers of all the trees that it is in. */
export const TREE_VARIABLE = "GATEHOUSE_TREE";

const TERM_GRACE_MS = 2000;
/** A process stuck in the kernel cannot be ended, and must not hold up the run for ever. */
const GIVE_UP_MS = 15_000;

/**
 * All that descends from one command. A process belongs to it by the marker in its environment, by its parent, by its
 * session, or because it was seen to belong earlier; so neither `setsid`, nor `env -i`, nor being orphaned hides it.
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

  /** Notes the present descendants, which may later lose every other sign of belonging. */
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
