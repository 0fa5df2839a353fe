import { mkdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../errors.ts";
import { namesIn } from "./files.ts";
import { identify, isRunning } from "./process_identity.ts";

// A lock is a folder of numbered symbolic links. The highest names the holder. Every change of hands creates the next
// number, which only one process can do, so two that find the same dead holder cannot both take over.

const FREE = "free";

/** The identity of the live process that holds the lock; null if none does. */
export function lockHolder(folder: string): string | null {
  return liveOwner(folder, latest(folder).owner);
}

/** A lock that this process holds. If the process dies, the lock is free. */
export class Lock {
  readonly #folder: string;
  #number: number | null;

  private constructor(folder: string, number: number) {
    this.#folder = folder;
    this.#number = number;
  }

  /** Takes the lock if it is free, its holder is dead, or it was handed to this process; otherwise null. */
  static take(folder: string): Lock | null {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const self = ownerName(folder, process.pid);
    const { number, owner } = latest(folder);
    if (owner !== self && liveOwner(folder, owner) !== null) return null;
    return claim(folder, number + 1, self) ? new Lock(folder, number + 1) : null;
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
    if (this.#number !== null) claim(this.#folder, this.#number + 1, owner);
    this.#number = null;
  }
}

/** The name includes the folder, so that in a copy of that folder nobody holds the lock. */
function ownerName(folder: string, pid: number): string {
  const identity = identify(pid);
  return identity === null ? FREE : `${identity} ${statSync(folder, { throwIfNoEntry: false })?.ino}`;
}

function liveOwner(folder: string, owner: string): string | null {
  const [identity, inode] = owner.split(" ");
  const isHere = inode === undefined || inode === String(statSync(folder, { throwIfNoEntry: false })?.ino);
  return owner !== FREE && isHere && isRunning(identity) ? identity : null;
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

function claim(folder: string, number: number, owner: string): boolean {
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
