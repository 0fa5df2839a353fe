// Hints to the compiled binary's runtime. Under Deno they do nothing.
const { Bun: runtime } = globalThis as {
  Bun?: { gc(now: boolean): void; unsafe: { setJITPolicy(scale: number): void } };
};

const COLLECT_EVERY_BYTES = 8 << 20;
const START_UP_MS = 100;

let uncollected = 0;

/** Notes output that has been read and let go. Left alone, the runtime would let well over 100 MiB of it pile up. */
export function discarded(bytes: number): void {
  uncollected += bytes;
  if (uncollected < COLLECT_EVERY_BYTES) return;
  uncollected = 0;
  runtime?.gc(true);
}

/** The build puts off compiling to machine code, which suits short commands. One that goes on gets the usual pace. */
export function optimiseAfterStartUp(): void {
  setTimeout(() => runtime?.unsafe.setJITPolicy(1), START_UP_MS).unref();
}
