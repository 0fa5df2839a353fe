import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { missingKey } from "../agents/provider_errors.ts";
import { redactor, secretsOf } from "../agents/redactor.ts";
import { keepsHistoryPrivate, runTurn } from "../agents/run_turn.ts";
import { AGENT_PROGRAMS, agentLabel, type AgentSettings, installHint, isProgramKind } from "../agents/settings.ts";
import type { TurnResult } from "../agents/turn.ts";
import { repositoryRoot, ROLES } from "../config/layers.ts";
import { loadConfig } from "../config/load.ts";
import { agentFor, type Settings } from "../config/settings.ts";
import { describeError, EXIT } from "../errors.ts";
import { gitVersion, isAtLeast, MINIMUM_GIT } from "../git/git.ts";
import { outsideView } from "../git/outside_view.ts";
import { findRepository, hasIdentity, startingPoint } from "../git/repository.ts";
import { gatehouseHome } from "../system/home.ts";
import { findProgram, whyNotFound } from "../system/programs.ts";
import type { SandboxPolicy } from "../system/sandbox/policy.ts";
import { mechanismFor } from "../system/sandbox/sandbox.ts";
import { count, formatDuration } from "../text/format.ts";
import { lastLines, oneLine } from "../text/sanitize.ts";
import { span, type Style } from "../ui/lines/line.ts";
import { canUseFullScreen, detectTheme, isInteractive, paint } from "../ui/lines/paint.ts";
import {
  askVersion,
  type Diagnosis,
  examineConfined,
  examineSandbox,
  examineShares,
  examineStrict,
  inProbeFolder,
  type ProbeFolder,
  type Surroundings,
} from "./doctor_sandbox.ts";
import { type GlobalOptions, interruptibly, print, resolvePaths } from "./output.ts";

const STYLES: Record<Diagnosis["level"], Style> = { ok: "good", warn: "warning", fail: "bad" };
const SUBJECT_WIDTH = 16;

type DoctorOptions = GlobalOptions & { probe?: boolean };

/** `gatehouse doctor`: checks all that a run needs, and with `probe` sends each agent one tiny prompt. */
export async function doctorCommand(options: DoctorOptions): Promise<number> {
  const counts = { ok: 0, warn: 0, fail: 0 };
  const completed = await interruptibly(async (signal) => {
    for await (const diagnosis of examine(options, signal)) {
      if (signal.aborted) return false;
      counts[diagnosis.level]++;
      report(diagnosis);
    }
    return true;
  });
  if (!completed) return EXIT.interrupted;
  const warnings = counts.warn > 0 ? `, ${count(counts.warn, "warning")}` : "";
  const next = options.probe || counts.fail > 0
    ? []
    : ["To try the agents' sign-in and model: gatehouse doctor --probe"];
  print(["", `${counts.fail > 0 ? count(counts.fail, "problem") : "No problems"}${warnings}.`, ...next]);
  return counts.fail > 0 ? EXIT.failed : EXIT.ok;
}

async function* examine(options: DoctorOptions, signal: AbortSignal): AsyncGenerator<Diagnosis> {
  const root = repositoryRoot(process.cwd());
  const git = await examineGit();
  yield git;
  if (git.level === "ok") yield* [await examineRepository(), ...await examineIdentity()];
  yield examineHome();
  const { settings, file = null, diagnosis } = examineConfiguration(root ?? process.cwd(), options.config);
  yield diagnosis;
  const workspace = settings?.workspace ?? { copy: [], sandbox: "auto" };
  if (settings) yield* examineCommands(settings.workspace);
  yield examineSandbox(workspace);
  const isConfined = mechanismFor(workspace.sandbox) !== null;
  const surroundings = { settings: { workspace, agents: settings?.agents ?? {} }, file, project: await findProject() };
  if (isConfined) yield* examineShares(workspace);
  if (isConfined && workspace.sandbox === "strict") yield* await examineStrict(surroundings);
  yield examineTerminal();
  if (settings) yield* examineAgents(settings, { surroundings, isConfined, probe: options.probe ?? false }, signal);
}

function report({ subject, level, text }: Diagnosis): void {
  const lines = text.split("\n").map((line, index) =>
    index === 0
      ? [span(level.padEnd(6), STYLES[level]), span(`${subject} `.padEnd(SUBJECT_WIDTH), "strong"), span(line)]
      : [span(" ".repeat(6 + SUBJECT_WIDTH) + line)]
  );
  print(paint(lines, detectTheme({})));
}

async function examineGit(): Promise<Diagnosis> {
  const version = await gitVersion();
  if (version !== null && isAtLeast(version, MINIMUM_GIT)) return { subject: "git", level: "ok", text: version };
  const fact = version === null ? "not on PATH" : `${version} is too old`;
  return { subject: "git", level: "fail", text: `${fact}\nInstall git ${MINIMUM_GIT} or later.` };
}

/** Only a warning: a new machine is often examined from a home folder. */
async function examineRepository(): Promise<Diagnosis> {
  try {
    const repository = await findRepository(process.cwd());
    return {
      subject: "repository",
      level: "ok",
      text: `${repository.root}, on ${(await startingPoint(repository)).branch}`,
    };
  } catch (error) {
    return { subject: "repository", level: "warn", text: describeError(error) };
  }
}

/** Delivery commits as the person, and would be the first to find out. */
async function examineIdentity(): Promise<Diagnosis[]> {
  if (await hasIdentity(process.cwd())) return [];
  const text =
    "git does not know who you are, so Delivery cannot commit\nSet user.name and user.email with git config.";
  return [{ subject: "identity", level: "warn", text }];
}

function examineHome(): Diagnosis {
  const home = gatehouseHome();
  let nearest = home;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (isWritableFolder(nearest)) return { subject: "state folder", level: "ok", text: home };
  const text = `${nearest} is not a folder that you can write\nSet GATEHOUSE_HOME to one that is.`;
  return { subject: "state folder", level: "fail", text };
}

function isWritableFolder(path: string): boolean {
  try {
    accessSync(path, constants.W_OK | constants.X_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function examineConfiguration(
  root: string,
  config?: string,
): { settings?: Settings; file?: string | null; diagnosis: Diagnosis } {
  const subject = "configuration";
  try {
    const { pipeline, settings, file } = loadConfig(root, resolvePaths({ config }));
    const text = `${file ?? "no gatehouse.yaml"}: ${pipeline.name} pipeline`;
    return { settings, file, diagnosis: { subject, level: "ok", text } };
  } catch (error) {
    const text = `${describeError(error)}\nFix this, and the agents will be checked too.`;
    return { diagnosis: { subject, level: "fail", text } };
  }
}

/** Whether the programs that set-up and the tests start are installed. */
function examineCommands({ setup, test }: Settings["workspace"]): Diagnosis[] {
  return Object.entries({ setup, test }).flatMap(([subject, command]): Diagnosis[] => {
    if (command === undefined) return [];
    const missing = programsIn(command).find((name) => spawnSync("/bin/sh", ["-c", `command -v ${name}`]).status !== 0);
    if (missing === undefined) return [{ subject, level: "ok", text: oneLine(command) }];
    const earlier = subject === "test" ? setup ?? "" : command.slice(0, command.indexOf(missing));
    const mayBeInstalled = /install|setup|bootstrap|deps/.test(earlier) && !programsIn(earlier).includes(missing);
    const fix = `${
      mayBeInstalled ? "Unless set-up installs it, install" : "Install"
    } it, or change workspace.${subject}.`;
    return [{ subject, level: mayBeInstalled ? "warn" : "fail", text: `${missing} is not on PATH\n${fix}` }];
  });
}

/** The names that a shell command is sure to look up on PATH: none after a branch, or after PATH may have changed. */
export function programsIn(command: string): string[] {
  const unquoted = command.replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\[^]|\$\([^()]*\)|(?<=^|\s)#.*|\d?>&\d/g, "$$");
  const [certain] = unquoted.split(/\|\||<<|\(\)|\bPATH=|(?:^|[\s;(])(?:\.|source|eval|if|case|for|while)\s/);
  const simple = certain.split(/[;&|\n(]/);
  // What comes just before `||` is allowed to fail.
  if (unquoted.startsWith("||", certain.length)) simple.pop();
  return simple.flatMap((words) => /^\s*(?:\w+=\S*\s+)*(\w[\w.+-]*)(?=[\s)]|$)/.exec(words)?.[1] ?? []);
}

/** The person's repository as the sandbox would see it; null where there is none. */
async function findProject(): Promise<Surroundings["project"]> {
  const repository = await findRepository(process.cwd()).catch(() => null);
  return repository && { root: repository.root, view: await outsideView(repository) };
}

function examineTerminal(): Diagnosis {
  const subject = "terminal";
  const { ascii, width } = detectTheme({});
  if (!isInteractive()) {
    return { subject, level: "ok", text: "none: a run prints plain lines, and exits 3 at a checkpoint" };
  }
  if (!canUseFullScreen()) {
    const text = "TERM is dumb, so a run prints plain lines\nFor the full screen, set TERM to your terminal's name.";
    return { subject, level: "warn", text };
  }
  return ascii
    ? { subject, level: "warn", text: "the locale is not UTF-8, so boxes are drawn in ASCII\nSet LANG=C.UTF-8." }
    : { subject, level: "ok", text: `${width} columns, UTF-8` };
}

/** How far to examine agents, and how a run would confine them. */
interface AgentCheckOptions {
  surroundings: Surroundings;
  isConfined: boolean;
  probe: boolean;
}

type AgentDiagnosis = Omit<Diagnosis, "subject">;

const PROBE_PROMPT = "Reply with the one word OK. Use no tools.";
const PROBE_LIMIT_MS = 120_000;
const SMALLEST_USEFUL_CONTEXT = 32_000;

/** Checks each agent's program, version and key, and with a `probe` its model too. */
async function* examineAgents(
  settings: Settings,
  examination: AgentCheckOptions,
  signal: AbortSignal,
): AsyncGenerator<Diagnosis> {
  const agents = distinct(Object.values(settings.agents));
  if (agents.length === 0) {
    const fix =
      `Install one (such as \`npm install -g ${AGENT_PROGRAMS.opencode.npm}\`), or define one of kind command.`;
    const text = `none is configured, and none of ${Object.keys(AGENT_PROGRAMS).join(", ")} is on PATH\n${fix}`;
    yield { subject: "agent", level: "fail", text };
  } else if (ROLES.some((role) => !agentFor(settings, role))) {
    const text =
      "none is the default, so a step cannot start unless its own agent is defined\nDefine `agents.default`.";
    yield { subject: "agent", level: "warn", text };
  }
  const redact = redactor(secretsOf(agents));
  for (const agent of agents) {
    const { level, text } = await examineAgent(agent, signal);
    yield { subject: `agent ${agent.name}`, level, text: redact(text) };
    if (level === "fail") continue;
    if (examination.isConfined && settings.workspace.sandbox === "strict") {
      const confined = await examineConfined(agent, examination.surroundings, signal);
      yield { ...confined, text: redact(confined.text) };
      if (confined.level === "fail") continue;
    }
    if (!examination.probe) continue;
    yield { subject: `probe ${agent.name}`, ...await probe(agent, examination, settings, signal) };
  }
}

/** Without those that only repeat an earlier one under another name, as `default` often does. */
function distinct(agents: AgentSettings[]): AgentSettings[] {
  const keys = agents.map((agent) => JSON.stringify({ ...agent, name: undefined, fallback: undefined }));
  return agents.filter((_, index) => keys.indexOf(keys[index]) === index);
}

async function examineAgent(agent: AgentSettings, signal: AbortSignal): Promise<AgentDiagnosis> {
  const [name] = agent.command;
  const program = findProgram(name, agent.env.PATH);
  if (program === null) {
    return { level: "fail", text: `${name} ${whyNotFound(name)}\n${installHint(agent.kind)}` };
  }
  const unset = missingKey(agent);
  if (unset) return { level: "fail", text: unset };
  if (!isProgramKind(agent.kind)) return { level: "ok", text: `${agentLabel(agent)}, ${program}` };

  const { version, output } = await askVersion(agent, null, signal);
  if (!version) {
    return { level: "fail", text: `\`${program} --version\` failed: ${output}\n${installHint(agent.kind)}` };
  }
  const { npm, tested } = AGENT_PROGRAMS[agent.kind];
  const fact = `${agentLabel(agent)}, version ${version}, ${program}`;
  const advice = [
    version.localeCompare(tested, "en", { numeric: true }) < 0 &&
    `Gatehouse is tested with ${tested}. If turns fail, update it: npm install -g ${npm}`,
    windowAdvice(agent),
    !keepsHistoryPrivate(agent) &&
    "Its sign-in is in the keyring, so as a sealer its history is not kept in the vault. Use `api_key_env` instead.",
  ].filter(Boolean);
  return { level: advice.length > 0 ? "warn" : "ok", text: [fact, ...advice].join("\n") };
}

function windowAdvice({ base_url, context }: AgentSettings): string | false {
  if (context === undefined) {
    return base_url !== undefined && "It is not told the size of the server's context window, so requests may fail " +
        "or be cut short. Set `context`, such as `context: 32768`.";
  }
  return context < SMALLEST_USEFUL_CONTEXT &&
    `The agent's own instructions fill much of ${context} tokens. Give the server a larger window, and raise \`context\`.`;
}

/** One turn in an empty folder. Its session is saved there too, so that it leaves nothing in the person's history. */
async function probe(
  agent: AgentSettings,
  { surroundings, isConfined }: AgentCheckOptions,
  settings: Settings,
  signal: AbortSignal,
): Promise<AgentDiagnosis> {
  try {
    return await inProbeFolder(surroundings, agent, async (probeFolder) => {
      const sandbox = isConfined ? probeFolder.policy : null;
      const { level, text } = await sendProbe(agent, probeFolder, sandbox, settings, signal);
      return { level, text: [text, ...probeFolder.troubles].join("\n") };
    });
  } catch (error) {
    return { level: "fail", text: describeError(error) };
  }
}

async function sendProbe(
  agent: AgentSettings,
  { folder, policy }: ProbeFolder,
  sandbox: SandboxPolicy | null,
  settings: Settings,
  signal: AbortSignal,
): Promise<AgentDiagnosis> {
  const limitMs = Math.min(PROBE_LIMIT_MS, settings.limits.timeout);
  const started = performance.now();
  const result = await runTurn({
    agent,
    peers: Object.values(settings.agents),
    prompt: PROBE_PROMPT,
    workspace: policy.checkout,
    session: null,
    env: { GATEHOUSE_RUN: "doctor", GATEHOUSE_STEP: "probe", GATEHOUSE_TURN: "1", GATEHOUSE_REASON: "start" },
    transcript: join(folder, "transcript"),
    scratch: join(folder, "scratch"),
    privateHistory: true,
    sandbox,
    records: join(folder, "processes"),
    timeoutMs: limitMs,
    idleMs: limitMs,
    signal,
    onActivity: () => {},
  });
  return judgeProbe(agent, result, formatDuration(performance.now() - started));
}

function judgeProbe(agent: AgentSettings, { ending, lastWords }: TurnResult, took: string): AgentDiagnosis {
  if (ending.kind === "finished") return { level: "ok", text: `answered in ${took}` };
  if (ending.kind === "fatal") return { level: "fail", text: ending.message };
  if (ending.kind === "rate-limit") {
    const fix = "A run would wait. To go on at once, give the agent a `fallback`.";
    return { level: "warn", text: `${ending.cause ?? "rate limited"}\n${fix}` };
  }
  const fix = agent.base_url
    ? "Check that the server at its `base_url` is running and has its `model`."
    : "Run the agent by itself, and check its sign-in, model and network.";
  const fact = `no answer after ${took} (${ending.kind === "cutoff" ? ending.cause : ending.kind})`;
  return { level: "fail", text: [fact, lastLines(lastWords, 3), fix].filter(Boolean).join("\n") };
}
