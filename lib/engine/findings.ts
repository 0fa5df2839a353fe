import type { Finding } from "../contracts/contract.ts";
import { describeError } from "../errors.ts";
import { Failure } from "../run/failure.ts";
import type { FailureRecord } from "../run/progress.ts";
import type { Run } from "./run.ts";

/** How many findings are stored and told. */
export const LISTED_FINDINGS = 50;

/** The first findings, as they may be stored. Of a secret one, that is only its first line. */
export function fitToShow(run: Run, findings: Finding[], secret: boolean = false): Finding[] {
  return findings.slice(0, LISTED_FINDINGS).map((finding) => ({
    ...finding,
    message: run.clean(secret ? finding.message.split("\n")[0] : finding.message),
  }));
}

/** Anything thrown, as the reason why the run or one of its steps cannot go on. */
export function failureOf(run: Run, error: unknown, step: string | null): FailureRecord {
  const { findings = [], lastWords = "" } = error instanceof Failure ? error : {};
  return { step, message: run.clean(describeError(error)), findings: fitToShow(run, findings), last_words: lastWords };
}
