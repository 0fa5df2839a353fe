/** Does `work` with a handler on each of these signals, and removes them afterwards. */
export async function handling<Result>(
  handlers: Record<string, () => void>,
  work: () => Promise<Result>,
): Promise<Result> {
  for (const [signal, handler] of Object.entries(handlers)) process.on(signal, handler);
  try {
    return await work();
  } finally {
    for (const [signal, handler] of Object.entries(handlers)) process.off(signal, handler);
  }
}

/** Does `work` with a signal that fires on Ctrl-C, SIGTERM or a hang-up, so that it can end its processes first. */
export function interruptibly<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  return handling({ SIGINT: interrupt, SIGTERM: interrupt, SIGHUP: interrupt }, () => work(stop.signal));
}
