import type { Usage } from "../agents/turn.ts";
import type { CheckResult, Report } from "../evidence/report.ts";
import type { Asked } from "./brief.ts";
import type { Approval, Delivery, Update } from "./delivery.ts";
import type { Choice, Panel, Waiting } from "./panel.ts";
import type { RetryState, TurnMove } from "./policy.ts";
import type { FailureRecord, ListedTask, Mark, Ranking, Request, Session, Snapshot } from "./progress.ts";
import type { State } from "./state.ts";
import type { Node, PlannedPhase, StepNode } from "./tree.ts";

/** What happens to a phase, a step or an item. */
export type NodeTransition =
  /** `items` are those of a `for_each` step. */
  | { type: "started"; node: Node; items?: string[] }
  | { type: "skipped" | "closed"; node: Node }
  /** A step's plan has been read. If it `reopens`, a finished step goes on to the tasks that are new. */
  | { type: "listed"; node: StepNode; tasks: (ListedTask & { done: boolean })[]; reopens?: boolean }
  /**
   * `to` is null if it works apart from the run's files. `revised` says whether the work differs from before its
   * request. `undone` leaves other work in its checkout.
   */
  | {
    type: "step";
    node: StepNode;
    to: string | null;
    output: unknown;
    results: CheckResult[];
    change_request: Request | null;
    revised: boolean;
    undone: boolean;
  }
  | { type: "failed"; node: Node; failure: FailureRecord }
  /** A contest has been judged. */
  | { type: "ranked"; node: StepNode; ranking: Ranking }
  /** A lane was merged into its parent's, as `commit`; or could not be, and runs again. */
  | { type: "joined"; node: StepNode; commit: string }
  | { type: "conflicted" | "rework"; node: StepNode }
  /** The unfinished work of a lane is in this commit, and not in a checkout; with null, it is in a checkout again. */
  | { type: "saved"; node: StepNode; commit: string | null };

/** What happens within a round. `speaker` is the id of the node whose session takes the turns. */
export type RoundTransition =
  | { type: "round"; node: StepNode; snapshot: Snapshot }
  /** A turn has been decided on. It begins at once, or when a rate limit has been waited out. */
  | { type: "move"; node: StepNode; move: TurnMove; fallback: string | null; wait_until: string | null }
  | { type: "turn"; node: StepNode; agent: string; family?: string | null }
  | { type: "session"; speaker: string; session: Session | null }
  | { type: "usage"; node: StepNode; speaker: string; spent: Usage }
  /** `question` is the one that the text answers, if it is an answer. */
  | { type: "steered"; node: StepNode; text: string; question?: number }
  /** They are a `draft` while the turn goes on. */
  | { type: "asked"; node: StepNode; questions: Asked[]; draft: boolean }
  | { type: "wrote"; node: StepNode; path: string }
  /** A turn, or a command, has ended. */
  | { type: "ending"; node: StepNode; retry: Partial<RetryState>; unpriced?: boolean; last_words?: string }
  | { type: "concerns"; node: StepNode; concerns: string[] }
  | { type: "marked"; node: StepNode; mark: Mark };

/** What happens to the run as a whole. */
export type RunTransition =
  | { type: "prepared"; head: string }
  /** The worktree must be set up again; or it has been made to match the head. */
  | { type: "unprepared" | "reset" }
  /** Something ran outside the sandbox. */
  | { type: "unconfined" }
  /** The sandbox refused a connection to this host for the first time. */
  | { type: "refused"; host: string }
  /** The run starts from a later commit of the target branch; or, if `stacked`, from an earlier run's branch. */
  | { type: "rebased"; base: string; stacked?: boolean }
  /** The head moves outside any step. `validated` says whether the person's edits in it have been; unset leaves that. */
  | { type: "accepted"; head: string; validated?: boolean; merge?: State["repository"]["merges"][number] }
  /** The run's whole change has been verified. Without findings, it `isAccepted` as what the person is shown. */
  | { type: "verified"; report: Report; isAccepted: boolean }
  | { type: "passed"; phase: PlannedPhase }
  | { type: "presented"; waiting: Waiting }
  /** `panel` is the one to keep, where the approval has changed what the one that was shown says of the commit. */
  | { type: "decision"; choice: Exclude<Choice, "modify" | "abort" | "reject">; phase: PlannedPhase; panel?: Panel }
  /** `parts` has what each target is told, and `brief` what all are, where that is not the whole feedback. */
  | {
    type: "decision";
    choice: "modify";
    feedback: string;
    targets: StepNode[];
    parts?: Record<string, string>;
    brief?: string;
  }
  | { type: "answered"; question: number; text: string }
  /** The finished steps that relied on an assumption are given the answer that overrules it. */
  | { type: "overruled" }
  | { type: "decision"; choice: "abort" | "reject"; last_commit: string }
  /** The person takes another attempt of a contest. */
  | { type: "picked"; node: StepNode }
  /** The run goes back to the start of `phase`, and to the files of `head`. */
  | { type: "rewound"; phase: PlannedPhase; head: string }
  /** The run goes on; or it has been given a place, and leaves the queue. */
  | { type: "resumed" | "admitted" }
  /** The run has come from another machine. `retargeted` says that it now delivers to a branch of another name. */
  | { type: "imported"; retargeted: boolean }
  /** The run stops: it was told to, it failed, or it is delivered. */
  | { type: "rested"; status: State["status"] }
  | { type: "merged"; merged: State["merged"] }
  /** The person's hooks left `tree` at Delivery, and `head` has their changes. */
  | { type: "hooked"; head: string; tree: string }
  /** `head` merges the target branch in. Its conflicts go to `step` as the request `text`. */
  | {
    type: "updated";
    head: string;
    update: Update;
    resolution: { step: StepNode; text: string } | null;
  }
  | { type: "found"; commands: State["found_commands"] }
  /** A review takes over the brief of the run that made its branch. */
  | { type: "inherited"; from: Pick<State, "questions" | "directions"> }
  | { type: "reworded"; message: string }
  | { type: "ordered"; order: Approval }
  | { type: "delivery"; delivery: Delivery };

/** Everything that can change a run's state. */
export type Transition = NodeTransition | RoundTransition | RunTransition;
