import { spawnSync } from "node:child_process";

/** A long `sleep` that can be found by its command line, since a pid from inside the sandbox means nothing outside. */
export class Sleeper {
  command = `sleep 600.${String(Math.random()).slice(2, 12)}`;

  /** How many of them are running. */
  count() {
    const { stdout } = spawnSync("ps", ["-axww", "-o", "args="], { encoding: "utf8" });
    return stdout.split("\n").filter((line) => line.trim() === this.command).length;
  }
}

/** How each of the run's turns went, from the journal: "start: cutoff (length)". */
export async function turnsOf(scene) {
  const events = await scene.events();
  const turns = events.filter(({ type }) => type === "turn");
  return events.filter(({ type }) => type === "ending").map(({ ending, detail }, index) =>
    `${turns[index].reason}: ${ending}${detail && ending !== "fatal" ? ` (${detail})` : ""}`
  );
}
