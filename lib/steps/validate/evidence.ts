import { applying, type Claim, type Detail, type Evidence } from "../../evidence/evidence.ts";
import { count, listSome } from "../../text/format.ts";
import { oneLine } from "../../text/sanitize.ts";
import { gapLevel, MINOR_GAP } from "../seal/gap.ts";
import { describeTrial, trialEntries, VACUOUS } from "../seal/seal.ts";
import { openTestsClaim } from "../shared/open_tests.ts";
import { describeCycle, weakIndependence } from "./gap_report.ts";
import type { Hardening, Measurement } from "./measurement.ts";
import { describeSuites } from "./suites.ts";

const LISTED = 8;
const WEAK = "Independence is weak: the sealer and the builder are not known to be different model families.";

/** What a measurement shows of the sealed tests, the open tests and hardening. */
export function measurementEvidence(measurement: Measurement): Evidence {
  const { commit, open, sealed, hardening } = measurement;
  const measured = { source: commit, ifChanged: "files changed after the tests ran" };
  return {
    ...sealed && { "sealed tests": { ...sealedClaim(measurement, sealed), measured } },
    ...open && { "open tests": openTestsClaim(open.command, open.counts, measured) },
    ...sealed && hardening && { "hardening": hardeningClaim(hardening, sealed.gap_score) },
  };
}

function sealedClaim(measurement: Measurement, sealed: NonNullable<Measurement["sealed"]>): Claim {
  const { gap_score, sealed_tests, failures, problem, vacuous, failed_before } = sealed;
  const { passed, total } = sealed_tests;
  const { flaky = [] } = measurement;
  const failing = failures.map(({ test_name }) => test_name);
  const gap = `gap score ${gap_score}%`;
  const is = gap_score === 0 ? "good" : "bad";
  return {
    figures: applying([
      `sealed ${passed} of ${total}${describeTrial(failed_before, "failed before")}`,
      gap_score > 0 && `${gap} (${gapLevel(gap_score)})`,
    ]),
    flags: flaky.map((what) => ({
      kind: "flaky",
      path: "",
      message: `${what} both passed and failed on the same code`,
    })),
    failing: applying([
      problem && "the sealed tests do not run",
      ...failing.map((name) => `sealed test ${name} fails`),
    ]),
    rows: { "Suites": describeSuites(sealed).join(", ") },
    metrics: { gap_score },
    low: applying([vacuous && VACUOUS, problem ? "the sealed tests did not run" : gap_score > MINOR_GAP && gap]),
    medium: applying([gap_score > 0 && gap_score <= MINOR_GAP && gap]),
    notes: applying([
      problem
        ? `No sealed test${sealed.suites ? " of that suite" : ""} counts as passed: ${problem}.`
        : failing.length > 0 &&
          `Sealed tests that ${measurement.hardening ? "still " : ""}fail: ${listSome(failing, LISTED)}.`,
      // Several sealers suggest an independence that one model cannot give.
      sealed.suites && weakIndependence(measurement) !== null && WEAK,
    ]),
    details: [
      {
        title: "Tests",
        entries: [
          { text: `Sealed tests: ${passed} of ${total} passed`, is },
          ...trialEntries(total, failed_before),
          { text: `Gap score: ${gap_score}%`, is },
          { text: problem ?? "", is: "quote" },
        ],
      },
      { title: "Seal", entries: [{ text: weakIndependence(measurement) === null ? "" : WEAK, is: "plain" }] },
      {
        title: "Failing sealed tests",
        entries: failures.flatMap(({ test_name, message }): Detail["entries"] => [
          { text: test_name, is: "bad" },
          { text: message, is: "quote" },
        ]),
      },
    ],
  };
}

function hardeningClaim({ initial_gap, cycles, dispute }: Hardening, gap: number): Claim {
  const undone = cycles.filter(({ worse }) => worse).length;
  const story = cycles.map((cycle, index) => `Hardening cycle ${index + 1}: ${describeCycle(cycle)}`);
  return {
    rows: cycles.length === 0
      ? {}
      : { "Hardening": `gap ${initial_gap}% before, ${gap}% after ${count(cycles.length, "cycle")}` },
    low: applying([dispute && "a sealed test is disputed"]),
    medium: applying([undone > 0 && `${count(undone, "hardening cycle")} undone`]),
    high: cycles.length > 0 ? "hardening closed the gap" : undefined,
    notes: applying([
      ...story.filter((_, index) => cycles[index].worse),
      dispute &&
      `The builder disputes ${listSome(dispute.tests, LISTED)}: "${oneLine(dispute.text, 400)}" ` +
        "If it is right, send the sealer your feedback with Modify (--step seal).",
    ]),
    details: [
      {
        title: "Hardening",
        entries: [`Before: gap score ${initial_gap}%`, ...story].map((text) => ({ text, is: "plain" })),
      },
      { title: "The builder's dispute", entries: [{ text: dispute?.text ?? "", is: "quote" }] },
    ],
    exhibits: dispute !== null,
  };
}
