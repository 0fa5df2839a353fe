import { UsageError } from "../../errors.ts";
import { maskKeys } from "../../evidence/flags/secrets.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import { cutAtWord } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";

const LONGEST_SUBJECT = 72;
/** A goal may be a whole specification. A person's own message is never cut. */
const LONGEST_BODY = 8000;
const OWN_TRAILER = /^[ \t]*Gatehouse-Run:.*\n?/gim;
const ENDS_IN_TRAILERS = /\n(\n[\w-]+: .+)+$/;

/** The message of the run's commit, without its trailer: the person's, else the last step's, else the goal. */
export async function commitMessage(run: Run): Promise<string> {
  const { pipeline, plan, state, worktree } = run;
  if (state.message !== undefined) return state.message;
  const suggested = outputsIn(pipeline, state, plan.phases)
    .flatMap(({ step }) => kindOf(step).commitMessage?.(worktree.dir) ?? []).at(-1);
  const written = await fitForHistory(run, suggested ?? "");
  if (written !== "") return cutAtWord(written, LONGEST_BODY);
  const goal = await fitForHistory(run, state.goal) || state.run_id;
  const subject = cutAtWord(subjectOf(goal).replace(/^#+\s+/, "").replace(/\s+/g, " "), LONGEST_SUBJECT);
  return goal === subject ? subject : `${subject}\n\n${cutAtWord(goal, LONGEST_BODY)}`;
}

/** A message that the person has written, as it will be committed. Throws `UsageError` if nothing is left of it. */
export async function checkMessage(run: Run, written: string): Promise<string> {
  const message = await fitForHistory(run, written);
  if (message === "") throw new UsageError("The commit message is empty.");
  return message;
}

/** The first line of a message. */
export function subjectOf(message: string): string {
  return message.split("\n", 1)[0];
}

/** The line by which a commit is known as the run's. */
export function trailerOf(runId: string): string {
  return `Gatehouse-Run: ${runId}`;
}

/** The whole message. git reads only the last paragraph as trailers, so the run's joins any that are there. */
export function withTrailer(message: string, runId: string): string {
  return `${message}${ENDS_IN_TRAILERS.test(message) ? "\n" : "\n\n"}${trailerOf(runId)}\n`;
}

/** `text` with all that looks like a key masked. The scanner is slow to load, and most sentences cannot hold one. */
export async function maskKeysInProse(text: string): Promise<string> {
  return /\S{16}/.test(text) ? await maskKeys(text) : text;
}

/** `text` without keys, control sequences, or a trailer that would pass it off as another run's. */
async function fitForHistory(run: Run, text: string): Promise<string> {
  return (await maskKeysInProse(run.clean(text))).replace(OWN_TRAILER, "").replace(/\n{3,}/g, "\n\n").trim();
}
