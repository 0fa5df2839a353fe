import { existsSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { ownPaths } from "../agents/own_folders.ts";
import { type AgentSettings, isProgramKind } from "../agents/settings.ts";
import type { WorkspaceSettings } from "../config/settings.ts";
import {
  modelServerOf,
  policyFor,
  type PolicyOptions,
  type Purpose,
  refusalText,
  SANDBOX_OFF,
  unreachableText,
} from "../engine/sandbox.ts";
import { describeError } from "../errors.ts";
import { namesIn, remove } from "../system/files.ts";
import { gatehouseHome } from "../system/home.ts";
import { bubblewrapProblem, overlayIn } from "../system/sandbox/bubblewrap.ts";
import { hostText } from "../system/sandbox/hosts.ts";
import { LANDLOCK_SINCE, landlockVersion } from "../system/sandbox/landlock.ts";
import type { SandboxPolicy } from "../system/sandbox/policy.ts";
import { hiddenBy, mechanismFor, sandboxProblem, superviseIn } from "../system/sandbox/sandbox.ts";
import { type Job, supervise } from "../system/supervise.ts";
import { lastLines } from "../text/sanitize.ts";

/** What one check found. A warning does not stop a run. The first line of `text` is the fact, and the rest the fix. */
export interface Diagnosis {
  subject: string;
  level: "ok" | "warn" | "fail";
  text: string;
}

/** What a run from here would confine its agents with. */
export type Surroundings = Pick<PolicyOptions, "settings" | "project" | "file">;

/** An empty checkout in which to try something, inside `folder`, and the policy that a run would give it. */
export interface ProbeFolder {
  folder: string;
  policy: SandboxPolicy;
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
    const policy = policyFor({ ...surroundings, purpose, checkout, state: folder, watcher });
    return await body({ folder, policy: { ...policy, standIn: null }, troubles });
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

/** Which mechanism confines agents here, and how far that reaches. */
export function examineSandbox({ sandbox, network = [] }: WorkspaceSettings): Diagnosis {
  const subject = "sandbox";
  if (sandbox === "off") {
    const text = "off\nAgents can do all that you can, and read sealed tests. Remove `sandbox: off` to confine them.";
    return { subject, level: "warn", text };
  }
  const problem = sandboxProblem(sandbox);
  if (problem) {
    const refusal = `No run can start while \`workspace.sandbox\` is ${sandbox}.`;
    return { subject, level: "fail", text: [problem.fact, refusal, problem.fix, `Or set: ${SANDBOX_OFF}`].join("\n") };
  }
  if (sandbox === "strict") {
    const text = "bubblewrap, strict: the machine is read-only; /tmp, /run and your home folder are private";
    return { subject, level: "ok", text };
  }
  const reach = mechanismFor(sandbox) === "Landlock" ? landlockReach() : bubblewrapReach();
  return network.length > 0
    ? { subject, level: "warn", text: `${reach}\n\`network\` limits nothing without \`sandbox: strict\`.` }
    : { subject, level: "ok", text: `${reach}\nThe network is open. \`sandbox: strict\` closes it.` };
}

function bubblewrapReach(): string {
  // Layers are kept in GATEHOUSE_HOME, which the first run makes.
  let folder = gatehouseHome();
  while (!existsSync(folder)) folder = dirname(folder);
  return overlayIn(folder) === null
    ? "bubblewrap: credentials are hidden, and your home folder is read-only but for download caches"
    : "bubblewrap: credentials are hidden, and writes to your home folder go to a layer of each checkout's own";
}

function landlockReach(): string {
  const lacks = (what: keyof typeof LANDLOCK_SINCE): boolean => landlockVersion() < LANDLOCK_SINCE[what];
  const open = [
    "change its own settings",
    ...lacks("sockets") ? ["connect to sockets such as Docker's"] : [],
    ...lacks("signals") ? ["end your processes"] : [],
    ...lacks("truncating") ? ["empty your files"] : [],
  ];
  const { fact, fix } = bubblewrapProblem() ?? {};
  return [
    "Landlock: credentials cannot be read, and your home folder is read-only but for download caches",
    `An agent can still ${open.join(", ")}. Bubblewrap would stop that, but ${fact}.`,
    fix,
  ].join("\n");
}

/** What `workspace.share` shows, if anything. */
export function examineShares({ share = [] }: WorkspaceSettings): Diagnosis[] {
  const shared = share.map(({ path, writable }) => `${fromHome(path)}${writable ? " (writable)" : ""}`);
  const missing = share.filter(({ path }) => !existsSync(path))
    .map(({ path }) => `${fromHome(path)} does not exist. Make it, or take it out of \`workspace.share\`.`);
  const text = [shared.join(", "), ...missing].join("\n");
  return share.length === 0 ? [] : [{ subject: "shared", level: missing.length > 0 ? "warn" : "ok", text }];
}

/** Which programs the strict sandbox hides, and what it lets through to every agent and command. */
export async function examineStrict(surroundings: Surroundings): Promise<Diagnosis[]> {
  const hosts = surroundings.settings.workspace.network?.map(hostText).join(", ") || "none";
  return [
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
    const started = isProgramKind(agent.kind) &&
      await inProbeFolder(surroundings, agent, ({ policy }) => askVersion(agent, policy, signal));
    if (started && !started.ok) {
      const failure = started.output;
      const fix = "Add the folder that it is installed in to `workspace.share`. A shim needs its version manager's.";
      return { subject, level: "fail", text: `${agent.command[0]} does not start in the sandbox: ${failure}\n${fix}` };
    }
    const { folders, optional } = ownPaths(agent);
    const own = [...folders, ...optional.filter(existsSync)].map(fromHome);
    const fact = `reaches ${server ? hostText(server) : "no model server"}; writes ${
      ["its checkout", ...own].join(", ")
    }`;
    return server || surroundings.settings.workspace.network?.length ? { subject, level: "ok", text: fact } : {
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
  const hidden = await inProbeFolder(surroundings, "command", ({ policy }) => hiddenBy(policy, folders));
  if (hidden.length === 0) return [];
  const toShare = hidden.flatMap((folder) => {
    const isInstallation = /^(bin|shims|condabin)$/.test(basename(folder)) && dirname(folder) !== homedir();
    return TOOLCHAINS[fromHome(folder)] ?? fromHome(isInstallation ? dirname(folder) : folder);
  });
  const text = `the sandbox hides ${hidden.map(fromHome).join(", ")}\n` +
    `If the project needs programs from there, add to \`workspace.share\`: ${[...new Set(toShare)].join(", ")}`;
  return [{ subject: "PATH", level: "warn", text }];
}

/** Runs the agent's program with `--version`, under a policy if one is given. `output` is for an error message. */
export async function askVersion(
  { command, env }: AgentSettings,
  policy: SandboxPolicy | null,
  signal: AbortSignal,
): Promise<{ ok: boolean; version?: string; output: string }> {
  const said = { stdout: "", stderr: "" };
  const job: Job = {
    command: [...command, "--version"],
    cwd: policy?.checkout ?? tmpdir(),
    env: { COPILOT_AUTO_UPDATE: "false", ...env },
    timeoutMs: START_LIMIT_MS,
    signal,
    records: null,
    onLine: (line, stream) => void (said[stream] = `${said[stream]}${line}\n`.slice(-2000)),
  };
  const { code, end, detail } = await (policy ? superviseIn(policy, job) : supervise(job));
  const output = lastLines(said.stdout + said.stderr, 5) || detail || (end === "exit" ? `exit code ${code}` : end);
  return { ok: code === 0, version: code === 0 ? /\d+\.\d+\.\d+/.exec(said.stdout)?.[0] : undefined, output };
}

function fromHome(path: string): string {
  return path.startsWith(join(homedir(), "/")) ? join("~", path.slice(homedir().length)) : path;
}
