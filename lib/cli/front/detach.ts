import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Run } from "../../engine/run.ts";
import { GatehouseError } from "../../errors.ts";
import { homeOf } from "../../store/folders.ts";
import { inheritedEnvironment } from "../../system/environment.ts";
import { ownCommand } from "../../system/own_program.ts";

/** Hands a running run to an engine in a session of its own, which outlives this process and its terminal. */
export function detach(run: Run, config: string | undefined): void {
  const { dir } = run;
  try {
    const log = openSync(join(dir, "engine.log"), "a", 0o600);
    const [program, ...args] = [...ownCommand(), "engine", dir, ...(config ? ["--config", resolve(config)] : [])];
    const env = { ...inheritedEnvironment(), GATEHOUSE_HOME: homeOf(dir) };
    const child = spawn(program, args, { cwd: "/", env, detached: true, stdio: ["ignore", log, log] });
    child.on("error", () => {}).unref();
    closeSync(log);
    if (child.pid === undefined) {
      throw new GatehouseError(`${program} did not start. Go on with: gatehouse resume --plain`);
    }
    run.lock.handTo(child.pid);
  } finally {
    run.close();
  }
}
