import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { describeError } from "../errors.ts";
import { settingsFolder } from "../git/repository.ts";
import type { RunStatus } from "../run/status.ts";
import { journalPath } from "../store/journal.ts";
import { inheritedEnvironment } from "../system/environment.ts";
import type { Run } from "./run.ts";

const PATIENCE_MS = 10_000;

/** The last news of each run that is on its way. The next waits for it, so that they arrive in order. */
const sending = new WeakMap<Run, Promise<void>>();

/** Tells the person's notifier that the run waits, has failed or was delivered. Whatever it does, the run is unharmed. */
export async function notify(run: Run): Promise<void> {
  const { is } = run.state.status;
  await sending.get(run);
  if (["waiting", "failed", "delivered"].includes(is)) await tell(run, is, run.status);
  // A warning opens the journal again.
  if (run.settings.notify) run.close();
}

/** Tells the notifier that an agent has asked something. The run does not wait for that. */
export function notifyOfQuestions(run: Run): void {
  const { status } = run;
  sending.set(run, Promise.resolve(sending.get(run)).then(() => tell(run, "question", status)));
}

async function tell(run: Run, event: string, status: RunStatus): Promise<void> {
  const { state, settings: { notify: command } } = run;
  if (!command) return;
  const news = JSON.stringify({ event, ...status }) + "\n";
  const problem = await send(command, settingsFolder(state.repository), news).catch(describeError);
  // The lock may have been given up, and the run discarded meanwhile.
  if (problem === null || !existsSync(journalPath(run.dir))) return;
  run.log("warning", `The notifier, ${command[0]}, failed: ${problem}`);
}

/** What it leaves running when it exits is its own affair: mail is often sent that way. */
function send([program, ...args]: string[], cwd: string, input: string): Promise<string | null> {
  return new Promise((resolve) => {
    const env = inheritedEnvironment();
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["pipe", "ignore", "ignore"] });
    const end = (problem: string | null): void => {
      clearTimeout(timer);
      child.stdin?.destroy();
      resolve(problem);
    };
    const timer = setTimeout(() => {
      end(`it did not end within ${PATIENCE_MS / 1000} seconds`);
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    }, PATIENCE_MS);
    child.on("error", (error) => end(describeError(error)));
    child.on("exit", (code, signal) => end(code === 0 ? null : `it ended with ${code ?? signal}`));
    child.stdin?.on("error", () => {}).end(input);
  });
}
