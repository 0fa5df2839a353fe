import { mkdirSync, readlinkSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { errorCode, EXIT } from "../errors.ts";
import { namesIn } from "./files.ts";
import { identify, isRunning, thisHost } from "./processes.ts";

// A lock is a folder of numbered symbolic links. The highest names the holder. Taking or releasing it creates the next
// number. Only one process can do that, so two that find the same dead holder cannot both take over.
//
// Hosts may share the home folder, and one cannot see another's processes. So a holder keeps touching the folder, and
// other hosts take it for alive until it has been silent for the length of a lease.

const FREE = "free";
const HEARTBEAT_MS = 2000;
/** Long enough for NFS, which caches a folder's time for up to a minute, and for clocks that differ a little. */
export const LEASE_MINUTES = 3;

/** The timer of each lock that this process holds. */
const heartbeats = new Map<string, ReturnType<typeof setInterval>>();

/** The identity of the live process that holds the lock; null if none does. */
export function lockHolder(folder: string): string | null {
  return liveOwner(folder, latest(folder).owner);
}

/** The name of the host whose process holds the lock; null if that is this host, or nobody holds it. */
export function otherHostHolding(folder: string): string | null {
  const { owner } = latest(folder);
  const identity = liveOwner(folder, owner);
  return identity === null || isRunning(identity) ? null : owner.split(" ")[2]?.split("/")[0] ?? null;
}

/** A lock that this process holds. If the process dies, the lock is free. */
export class Lock {
  readonly #folder: string;
  #number: number | null;

  private constructor(folder: string, number: number) {
    this.#folder = folder;
    this.#number = number;
    clearInterval(heartbeats.get(folder));
    heartbeats.set(folder, setInterval(() => heartbeat(folder, number), HEARTBEAT_MS).unref());
  }

  /** Takes the lock if it is free, its holder is dead, or it was handed to this process; otherwise null. */
  static take(folder: string): Lock | null {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const self = ownerName(folder, process.pid);
    const { number, owner } = latest(folder);
    if (owner !== self && liveOwner(folder, owner) !== null) return null;
    return createLink(folder, number + 1, self) ? new Lock(folder, number + 1) : null;
  }

  /** Takes the lock as soon as it can be had; null once `keepTrying` says no. */
  static async await(folder: string, keepTrying: () => boolean): Promise<Lock | null> {
    for (let pause = 5;; pause = Math.min(pause * 2, 100)) {
      const lock = Lock.take(folder);
      if (lock || !keepTrying()) return lock;
      await new Promise((resolve) => setTimeout(resolve, pause * (0.5 + Math.random())));
    }
  }

  /** Passes the lock to another process, with no moment at which it is free. */
  handTo(pid: number): void {
    this.#pass(ownerName(this.#folder, pid));
  }

  /** Frees the lock. Doing so twice, or after `handTo`, does nothing. */
  release(): void {
    try {
      this.#pass(FREE);
    } catch {
      // On a full or read-only disk the lock stays until this process ends.
    }
  }

  #pass(owner: string): void {
    if (this.#number === null) return;
    clearInterval(heartbeats.get(this.#folder));
    heartbeats.delete(this.#folder);
    createLink(this.#folder, this.#number + 1, owner);
    this.#number = null;
  }
}

/** Renews the lease. A process that was suspended for longer may have lost the lock, and must then write nothing more. */
function heartbeat(folder: string, number: number): void {
  try {
    if (latest(folder).number <= number) return utimesSync(folder, new Date(), new Date());
  } catch {
    // The folder goes when its run ends, and a file server that is away may be back for the next beat.
    return;
  }
  process.stderr.write("gatehouse: another host took over while this process was suspended, so it ends here.\n");
  process.exit(EXIT.interrupted);
}

/** The process, the folder's inode and the host. With the inode, a copy of the folder is not locked. */
function ownerName(folder: string, pid: number): string {
  const identity = identify(pid);
  return identity === null ? FREE : `${identity} ${statSync(folder, { throwIfNoEntry: false })?.ino} ${thisHost()}`;
}

function liveOwner(folder: string, owner: string): string | null {
  const stat = statSync(folder, { throwIfNoEntry: false });
  if (owner === FREE || !stat) return null;
  const [identity, inode = String(stat.ino), host = thisHost()] = owner.split(" ");
  if (isRunning(identity)) return inode === String(stat.ino) ? identity : null;
  return host !== thisHost() && Date.now() - stat.mtimeMs < LEASE_MINUTES * 60_000 ? identity : null;
}

function numbers(folder: string): number[] {
  return namesIn(folder).map(Number).filter(Number.isInteger);
}

function latest(folder: string): { number: number; owner: string } {
  for (;;) {
    const number = Math.max(0, ...numbers(folder));
    try {
      return { number, owner: number === 0 ? FREE : readlinkSync(join(folder, String(number))) };
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
    }
  }
}

function createLink(folder: string, number: number, owner: string): boolean {
  try {
    symlinkSync(owner, join(folder, String(number)));
  } catch (error) {
    // The folder goes when its run ends.
    if (errorCode(error) === "EEXIST" || errorCode(error) === "ENOENT") return false;
    throw error;
  }
  // A slow process can create a number that was already used and removed; it is then not the highest.
  const present = numbers(folder);
  const highest = Math.max(...present);
  for (const old of present) if (old < highest) rmSync(join(folder, String(old)), { force: true });
  return highest === number;
}

/** Runs `work` after all earlier jobs have ended, whether or not they succeeded. */
export type OneAtATime = <T>(work: () => Promise<T>) => Promise<T>;

/** A lock within this process: a queue whose jobs run one after another. */
export function oneAtATime(): OneAtATime {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
