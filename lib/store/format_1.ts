import type { Delivery } from "../run/delivery.ts";
import type { Panel, Waiting } from "../run/panel.ts";
import type { Pipeline } from "../run/pipeline.ts";
import {
  type FailureRecord,
  type Mark,
  type NodeState,
  type Progress,
  type Round,
  UNTOUCHED,
} from "../run/progress.ts";
import { type Beginning, type State, stateSchema } from "../run/state.ts";
import type { RunStatus } from "../run/status.ts";
import { format1Output, type Format1Results } from "../steps/format_1.ts";
import { kindOf } from "../steps/kinds.ts";
import { planOf } from "../steps/plan.ts";
import { parsed } from "./parsing.ts";
import { statusOf } from "./projection.ts";

/** The progress of a step, or of one item. */
interface OldTask extends Pick<NodeState, "first" | "written"> {
  status: "pending" | "running" | "done" | "failed";
  feedback: string | null;
  session: Omit<NonNullable<NodeState["session"]>, "checkout"> | null;
  round: (Omit<Round, "steering" | "steering_heard"> & { request: string | null }) | null;
}

interface OldStep extends OldTask, Pick<NodeState, "turns" | "elapsed_ms" | "running_since"> {
  id: string;
  kind: string;
  items: (OldTask & { path: string })[] | null;
  marks: string[];
}

interface OldPhase {
  id: string;
  name: string;
  checkpoint: number | null;
  passed: boolean;
  start: string | null;
  steps: OldStep[];
}

type Unchanged = Pick<State, "prepared" | "checkpoints" | "presentations" | "last_seen_tree" | "usage">;

/** `state.json` as format 1 has it. */
export interface Format1 extends Beginning, Unchanged, Format1Results {
  mode: string;
  status: State["status"]["is"];
  waiting: (Omit<Waiting, "panel"> & { panel: Omit<Panel, "flags" | "gates"> }) | null;
  failure: FailureRecord | null;
  updated_at: string;
  reset_ref: string | null;
  byproducts: string[];
  phases: OldPhase[];
  delivery: {
    approved: boolean;
    onto: string;
    problems: string[];
    commit: string | null;
    landed: boolean;
    obstacle: string | null;
  };
  last_commit: string | null;
}

const MARKS = new Map<string, Mark>([
  ...(["salvaged", "retry", "repair", "autofixed", "unconfirmed"] as const).map((mark) => [mark, mark] as const),
  ["passed untouched", "warned"],
]);

/** The state of a format-1 run. The caller checks it against the schema, which also drops the fields that have gone. */
export function migrateFormat1(old: Format1): State {
  const { onto, problems } = old.delivery;
  return {
    ...old,
    status: standingOf(old),
    unvalidated_since: null,
    reset: old.reset_ref?.replace(/^.*\/|-\d+$/g, "") ?? null,
    nodes: Object.fromEntries(old.phases.flatMap((phase) => nodesOf(phase, old))),
    lanes: {},
    refused_hosts: [],
    passed: old.phases.filter(({ passed }) => passed).map(({ id }) => id),
    merged: onto === old.repository.base ? null : { onto, commit: old.measurement?.commit ?? old.head, problems },
    hooked: null,
    queue: null,
    delivery: deliveryOf(old),
  };
}

/** The status of a run that is stored in format 1. */
export function statusOfFormat1(dir: string, old: Format1): RunStatus {
  const [pipeline, state] = [outlineOf(old), parsed(stateSchema, migrateFormat1(old))];
  return statusOf({ dir, pipeline, plan: planOf(pipeline, { parallel: 1, rework: 0 }), state }, old.updated_at);
}

/** As much of the pipeline as its state tells. That is enough to show a run, and a discarded one has no plan. */
function outlineOf({ mode, phases }: Format1): Pipeline {
  const plain = {
    agent: null,
    agents: [],
    recheck: false,
    prompt: "",
    run: null,
    inputs: [],
    metrics: [],
    autofix: false,
    on_fail: null,
  };
  const inOrder = { parallel: false, when: null };
  return {
    name: mode,
    params: {},
    phases: phases.slice(0, -1).map(({ id, name, checkpoint, steps }) => ({
      id,
      name,
      checkpoint: checkpoint !== null,
      gates: [],
      ...inOrder,
      steps: steps.map(({ id, kind, items }) => (
        { id, kind, for_each: items && "**", contract: { artifacts: [], checks: [] }, ...plain, ...inOrder }
      )),
    })),
  };
}

function standingOf({ status, waiting, failure, last_commit, head }: Format1): State["status"] {
  if (status === "waiting" && waiting) {
    return { is: status, waiting: { ...waiting, panel: { ...waiting.panel, flags: [], gates: [] } } };
  }
  if (status === "failed" && failure) return { is: status, failure };
  if (status === "aborted" || status === "rejected") return { is: status, last_commit: last_commit ?? head };
  return { is: status === "running" || status === "delivered" ? status : "interrupted" };
}

function deliveryOf({ delivery: { landed, commit, approved, obstacle } }: Format1): Delivery {
  if (landed) return { is: "landed", commit };
  if (commit !== null) return { is: "committed", commit, landing_since: null };
  return approved ? { is: "approved" } : { is: "unapproved", obstacle };
}

function nodesOf({ id, start, steps }: OldPhase, old: Format1): [string, NodeState][] {
  const from = start ?? old.head;
  const progress: Progress = start === null
    ? { is: "pending" }
    : steps.every(({ status }) => status === "done")
    ? { is: "done", from, to: old.head, output: null, objection: null }
    : { is: "running", from, round: null };
  const elapsed_ms = steps.reduce((sum, step) => sum + step.elapsed_ms, 0);
  return [
    [`/${id}`, { ...UNTOUCHED, progress, began: start, elapsed_ms }],
    ...steps.flatMap((step) => stepNodesOf(step, from, old)),
  ];
}

/** Format 1 kept the marks of all a step's items together, so they go to its first. */
function stepNodesOf(step: OldStep, from: string, old: Format1): [string, NodeState][] {
  const { id, items, turns, elapsed_ms, running_since } = step;
  const marks = step.marks.flatMap((mark) => MARKS.get(mark) ?? []);
  // A step with items is only ever failed through one of them.
  const status = items && step.status === "failed" ? "running" : step.status;
  const own = { ...taskOf({ ...step, status }, step, from, old), turns, elapsed_ms, running_since };
  if (!items) return [[id, { ...own, marks }]];
  const feedback = items.find((item) => item.feedback !== null)?.feedback;
  const request = feedback ? { reason: "modify" as const, text: feedback, follows: null } : null;
  return [
    [id, { ...own, request, began: from, items: items.map(({ path }) => path) }],
    ...items.map((item, index): [string, NodeState] => [
      `${id}:${item.path}`,
      { ...taskOf(item, step, from, old), marks: index === 0 ? marks : [] },
    ]),
  ];
}

function taskOf(task: OldTask, step: OldStep, from: string, old: Format1): NodeState {
  const { status, first, written, session } = task;
  const round = task.round && { ...task.round, steering: [], steering_heard: 0 };
  const { output, began = from } = format1Output(step.kind, old);
  const answered = status === "done" && step.marks.some((mark) => mark === "revised" || mark === "unchanged");
  const text = round?.request ?? task.feedback ?? (answered ? "" : null);
  const failure = old.failure ?? { step: step.id, message: "It failed.", findings: [], last_words: "" };
  const progress: Record<OldTask["status"], Progress> = {
    pending: { is: "pending" },
    running: { is: "running", from, round },
    done: { is: "done", from, to: old.head, output, objection: null },
    failed: { is: "failed", from, round, failure },
  };
  return {
    ...UNTOUCHED,
    progress: progress[status],
    began: status === "pending" && first === null ? null : began,
    request: text === null ? null : { reason: round?.reason ?? "modify", text, follows: null },
    revised: answered ? step.marks.includes("revised") : null,
    previous: status !== "done" && first !== null ? output : null,
    session: session && { ...session, checkout: kindOf(step).ownCheckout ? step.id : old.run_id },
    first,
    written,
  };
}
