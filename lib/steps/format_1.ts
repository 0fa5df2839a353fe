import type { Tally } from "../evidence/runners/tally.ts";
import type { Seal } from "./seal/seal.ts";
import type { Measurement } from "./validate/measurement.ts";

/** The fields in which format 1 of the state held what the kinds of step now own. */
export interface Format1Results {
  head: string;
  seal: Seal | null;
  build: { test: string; open_tests: Tally; family: string | null } | null;
  measurement: {
    commit: string;
    gap_score: number | null;
    sealed_tests: Tally;
    open_tests: Tally;
    failures: { test_name: string; message: string }[];
    problem: string | null;
  } | null;
  hardening: (NonNullable<Measurement["hardening"]> & { start: string }) | null;
}

/** The output of a step of this kind in a format-1 state, and the commit at which it began if that was stored. */
export function format1Output(kind: string, old: Format1Results): { output: unknown; began?: string } {
  const { head, seal, build, hardening } = old;
  if (kind === "seal") return { output: seal };
  if (kind === "build" && build) {
    const { test, open_tests, family } = build;
    return { output: { test, open_tests, source: head, families: [family], depends_on: [] } };
  }
  if (kind === "validate") return { output: measurementOf(old, null) };
  if (kind === "harden" && hardening) return { output: measurementOf(old, hardening), began: hardening.start };
  return { output: null };
}

function measurementOf(
  { measurement, seal, build }: Format1Results,
  hardening: Measurement["hardening"],
): Measurement | null {
  if (!measurement) return null;
  const { commit, gap_score, open_tests, ...gap } = measurement;
  return {
    commit,
    open: build || open_tests.total > 0 ? { command: build?.test ?? "workspace.test", counts: open_tests } : null,
    sealed: seal && gap_score !== null ? { ...gap, gap_score, hash: seal.hash, vacuous: seal.vacuous } : null,
    sealers: seal ? [seal.family] : [],
    builders: build ? [build.family] : [],
    hardening,
  };
}
