import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { redactor } from "../../agents/redactor.ts";
import { agentLabel } from "../../agents/traits.ts";
import { loadConfig, type Overrides } from "../../config/load.ts";
import type { Pipeline } from "../../config/pipeline.ts";
import type { Settings } from "../../config/settings.ts";
import { UsageError } from "../../errors.ts";
import { findRepository, hasUncommittedChanges, startingPoint } from "../../git/repository.ts";
import { runLockFolder, runsFolder, workFolder } from "../../store/home.ts";
import { writePlan } from "../../store/plan.ts";
import { FORMAT_VERSION, type State } from "../../store/state.ts";
import { remove } from "../../system/files.ts";
import { Lock } from "../../system/lock.ts";
import { sanitize } from "../../text/sanitize.ts";
import { usesSandbox } from "../confinement.ts";
import { newPhases } from "../progress.ts";
import { type Listener, Run } from "../run.ts";
import { checkAgents, checkGit } from "./preflight.ts";

/** What a person asks for. */
export interface Request {
  cwd: string;
  goal: string;
  overrides: Overrides;
  skipAll?: boolean;
}

/** The goal as it is stored: text, without control sequences. Throws `UsageError` if nothing is left. */
export function checkGoal(goal: string): string {
  const text = sanitize(goal).trim();
  if (text === "") throw new UsageError('The goal is empty. Say what to do, as in: gatehouse run "add CSV export"');
  return text;
}

/** Stores a new run, and returns it locked and `running`. Bad input leaves nothing behind. */
export function createRun({ cwd, goal: text, overrides, skipAll = false }: Request, listener?: Listener): Run {
  const goal = checkGoal(text);
  const found = findRepository(cwd);
  checkGit();
  const repository = { ...found, ...startingPoint(found) };
  const { pipeline, settings, file } = loadConfig(repository.root, overrides);
  const [agent] = checkAgents(pipeline, settings);
  const state: State = {
    ...newState(runId(goal), repository, pipeline),
    goal,
    skip_all: skipAll,
    agent: agent ? agentLabel(agent) : "",
    sandboxed: usesSandbox(settings),
  };
  const plan = { pipeline, overrides, file, settings: withoutKeys(settings) };

  const lock = Lock.take(runLockFolder(state.run_id));
  if (!lock) throw new Error(`the new run ${state.run_id} is already locked`);
  const run = new Run(state, plan, settings, lock, listener);
  try {
    mkdirSync(state.run_dir, { recursive: true, mode: 0o700 });
    writePlan(state.run_dir, plan);
    run.saveStatus("running", "created");
  } catch (error) {
    for (const folder of [state.run_dir, runLockFolder(state.run_id)]) remove(folder);
    throw error;
  }
  const using = agent
    ? `, with ${state.agent}${settings.detected && agent.name === "default" ? " from PATH" : ""}`
    : "";
  run.notice("info", `Run ${state.run_id}: the ${pipeline.name} pipeline on ${repository.branch}${using}.`);
  if (hasUncommittedChanges(repository)) {
    run.notice("warning", "Your uncommitted changes are not part of the run: it starts from the last commit.");
  }
  return run;
}

/** The goal's first words, and six random digits. */
function runId(goal: string): string {
  const words = goal.slice(0, 200).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ??
    ["run"];
  const slug = words.reduce((start, word) => start.length > 24 ? start : `${start}-${word}`);
  const whole = slug.length > 24 ? slug.slice(0, 25).replace(/-[^-]*$/, "").slice(0, 24) : slug;
  return `${whole}-${crypto.randomUUID().slice(0, 6)}`;
}

function withoutKeys(settings: Settings): Settings {
  const redact = redactor(Object.values(settings.agents));
  const agents = Object.entries(settings.agents).map(([name, agent]) => {
    const env = Object.entries(agent.env).filter(([, value]) => redact(value) === value);
    return [name, { ...agent, env: Object.fromEntries(env) }];
  });
  const text = JSON.stringify({ ...settings, agents: Object.fromEntries(agents) });
  return JSON.parse(text, (_key, value: unknown) => typeof value === "string" ? redact(value) : value) as Settings;
}

function newState(run_id: string, repository: State["repository"], pipeline: Pipeline): State {
  const now = new Date().toISOString();
  const phases = newPhases(pipeline);
  return {
    version: FORMAT_VERSION,
    run_id,
    goal: "",
    mode: pipeline.name,
    status: "running",
    run_dir: join(runsFolder(repository.git_dir), run_id),
    worktree_path: join(workFolder(run_id), run_id),
    current_phase: phases[0].id,
    skip_all: false,
    gap_score: null,
    waiting: null,
    checkpoints: {},
    failure: null,
    created_at: now,
    updated_at: now,
    repository,
    branch: `gatehouse/${run_id}`,
    head: repository.base,
    prepared: false,
    reset_ref: null,
    byproducts: [],
    agent: "",
    sandboxed: false,
    usage: { input_tokens: 0, output_tokens: 0, cost_usd: null, unpriced_turns: 0, turns: 0, retries: 0, repairs: 0 },
    presentations: 0,
    last_seen_tree: null,
    phases,
    seal: null,
    build: null,
    measurement: null,
    hardening: null,
    delivery: { approved: false, onto: repository.base, problems: [], commit: null, landed: false, obstacle: null },
    last_commit: null,
  };
}
