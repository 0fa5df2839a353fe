import { homedir } from "node:os";
import { resolve } from "node:path";
import { type Host, parseHost, whyUnreachable } from "../system/sandbox/hosts.ts";
import type { Shared } from "./settings.ts";
import type { Place } from "./source.ts";

type WrittenShare = string | { path: string; writable?: boolean };

/** Those of `share` and `network` that a file's `workspace` has. A relative path starts at the file's `folder`. */
export function readSandbox(
  { share, network }: { share?: WrittenShare[]; network?: string[] },
  folder: string,
  place: Place,
): { share?: Shared[]; network?: Host[] } {
  return {
    ...share && { share: share.map((entry, index) => readShared(entry, folder, place.at("share", index))) },
    ...network && { network: network.map((host, index) => readHost(host, place.at("network", index))) },
  };
}

function readShared(
  written: WrittenShare,
  folder: string,
  place: Place,
): Shared {
  const { path, writable = false } = typeof written === "string" ? { path: written } : written;
  const plain = path.trim().replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, () => process.env.HOME || homedir());
  if (/^[~$]|\*/.test(plain)) {
    place.fail(`"${path}" is not expanded; name one file or folder, by its full path or from "~/"`);
  }
  if (/:r[ow]$/.test(plain)) {
    place.fail(`"${path}": a path is read-only, unless written as { path: …, writable: true }`);
  }
  return { path: resolve(folder, plain), writable };
}

function readHost(written: string, place: Place): Host {
  const host = parseHost(written) ??
    place.fail(`"${written}" is not a host; write one in each entry, as pypi.org, db.internal:5432 or "*.example.com"`);
  const problem = whyUnreachable(host);
  return problem === null ? host : place.fail(`"${written}" ${problem}`);
}
