/** The compiled binary's runtime; undefined under Deno. */
const { Bun: runtime } = globalThis as { Bun?: { gc(now: boolean): void } };

const COLLECT_EVERY_BYTES = 8 << 20;

let uncollected = 0;

/** Counts output that has been read and dropped, and collects it. Bun would let well over 100 MiB of it pile up. */
export function discarded(bytes: number): void {
  uncollected += bytes;
  if (uncollected < COLLECT_EVERY_BYTES) return;
  uncollected = 0;
  runtime?.gc(true);
}
