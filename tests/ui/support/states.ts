import { statusSchema } from "../../../lib/run/status.ts";

export const PLAIN = { colour: false, ascii: false, width: 80 };

const IDLE = { elapsed_ms: 0, running_since: null };

export function step(id, fields = {}) {
  const usage = { input_tokens: 0, output_tokens: 0, cost_usd: null };
  const plain = { turns: 0, usage, marks: [], items: null, rework: null, waits: [], feedback: "usual" };
  return { id, status: "pending", ...IDLE, ...plain, ...fields };
}

function phase(id, name, checkpoint, steps, status = "pending") {
  const { elapsed_ms, running_since } = steps[0] ?? IDLE;
  return { id, name, checkpoint, status, elapsed_ms, running_since, steps };
}

/** A run of the Full pipeline, at work on its second phase. */
export function running(fields = {}) {
  const now = Date.now();
  const since = { status: "running", turns: 1, running_since: new Date(now - 31_000).toISOString() };
  return statusSchema.parse({
    version: 3,
    run_id: "rate-limiter-4f2a",
    goal: "Add a rate limiter to the public API",
    mode: "full",
    status: "running",
    run_dir: "/state/runs/rate-limiter-4f2a",
    worktree_path: "/state/worktrees/rate-limiter-4f2a",
    current_phase: "design",
    skip_all: false,
    gap_score: null,
    queue: null,
    waiting: null,
    checkpoints: {},
    failure: null,
    created_at: new Date(now - 165_000).toISOString(),
    updated_at: new Date(now).toISOString(),
    elapsed_ms: 134_000,
    running_since: since.running_since,
    repository: { root: "/repo", git_dir: "/repo/.git", branch: "main", base: "a".repeat(40), merges: [] },
    lanes: [],
    branch: "gatehouse/rate-limiter-4f2a",
    head: "b".repeat(40),
    agent: "opencode local/qwen3",
    sandboxed: true,
    usage: {
      input_tokens: 11000,
      output_tokens: 1300,
      cost_usd: 0.12,
      unpriced_turns: 0,
      turns: 3,
      retries: 0,
      repairs: 1,
    },
    phases: [
      phase(
        "prd",
        "PRD",
        1,
        [step("prd", { status: "done", turns: 2, elapsed_ms: 134_000, marks: ["repair"] })],
        "done",
      ),
      phase(
        "design",
        "Architecture + Seal",
        2,
        [step("arch", since), step("seal", { ...since, feedback: "named" })],
        "running",
      ),
      phase("build", "Build", 3, [step("build")]),
      phase("validate", "Validate", 4, [step("validate", { feedback: null })]),
      phase("harden", "Hardening", null, [step("harden", { feedback: null })]),
      phase("delivery", "Delivery", 5, []),
    ],
    delivery: { commit: null, branch: null, remote: null, obstacle: null, message_refused: false, checked_on: null },
    details: [],
    remarks: [],
    questions: [],
    candidates: [],
    has_exhibits: false,
    diff_from: { phase: "a".repeat(40), since: null },
    last_commit: null,
    ...fields,
  });
}

/** The run when every step before `phaseId` is done, and that phase's steps have `status`. */
function reached(phaseId, status, fields) {
  const state = running({ running_since: null, current_phase: phaseId, ...fields });
  const index = state.phases.findIndex(({ id }) => id === phaseId);
  state.phases.forEach((phase, at) => {
    phase.status = at < index ? "done" : at === index ? "running" : "pending";
    phase.elapsed_ms = at <= index ? phase.elapsed_ms || 31_000 : 0;
    phase.running_since = null;
    for (const step of phase.steps) {
      step.status = at < index ? "done" : at === index ? status : "pending";
      step.elapsed_ms = at <= index ? step.elapsed_ms || 31_000 : 0;
      step.running_since = null;
    }
  });
  return state;
}

/** The run at its first checkpoint, or at Delivery. */
export function waiting({ delivery = false, presentation = 1, panel = {}, ...fields } = {}) {
  return reached(delivery ? "delivery" : "prd", "done", {
    status: "waiting",
    waiting: {
      checkpoint: delivery ? 5 : 1,
      delivery,
      choices: delivery ? ["approve", "modify", "reject"] : ["approve", "modify", "skip", "abort"],
      presentation,
      presented_at: new Date().toISOString(),
      tree: "c".repeat(40),
      panel: {
        title: delivery ? "Delivery" : "PRD Complete",
        artifacts: [".gatehouse/PRD.md"],
        rows: [{ label: "Key metrics", value: "6 user stories, 14 acceptance criteria" }],
        confidence: { level: "medium", reasons: ["cut off", "salvaged", "1 repair"] },
        duration_ms: 134_000,
        flags: [],
        gates: [],
        notes: [],
        findings: [],
        ...panel,
      },
    },
    ...fields,
  });
}

export const FINDING = {
  path: ".gatehouse/PRD.md",
  line: 3,
  rule: "heading-level",
  message: 'found "## Scope", expected "# Scope"',
};

export function failed(failure = {}) {
  return reached("prd", "failed", {
    status: "failed",
    failure: {
      step: "prd",
      message: "1 finding is left after 2 repairs.",
      findings: [FINDING],
      last_words: "I believe the headings are right now.",
      ...failure,
    },
  });
}

export function event(type, fields = {}) {
  return { at: new Date().toISOString(), type, ...fields };
}

/** A turn that is cut off with wrong headings, up to the start of its repair. */
export function cutoffAndRepair(step = "prd") {
  const turn = { step, agent: "opencode local/qwen3" };
  return [
    event("turn", { ...turn, turn: 1, reason: "start", attempt: 0, of: 0 }),
    event("text", { step, text: "I will read the router first." }),
    event("tool", { step, name: "read", detail: "src/router.ts" }),
    event("file", { step, path: ".gatehouse/PRD.md" }),
    event("ending", { step, ending: "cutoff", detail: "length", produced: true }),
    event("validation", {
      step,
      artifacts: 3,
      fresh: 3,
      total: 2,
      findings: [FINDING, { ...FINDING, line: 9, message: 'found "## Goal", expected "# Goal"' }],
      checklist: [
        { label: ".gatehouse/PRD.md", type: "artifact", ok: false },
        { label: "make lint", type: "check", ok: true },
      ],
    }),
    event("turn", { ...turn, turn: 2, reason: "repair", attempt: 1, of: 2 }),
  ];
}
