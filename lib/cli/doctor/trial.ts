import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Occasion, type Purpose, refusalText, unreachableText, wallsFor } from "../../engine/walls.ts";
import { remove } from "../../system/files.ts";
import type { Walls } from "../../system/sandbox/walls.ts";

/** What a run from here would confine its agents with. */
export type Surroundings = Pick<Occasion, "workspace" | "project" | "file">;

/** An empty checkout in which to try something, inside `folder`, and the walls that a run would put around it. */
export interface Trial {
  folder: string;
  walls: Walls;
  /** What the sandbox's network has refused, or could not reach, so far. */
  troubles: Set<string>;
}

/** Calls `body` with a new trial, and removes its folder afterwards. */
export async function inTrial<Result>(
  surroundings: Surroundings,
  purpose: Purpose,
  body: (trial: Trial) => Result | Promise<Result>,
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
