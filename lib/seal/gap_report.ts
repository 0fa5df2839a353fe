import type { Hardening, Measurement, State } from "../store/state.ts";
import { count, listSome } from "../text/format.ts";
import { gapLevel } from "./gap.ts";

/** Where `validate` and `harden` write their reports. */
export const GAP_REPORT_MARKDOWN = ".gatehouse/GAP-REPORT.md";
export const GAP_REPORT_JSON = ".gatehouse/GAP-REPORT.json";

type Facts = Pick<State, "seal" | "build" | "hardening">;

/** Why the sealer and the builder may share blind spots; null if their model families are known to differ. */
export function weakIndependence({ seal, build }: Facts): string | null {
  const sealer = seal?.family?.toLowerCase(), builder = build?.family?.toLowerCase();
  if (sealer && builder && sealer !== builder) return null;
  const cause = sealer && builder
    ? `The sealer and the builder are of one model family (${sealer})`
    : "The sealer's and the builder's model families are not known to differ";
  return `${cause}, and the same model tends to miss the same cases twice.`;
}

/** The text of both reports, by path. Neither holds sealed source. */
export function gapReports(facts: Facts, measurement: Measurement): Record<string, string> {
  return {
    [GAP_REPORT_MARKDOWN]: markdown(facts, measurement),
    [GAP_REPORT_JSON]: JSON.stringify(shadowScore(facts, measurement), null, 2) + "\n",
  };
}

/** The report in the shape of Shadow Score 2.0.0. */
function shadowScore(facts: Facts, { gap_score, sealed_tests, open_tests, failures }: Measurement): unknown {
  const weakness = weakIndependence(facts);
  return {
    shadow_score_spec_version: "2.0.0",
    report: {
      shadow_score: gap_score,
      level: gap_score === null ? null : gapLevel(gap_score),
      sealed_hash: facts.seal?.hash ?? null,
      independence: weakness === null ? "strong" : "weak",
      ...(weakness === null ? {} : { advisory: true, advisory_reason: weakness }),
    },
    sealed_tests,
    open_tests,
    failures,
    hardening: {
      cycles_completed: facts.hardening?.cycles.length ?? 0,
      initial_shadow_score: facts.hardening?.initial_gap ?? gap_score,
      final_shadow_score: gap_score,
    },
  };
}

function markdown(facts: Facts, { gap_score, sealed_tests, open_tests, failures }: Measurement): string {
  const { seal, hardening } = facts;
  const weakness = weakIndependence(facts);
  const cycles = hardening?.cycles ?? [];
  const blocks = [
    "# Gap report",
    gap_score === null
      ? "This pipeline seals no tests, so there is no gap score."
      : `**Gap score: ${gap_score}% (${
        gapLevel(gap_score)
      })**, the share of sealed tests that were not reported as passed.`,
    [
      "| Suite | Total | Passed | Failed |",
      "| --- | --- | --- | --- |",
      ...Object.entries({ Sealed: sealed_tests, Open: open_tests })
        .map(([name, { total, passed, failed }]) => `| ${name} | ${total} | ${passed} | ${failed} |`),
    ].join("\n"),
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
export function describeCycle({ tried, gap_score, worse }: Hardening["cycles"][number]): string {
  const result = gap_score === null ? "the open tests or checks then failed" : `the gap score was then ${gap_score}%`;
  return `Tried ${listSome(tried, 10)}; ${result}${worse ? ". That was worse, so it was undone" : ""}.`;
}
