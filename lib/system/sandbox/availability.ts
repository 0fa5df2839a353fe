import { spawnSync } from "node:child_process";
import { errorCode } from "../../errors.ts";
import { textOf } from "../files.ts";

/** Why the sandbox cannot be used, and what to do about it, in one or more lines. */
export interface SandboxProblem {
  fact: string;
  fix: string;
}

/** What every sandbox has: its own processes, no privileges, and an end when Gatehouse ends. */
export const ISOLATION = [
  "--unshare-user",
  "--unshare-pid",
  "--proc",
  "/proc",
  "--cap-drop",
  "ALL",
  "--die-with-parent",
];

const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_FIX = [
  "AppArmor restricts user namespaces here, as it does by default on Ubuntu 24.04. Load its profile for bubblewrap:",
  "  sudo apt install apparmor-profiles",
  "  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
  "  sudo apparmor_parser --replace /etc/apparmor.d/bwrap-userns-restrict",
].join("\n");
const problems = new Map<boolean, SandboxProblem | null>();

/** Why the sandbox, or its `strict` form, cannot be used on this machine; null if it can. It is tried only once. */
export function sandboxProblem(strict: boolean = false): SandboxProblem | null {
  if (!problems.has(strict)) problems.set(strict, trySandbox(strict));
  return problems.get(strict) ?? null;
}

function trySandbox(strict: boolean): SandboxProblem | null {
  if (process.platform !== "linux") return { fact: "bubblewrap exists only on Linux", fix: "Use a Linux machine." };
  const machine = strict
    ? ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-ipc", "--unshare-net"]
    : ["--dev-bind", "/", "/"];
  const { error, status, stderr } = spawnSync("bwrap", [...machine, ...ISOLATION, "/bin/sh", "-c", ":"], {
    encoding: "utf8",
    timeout: 30_000,
  });
  if (status === 0) return null;
  if (errorCode(error) === "ENOENT") {
    return { fact: "bubblewrap (bwrap) is not on PATH", fix: "Install the bubblewrap package." };
  }
  return {
    fact: `bubblewrap cannot start here: ${stderr?.trim() || error?.message || "it gave no reason"}`,
    fix: textOf(APPARMOR_SWITCH)?.trim() === "1"
      ? APPARMOR_FIX
      : "Allow unprivileged user namespaces. In a container, its seccomp and AppArmor profiles must allow them too.",
  };
}
