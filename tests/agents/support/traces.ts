import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { basename, join } from "node:path";
import { filesUnder } from "../../../lib/system/files.ts";

/** A long `sleep` that can be found by its command line, since a pid from inside the sandbox means nothing outside. */
export class Sleeper {
  command = `sleep 600.${String(Math.random()).slice(2, 12)}`;

  /** How many of them are running. */
  count() {
    const { stdout } = spawnSync("ps", ["-axww", "-o", "args="], { encoding: "utf8" });
    return stdout.split("\n").filter((line) => line.trim() === this.command).length;
  }
}

/** How each turn of the scene's only run went, from its journal: "start: cutoff (length)". */
export function turnsOf(scene) {
  const runs = join(scene.env.GATEHOUSE_HOME, "runs");
  // Copilot has a file of the same name in each session, which for a sealer is in the vault.
  const journals = filesUnder(runs).filter((path) => basename(path) === "events.jsonl" && !path.includes("/vault/"));
  assert.equal(journals.length, 1);
  const events = scene.read(journals[0], runs).trimEnd().split("\n").map((line) => JSON.parse(line));
  const turns = events.filter(({ type }) => type === "turn");
  return events.filter(({ type }) => type === "ending").map(({ ending, detail }, index) =>
    `${turns[index].reason}: ${ending}${detail && ending !== "fatal" ? ` (${detail})` : ""}`
  );
}
