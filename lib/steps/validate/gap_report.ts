import { applying } from "../../evidence/evidence.ts";
import { describeTally } from "../../evidence/runners/tally.ts";
import { count, listSome } from "../../text/format.ts";
import { gapLevel } from "../seal/gap.ts";
import { trialEntries } from "../seal/seal.ts";
import type { Hardening, Measurement } from "./measurement.ts";
import { describeSuites } from "./suites.ts";

/** Where `validate` and `harden` write their reports. */
export const GAP_REPORT_MARKDOWN = ".gatehouse/GAP-REPORT.md";
export const GAP_REPORT_JSON = ".gatehouse/GAP-REPORT.json";

const NO_TESTS = { total: 0, passed: 0, failed: 0 };

/** Why the sealers and the builders may share blind spots; null if their model families are known to differ. */
export function weakIndependence({ sealers, builders }: Measurement): string | null {
  const common = sealers.find((family) => family !== null && builders.includes(family));
  const known = [sealers, builders].every((families) => families.length > 0 && !families.includes(null));
  if (known && !common) return null;
  const cause = common
    ? `The sealer and the builder are of one model family (${common})`
    : "The sealer's and the builder's model families are not known to differ";
  return `${cause}, and the same model tends to miss the same cases twice.`;
}

/** The text of both reports, by path. Neither holds sealed source. */
export function gapReports(measurement: Measurement): Record<string, string> {
  return {
    [GAP_REPORT_MARKDOWN]: markdown(measurement),
    [GAP_REPORT_JSON]: JSON.stringify(shadowScore(measurement), null, 2) + "\n",
  };
}

/** The report in the shape of Shadow Score 2.0.0. That allows no null, and scores an empty suite 0. */
function shadowScore(measurement: Measurement): unknown {
  const { open, sealed, hardening } = measurement;
  const { gap_score = 0, sealed_tests = NO_TESTS, failed_before, failures = [] } = sealed ?? {};
  const { total, passed, failed } = open?.counts ?? NO_TESTS;
  const weakness = sealed ? weakIndependence(measurement) : "This pipeline seals no tests, so the score means nothing.";
  return {
    shadow_score_spec_version: "2.0.0",
    report: {
      shadow_score: gap_score,
      level: gapLevel(gap_score),
      sealed_hash: sealed?.hash,
      independence: weakness === null ? "strong" : "weak",
      ...weakness !== null && { advisory: true, advisory_reason: weakness },
    },
    sealed_tests,
    ...failed_before !== undefined &&
      { before_change: { failed: failed_before, guards: sealed_tests.total - failed_before } },
    open_tests: { total, passed, failed },
    failures,
    hardening: {
      cycles_completed: hardening?.cycles.length ?? 0,
      initial_shadow_score: hardening?.initial_gap ?? gap_score,
      final_shadow_score: gap_score,
    },
  };
}

function markdown(measurement: Measurement): string {
  const { open, sealed: seal, hardening } = measurement;
  const { gap_score = null, failures = [] } = seal ?? {};
  const weakness = weakIndependence(measurement);
  const cycles = hardening?.cycles ?? [];
  const blocks = [
    "# Gap report",
    gap_score === null
      ? "This pipeline seals no tests, so there is no gap score."
      : `**Gap score: ${gap_score}% (${
        gapLevel(gap_score)
      })**, the share of sealed tests that were not reported as passed.`,
    applying([
      seal && `Sealed tests: ${seal.sealed_tests.passed} of ${seal.sealed_tests.total} passed`,
      ...seal ? describeSuites(seal) : [],
      ...seal ? trialEntries(seal.sealed_tests.total, seal.failed_before).map(({ text }) => text) : [],
      open && `Open tests: ${describeTally(open.counts)}`,
    ]).map((line) => `- ${line}`).join("\n"),
    ...(seal ? [`Seal: \`${seal.hash}\``, `Independence: ${weakness === null ? "strong." : `weak. ${weakness}`}`] : []),
    "# Failures",
    ...(failures.length === 0 ? ["None."] : failures.flatMap(({ test_name, message }) => [
      `## ${test_name}`,
      message.replace(/^/gm, "    "),
    ])),
  ];
  if (hardening && cycles.length > 0) {
    blocks.push("# Hardening", `${count(cycles.length, "cycle")}, from a gap score of ${hardening.initial_gap}%.`);
    blocks.push(cycles.map((cycle, index) => `${index + 1}. ${describeCycle(cycle)}`).join("\n"));
  }
  return blocks.join("\n\n") + "\n";
}

/** What one hardening cycle tried, and what came of it. */
export function describeCycle({ tried, gap_score, worse, agent }: Hardening["cycles"][number]): string {
  const result = gap_score === null ? "the open tests or checks then failed" : `the gap score was then ${gap_score}%`;
  return `${agent ? `${agent} tried` : "Tried"} ${listSome(tried, 10)}; ${result}${
    worse ? ". That was worse, so it was undone" : ""
  }.`;
}
