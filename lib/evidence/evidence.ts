import * as z from "zod/mini";
import type { Flag, Report, Survivor, TestFailure, TestRun } from "./report.ts";

const text = z.string();

/** A section of the findings and tests. An entry is a result, with whether it is good, or a quotation. */
export const detailSchema = z.object({
  title: text,
  entries: z.array(z.object({ text, is: z.enum(["good", "bad", "plain", "quote"]) })),
});

/** What a reviewer has said of one place. */
export const remarkSchema = z.object({
  step: text,
  path: text,
  line: z.nullable(z.number()),
  severity: z.enum(["low", "medium", "high"]),
  message: text,
});

/** An acceptance criterion, and the sealed tests that are said to show it. */
export const criterionSchema = z.object({
  id: z.nullable(text),
  text,
  tests: z.array(text),
  /** "proved": a test failed before, and all pass now. "guard": they passed before too. "tested": no result is shown yet. */
  status: z.enum(["proved", "guard", "failing", "tested", "untested"]),
});

export type Criterion = z.infer<typeof criterionSchema>;
export type Detail = z.infer<typeof detailSchema>;
export type Remark = z.infer<typeof remarkSchema>;

/** What a panel says of one topic. */
export interface Evidence {
  /** For the panel's key metrics. */
  figures?: string[];
  /** Further rows of the panel, by label. */
  rows?: Record<string, string>;
  /** Reasons for Low confidence and for Medium, and what was measured that speaks for High. */
  low?: string[];
  medium?: string[];
  high?: string;
  flags?: Flag[];
  notes?: string[];
  details?: Detail[];
  remarks?: Remark[];
  criteria?: Criterion[];
  /** Figures that a gate can name. */
  metrics?: Record<string, number>;
  /** It is shown at every later checkpoint too. */
  lasting?: boolean;
  /** The sealed tests whose source the person should see now. */
  disputed?: string[];
}

/** Evidence by topic. What a later step says of a topic replaces what an earlier one did. */
export type Topics = Record<string, Evidence>;

/** The entries that apply. */
export function applying<Entry>(entries: (Entry | false | null | undefined | "")[]): Entry[] {
  return entries.filter((entry): entry is Entry => Boolean(entry));
}

/** How the project's tests went, in a few words: "262 of 262", "exited 0", "ran no test" or "failed". */
export function describeTests({ outcome, passed, failed }: TestRun): string {
  if (outcome === "uncounted") return "exited 0";
  if (outcome === "empty") return "ran no test";
  if (passed + failed === 0) return "failed";
  return `${passed} of ${passed + failed}${outcome === "failed" && failed === 0 ? ", but the command failed" : ""}`;
}

/** Failing tests as a section's entries: each one's name, and its message as a quotation. */
export function failureEntries(failures: TestFailure[]): Detail["entries"] {
  return failures.flatMap(({ name, message }) => [{ text: name, is: "bad" }, { text: message, is: "quote" }] as const);
}

/** A flag for each test of a report that gave two results. */
export function flakyFlags({ results }: Pick<Report, "results">): Flag[] {
  return results.flatMap(({ is, tests }) =>
    (tests?.flaky ?? []).map((name) => {
      const what = name === "" ? "the project tests" : `the ${is === "sealed" ? "sealed " : ""}test ${name}`;
      return { kind: "flaky", path: "", message: `${what} both passed and failed on the same code` };
    })
  );
}

/** The criteria, each with its result and its tests. */
export function criteriaEntries(criteria: Criterion[] = []): Detail["entries"] {
  return criteria.map(({ id, text, tests, status }) => {
    const result = {
      proved: "proved",
      guard: "held before too",
      failing: "failing",
      tested: "has a test",
      untested: "no test",
    };
    return {
      text: `${id === null ? "" : `${id}. `}${text} (${result[status]}${
        tests.length > 0 ? `: ${tests.join(", ")}` : ""
      })`,
      is: status === "failing" || status === "untested" ? "bad" : "good",
    };
  });
}

/** A line that no test holds, as a sentence. */
export function describeSurvivor({ mutant }: Survivor): string {
  return `no test fails if ${mutant}`;
}

/** The same after its place, for a list. */
export function survivorLine(survivor: Survivor): string {
  return `${survivor.path}:${survivor.line}: ${describeSurvivor(survivor)}`;
}
