import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";

/** A long `sleep` that can be found by its command line, since a pid from inside the sandbox means nothing outside. */
export class Sleeper {
  command = `sleep 600.${String(Math.random()).slice(2, 12)}`;

  /** How many of them are running. */
  count() {
    const { stdout } = spawnSync("ps", ["-axww", "-o", "args="], { encoding: "utf8" });
    return stdout.split("\n").filter((line) => line.trim() === this.command).length;
  }
}

/** The files under `folder` that hold `text`. Links are not followed. */
export function filesHolding(folder, text) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesHolding(path, text);
    return entry.isFile() && fs.readFileSync(path).includes(text) ? [path] : [];
  });
}

/** How each of the run's turns went, from the journal: "start: cutoff (length)". */
export async function turnsOf(scene) {
  const events = await scene.events();
  const turns = events.filter(({ type }) => type === "turn");
  return events.filter(({ type }) => type === "ending").map(({ ending, detail }, index) =>
    `${turns[index].reason}: ${ending}${detail && ending !== "fatal" ? ` (${detail})` : ""}`
  );
}
