import { spawnSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

let bootId: string | undefined;
let host: string | undefined;

/**
 * A name for a live process that no other process will ever have: its id, start time and boot. Null when there is no
 * such process, or only a zombie.
 */
export function identify(pid: number): string | null {
  if (!Number.isInteger(pid) || pid <= 0) return null;
  const started = process.platform === "linux" ? startFromProc(pid) : startFromPs(pid);
  return started === null ? null : `${pid}:${started}`;
}

/** The process id in an identity. */
export function pidOf(identity: string): number {
  return parseInt(identity, 10);
}

/** Whether that very process still runs, whatever has since happened to its id or the machine. */
export function isRunning(identity: string): boolean {
  return identify(pidOf(identity)) === identity;
}

/**
 * A name for where process ids mean what they mean here: the host's name, then a slash and what tells machines and
 * containers of one name apart. It stays the same after a reboot.
 */
export function thisHost(): string {
  const orNothing = (read: () => string): string => {
    try {
      return read().replace(/\W/g, "");
    } catch {
      return "";
    }
  };
  return host ??= [
    encodeURIComponent(hostname()),
    orNothing(() => readFileSync("/etc/machine-id", "latin1").slice(0, 8)),
    orNothing(() => readlinkSync("/proc/self/ns/pid")),
  ].join("/");
}

function startFromProc(pid: number): string | null {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  } catch {
    return null;
  }
  // The name before them may hold spaces and brackets, so fields are counted from the last bracket.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (fields[0] === "Z" || fields[0] === "X") return null;
  bootId ??= readBootId();
  return `${fields[19]}:${bootId}`;
}

function readBootId(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "latin1").slice(0, 13);
  } catch {
    return "unknown";
  }
}

function startFromPs(pid: number): string | null {
  const { stdout } = spawnSync("/bin/ps", ["-o", "stat=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  });
  const [status, ...started] = (stdout ?? "").trim().split(/\s+/);
  return status === "" || status.startsWith("Z") ? null : started.join("-");
}
