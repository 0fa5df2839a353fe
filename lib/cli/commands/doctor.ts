import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { repositoryRoot } from "../../config/project_file.ts";
import type { Settings } from "../../config/settings.ts";
import { describeError, EXIT } from "../../errors.ts";
import { gitVersion, isAtLeast, MINIMUM_GIT } from "../../git/git.ts";
import { outsideView } from "../../git/outside_view.ts";
import { findRepository, hasIdentity, startingPoint } from "../../git/repository.ts";
import { isInteractive } from "../../system/device.ts";
import { gatehouseHome } from "../../system/home.ts";
import { sandboxProblem } from "../../system/sandbox/availability.ts";
import { count } from "../../text/format.ts";
import { span, type Style } from "../../ui/lines/line.ts";
import { paint } from "../../ui/lines/paint.ts";
import { canUseFullScreen, detectTheme } from "../../ui/lines/theme.ts";
import { examineAgents } from "../doctor/agents.ts";
import type { Diagnosis } from "../doctor/diagnosis.ts";
import { examineSandbox, examineStrict } from "../doctor/sandbox.ts";
import type { Surroundings } from "../doctor/trial.ts";
import { print } from "../front/output.ts";
import { interruptibly } from "../front/signals.ts";

const STYLES: Record<Diagnosis["level"], Style> = { ok: "good", warn: "warning", fail: "bad" };
const SUBJECT_WIDTH = 16;

/** `gatehouse doctor`: checks all that a run needs, and with `probe` sends each agent one tiny prompt. */
export async function doctor(options: { config?: string; probe?: boolean }): Promise<number> {
  const tally = { ok: 0, warn: 0, fail: 0 };
  const completed = await interruptibly(async (signal) => {
    for await (const diagnosis of examine(options, signal)) {
      if (signal.aborted) return false;
      tally[diagnosis.level]++;
      report(diagnosis);
    }
    return true;
  });
  if (!completed) return EXIT.interrupted;
  const warnings = tally.warn > 0 ? `, ${count(tally.warn, "warning")}` : "";
  const next = options.probe || tally.fail > 0
    ? []
    : ["To try the agents' sign-in and model: gatehouse doctor --probe"];
  print(["", `${tally.fail > 0 ? count(tally.fail, "problem") : "No problems"}${warnings}.`, ...next]);
  return tally.fail > 0 ? EXIT.failed : EXIT.ok;
}

async function* examine(options: Parameters<typeof doctor>[0], signal: AbortSignal): AsyncGenerator<Diagnosis> {
  const root = repositoryRoot(process.cwd());
  const git = await examineGit();
  yield git;
  if (git.level === "ok") yield* [await examineRepository(), ...await examineIdentity()];
  yield examineHome();
  const { settings, file = null, diagnosis } = examineConfiguration(root ?? process.cwd(), options.config);
  yield diagnosis;
  const workspace = settings?.workspace ?? { copy: [], sandbox: "auto" };
  yield examineSandbox(workspace);
  const isConfined = workspace.sandbox !== "off" && sandboxProblem(workspace.sandbox === "strict") === null;
  const surroundings = { workspace, file, project: await findProject() };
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
    const { pipeline, settings, file } = loadConfig(root, { config: config && resolve(config) });
    const text = `${file ?? "no gatehouse.yaml"}: ${pipeline.name} pipeline`;
    return { settings, file, diagnosis: { subject, level: "ok", text } };
  } catch (error) {
    const text = `${describeError(error)}\nMend this, and the agents will be checked too.`;
    return { diagnosis: { subject, level: "fail", text } };
  }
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
