import { existsSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { ownPaths } from "../agents/own_folders.ts";
import { type AgentSettings, isProgramKind } from "../agents/settings.ts";
import type { WorkspaceSettings } from "../config/settings.ts";
import { modelServerOf, type Occasion, type Purpose, refusalText, unreachableText, wallsFor } from "../engine/walls.ts";
import { describeError } from "../errors.ts";
import { namesIn, remove } from "../system/files.ts";
import { sandboxProblem } from "../system/sandbox/availability.ts";
import { hostText } from "../system/sandbox/hosts.ts";
import { hiddenBy, inSandbox } from "../system/sandbox/sandbox.ts";
import type { Walls } from "../system/sandbox/walls.ts";
import { supervise } from "../system/supervise.ts";
import { lastLines } from "../text/sanitize.ts";

/** What one check found. A warning does not stop a run. The first line of `text` is the fact, and the rest the fix. */
export interface Diagnosis {
  subject: string;
  level: "ok" | "warn" | "fail";
  text: string;
}

/** What a run from here would confine its agents with. */
export type Surroundings = Pick<Occasion, "workspace" | "project" | "file">;

/** An empty checkout in which to try something, inside `folder`, and the walls that a run would put around it. */
export interface ProbeFolder {
  folder: string;
  walls: Walls;
  /** What the sandbox's network has refused, or could not reach, so far. */
  troubles: Set<string>;
}

/** Calls `body` with a new probe folder, and removes it afterwards. */
export async function inProbeFolder<Result>(
  surroundings: Surroundings,
  purpose: Purpose,
  body: (probeFolder: ProbeFolder) => Result | Promise<Result>,
): Promise<Result> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "gatehouse-probe-")));
  try {
    const checkout = join(folder, "workspace");
    mkdirSync(checkout);
    const troubles = new Set<string>();
    const watcher = {
      onRefused: (host: string): void => void troubles.add(refusalText(host)),
      onUnreachable: (host: string, reason: string): void => void troubles.add(unreachableText(host, reason)),
    };
    const walls = wallsFor({ ...surroundings, purpose, checkout, hidden: folder, watcher });
    return await body({ folder, walls: { ...walls, standIn: null }, troubles });
  } finally {
    remove(folder);
  }
}

const START_LIMIT_MS = 60_000;
/** What to share for a folder of programs in the home folder, where that is not simply the folder above it. */
const TOOLCHAINS: Record<string, string[]> = {
  "~/bin": ["~/bin"],
  "~/.local/bin": ["~/.local/bin", "~/.local/lib"],
  "~/.cargo/bin": ["~/.cargo/bin", "~/.rustup"],
};

/** Whether the sandbox works here, and what it keeps agents from. */
export function examineSandbox({ sandbox, share = [], network = [] }: WorkspaceSettings): Diagnosis {
  const subject = "sandbox";
  const risk = "Agents can write your checkout and read sealed tests.";
  if (sandbox === "off") {
    return { subject, level: "warn", text: `off\n${risk} Remove \`sandbox: off\` to confine them.` };
  }
  const problem = sandboxProblem(sandbox === "strict");
  if (problem && sandbox === "auto") {
    return { subject, level: "warn", text: `${problem.fact}\nRuns go on without it. ${risk}\n${problem.fix}` };
  }
  if (problem) {
    const text = `${problem.fact}\nNo run can start while \`workspace.sandbox\` is ${sandbox}.\n${problem.fix}`;
    return { subject, level: "fail", text };
  }
  if (sandbox === "strict") {
    return {
      subject,
      level: "ok",
      text: "strict: the machine is read-only; /tmp, /run and your home folder are private",
    };
  }
  const fact = "bubblewrap works: your checkout is read-only, and sealed tests are hidden";
  return share.length + network.length > 0
    ? { subject, level: "warn", text: `${fact}\n\`share\` and \`network\` limit nothing without \`sandbox: strict\`.` }
    : {
      subject,
      level: "ok",
      text: `${fact}\nYour home folder and the network are open. \`sandbox: strict\` closes them.`,
    };
}

/** What the strict sandbox shows and lets through to every agent and command, and which programs it hides. */
export async function examineStrict(surroundings: Surroundings): Promise<Diagnosis[]> {
  const { share = [], network = [] } = surroundings.workspace;
  const shared = share.map(({ path, writable }) => `${fromHome(path)}${writable ? " (writable)" : ""}`);
  const missing = share.filter(({ path }) => !existsSync(path))
    .map(({ path }) => `${fromHome(path)} does not exist. Make it, or take it out of \`workspace.share\`.`);
  const hosts = network.map(hostText).join(", ") || "none";
  return [
    {
      subject: "shared",
      level: missing.length > 0 ? "warn" : "ok",
      text: [shared.join(", ") || "nothing", ...missing].join("\n"),
    },
    ...await examinePath(surroundings),
    { subject: "network", level: "ok", text: `${hosts}, besides each agent's \`base_url\`; set-up can reach any host` },
  ];
}

/** What the strict sandbox gives one agent besides, and whether its program starts in there. */
export async function examineConfined(
  agent: AgentSettings,
  surroundings: Surroundings,
  signal: AbortSignal,
): Promise<Diagnosis> {
  const subject = `sandbox ${agent.name}`;
  try {
    const server = modelServerOf(agent);
    const failure = isProgramKind(agent.kind) ? await tryToStart(agent, surroundings, signal) : null;
    if (failure !== null) {
      const fix = "Add the folder that it is installed in to `workspace.share`. A shim needs its version manager's.";
      return { subject, level: "fail", text: `${agent.command[0]} does not start in the sandbox: ${failure}\n${fix}` };
    }
    const { folders, optional } = ownPaths(agent);
    const own = [...folders, ...optional.filter(existsSync)].map(fromHome);
    const fact = `reaches ${server ? hostText(server) : "no model server"}; writes ${
      ["its checkout", ...own].join(", ")
    }`;
    return server || surroundings.workspace.network?.length ? { subject, level: "ok", text: fact } : {
      subject,
      level: "warn",
      text: `${fact}\nGive it a \`base_url\`, or list its provider's hosts in \`workspace.network\`. ` +
        "`gatehouse doctor --probe` names those that it asks for.",
    };
  } catch (error) {
    return { subject, level: "fail", text: describeError(error) };
  }
}

async function examinePath(surroundings: Surroundings): Promise<Diagnosis[]> {
  const folders = [...new Set(process.env.PATH?.split(delimiter))]
    .filter((folder) => isAbsolute(folder) && existsSync(folder) && namesIn(folder).length > 0);
  const hidden = await inProbeFolder(surroundings, "command", ({ walls }) => hiddenBy(walls, folders));
  if (hidden.length === 0) return [];
  const toShare = hidden.flatMap((folder) => {
    const isInstallation = /^(bin|shims|condabin)$/.test(basename(folder)) && dirname(folder) !== homedir();
    return TOOLCHAINS[fromHome(folder)] ?? fromHome(isInstallation ? dirname(folder) : folder);
  });
  const text = `the sandbox hides ${hidden.map(fromHome).join(", ")}\n` +
    `If the project needs programs from there, add to \`workspace.share\`: ${[...new Set(toShare)].join(", ")}`;
  return [{ subject: "PATH", level: "warn", text }];
}

/** What the program printed, if `--version` fails in the sandbox. */
function tryToStart(agent: AgentSettings, surroundings: Surroundings, signal: AbortSignal): Promise<string | null> {
  return inProbeFolder(surroundings, agent, ({ walls }) =>
    inSandbox(walls, async (confine) => {
      let output = "";
      const { code, end } = await supervise({
        command: confine([...agent.command, "--version"]),
        cwd: walls.checkout,
        env: agent.env,
        timeoutMs: START_LIMIT_MS,
        signal,
        records: null,
        onLine: (line) => void (output = `${output}${line}\n`.slice(-2000)),
      });
      return code === 0 ? null : lastLines(output, 3) || (end === "exit" ? `exit code ${code}` : end);
    }));
}

function fromHome(path: string): string {
  return path.startsWith(join(homedir(), "/")) ? join("~", path.slice(homedir().length)) : path;
}
