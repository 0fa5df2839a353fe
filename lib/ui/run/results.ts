import type { Finding } from "../../contracts/contract.ts";
import type { State, TestCounts } from "../../store/state.ts";
import { count } from "../../text/format.ts";
import { gap, span } from "../lines/line.ts";
import { quote } from "../lines/wrap.ts";
import { type Document, paragraph, sectioned } from "../reader/document.ts";
import { findingLines } from "../status/panel.ts";
import type { DisputedTest } from "../status/run_handle.ts";
import { formatGap } from "../status/story.ts";
import { type Block, block } from "../widgets/blocks.ts";
import type { Activity } from "./activity.ts";

/** Findings, both suites' results, hardening and any dispute with the sealed tests that it concerns. */
export function resultsDocument(
  state: State,
  validation: Activity["validation"],
  disputed: readonly DisputedTest[],
): Document {
  const { waiting, failure, hardening, delivery, measurement } = state;
  const findings = waiting?.panel.findings ?? failure?.findings ?? validation?.findings ?? [];
  return sectioned([
    ["Findings", findings.length > 0 ? findings.map(findingBlock) : [verdict(true, "None")]],
    [
      `Last validation (${validation?.step})`,
      (validation?.checklist ?? []).map(({ label, type, ok }) => verdict(ok, type === "check" ? `$ ${label}` : label)),
    ],
    ["Tests", tests(state)],
    [
      "Failing sealed tests",
      (measurement?.failures ?? []).flatMap((
        { test_name, message },
      ) => [verdict(false, test_name), ...quoted(message)]),
    ],
    ["Hardening", cycles(hardening)],
    ["The builder's dispute", quoted(hardening?.dispute?.text ?? "")],
    ...disputed.map(({ test, source }) => [`Disputed sealed test: ${test}`, quoted(source)] as const),
    ["Delivery", [...delivery.problems, ...(delivery.obstacle ? [delivery.obstacle] : [])].flatMap(quoted)],
    ["The agent's last words", quoted(failure?.last_words ?? "")],
  ]);
}

function tests({ measurement, build, seal }: State): Block[] {
  const suite = (name: string, { passed, failed, total }: TestCounts): Block =>
    verdict(failed === 0, `${name}: ${passed} of ${total} passed`);
  const open = measurement?.open_tests ?? build?.open_tests;
  const score = measurement?.gap_score ?? null;
  const blocks = open ? [suite(`Open tests${build ? ` (${build.test})` : ""}`, open)] : [];
  if (measurement && score !== null) {
    blocks.push(
      suite("Sealed tests", measurement.sealed_tests),
      verdict(score === 0, `Gap score: ${formatGap(score)}`),
    );
  } else if (seal) {
    blocks.push(paragraph([span(`${count(seal.tests, "sealed test")}, not yet run`)], [span("○ ", "faint")]));
  }
  return [...blocks, ...quoted(measurement?.problem ?? "")];
}

function cycles(hardening: State["hardening"]): Block[] {
  if (!hardening) return [];
  return [
    `Before: gap score ${formatGap(hardening.initial_gap)}`,
    ...hardening.cycles.map(({ gap_score, worse }, index) => {
      const result = gap_score === null ? "not measured" : `gap score ${formatGap(gap_score)}`;
      return `Cycle ${index + 1}: ${result}${worse ? " (worse)" : ""}`;
    }),
  ].map((text) => paragraph([span(text)], [gap(2)]));
}

function findingBlock(finding: Finding): Block {
  return block(`${finding.path} ${finding.message}`, (width) => findingLines([finding], width));
}

function verdict(ok: boolean, text: string): Block {
  return paragraph([span(text)], [ok ? span("✓ ", "good") : span("✗ ", "bad")]);
}

function quoted(text: string): Block[] {
  if (text.trim() === "") return [];
  return text.trimEnd().split("\n").map((row) =>
    block(row, (width) => quote(row, width - 2).map((it) => [gap(2), ...it]))
  );
}
