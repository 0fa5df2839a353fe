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
