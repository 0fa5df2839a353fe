import * as z from "zod/mini";
import { listSome } from "../text/format.ts";
import { cutAtWord } from "../text/sanitize.ts";

const text = z.string();
const maybeText = z.nullable(text);

/** Where the commit goes: onto a new `branch`, or else into the run's target. Either may be pushed to `remote`. */
const destination = z.object({
  branch: maybeText,
  remote: maybeText,
  /** No commit is made: the person wants none, or the reviewed branch has all of the work already. */
  no_commit: z.optional(z.enum(["unwanted", "nothing-new"])),
});

/** The commit that Approve would make, as the panel shows it. The message has no trailer yet. */
export const plannedCommitSchema = z.extend(destination, { message: text, with_tests: z.boolean() });

/** What `--accept` can allow a push to publish. */
export const RISK_KINDS = ["secret", "unpushed"] as const;

/** Something that a push would publish, and that the person must accept first. */
export const pushRiskSchema = z.object({ kind: z.enum(RISK_KINDS), what: text });

/** What an approval at Delivery asked for. With `when_green` it stands though the target has moved. */
export const approvalSchema = z.extend(plannedCommitSchema, {
  when_green: z.boolean(),
  /** A commit for each task, and one for later fixes. */
  commits: z.optional(z.boolean()),
  /** Where the approved panel flagged secrets. */
  secrets: z.optional(z.array(text)),
  /** The risks that the person accepted for the push to `remote`. */
  accepted: z.optional(z.array(z.enum(RISK_KINDS))),
});

/** How far Delivery has come. */
export const deliverySchema = z.discriminatedUnion("is", [
  /** `obstacle` says why the last approval could not be carried out. */
  z.object({ is: z.literal("unapproved"), obstacle: maybeText, message_refused: z.optional(z.boolean()) }),
  z.object({ is: z.literal("approved") }),
  /**
   * The commit exists, or the last of several that build on `from`. From `landing_since` on, the person's checkout may
   * hold some of it.
   */
  z.object({ is: z.literal("committed"), commit: text, from: z.optional(text), landing_since: maybeText }),
  /** The commit is on its branch; it is null if the run changed nothing. Pushing and cleaning up may remain. */
  z.object({ is: z.literal("landed"), commit: maybeText, pushed: z.optional(z.boolean()) }),
]);

/** A merge of the target's tip, `theirs`, into the run's work, `ours`. */
export const updateSchema = z.object({
  ours: text,
  theirs: text,
  /** What git made of the two, with markers in the files that conflict. */
  tree: text,
  conflicts: z.array(text),
  /** The step or item that is given the conflicts; null if there are none. */
  resolver: maybeText,
});

export type Destination = z.infer<typeof destination>;
export type PlannedCommit = z.infer<typeof plannedCommitSchema>;
export type PushRisk = z.infer<typeof pushRiskSchema>;
export type Approval = z.infer<typeof approvalSchema>;
export type Delivery = z.infer<typeof deliverySchema>;
export type Update = z.infer<typeof updateSchema>;

/** What a person may say with an approval at Delivery. What they leave out is as the panel shows it. */
export interface DeliveryOptions {
  merge?: boolean;
  /** False for `--no-commit`. */
  commit?: boolean;
  branch?: string;
  push?: string;
  message?: string;
  whenGreen?: boolean;
  withTests?: boolean;
  commits?: boolean;
  accept?: PushRisk["kind"][];
}

/** "main", or "agent/fix on origin". */
export function describeDestination({ branch, remote }: Destination, target: string): string {
  return `${branch ?? target}${remote === null ? "" : ` on ${remote}`}`;
}

/** Whether the options say where the work goes, so that nothing is left to the panel. */
export function namesDestination({ merge, commit, branch, push }: DeliveryOptions): boolean {
  return merge === true || commit === false || branch !== undefined || push !== undefined;
}

/** What Approve does when it makes no commit. */
export const WITHOUT_COMMIT = {
  "unwanted": "end the run, and keep its files out of git",
  "nothing-new": "only record the approval",
};

/** What Delivery shows of where the work goes. */
interface Shown {
  commit?: Destination;
  push_risks?: PushRisk[];
}

/** The question to ask before `what` is delivered. It names the push's risks, so a yes accepts them. */
export function deliveryQuestion(what: string, { commit, push_risks = [] }: Shown, target: string): string {
  if (commit?.no_commit && commit.remote === null) return `Approve ${what}, and make no commit?`;
  const { branch = null, remote = null } = commit ?? {};
  const push = remote === null ? "" : `, and push it to ${remote}${push_risks.length > 0 ? " all the same" : ""}`;
  const action = branch === null ? `Merge ${what} into ${target}` : `Commit ${what} to the new branch ${branch}`;
  return [...push_risks.map(describeRisk), `${action}${push}?`].join(" ");
}

/** The wishes of a person who has said yes to `deliveryQuestion`. */
export function acceptingRisks({ push_risks = [] }: Shown, wishes?: DeliveryOptions): DeliveryOptions | undefined {
  if (push_risks.length === 0) return wishes;
  return { ...wishes, accept: [...wishes?.accept ?? [], ...push_risks.map(({ kind }) => kind)] };
}

/** A push's risk, as a sentence. */
export function describeRisk({ what }: PushRisk): string {
  return `The push would publish ${what}.`;
}

/** The first line of a message. */
export function subjectLine(message: string): string {
  return message.split("\n", 1)[0];
}

const LONGEST_SUBJECT = 72;

/** A goal may be a whole specification. A person's own message is never cut. */
export const LONGEST_BODY = 8000;

/** A goal as a commit message. */
export function messageFrom(goal: string): string {
  const subject = cutAtWord(subjectLine(goal).replace(/^#+\s+/, "").replace(/\s+/g, " "), LONGEST_SUBJECT);
  return goal === subject ? subject : `${subject}\n\n${cutAtWord(goal, LONGEST_BODY)}`;
}

/** How a run's work would merge into its branch. It is worked out when it is shown, and never stored. */
export const mergeabilitySchema = z.object({
  /**
   * `current`: the branch has not moved. `clean` and `conflicts`: it has, and that is how the work merges. `moved`: it
   * has, and this git is too old to say more. `gone`: there is no such branch.
   */
  is: z.enum(["current", "clean", "conflicts", "moved", "gone"]),
  tip: z.nullable(z.string()),
  conflicts: z.array(z.string()),
});

export type Mergeability = z.infer<typeof mergeabilitySchema>;

/** What a person should know of the outlook before they approve; null if the branch is where the run knows it. */
export function describeMergeability({ is, conflicts }: Mergeability, branch: string): string | null {
  return {
    current: null,
    clean: `${branch} has moved, and the work merges with it cleanly.`,
    moved: `${branch} has moved.`,
    conflicts: describeConflicts(conflicts, branch),
    gone: `The branch ${branch} is gone.`,
  }[is];
}

/** That the work conflicts with the branch, and what to do. */
export function describeConflicts(paths: string[], branch: string): string {
  return `The work conflicts with ${branch} in ${listSome(paths, 8)}. To have the agent resolve that: gatehouse update`;
}

const ENDS_IN_TRAILERS = /\n(\n[\w-]+: .+)+$/;

/** The line by which a commit is known as the run's. */
export function trailerOf(runId: string): string {
  return `Gatehouse-Run: ${runId}`;
}

/** The whole message. git reads only the last paragraph as trailers, so the run's joins any that are there. */
export function withTrailer(message: string, runId: string): string {
  return `${message}${ENDS_IN_TRAILERS.test(message) ? "\n" : "\n\n"}${trailerOf(runId)}\n`;
}
