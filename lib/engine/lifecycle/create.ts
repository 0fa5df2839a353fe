import { mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { copiedSecrets, redactor, secretsOf } from "../../agents/redactor.ts";
import { agentLabel } from "../../agents/settings.ts";
import { loadConfig, type Overrides } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { UsageError } from "../../errors.ts";
import { requireGit } from "../../git/git.ts";
import { findRepository, hasIdentity, hasUncommittedChanges, startingPoint } from "../../git/repository.ts";
import { initialState } from "../../run/state.ts";
import { homeOf, lockFolder } from "../../store/folders.ts";
import { writePlan } from "../../store/plan_file.ts";
import { enlist } from "../../store/queue.ts";
import { flushPaths, remove, statOf } from "../../system/files.ts";
import { runsFolder } from "../../system/home.ts";
import { Lock } from "../../system/lock.ts";
import { sanitize } from "../../text/sanitize.ts";
import { maskKeysInProse } from "../delivery/message.ts";
import { warnIfBehind } from "../delivery/upstream.ts";
import { type Listener, Run } from "../run.ts";
import { usesSandbox, withheldNotice } from "../sandbox.ts";
import { checkAgents } from "./preflight.ts";
import { runToFollow } from "./queue.ts";

/** What a person asks for. */
export interface NewRun {
  cwd: string;
  goal: string;
  overrides: Overrides;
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
  const goal = checkGoal(request.goal);
  const [found] = await Promise.all([findRepository(cwd), requireGit()]);
  const [start, isDirty, isKnown] = await Promise.all([
    startingPoint(found),
    hasUncommittedChanges(found),
    hasIdentity(found.root),
  ]);
  const { pipeline, settings, file } = loadConfig(found.root, { set: {}, ...overrides });
  const [agent] = checkAgents(pipeline, settings);
  checkPackage(found.root, settings);
  const state = initialState({
    run_id: runId(
      await maskKeysInProse(
        redactor([...secretsOf(Object.values(settings.agents)), ...copiedSecrets(found.root, settings.workspace.copy)])(
          goal,
        ).slice(0, 1000),
      ),
    ),
    goal,
    created_at: new Date().toISOString(),
    repository: { ...found, ...start },
    skip_all: skipAll,
    agent: agent ? agentLabel(agent) : "",
    sandboxed: usesSandbox(settings),
    queue: queue
      ? { after: queue.after === undefined ? null : runToFollow(queue.after, found), admitted: false }
      : null,
  });
  const dir = join(runsFolder(found.git_dir), state.run_id);
  const frozen = { pipeline, overrides, file, settings: withoutKeys(settings) };

  const lock = Lock.take(lockFolder(dir));
  if (!lock) throw new Error(`the new run ${state.run_id} is already locked`);
  const run = new Run({ dir, stored: { state, updated_at: state.created_at }, frozen, settings, lock, listener });
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    flushPaths(homeOf(dir), [relative(homeOf(dir), dir)]);
    writePlan(dir, frozen);
    if (queue) enlist(dir);
    run.save("created");
    run.tellStatus();
  } catch (error) {
    for (const folder of [dir, lockFolder(dir)]) remove(folder);
    throw error;
  }
  const using = agent
    ? `, with ${state.agent}${settings.detected && agent.name === "default" ? " from PATH" : ""}`
    : "";
  run.notice("info", `Run ${state.run_id}: the ${pipeline.name} pipeline on ${start.branch}${using}.`);
  for (const notice of withheldNotice(settings)) run.notice("info", notice);
  await warnIfBehind(run);
  if (isDirty) {
    run.notice("warning", "Your uncommitted changes are not part of the run: it starts from the last commit.");
  }
  if (!isKnown) run.notice("warning", "git does not know who you are. Set user.name and user.email before Delivery.");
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
