import type { TestDefinition } from "./test_definitions.ts";

/** What makes two definitions the same test, surest first. Names repeat, within a file too. */
const IDENTITIES: ((test: TestDefinition) => string)[] = [
  ({ path, name, body }) => `${path}\0${name}\0${body}`,
  ({ name, body }) => `${name}\0${body}`,
  ({ path, name }) => `${path}\0${name}`,
  ({ body }) => body,
  ({ name }) => name,
];
/** Any two one-line tests look alike, so a shorter one is never paired by likeness. */
const FEWEST_WORDS = 10;
const MOST_COMPARISONS = 250_000;

/** Finds what has become of each old test: the same one, or one that was moved, renamed, edited, or all three. */
export function pairUp(before: TestDefinition[], after: TestDefinition[]): Map<TestDefinition, TestDefinition> {
  const successors = new Map<TestDefinition, TestDefinition>();
  const free = new Set(after);
  const unpaired = (): TestDefinition[] => before.filter((test) => !successors.has(test));
  const pair = (old: TestDefinition, now: TestDefinition | undefined): void => {
    if (now && !successors.has(old) && free.delete(now)) successors.set(old, now);
  };
  for (const identity of IDENTITIES) {
    const candidates = Map.groupBy(free, identity);
    for (const old of unpaired()) pair(old, candidates.get(identity(old))?.shift());
  }
  if (unpaired().length * free.size > MOST_COMPARISONS) return successors;
  for (const { old, now } of lookAlikes(unpaired(), [...free])) pair(old, now);
  return successors;
}

/** The pairs with nearly the same body, or with a similar body under a similar name; the most alike first. */
function lookAlikes(before: TestDefinition[], after: TestDefinition[]): { old: TestDefinition; now: TestDefinition }[] {
  const describe = (test: TestDefinition): { test: TestDefinition; name: Set<string>; body: Set<string> } => ({
    test,
    name: wordsOf(test.name.replace(/^(test|should)/i, "")),
    body: wordsOf(test.body),
  });
  const candidates = after.map(describe);
  return before.map(describe).filter(({ body }) => body.size >= FEWEST_WORDS).flatMap((old) =>
    candidates.flatMap((now) => {
      const [name, body] = [likeness(old.name, now.name), likeness(old.body, now.body)];
      return body >= 0.85 || (body >= 0.6 && name >= 0.5) ? [{ old: old.test, now: now.test, score: name + body }] : [];
    })
  ).sort((a, b) => b.score - a.score);
}

/** Words and numbers, with `camelCase` and `snake_case` taken apart. */
function wordsOf(text: string): Set<string> {
  return new Set(text.match(/\p{Lu}?\p{Ll}+|\p{L}+|\d+/gu)?.map((word) => word.toLowerCase()));
}

/** From 0 for no word in common to 1 for the same words. */
function likeness(a: Set<string>, b: Set<string>): number {
  return 2 * a.intersection(b).size / (a.size + b.size || 1);
}
