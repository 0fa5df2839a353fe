/** Does `work` once all that it was given earlier has ended, however that ended. */
export type OneAtATime = <T>(work: () => Promise<T>) => Promise<T>;

/** A new, empty line of work within this process. */
export function oneAtATime(): OneAtATime {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
