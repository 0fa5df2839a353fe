import { mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { copiedSecrets, redactor, secretsOf } from "../../agents/redactor.ts";
import { agentLabel, type AgentSettings } from "../../agents/settings.ts";
import { loadConfig, type Overrides } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { builderOf } from "../../config/with_plan.ts";
import { UsageError } from "../../errors.ts";
import { upstreamOf } from "../../git/branches.ts";
import { requireGit } from "../../git/git.ts";
import { findRepository, hasIdentity, hasUncommittedChanges, startingPoint } from "../../git/repository.ts";
import { initialState, type State } from "../../run/state.ts";
import { enlist } from "../../store/catalog.ts";
import { givenPlanPath, homeOf, lockFolder } from "../../store/folders.ts";
import { type PlanFile, writePlan } from "../../store/run_files.ts";
import { flushPaths, remove, statOf, writeDurably } from "../../system/files.ts";
import { runsFolder } from "../../system/home.ts";
import { Lock } from "../../system/lock.ts";
import { count } from "../../text/format.ts";
import { sanitize } from "../../text/sanitize.ts";
import { checkAgents } from "../agents.ts";
import { maskKeysInProse } from "../delivery/message.ts";
import { type Listener, Run } from "../run.ts";
import { usesSandbox, withheldNotice } from "../sandbox.ts";
import { followPlan, goalOf, PlanIsDone } from "./given_plan.ts";
import { runToFollow } from "./queue.ts";

/** What a person asks for. */
export interface NewRun {
  cwd: string;
  /** It may be empty if there is a plan. */
  goal: string;
  /** The file that `--plan` names. */
  plan?: string;
  overrides: Overrides;
  /** The branch to start from and deliver to, if not the one that is checked out. */
  base?: string;
  skipAll?: boolean;
  /** The run waits for a place, and for the delivery of the run that `after` names. */
  queue?: { after?: string };
}

/** The goal as it is stored: text, without control sequences. Throws `UsageError` if nothing is left. */
export function checkGoal(goal: string): string {
  const text = sanitize(goal).trim();
  if (text === "") throw new UsageError('The goal is empty. Say what to do, as in: gatehouse run "add CSV export"');
  return text;
}

/** Stores a new run, and returns it locked, and `running` or `queued`. Bad input leaves nothing behind. */
export async function createRun(request: NewRun, listener?: Listener): Promise<Run> {
  const { cwd, overrides, skipAll = false, queue } = request;
  if (request.plan === undefined) checkGoal(request.goal);
  const [found] = await Promise.all([findRepository(cwd), requireGit()]);
  const [start, isDirty, isKnown] = await Promise.all([
    startingPoint(found, request.base),
    hasUncommittedChanges(found),
    hasIdentity(found.root),
  ]);
  const config = loadConfig(found.root, { set: {}, ...overrides });
  const { settings, file } = config;
  const { pipeline, given, copy } = await followPlan({ ...found, ...start }, config, request.plan);
  if (given?.tasks.every(({ done }) => done)) throw new PlanIsDone(given.name);
  const goal = checkGoal(request.goal.trim() || !given ? request.goal : goalOf(given));
  const [agent] = checkAgents(pipeline, settings);
  const run = await storeRun({
    goal,
    repository: { ...found, ...start, merges: [] },
    skip_all: skipAll,
    queue: queue
      ? { after: queue.after === undefined ? null : runToFollow(queue.after, found), admitted: false }
      : null,
    frozen: { pipeline, overrides, file, settings },
    agent,
    begin({ dir }): void {
      if (!copy) return;
      mkdirSync(dirname(givenPlanPath(dir)));
      writeDurably(givenPlanPath(dir), copy);
    },
  }, listener);
  const { state } = run;
  const using = agent
    ? `, with ${state.agent}${settings.detected && agent.name === "default" ? " from PATH" : ""}`
    : "";
  run.log("info", `Run ${state.run_id}: the ${pipeline.name} pipeline on ${start.branch}${using}.`);
  for (const notice of withheldNotice(settings)) run.log("info", notice);
  if (copy) {
    const { path } = builderOf(pipeline)?.tasks ?? {};
    run.log(
      "info",
      `${given?.name} is not committed, so the run has its own copy, ${path}, and no uncommitted file beside it.`,
    );
  }
  await warnIfBehind(run);
  if (isDirty && request.base === undefined) {
    run.log("warning", "Your uncommitted changes are not part of the run: it starts from the last commit.");
  }
  if (!isKnown) run.log("warning", "git does not know who you are. Set user.name and user.email before Delivery.");
  return run;
}

/** What a run is made from, once the request has been checked. */
interface Founding
  extends Pick<State, "goal" | "repository">, Partial<Pick<State, "skip_all" | "queue" | "found_commands">> {
  /** With the settings' keys still in it. */
  frozen: PlanFile;
  agent: AgentSettings | undefined;
  /** Makes the changes that the run is first stored with. */
  begin?(run: Run): void;
}

/** Stores a run, and returns it locked. If that fails, nothing is left behind. */
export async function storeRun({ frozen: plan, agent, begin, ...facts }: Founding, listener?: Listener): Promise<Run> {
  const [{ settings }, { root, git_dir }] = [plan, facts.repository];
  checkPackage(root, settings);
  const redact = redactor([
    ...secretsOf(Object.values(settings.agents)),
    ...copiedSecrets(root, settings.workspace.copy),
  ]);
  const state = initialState({
    skip_all: false,
    ...facts,
    run_id: runId(await maskKeysInProse(redact(facts.goal).slice(0, 1000))),
    created_at: new Date().toISOString(),
    agent: agent ? agentLabel(agent) : "",
    sandboxed: usesSandbox(settings),
  });
  const dir = join(runsFolder(git_dir), state.run_id);
  const frozen = { ...plan, settings: withoutKeys(settings) };

  const lock = Lock.take(lockFolder(dir));
  if (!lock) throw new Error(`the new run ${state.run_id} is already locked`);
  const run = new Run({ dir, stored: { state, updated_at: state.created_at }, frozen, settings, lock, listener });
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    flushPaths(homeOf(dir), [relative(homeOf(dir), dir)]);
    writePlan(dir, frozen);
    if (state.queue) enlist(dir);
    begin?.(run);
    run.save("created");
    run.tellStatus();
  } catch (error) {
    for (const folder of [dir, lockFolder(dir)]) remove(folder);
    throw error;
  }
  return run;
}

function checkPackage(root: string, { workspace: { dir } }: Settings): void {
  if (dir === undefined || statOf(join(root, dir))?.isDirectory()) return;
  throw new UsageError(`workspace.dir: "${dir}" is not a folder of ${root}. Give it from the repository's root.`);
}

/** The goal's first words, and six random digits. */
function runId(goal: string): string {
  const words = goal.slice(0, 200).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ??
    ["run"];
  const slug = words.reduce((start, word) => start.length > 24 ? start : `${start}-${word}`);
  const whole = slug.length > 24 ? slug.slice(0, 25).replace(/-[^-]*$/, "").slice(0, 24) : slug;
  return `${whole}-${crypto.randomUUID().slice(0, 6)}`;
}

/** The settings as they may be stored. */
export function withoutKeys(settings: Settings): Settings {
  const secrets = secretsOf(Object.values(settings.agents));
  const redact = redactor(secrets);
  const agents = Object.entries(settings.agents).map(([name, agent]) => {
    const env = Object.entries(agent.env).filter(([, value]) => !secrets.includes(value) && redact(value) === value);
    return [name, { ...agent, env: Object.fromEntries(env) }];
  });
  const text = JSON.stringify({ ...settings, agents: Object.fromEntries(agents) });
  return JSON.parse(text, (_key, value: unknown) => typeof value === "string" ? redact(value) : value) as Settings;
}

/** Warns if the run starts from a branch that lacks commits which have been fetched for it. */
async function warnIfBehind(run: Run): Promise<void> {
  const { repository } = run.state;
  const upstream = await upstreamOf(repository, repository.branch);
  if (!upstream?.behind) return;
  run.log(
    "warning",
    `${repository.branch} is ${count(upstream.behind, "commit")} behind ${upstream.name}, and the run starts without ` +
      "that work. After you have pulled, gatehouse update brings it in.",
  );
}
