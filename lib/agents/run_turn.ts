import { mkdirSync } from "node:fs";
import { TICK_MS } from "../system/processes.ts";
import { superviseIn } from "../system/sandbox/sandbox.ts";
import { type Job, type Outcome, type Stream, supervise } from "../system/supervise.ts";
import { lastLines, oneLine, sanitize } from "../text/sanitize.ts";
import { ActivityFeed, Transcript } from "./activity_feed.ts";
import { type Adapter, type Driver, JsonEvent, type LineUse } from "./adapter.ts";
import { ownFolder } from "./agent_home.ts";
import { claude } from "./claude.ts";
import { canMoveCodexHome, codex } from "./codex.ts";
import { command } from "./command.ts";
import { copilot } from "./copilot.ts";
import { gemini } from "./gemini.ts";
import { cutoff, Judge } from "./judge.ts";
import { opencode } from "./opencode.ts";
import { firstRequestTooLong, missingKey, OVERFLOW } from "./provider_errors.ts";
import { redactor, secretsOf } from "./redactor.ts";
import { type AgentKind, type AgentSettings, installHint } from "./settings.ts";
import type { Ending, TurnRequest, TurnResult } from "./turn.ts";

const ADAPTERS: Record<AgentKind, Adapter> = {
  opencode,
  claude,
  codex,
  copilot,
  gemini,
  // The ACP library is large, and most runs do not need it.
  acp: async (...turn) => (await import("./acp.ts")).acp(...turn),
  command,
};
/** Some agents run a prompt that starts with a slash as a command of their own, and never show it to the model. */
const PROMPT_START = "Your task:\n\n";

/**
 * Runs one turn of an agent, and resolves when its whole process tree is gone. If the transcript cannot be written
 * or `onActivity` throws, it ends the tree and then rejects.
 */
export async function runTurn(request: TurnRequest): Promise<TurnResult> {
  const { agent } = request;
  const message = missingKey(agent);
  if (message) return { ending: { kind: "fatal", message }, lastWords: "", refused: [] };
  mkdirSync(request.scratch, { recursive: true, mode: 0o700 });
  const secrets = [...secretsOf([agent, ...request.peers]), ...request.secrets ?? []];
  let mask = redactor(secrets);
  const redact = (text: string): string => mask(text);
  const transcript = new Transcript(request.transcript, redact);
  const judge = new Judge();
  const feed = new ActivityFeed(request, redact, transcript, judge);
  try {
    const driver = await ADAPTERS[agent.kind](request, feed, judge);
    // A driver may hand the program a key that is in none of the settings.
    mask = redactor([...secrets, ...secretsOf([{ ...agent, env: { ...agent.env, ...driver.forcedEnv } }])]);
    const ending = await drive(request, { driver, feed, judge, transcript });
    const short = (text: string): string => oneLine(redact(sanitize(text)), 120);
    return {
      ending: ending.kind === "cutoff"
        ? { ...ending, cause: short(ending.cause) }
        : ending.kind === "fatal"
        ? { ...ending, message: lastLines(redact(sanitize(ending.message))) }
        : ending,
      lastWords: feed.lastWords(),
      refused: [...judge.refused].map(short),
    };
  } finally {
    transcript.close(feed.lastWords());
  }
}

async function drive(
  request: TurnRequest,
  { driver, feed, judge, transcript }: { driver: Driver; feed: ActivityFeed; judge: Judge; transcript: Transcript },
): Promise<Ending> {
  const { agent } = request;
  const prompt = agent.kind !== "command" && /^\s*[/!@$]/.test(request.prompt)
    ? PROMPT_START + request.prompt
    : request.prompt;
  const commandLine = [...agent.command, ...driver.args];

  // Agents put long tool output and error reports, with the conversation, in the temporary folder.
  const temporary = request.privateHistory && agent.kind !== "command" && { TMPDIR: ownFolder(request.scratch, "tmp") };

  let firstLine: string | undefined;
  const onLine = (line: string, stream: Stream): void => {
    firstLine ??= line.slice(0, 500);
    if (readLine(driver, feed, line, stream) !== "fragment") transcript.add(line);
  };
  let failure: { error: unknown } | undefined;
  const ticker = setInterval(() => {
    try {
      driver.poll?.();
      feed.tick();
      judge.tick();
      transcript.flush();
    } catch (error) {
      failure ??= { error };
      judge.decide({ kind: "interrupted" });
    }
  }, TICK_MS);

  const { sandbox, scratch } = request;
  const start = (job: Job): Promise<Outcome> => sandbox ? superviseIn(sandbox, job, [scratch]) : supervise(job);
  const outcome = await start({
    command: commandLine,
    cwd: request.workspace,
    env: { ...driver.env, ...agent.env, ...driver.forcedEnv, ...temporary, ...request.env },
    input: driver.converse ? (stdin) => driver.converse?.(stdin, prompt) : prompt,
    timeoutMs: request.timeoutMs,
    idleMs: request.idleMs,
    isBusy: () => feed.isToolRunning,
    signal: AbortSignal.any([request.signal, judge.decided]),
    records: request.records,
    onLine,
    // Settle the ending now, so that what the agent prints while it is being killed does not change it.
    onLimit: (outcome) => judge.decide(endingOf(judge, outcome)),
    askToStop: driver.askToStop,
  }).finally(() => {
    clearInterval(ticker);
    return driver.close?.();
  });
  if (failure) throw failure.error;

  driver.poll?.();
  const concluded = driver.conclude?.(outcome);
  feed.flush();
  const sandboxFailed = sandbox !== null && outcome.code === 1 && /^(bwrap|sandbox): /.test(firstLine ?? "");
  if (request.signal.aborted) return { kind: "interrupted" };
  if (outcome.end === "unstartable" || sandboxFailed) return cannotStart(agent, outcome.detail ?? firstLine);
  const ending = concluded ?? endingOf(judge, outcome);
  const overflowed = ending.kind === "cutoff" && ending.cause.startsWith(OVERFLOW);
  return overflowed && request.session === null && !judge.hasReplied ? firstRequestTooLong(agent) : ending;
}

function readLine(driver: Driver, feed: ActivityFeed, line: string, stream: Stream): LineUse {
  if (stream === "stderr") return driver.stderr?.(line) === false ? undefined : feed.text(line);
  const event = JsonEvent.parse(line);
  const use = event ? driver.decode(event) : "text";
  return use === "text" ? feed.text(line) : use;
}

function cannotStart(agent: AgentSettings, reason: string = "unknown reason"): Ending {
  const what = `Agent "${agent.name}" could not start ${agent.command[0]} (${reason}).`;
  return { kind: "fatal", message: `${what} ${installHint(agent.kind)}` };
}

function endingOf({ ending, isFinal }: Judge, { end, code, detail }: Outcome): Ending {
  if (ending && (isFinal || end === "exit" || ending.kind === "rate-limit" || ending.kind === "fatal")) return ending;
  if (end === "timeout") return cutoff("timeout");
  if (end === "idle") return cutoff("silence");
  if (code === 0) return cutoff("no finish reason");
  return cutoff(code === null ? `killed by ${detail ?? "a signal"}` : `exit code ${code}`);
}

/**
 * Whether `privateHistory` really keeps the agent's saved sessions in the turn's `scratch`. ACP has no way to say where
 * sessions are saved. Kind `command` is trusted to do so.
 */
export function keepsHistoryPrivate(agent: AgentSettings): boolean {
  return agent.kind === "codex" ? canMoveCodexHome(agent) : agent.kind !== "acp";
}
