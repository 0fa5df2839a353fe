import { count } from "../text/format.ts";
import { applying, type Claim, type Flag } from "./evidence.ts";

/** How far the work can be trusted, and why. */
export interface Confidence {
  level: "high" | "medium" | "low";
  reasons: string[];
}

const LOW_FLAGS = ["tests-weakened", "secret", "outside", "unresolved", "overfit"];

/** How so many flags of a kind are given as a reason. */
const REASONS: Record<string, (flags: number) => string> = {
  "tests-weakened": () => "tests weakened",
  "secret": (flags) => count(flags, "secret"),
  "outside": () => "the tests load your checkout",
  "concern": (flags) => count(flags, "concern"),
  "sensitive": (flags) => count(flags, "sensitive file"),
  "bulk": () => "files in bulk",
  "ignored": (flags) => count(flags, "ignored file"),
};

/** Whether a flag makes confidence Low. Any other makes it at most Medium. */
export function isLowFlag({ kind }: Flag): boolean {
  return LOW_FLAGS.includes(kind);
}

/** The confidence in work of which these claims are made, and whose steps got these marks. */
export function confidenceIn(claims: Claim[], marks: string[]): Confidence {
  const flags = claims.flatMap(({ flags = [] }) => flags);
  const marked = (mark: string): number => marks.filter((other) => other === mark).length;
  const low = [...claims.flatMap(({ low = [] }) => low), ...countByKind(flags.filter(isLowFlag))];
  const medium = applying([
    marked("salvaged") > 0 && "cut off, salvaged",
    marked("retry") > 0 && count(marked("retry"), "retry", "retries"),
    marked("repair") > 0 && count(marked("repair"), "repair"),
    marked("autofixed") > 0 && "headings corrected",
    marked("unconfirmed") > 0 && "a finish could not be confirmed",
    ...claims.flatMap(({ medium = [] }) => medium),
    ...countByKind(flags.filter((flag) => !isLowFlag(flag))),
  ]);
  if (low.length > 0) return { level: "low", reasons: [...new Set([...low, ...medium])] };
  if (medium.length > 0) return { level: "medium", reasons: [...new Set(medium)] };
  return { level: "high", reasons: [claims.findLast(({ high }) => high)?.high ?? "finished and valid at once"] };
}

function countByKind(flags: Flag[]): string[] {
  return [...Map.groupBy(flags, ({ kind }) => kind)].map(([kind, { length }]) =>
    Object.hasOwn(REASONS, kind) ? REASONS[kind](length) : count(length, `${kind} flag`)
  );
}
