import type { Reason } from "../../agents/turn.ts";
import type { Step } from "../../config/pipeline.ts";
import { fill, itemValues, shellTemplate } from "../../config/template.ts";
import type { Finding } from "../../contracts/contract.ts";
import { describeContract, describeFindings } from "../../contracts/describe.ts";
import { describeSuite } from "../../seal/suite.ts";
import type { Round } from "../../store/state.ts";
import type { Site } from "./site.ts";

/** What a step's first prompt is made from, besides the step. */
export interface Materials {
  goal: string;
  item: string | null;
  inputs: { path: string; text: string }[];
  /** What the sealed tests call, if there are any. */
  sealedInterface?: string;
  /** The command of the open tests, if it is settled. */
  test?: string;
}

const UNATTENDED = "Nobody is there to answer a question: decide for yourself, and note the decision in your work.";
const LISTED_FILES = 50;

/** A step's whole task: its prompt, its inputs, and the contract that will be checked. */
export function briefFor(spec: Step, { goal, item, inputs, sealedInterface, test }: Materials): string {
  const builds = spec.kind === "build" || spec.kind === "harden";
  // An agent has the same variables as the checks, so it can run them as they are shown.
  const checks = spec.contract.checks.map(shellTemplate);
  return paragraphs(
    fill(spec.prompt, { goal, ...(item === null ? {} : itemValues(item)) }),
    ...inputs.map(({ path, text }) => `## Input: ${path}\n\n${fenced(text)}`),
    builds && sealedInterface && `## The interface that the acceptance tests call\n\n${fenced(sealedInterface)}`,
    spec.kind === "seal" ? describeSuite() : describeContract({ ...spec.contract, checks }),
    builds && describeTests(spec, test),
    UNATTENDED,
  );
}

/** The prompt of one turn. A session that has heard the task is told only what is new. */
export function turnPrompt(
  site: Site,
  round: Round,
  turn: { reason: Reason; inSession: boolean; repeated: boolean; findings: Finding[] },
): string {
  const { reason, inSession, repeated, findings } = turn;
  const mend = findings.length > 0 &&
    `## Findings\n\nA program checked your files. Fix exactly these, and keep the rest as it is:\n\n${
      describeFindings(findings)
    }`;
  const request = round.request !== null &&
    (round.reason === "harden" ? round.request : feedbackSection(round.request));
  if (inSession && reason === "repair") return paragraphs(mend, !site.produced(round) && UNATTENDED);
  if (inSession && reason !== "retry" && round.reason !== "start") return paragraphs(request, mend);

  const files = reason === "start" && !repeated ? [] : site.onDisk();
  return paragraphs(
    reason === "retry" &&
      "Your last turn was cut off before its work reached the disk. Write the files now, in small pieces. The task again:",
    site.brief(),
    files.length > 0 && `## Already on disk\n\nRead these first, and go on from them:\n\n${listFiles(files)}`,
    request,
    mend,
  );
}

/** `text` in a code fence that nothing in it can close. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** The parts that are there, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.flatMap((part) => part ? [part.trim()] : []).join("\n\n") + "\n";
}

function feedbackSection(feedback: string): string {
  return "## Feedback\n\nA person reviewed the work. Change your files on disk as far as this concerns them, and keep " +
    `to the same contract:\n\n${feedback}`;
}

function describeTests({ kind }: Step, test: string | undefined): string {
  // Hardening may end in a dispute, with no change to the code.
  const start = kind === "build" ? "You must change the code, and the" : "The";
  return test === undefined
    ? `${start} \`test\` command that you give in the frontmatter must exit 0. It is run from the repository's root, ` +
      "and must run all the tests, old and new."
    : `${start} tests must pass: \`${test}\``;
}

function listFiles(files: string[]): string {
  const more = files.length > LISTED_FILES ? [`and ${files.length - LISTED_FILES} more`] : [];
  return [...files.slice(0, LISTED_FILES), ...more].map((path) => `- ${path}`).join("\n");
}
