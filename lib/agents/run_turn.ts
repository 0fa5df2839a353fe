import { mkdirSync } from "node:fs";
import { type Outcome, type Stream, supervise } from "../system/supervise.ts";
import { lastLines, oneLine, sanitize } from "../text/sanitize.ts";
import { ActivityFeed } from "./activity_feed.ts";
import type { Adapter, Driver, LineUse } from "./adapter.ts";
import { ownFolder } from "./agent_home.ts";
import { JsonEvent } from "./json_event.ts";
import { claude } from "./kinds/claude.ts";
import { codex } from "./kinds/codex.ts";
import { command } from "./kinds/command.ts";
import { copilot } from "./kinds/copilot.ts";
import { gemini } from "./kinds/gemini.ts";
import { opencode } from "./kinds/opencode.ts";
import { missingKey } from "./provider_errors.ts";
import { redactor } from "./redactor.ts";
import type { AgentKind, AgentSettings } from "./settings.ts";
import { installHint } from "./traits.ts";
import { Transcript } from "./transcript.ts";
import type { Ending, TurnRequest, TurnResult } from "./turn.ts";
import { cutoff, Verdict } from "./verdict.ts";

const ADAPTERS: Record<AgentKind, Adapter> = { opencode, claude, codex, copilot, gemini, command };
const TICK_MS = 200;
/** Some agents run a prompt that starts with a slash as a command of their own, and never show it to the model. */
const PROMPT_START = "Your task:\n\n";

/**
 * Runs one turn of an agent, and resolves when its whole process tree is gone. It rejects, also only then, when the
 * transcript cannot be written or `onActivity` throws.
 */
export async function runTurn(request: TurnRequest): Promise<TurnResult> {
  const { agent } = request;
  const message = missingKey(agent);
  if (message) return { ending: { kind: "fatal", message }, lastWords: "", refused: [] };
  mkdirSync(request.scratch, { recursive: true, mode: 0o700 });
  const redact = redactor([agent, ...request.peers]);
  const transcript = new Transcript(request.transcript, redact);
  const feed = new ActivityFeed(request, redact, transcript);
  try {
    const { ending, refused } = await drive(request, feed, transcript);
    const short = (text: string): string => oneLine(redact(sanitize(text)), 120);
    return {
      ending: ending.kind === "cutoff"
        ? { ...ending, cause: short(ending.cause) }
        : ending.kind === "fatal"
        ? { ...ending, message: lastLines(redact(sanitize(ending.message))) }
        : ending,
      lastWords: feed.lastWords(),
      refused: refused.map(short),
    };
  } finally {
    transcript.close(feed.lastWords());
  }
}

async function drive(
  request: TurnRequest,
  feed: ActivityFeed,
  transcript: Transcript,
): Promise<Omit<TurnResult, "lastWords">> {
  const { agent } = request;
  const stopper = new AbortController();
  const stop = (): void => stopper.abort();
  const verdict = new Verdict(stop);
  const driver = ADAPTERS[agent.kind](request, feed, verdict);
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
      verdict.tick();
      transcript.flush();
    } catch (error) {
      failure ??= { error };
      stop();
    }
  }, TICK_MS);

  const outcome = await supervise({
    command: request.confine?.(commandLine, [request.scratch]) ?? commandLine,
    cwd: request.workspace,
    env: { ...driver.env, ...agent.env, ...driver.forcedEnv, ...temporary, ...request.env },
    input: agent.kind !== "command" && /^\s*[/!@$]/.test(request.prompt)
      ? PROMPT_START + request.prompt
      : request.prompt,
    timeoutMs: request.timeoutMs,
    idleMs: request.idleMs,
    signal: AbortSignal.any([request.signal, stopper.signal]),
    records: request.records,
    onLine,
    // What an agent says of being ended is not how its turn ended.
    onLimit: (outcome) => verdict.decide(endingOf(verdict, outcome)),
  }).finally(() => clearInterval(ticker));
  if (failure) throw failure.error;

  driver.poll?.();
  const concluded = driver.conclude?.(outcome);
  feed.flush();
  const sandboxFailed = request.confine !== null && outcome.code === 1 && firstLine?.startsWith("bwrap: ");
  const ending: Ending = request.signal.aborted
    ? { kind: "interrupted" }
    : outcome.end === "unstartable" || sandboxFailed
    ? cannotStart(agent, outcome.detail ?? firstLine)
    : concluded ?? endingOf(verdict, outcome);
  return { ending, refused: [...verdict.refused] };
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

function endingOf({ ending, isFinal }: Verdict, { end, code, detail }: Outcome): Ending {
  if (ending && (isFinal || end === "exit" || ending.kind === "rate-limit" || ending.kind === "fatal")) return ending;
  if (end === "timeout") return cutoff("timeout");
  if (end === "idle") return cutoff("silence");
  if (code === 0) return cutoff("no finish reason");
  return cutoff(code === null ? `killed by ${detail ?? "a signal"}` : `exit code ${code}`);
}
