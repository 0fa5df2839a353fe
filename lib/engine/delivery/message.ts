// The message of Delivery's commit: where it comes from, and what may not enter the history.

import { basename } from "node:path";
import { UsageError } from "../../errors.ts";
import { maskKeys } from "../../evidence/flags/secrets.ts";
import { LONGEST_BODY, messageFrom } from "../../run/delivery.ts";
import { stepsOf } from "../../run/pipeline.ts";
import { outputsIn } from "../../steps/kinds.ts";
import { listSome } from "../../text/format.ts";
import { cutAtWord } from "../../text/sanitize.ts";
import type { Run } from "../run.ts";
import { newPaths } from "./target.ts";

const OWN_TRAILER = /^[ \t]*Gatehouse-Run:.*\n?/gim;

/** The message of the run's commit, without its trailer: the person's, else the last step's, else the goal. */
export async function commitMessage(run: Run): Promise<string> {
  const { state, worktree } = run;
  if (state.message !== undefined) return state.message;
  const suggested = outputsIn(run).filter(({ node }) => !node.task)
    .flatMap(({ kind, output }) => kind.commitMessage?.(worktree.dir, output) ?? []).at(-1);
  const written = await fitForHistory(run, suggested ?? "");
  if (written !== "") return cutAtWord(written, LONGEST_BODY);
  // A review's goal, if it was given one, is about its whole change. The commit may be only a part of that.
  const { review, base } = state.repository;
  const isWhole = !review || (review.tip === base && stepsOf(run.pipeline).length > 1);
  const summary = isWhole ? state.goal : `Update ${listSome((await newPaths(run)).map((path) => basename(path)), 3)}`;
  return messageFrom(await fitForHistory(run, summary) || state.run_id);
}

/** A message that the person has written, as it will be committed. Throws `UsageError` if nothing is left of it. */
export async function checkMessage(run: Run, written: string): Promise<string> {
  const message = await fitForHistory(run, written);
  if (message === "") throw new UsageError("The commit message is empty.");
  return message;
}

/** `text` with all that looks like a key masked. The scanner is slow to load, and most sentences cannot hold one. */
export async function maskKeysInProse(text: string): Promise<string> {
  return /\S{16}/.test(text) ? await maskKeys(text) : text;
}

/** `text` without keys, control sequences, or a trailer that would pass it off as another run's. */
export async function fitForHistory(run: Run, text: string): Promise<string> {
  return (await maskKeysInProse(run.clean(text))).replace(OWN_TRAILER, "").replace(/\n{3,}/g, "\n\n").trim();
}
