import { tmpdir } from "node:os";
import { join } from "node:path";
import { missingKey } from "../../agents/provider_errors.ts";
import { redactor } from "../../agents/redactor.ts";
import { runTurn } from "../../agents/run_turn.ts";
import { type AgentSettings, isProgramKind } from "../../agents/settings.ts";
import { agentLabel, installHint, keepsHistoryPrivate, KINDS } from "../../agents/traits.ts";
import type { TurnResult } from "../../agents/turn.ts";
import { ROLES } from "../../config/builtins.ts";
import { agentFor, type Settings } from "../../config/settings.ts";
import { describeError } from "../../errors.ts";
import { findProgram, whyNotFound } from "../../system/find_program.ts";
import { type Confine, inSandbox } from "../../system/sandbox/sandbox.ts";
import { supervise } from "../../system/supervise.ts";
import { formatDuration } from "../../text/format.ts";
import { lastLines } from "../../text/sanitize.ts";
import type { Diagnosis } from "./diagnosis.ts";
import { examineConfined } from "./sandbox.ts";
import { inTrial, type Surroundings, type Trial } from "./trial.ts";

/** How far to examine agents, and how a run would confine them. */
export interface Examination {
  surroundings: Surroundings;
  isConfined: boolean;
  probe: boolean;
}

type Result = Omit<Diagnosis, "subject">;

const PROBE_PROMPT = "Reply with the one word OK. Use no tools.";
const PROBE_LIMIT_MS = 120_000;
const VERSION_LIMIT_MS = 60_000;
const SMALLEST_USEFUL_CONTEXT = 32_000;

/** Checks each agent's program, version and key, and with a `probe` its model too. */
export async function* examineAgents(
  settings: Settings,
  examination: Examination,
  signal: AbortSignal,
): AsyncGenerator<Diagnosis> {
  const agents = distinct(Object.values(settings.agents));
  if (agents.length === 0) {
    const fix = `Install one (such as \`npm install -g ${KINDS.opencode.npm}\`), or define one of kind command.`;
    const text = `none is configured, and none of ${Object.keys(KINDS).join(", ")} is on PATH\n${fix}`;
    yield { subject: "agent", level: "fail", text };
  } else if (ROLES.some((role) => !agentFor(settings, role))) {
    const text =
      "none is the default, so a step cannot start unless its own agent is defined\nDefine `agents.default`.";
    yield { subject: "agent", level: "warn", text };
  }
  const redact = redactor(agents);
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

async function examineAgent(agent: AgentSettings, signal: AbortSignal): Promise<Result> {
  const [name] = agent.command;
  const program = findProgram(name, agent.env.PATH);
  if (program === null) {
    return { level: "fail", text: `${name} ${whyNotFound(name)}\n${installHint(agent.kind)}` };
  }
  const unset = missingKey(agent);
  if (unset) return { level: "fail", text: unset };
  if (!isProgramKind(agent.kind)) return { level: "ok", text: `${agentLabel(agent)}, ${program}` };

  const { version, output } = await askVersion(agent, signal);
  if (!version) {
    return { level: "fail", text: `\`${program} --version\` failed: ${output}\n${installHint(agent.kind)}` };
  }
  const { npm, tested } = KINDS[agent.kind];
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

async function askVersion(agent: AgentSettings, signal: AbortSignal): Promise<{ version?: string; output: string }> {
  const said = { stdout: "", stderr: "" };
  const { code, end, detail } = await supervise({
    command: [...agent.command, "--version"],
    cwd: tmpdir(),
    env: { COPILOT_AUTO_UPDATE: "false", ...agent.env },
    timeoutMs: VERSION_LIMIT_MS,
    signal,
    records: null,
    onLine: (line, stream) => void (said[stream] = `${said[stream]}${line}\n`.slice(-2000)),
  });
  const output = lastLines(said.stdout + said.stderr, 5) || detail || (end === "exit" ? `exit code ${code}` : end);
  return { version: code === 0 ? /\d+\.\d+\.\d+/.exec(said.stdout)?.[0] : undefined, output };
}

/** One turn in an empty folder. Its session is saved there too, so that it leaves nothing in the person's history. */
async function probe(
  agent: AgentSettings,
  { surroundings, isConfined }: Examination,
  settings: Settings,
  signal: AbortSignal,
): Promise<Result> {
  try {
    return await inTrial(surroundings, agent, async (trial) => {
      const send = (confine: Confine | null): Promise<Result> => sendProbe(agent, trial, confine, settings, signal);
      const { level, text } = await (isConfined ? inSandbox(trial.walls, send) : send(null));
      return { level, text: [text, ...trial.troubles].join("\n") };
    });
  } catch (error) {
    return { level: "fail", text: describeError(error) };
  }
}

async function sendProbe(
  agent: AgentSettings,
  { folder, walls }: Trial,
  confine: Confine | null,
  settings: Settings,
  signal: AbortSignal,
): Promise<Result> {
  const limitMs = Math.min(PROBE_LIMIT_MS, settings.limits.timeout);
  const started = performance.now();
  const result = await runTurn({
    agent,
    peers: Object.values(settings.agents),
    prompt: PROBE_PROMPT,
    workspace: walls.checkout,
    session: null,
    env: { GATEHOUSE_RUN: "doctor", GATEHOUSE_STEP: "probe", GATEHOUSE_TURN: "1", GATEHOUSE_REASON: "start" },
    transcript: join(folder, "transcript"),
    scratch: join(folder, "scratch"),
    privateHistory: true,
    confine,
    records: join(folder, "processes"),
    timeoutMs: limitMs,
    idleMs: limitMs,
    signal,
    onActivity: () => {},
  });
  return judgeProbe(agent, result, formatDuration(performance.now() - started));
}

function judgeProbe(agent: AgentSettings, { ending, lastWords }: TurnResult, took: string): Result {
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
