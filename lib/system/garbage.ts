const COLLECT_EVERY_BYTES = 8 << 20;

let uncollected = 0;

/**
 * Notes output that has been read and let go. The compiled binary's runtime would let well over 100 MiB of it pile up, so
 * there it is asked to collect now and then. Under Deno this does nothing.
 */
export function discarded(bytes: number): void {
  uncollected += bytes;
  if (uncollected < COLLECT_EVERY_BYTES) return;
  uncollected = 0;
  (globalThis as { Bun?: { gc(now: boolean): void } }).Bun?.gc(true);
}
