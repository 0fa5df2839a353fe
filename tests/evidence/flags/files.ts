/** A change from pairs of texts, `[before, after]`, by path. Null is no file. */
export function changed(pairs) {
  const version = (text) => text === null ? null : { id: text, size: text.length, binary: text.includes("\0"), text };
  return Object.entries(pairs).map(([path, [before, after]]) => ({
    path,
    before: version(before),
    after: version(after),
  }));
}

/** A change that adds these files. */
export function added(files) {
  return changed(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, [null, text]])));
}

/** Flags as "path:line message". */
export function said(flags) {
  return flags.map(({ path, line, message }) => `${path}${line ? `:${line}` : ""} ${message}`);
}
