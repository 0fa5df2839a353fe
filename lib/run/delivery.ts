import * as z from "zod/mini";

const text = z.string();
const maybeText = z.nullable(text);

/** Where the commit goes: onto a new `branch`, which may be pushed to `remote`, or with neither into the run's target. */
const destination = z.object({ branch: maybeText, remote: maybeText });

/** The commit that Approve would make, as the panel shows it. The message has no trailer yet. */
export const proposalSchema = z.extend(destination, { message: text, with_tests: z.boolean() });

/** What `--accept` can allow a push to publish. */
export const RISK_KINDS = ["secret", "unpushed"] as const;

/** Something that a push would publish, and that the person must accept first. */
export const pushRiskSchema = z.object({ kind: z.enum(RISK_KINDS), what: text });

/** What an approval at Delivery asked for. With `when_green` it stands though the target has moved. */
export const orderSchema = z.extend(proposalSchema, {
  when_green: z.boolean(),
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
  /** The squashed commit exists. From `landing_since` on, the person's checkout may hold some of it. */
  z.object({ is: z.literal("committed"), commit: text, landing_since: maybeText }),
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
export type Proposal = z.infer<typeof proposalSchema>;
export type PushRisk = z.infer<typeof pushRiskSchema>;
export type Order = z.infer<typeof orderSchema>;
export type Delivery = z.infer<typeof deliverySchema>;
export type Update = z.infer<typeof updateSchema>;

/** What a person may say with an approval at Delivery. What they leave out is as the panel shows it. */
export interface DeliveryWishes {
  merge?: boolean;
  branch?: string;
  push?: string;
  message?: string;
  whenGreen?: boolean;
  withTests?: boolean;
  accept?: PushRisk["kind"][];
}

/** "main", or "agent/fix on origin". */
export function describeDestination({ branch, remote }: Destination, target: string): string {
  return branch === null ? target : remote === null ? branch : `${branch} on ${remote}`;
}

/** What Delivery shows of where the work goes. */
interface Shown {
  commit?: Destination;
  push_risks?: PushRisk[];
}

/** The question to ask before `what` is delivered. It names the push's risks, so a yes accepts them. */
export function deliveryQuestion(what: string, { commit, push_risks = [] }: Shown, target: string): string {
  if (!commit?.branch) return `Merge ${what} into ${target}?`;
  const { branch, remote } = commit;
  const push = remote === null ? "" : `, and push it to ${remote}${push_risks.length > 0 ? " all the same" : ""}`;
  return [...push_risks.map(describeRisk), `Commit ${what} to the new branch ${branch}${push}?`].join(" ");
}

/** The wishes of a person who has said yes to `deliveryQuestion`. */
export function acceptingRisks({ push_risks = [] }: Shown, wishes?: DeliveryWishes): DeliveryWishes | undefined {
  if (push_risks.length === 0) return wishes;
  return { ...wishes, accept: [...wishes?.accept ?? [], ...push_risks.map(({ kind }) => kind)] };
}

/** A push's risk, as a sentence. */
export function describeRisk({ what }: PushRisk): string {
  return `The push would publish ${what}.`;
}
