import { agentLabel, pasteLimit } from "../agents/settings.ts";
import { loadConfig, type Overrides } from "../config/load.ts";
import { agentFor, type Settings } from "../config/settings.ts";
import { expand } from "../contracts/glob.ts";
import { readInputs } from "../contracts/workspace_file.ts";
import { checkGoal, createRun, type NewRun } from "../engine/lifecycle/create.ts";
import { followPlan, goalOf, PlanIsDone, type Planned } from "../engine/lifecycle/given_plan.ts";
import { lockRun } from "../engine/lifecycle/lock.ts";
import { resume } from "../engine/lifecycle/resume.ts";
import { removeAllButState } from "../engine/workspace/refs.ts";
import { EXIT, UsageError } from "../errors.ts";
import { applying } from "../evidence/evidence.ts";
import { findRepository, startingPoint } from "../git/repository.ts";
import { describeBounds, forItem, itemValues, paramValues, type Phase, type Step, stepsOf } from "../run/pipeline.ts";
import { isFinished } from "../run/status.ts";
import { kindOf } from "../steps/kinds.ts";
import { planOf, turnsFor } from "../steps/plan.ts";
import { fitInputs } from "../steps/prompts.ts";
import { readStatus } from "../store/run_files.ts";
import { count } from "../text/format.ts";
import { oneLine, sanitize } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { readInput } from "./input.ts";
import { type GlobalOptions, type PresenterOptions, print, refuseInsideRun, resolvePaths } from "./output.ts";
import { advanceHere, Presenter } from "./presenter.ts";
import { selectRun } from "./select.ts";

/** The options of `gatehouse run`. */
interface StartOptions extends PresenterOptions {
  goalFile?: string;
  plan?: string;
  base?: string;
  pipeline?: string;
  express?: boolean;
  quick?: boolean;
  set?: string[];
  agent?: string;
  model?: string;
  skipAll?: boolean;
  queue?: boolean;
  after?: string;
  dryRun?: boolean;
}

/** `gatehouse run`. */
export async function runCommand(words: string[], options: StartOptions): Promise<number> {
  if (options.goalFile !== undefined && words.length > 0) throw new UsageError("Give a goal or --goal-file, not both.");
  const overrides = overridesOf(options);
  const goal = options.goalFile === undefined ? words.join(" ") : await readGoalFile(options.goalFile);
  const queue = options.queue || options.after !== undefined ? { after: options.after } : undefined;
  const { plan, base, skipAll } = options;
  const request = { cwd: process.cwd(), goal, plan, overrides, base, skipAll, queue };
  if (options.dryRun) return await dryRun(request, options.json === true);
  const presenter = new Presenter(queue ? { ...options, detach: true } : options);
  try {
    return await presenter.follow(await createRun(request, presenter.listener));
  } catch (error) {
    if (!(error instanceof PlanIsDone)) throw error;
    const notice = { type: "notice", level: "info", message: sanitize(error.message), at: new Date().toISOString() };
    print([options.json ? JSON.stringify(notice) : notice.message]);
    return EXIT.ok;
  }
}

function overridesOf({ config, pipeline, plan, express, quick, agent, model, set = [] }: StartOptions): Overrides {
  const [name, another] = new Set(
    [express && "express", quick && "quick", pipeline].filter((it) => typeof it === "string"),
  );
  if (another !== undefined) throw new UsageError("Give only one of --express, --quick and --pipeline.");
  return {
    ...resolvePaths({ config, pipeline: name ?? (plan === undefined ? undefined : "express") }),
    agent,
    model,
    set: Object.fromEntries(set.map(readSetting)),
  };
}

function readSetting(setting: string): [name: string, value: string] {
  const equals = setting.indexOf("=");
  if (equals < 1) throw new UsageError(`--set takes NAME=VALUE, as in --set ticket=42, not "${setting}".`);
  return [setting.slice(0, equals), setting.slice(equals + 1)];
}

/** The text of a goal file. */
export function readGoalFile(path: string): Promise<string> {
  return readInput(path, "--goal-file", 4, "a goal");
}

/** `gatehouse resume`. On a run that has ended it only says so, and finishes a clean-up that a crash cut short. */
export async function resumeCommand(options: PresenterOptions & { restore?: boolean }): Promise<number> {
  refuseInsideRun();
  const state = readStatus(await selectRun(options));
  const presenter = new Presenter(options);
  if (!isFinished(state)) {
    return await presenter.follow(await presenter.claim(state.run_dir, true, (run) => resume(run, options)));
  }
  if (state.status !== "delivered") await removeAllButState(state.run_dir, state.repository);
  return await presenter.show(state);
}

/** `gatehouse engine`: the detached process that advances a run. */
export async function engineCommand(runDir: string, { config }: GlobalOptions): Promise<number> {
  await advanceHere(await lockRun(runDir, { advancing: true, handedOver: true, config }));
  return EXIT.ok;
}

/** What a dry run needs to fill in a prompt. */
interface PromptContext {
  root: string;
  goal: string;
  params: Record<string, string>;
  settings: Settings;
  given: Planned["given"];
}

interface ShownStep extends Pick<Step, "id" | "kind" | "run" | "for_each" | "parallel" | "when" | "on_fail"> {
  recheck: boolean;
  agent: string | null;
  prompt: string | null;
}

interface ShownPhase extends Omit<Phase, "checkpoint" | "steps"> {
  checkpoint: number | null;
  steps: ShownStep[];
}

const DELIVERY = { name: "Delivery", when: null, gates: [], steps: [] };

/** `gatehouse run --dry-run`: prints the phases, checkpoints, agents and first prompts, and changes nothing. */
async function dryRun(request: NewRun, json: boolean): Promise<number> {
  const { cwd, overrides, plan, skipAll = false } = request;
  if (plan === undefined) checkGoal(request.goal);
  const { root, git_dir } = await findRepository(cwd);
  const base = request.base === undefined ? "HEAD" : (await startingPoint({ root, git_dir }, request.base)).base;
  const config = loadConfig(root, overrides);
  const { settings } = config;
  const { pipeline, given } = await followPlan({ root, git_dir, base }, config, plan);
  const goal = checkGoal(request.goal.trim() || !given ? request.goal : goalOf(given));
  const tasks = given?.tasks.map(({ number, title, done }) => ({ number, title, done })) ?? [];
  const open = tasks.filter(({ done }) => !done).length;
  const { name: mode, params } = pipeline;
  const phases = planOf(pipeline, settings.limits).phases.map(({ id, checkpoint, parallel }, index): ShownPhase => {
    const { name, when, gates, steps } = pipeline.phases[index] ?? DELIVERY;
    const shown = steps.map((step) => showStep(step, { root, goal, params, settings, given }));
    return { id, name, checkpoint, parallel, when, gates, steps: shown };
  });
  const itemsOf = ({ for_each, tasks }: Step): number =>
    Math.max(1, tasks ? open : for_each === null ? 1 : expand(root, for_each).length);
  const turns = turnsFor(given && open === 0 ? [] : stepsOf(pipeline), settings.limits, itemsOf);
  const lines = [
    `Dry run of the ${mode} pipeline. Nothing is changed.`,
    ...Object.entries(params).map(([name, value]) => `Parameter ${name}: ${value}`),
    ...phases.flatMap((phase, index) => ["", ...describePhase(phase, index + 1, skipAll, settings)]),
    ...given ? ["", `Tasks in ${given.name}: ${tasks.length}, of which ${open} to build`] : [],
    ...tasks.map(({ number, title, done }) => `  ${number}. ${oneLine(title)}${done ? " (done)" : ""}`),
    "",
    `Turns: ${turns.least} if all goes well, and at most ${turns.most} within the limits. Your feedback comes on top.`,
  ];
  print([json ? JSON.stringify({ mode, goal, params, phases, tasks, turns }) : sanitize(lines.join("\n"))]);
  return EXIT.ok;
}

function showStep(whole: Step, { root, goal, params, settings, given }: PromptContext): ShownStep {
  const { id, kind, run, for_each, parallel, when, on_fail, options } = whole;
  const recheck = options.recheck === true;
  const agents = (whole.agent === null ? whole.agents : [whole.agent]).map((name) => agentFor(settings, name));
  const [agent] = agents;
  const item = for_each === null ? null : expand(root, for_each)[0] ?? "ITEM";
  const step = item === null ? whole : forItem(whole, item);
  const { files, findings, warnings } = readInputs(root, step.inputs);
  warnings.forEach(warn);
  const [first, room] = [given?.tasks.find(({ done }) => !done), agent ? pasteLimit(agent) : Infinity];
  const prompt = kindOf(step).brief?.({
    step,
    plan: step.tasks && first && given &&
      { ...given, path: step.tasks.path, current: { ...first, of: given.tasks.length }, room },
    values: { goal, ...paramValues(params), ...item === null ? {} : itemValues(item) },
    params,
    inputs: [
      ...fitInputs(files, room),
      ...findings.map(({ path }) => ({ path, text: "(its text when the step starts)" })),
    ],
    dir: root,
    test: settings.workspace.test,
    outputsOf: () => [],
  }) ?? null;
  const labels = agents.map((agent) => agent ? `${agent.name} (${agentLabel(agent)})` : "none found");
  return { id, kind, run, for_each, parallel, when, on_fail, recheck, agent: labels.join(", ") || null, prompt };
}

function describePhase(phase: ShownPhase, number: number, skipAll: boolean, { limits }: Settings): string[] {
  const { id, name, checkpoint, parallel, when, gates, steps } = phase;
  const skipped = skipAll && steps.length > 0 && (gates.length > 0 ? "skipped unless a gate is breached" : "skipped");
  const what = applying([
    checkpoint === null ? "no checkpoint" : `checkpoint ${checkpoint}`,
    checkpoint !== null && skipped,
    parallel && `steps side by side, ${limits.parallel} at a time`,
    when && `only when: ${when}`,
  ]);
  return [
    `Phase ${number}: ${name} (${id}), ${what.join(", ")}`,
    ...gates.map((gate) => `  Gate: ${gate.metric} (${describeBounds(gate)})`),
    ...steps.flatMap((step) => describeStep(step, limits)),
  ];
}

function describeStep(step: ShownStep, limits: Settings["limits"]): string[] {
  const { id, kind, run, for_each, parallel, when, on_fail, recheck, agent, prompt } = step;
  const what = applying([
    run && `run ${run}`,
    kindOf(step).keys.includes("uses") && `uses ${kind}`,
    agent && `agent ${agent}`,
    recheck && "with a recheck",
    for_each && `for each ${for_each}`,
    parallel && `side by side, ${limits.parallel} at a time`,
    on_fail && `on failure back to ${on_fail} (${count(limits.rework, "rework")} at most)`,
    when && `only when: ${when}`,
  ]);
  const quoted = prompt?.trimEnd().split("\n").map((line) => `    | ${line}`.trimEnd()) ?? [];
  return [`  Step ${id}: ${what.join(", ")}`, ...quoted];
}
