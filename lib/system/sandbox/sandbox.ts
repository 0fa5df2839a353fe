// Runs a job under a policy, with whichever mechanism this machine has.
import { createHash, randomInt } from "node:crypto";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { inheritedEnvironment } from "../environment.ts";
import { remove, textOf } from "../files.ts";
import { type OneAtATime, oneAtATime } from "../lock.ts";
import { type Job, type Outcome, supervise } from "../supervise.ts";
import {
  bubblewrapProblem,
  lingererIn,
  namingLingerers,
  overlayIn,
  type SandboxProblem,
  tidyUp,
  underBubblewrap,
} from "./bubblewrap.ts";
import { downloadCaches, privateCaches } from "./caches.ts";
import { LANDLOCK_SINCE, landlockVersion, underLandlock } from "./landlock.ts";
import { isWithin, type Launch, layOut } from "./layout.ts";
import { sandboxFolder, type SandboxLevel, type SandboxPolicy, type Variables } from "./policy.ts";

/** What enforces a policy. */
type Mechanism = "bubblewrap" | "Landlock";

/** Below the ports that Linux and macOS give to outgoing connections, so that one which is free stays free. */
const PORTS = [20_000, 32_768] as const;

/** A layer cannot be mounted twice at once, so the jobs of one checkout take turns. */
const queues = new Map<string, OneAtATime>();
const givenPorts = new Set<number>();

/** What enforces this level here; null if it is `off`, or nothing can. */
export function mechanismFor(level: SandboxLevel): Mechanism | null {
  if (level === "off") return null;
  if (bubblewrapProblem(level === "strict") === null) return "bubblewrap";
  return level === "auto" && landlockVersion() >= LANDLOCK_SINCE.moving ? "Landlock" : null;
}

/** Why this level cannot be enforced here; null if it can, or is `off`. */
export function sandboxProblem(level: SandboxLevel): SandboxProblem | null {
  if (level === "off" || mechanismFor(level) !== null) return null;
  const problem = bubblewrapProblem(level === "strict");
  if (level !== "auto" || problem === null) return problem;
  return process.platform === "linux"
    ? { ...problem, fact: `${problem.fact}, and Landlock (Linux 5.19 or later) is not available` }
    : { ...problem, fact: "the sandbox works only on Linux" };
}

/**
 * Like `supervise`, under a policy, and with the `writable` folders too. The job's own variables are never withheld.
 * Jobs in different checkouts run side by side.
 */
export function superviseIn(policy: SandboxPolicy, job: Job, writable: string[] = []): Promise<Outcome> {
  const { level, checkout } = policy;
  const inTurn = queues.get(checkout) ?? oneAtATime();
  queues.set(checkout, inTurn);
  return inTurn(async () => {
    const problem = sandboxProblem(level);
    if (problem) return { end: "unstartable", code: null, detail: problem.fact };
    const own = sandboxFolder(checkout);
    mkdirSync(own, { recursive: true, mode: 0o700 });
    const name = `gatehouse-${createHash("sha256").update(checkout).digest("hex").slice(0, 12)}`;
    const set = { PORT: await portIn(own), COMPOSE_PROJECT_NAME: name };
    const env = withGitConfig({ ...inheritedEnvironment(), ...set, ...policy.env, ...job.env }, policy.gitConfig);
    const mechanism = mechanismFor(level);
    if (mechanism === null) return await supervise({ ...job, env });
    return await (mechanism === "bubblewrap" ? withBubblewrap : withLandlock)({ policy, own, writable, env }, job);
  });
}

/** Those of `paths`, which must exist, that cannot be seen under a strict policy. */
export function hiddenBy(policy: SandboxPolicy, paths: string[]): string[] {
  const mounts = layOut({ policy, own: sandboxFolder(policy.checkout), writable: [], env: process.env }, "emptyHome");
  return paths.filter((path) => !mounts.shows(realpathSync(path)));
}

async function withBubblewrap(given: Launch, job: Job): Promise<Outcome> {
  const { level, network } = given.policy;
  const overlay = level === "strict" ? null : overlayIn(given.own);
  const launch = level === "strict" ? given : withCaches(given, overlay !== null);
  const { command, onLingerer, onLine } = job;
  const proxy = network && new (await import("./proxy.ts")).SandboxProxy();
  try {
    if (network) await proxy?.open(network, launch.env);
    return await supervise({
      ...job,
      command: underBubblewrap(launch, onLingerer ? namingLingerers(command) : command, overlay, proxy),
      env: launch.env,
      onLingerer: undefined,
      onLine(line, stream): void {
        const lingerer = onLingerer ? lingererIn(line) : null;
        if (lingerer === null) onLine(line, stream);
        else onLingerer?.(lingerer);
      },
    });
  } finally {
    proxy?.close();
    tidyUp(launch.own);
  }
}

/** Landlock cannot put one folder in the place of another, so variables lead programs to the private ones. */
async function withLandlock(given: Launch, job: Job): Promise<Outcome> {
  const { policy, own, writable, env } = withCaches(given, false);
  // It is not beside the checkout, because the path of a socket in it must be short.
  const temporary = realpathSync(mkdtempSync("/tmp/gatehouse-"));
  try {
    const mounts = layOut({
      policy: { ...policy, settings: [], replaced: [], copied: [], masked: {} },
      own,
      writable: [...writable, temporary],
      env: { ...env, TMPDIR: process.env.TMPDIR },
    }, "readOnly");
    const java = `-Djava.io.tmpdir=${temporary} -Dorg.gradle.daemon.registry.base=${temporary}`;
    const redirected = {
      // An agent may have been given a private one already.
      TMPDIR: writable.some((folder) => isWithin(env.TMPDIR ?? "", folder)) ? env.TMPDIR : temporary,
      XDG_RUNTIME_DIR: env.XDG_RUNTIME_DIR && temporary,
      CLAUDE_CODE_TMPDIR: temporary,
      JAVA_TOOL_OPTIONS: `${java} ${env.JAVA_TOOL_OPTIONS ?? ""}`.trim(),
    };
    const lfs: [string, string] = ["lfs.storage", join(own, "cache/git-lfs")];
    const command = underLandlock(mounts, job.command);
    return await supervise({ ...job, command, env: withGitConfig({ ...env, ...redirected }, [lfs]) });
  } finally {
    remove(temporary);
  }
}

/** Lets package managers write the download caches that no layer covers. Without a layer, other caches are private. */
function withCaches(launch: Launch, isLayered: boolean): Launch {
  const { policy, own, writable, env } = launch;
  const downloads = downloadCaches(env, (path) => !isLayered || !isWithin(path, homedir()));
  const shared = [...downloads.map((path) => ({ path, writable: true })), ...policy.shared];
  const caches = join(own, "cache");
  return {
    policy: { ...policy, shared },
    own,
    writable: isLayered ? writable : [...writable, caches],
    env: isLayered ? env : { ...env, ...privateCaches(caches, env) },
  };
}

/** The port that is noted in `folder`. At first there is none, and a free one is chosen. */
async function portIn(folder: string): Promise<string> {
  const file = join(folder, "port");
  let port = Number(textOf(file));
  for (let tries = 0; !port; tries++) {
    const candidate = randomInt(...PORTS);
    // Where nothing may listen, any port is as good as another.
    if (tries < 100 && (givenPorts.has(candidate) || !await isFree(candidate))) continue;
    writeFileSync(file, String(port = candidate));
  }
  givenPorts.add(port);
  return String(port);
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(false));
    server.listen(port, () => server.close(() => resolve(true)));
  });
}

/** Adds settings to those that git already gets from `env`. */
function withGitConfig(env: Variables, settings: [string, string][]): Variables {
  if (settings.length === 0) return env;
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const added = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...env, ...Object.fromEntries(added), GIT_CONFIG_COUNT: String(first + settings.length) };
}
