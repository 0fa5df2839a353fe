// The gap reports, and the figures of sealed tests that they share with the panel. Neither holds sealed source.

import { createHash } from "node:crypto";
import * as z from "zod/mini";
import { applying, describeTests } from "../evidence/evidence.ts";
import {
  combined,
  flagSchema,
  gapScore,
  NO_TESTS,
  projectTestsIn,
  type Report,
  suitesIn,
  type TestRun,
} from "../evidence/report.ts";
import { count, listSome } from "../text/format.ts";
import type { Files } from "./kind.ts";
import { failedBeforeIn, type Seal, trialEntries } from "./seal.ts";

/** What hardening has done. */
export const hardeningSchema = z.object({
  initial_gap: z.number(),
  /** `gap_score` is null if the cycle broke a check. `agent` is that of a ladder's rung. */
  cycles: z.array(z.object({
    tried: z.array(z.string()),
    gap_score: z.nullable(z.number()),
    worse: z.boolean(),
    agent: z.optional(z.string()),
  })),
  /** The builder's objection, and the sealed tests that it concerns. */
  dispute: z.nullable(z.object({ text: z.string(), tests: z.array(z.string()) })),
  /** The flaky tests that its cycles have met. */
  flaky: z.array(flagSchema),
});

export type Hardening = z.infer<typeof hardeningSchema>;

/** All that the reports are made from. */
export interface GapFacts {
  seals: Seal[];
  /** The model families of those who wrote the code; null where one is not known. */
  builders: (string | null)[];
  hardening: Hardening | null;
  report: Pick<Report, "results">;
}

export const GAP_REPORT_MARKDOWN = ".gatehouse/GAP-REPORT.md";
export const GAP_REPORT_JSON = ".gatehouse/GAP-REPORT.json";

/** Gap scores up to this are minor, and leave confidence Medium. */
export const MINOR_GAP = 15;

/** The text of both reports, by path. */
export function gapReports(facts: GapFacts): Files {
  return {
    [GAP_REPORT_MARKDOWN]: markdown(facts),
    [GAP_REPORT_JSON]: JSON.stringify(shadowScore(facts), null, 2) + "\n",
  };
}

/** The Shadow Score level of a gap score. */
export function gapLevel(score: number): string {
  if (score === 0) return "perfect";
  return score <= MINOR_GAP ? "minor" : score <= 30 ? "moderate" : score <= 50 ? "significant" : "critical";
}

/** Why the sealers and the builders may share blind spots; null if their model families are known to differ. */
export function weakIndependence({ seals, builders }: GapFacts): string | null {
  const sealers = seals.map(({ family }) => family);
  const common = sealers.find((family) => family !== null && builders.includes(family));
  const known = [sealers, builders].every((families) => families.length > 0 && !families.includes(null));
  if (known && !common) return null;
  const cause = common
    ? `The sealer and the builder are of one model family (${common})`
    : "The sealer's and the builder's model families are not known to differ";
  return `${cause}, and the same model tends to miss the same cases twice.`;
}

/** The result of each suite, as in "sealer2 7 of 8 (gap 12.5%)", where there are several. */
export function describeSuites(report: GapFacts["report"]): string[] {
  return suitesIn(report).flatMap(({ suite, tests = NO_TESTS }) =>
    suite?.by ? `${suite.by} ${tests.passed} of ${tests.passed + tests.failed} (gap ${gapScore(tests)}%)` : []
  );
}

/** What one hardening cycle tried, and what came of it. */
export function describeCycle({ tried, gap_score, worse, agent }: Hardening["cycles"][number]): string {
  const result = gap_score === null
    ? "the project tests or checks then failed"
    : `the gap score was then ${gap_score}%`;
  return `${agent ? `${agent} tried` : "Tried"} ${listSome(tried, 10)}; ${result}${
    worse ? ". That was worse, so it was undone" : ""
  }.`;
}

/** The report in the shape of Shadow Score 2.0.0. That allows no null, and scores an empty suite 0. */
function shadowScore(facts: GapFacts): unknown {
  const { seals, hardening, report } = facts;
  const sealed = combined(suitesIn(report));
  const [score, failedBefore] = [gapScore(sealed), seals.length > 0 ? failedBeforeIn(seals) : null];
  const counts = ({ passed, failed }: TestRun): unknown => ({ total: passed + failed, passed, failed });
  const weakness = seals.length > 0
    ? weakIndependence(facts)
    : "This pipeline seals no tests, so the score means nothing.";
  return {
    shadow_score_spec_version: "2.0.0",
    report: {
      shadow_score: score,
      level: gapLevel(score),
      sealed_hash: hashOver(seals),
      independence: weakness === null ? "strong" : "weak",
      ...weakness !== null && { advisory: true, advisory_reason: weakness },
    },
    sealed_tests: counts(sealed),
    ...failedBefore !== null &&
      { before_change: { failed: failedBefore, guards: sealed.passed + sealed.failed - failedBefore } },
    open_tests: counts(projectTestsIn(report)?.tests ?? NO_TESTS),
    failures: sealed.failures.map(({ name, message }) => ({ test_name: name, message })),
    hardening: {
      cycles_completed: hardening?.cycles.length ?? 0,
      initial_shadow_score: hardening?.initial_gap ?? score,
      final_shadow_score: score,
    },
  };
}

function markdown(facts: GapFacts): string {
  const { seals, hardening, report } = facts;
  const [sealed, project] = [combined(suitesIn(report)), projectTestsIn(report)];
  const [score, total, weakness] = [gapScore(sealed), sealed.passed + sealed.failed, weakIndependence(facts)];
  const cycles = hardening?.cycles ?? [];
  const sealedLines = seals.length === 0 ? [] : [
    `Sealed tests: ${sealed.passed} of ${total} passed`,
    ...describeSuites(report),
    ...trialEntries(total, failedBeforeIn(seals)).map(({ text }) => text),
  ];
  const blocks = applying([
    "# Gap report",
    seals.length === 0
      ? "This pipeline seals no tests, so there is no gap score."
      : `**Gap score: ${score}% (${gapLevel(score)})**, the share of sealed tests that were not reported as passed.`,
    applying([...sealedLines, project && `Project tests: ${describeTests(project.tests)}`]).map((line) => `- ${line}`)
      .join("\n"),
    seals.length > 0 && `Seal: \`${hashOver(seals)}\``,
    seals.length > 0 && `Independence: ${weakness === null ? "strong." : `weak. ${weakness}`}`,
    "# Failures",
    sealed.failed === 0 && "None.",
    ...sealed.failures.flatMap(({ name, message }) => [`## ${name}`, message.replace(/^/gm, "    ")]),
  ]);
  if (hardening && cycles.length > 0) {
    blocks.push("# Hardening", `${count(cycles.length, "cycle")}, from a gap score of ${hardening.initial_gap}%.`);
    blocks.push(cycles.map((cycle, index) => `${index + 1}. ${describeCycle(cycle)}`).join("\n"));
  }
  return blocks.join("\n\n") + "\n";
}

/** One hash for all the seals. */
function hashOver(seals: Seal[]): string | undefined {
  if (seals.length < 2) return seals.at(0)?.hash;
  return "sha256:" + createHash("sha256").update(seals.map(({ hash }) => hash).join("\n")).digest("hex");
}
