import { realpathSync } from "node:fs";
import { ownCommand, RELAY_COMMAND } from "../own_program.ts";
import { ISOLATION } from "./availability.ts";
import type { Gate } from "./gate.ts";
import { layOut } from "./layout.ts";
import { mountArguments } from "./mounts.ts";
import { prepareHome } from "./private_home.ts";
import { addStandIn } from "./stand_in.ts";
import type { Walls } from "./walls.ts";

/** Gives the command line that runs `command` in the sandbox, where the `writable` folders are visible too. */
export type Confine = (command: string[], writable?: string[]) => string[];

/**
 * Calls `body` with a way to run commands inside the walls. They keep the folder that they are started in, and lose
 * their network when `body` ends. Any number of sandboxes can be open at once.
 */
export async function inSandbox<Result>(walls: Walls, body: (confine: Confine) => Promise<Result>): Promise<Result> {
  const { strict } = walls;
  if (!strict?.network) return await body((command, writable = []) => commandLine(walls, null, command, writable));
  const gate = new (await import("./gate.ts")).Gate();
  try {
    await gate.open(strict.network, strict.env);
    return await body((command, writable = []) => commandLine(walls, gate, command, writable));
  } finally {
    gate.close();
  }
}

/** Those of `paths`, which must exist, that cannot be seen from inside the walls. */
export function hiddenBy(walls: Walls, paths: string[]): string[] {
  const mounts = layOut(walls, []);
  return paths.filter((path) => !mounts.shows(realpathSync(path)));
}

function commandLine(walls: Walls, gate: Gate | null, command: string[], writable: string[]): string[] {
  const inside = gate ? [...ownCommand(), RELAY_COMMAND, JSON.stringify(gate.plan), ...command] : command;
  const mounts = layOut(walls, writable);
  if (walls.standIn) addStandIn(mounts, walls.checkout, walls.standIn, inside);
  if (gate) mounts.set(gate.folder, { is: "readOnly" });
  if (gate?.hostsFile) mounts.cover("/etc/hosts", { is: "readOnly", from: gate.hostsFile });
  return [
    "bwrap",
    ...mountArguments(prepareHome(mounts, walls.strict?.homeFiles ?? {})),
    ...ISOLATION,
    ...walls.strict ? ["--unshare-ipc"] : [],
    ...gate ? ["--unshare-net"] : [],
    "--",
    ...inside,
  ];
}
