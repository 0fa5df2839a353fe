/** One line of an agent's JSON output. Reading a field never throws: one that is absent or mistyped reads as empty. */
export class JsonEvent {
  constructor(private readonly data: unknown) {}

  /** The event on this line, or null when the line is not a JSON object. */
  static parse(line: string): JsonEvent | null {
    if (!/^\s*\{/.test(line)) return null;
    try {
      return new JsonEvent(JSON.parse(line));
    } catch {
      return null;
    }
  }

  /** The raw value at a dotted path. */
  value(path: string): unknown {
    let value = this.data;
    for (const key of path.split(".")) {
      if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
      value = (value as Record<string, unknown>)[key];
    }
    return value;
  }

  /** The part of the event at a path. */
  at(path: string): JsonEvent {
    return new JsonEvent(this.value(path));
  }

  /** The first string at one of these paths that is not empty; else "". */
  text(...paths: string[]): string {
    return paths.map((path) => this.value(path)).find((value): value is string =>
      typeof value === "string" && !!value
    ) ??
      "";
  }

  /** The amount at a path; null unless it is a number that could be one. */
  amount(path: string): number | null {
    const value = this.value(path);
    return typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? value : null;
  }

  /** The total of the amounts at these paths, as a whole number. */
  sum(...paths: string[]): number {
    return Math.round(paths.reduce((total, path) => total + (this.amount(path) ?? 0), 0));
  }

  /** This data with `additions` laid over it: maps merge by key, lists are joined, and `undefined` changes nothing. */
  merged(additions: object): unknown {
    return merge(this.data, additions);
  }

  /** The items of the list, or the values of the map, at a path. */
  items(path: string): JsonEvent[] {
    const value = this.value(path);
    return typeof value === "object" && value !== null ? Object.values(value).map((item) => new JsonEvent(item)) : [];
  }
}

function merge(base: unknown, additions: unknown): unknown {
  if (Array.isArray(additions)) return Array.isArray(base) ? [...base, ...additions] : additions;
  if (typeof additions !== "object" || additions === null) return additions ?? base;
  const result: Record<string, unknown> = typeof base === "object" ? { ...base } : {};
  for (const [key, value] of Object.entries(additions)) result[key] = merge(result[key], value);
  return result;
}
