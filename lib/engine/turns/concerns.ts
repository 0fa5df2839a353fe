import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readWorkspaceText } from "../../contracts/workspace_file.ts";
import { CONCERNS_FILE, readConcerns } from "../../evidence/flags/concerns.ts";
import { maskKeys } from "../../evidence/flags/secrets.ts";
import { nodeState } from "../../run/state.ts";
import { clearPath, statOf } from "../../system/files.ts";
import type { Dialogue } from "./turn.ts";

// A step's concerns are a file only while its agent takes a turn, and are in the run's state otherwise. So no contract
// judges the file, no commit or vault holds it, and no other agent reads it.

const MOST = 50;

/** Before a turn: gives the agent the concerns that it has raised, so that it can add to them or withdraw them. */
export function putConcernsBack({ run, node, site: { checkout } }: Dialogue): void {
  const { concerns } = nodeState(run.state, node.id);
  if (concerns.length === 0 || !checkout.exists()) return;
  writeFileSync(clearPath(checkout.dir, CONCERNS_FILE), concerns.map((text) => `- ${text}\n`).join(""));
}

/**
 * Moves the concerns from the checkout into the state. After a turn that was given them, no file means that they are
 * withdrawn. After an interruption it may mean that they have been moved already.
 */
export async function takeConcerns(dialogue: Dialogue, when: "after a turn" | "on resuming"): Promise<void> {
  const { run, node, site: { checkout, speaker } } = dialogue;
  if (speaker.step.contract.artifacts.some(({ path }) => path === CONCERNS_FILE)) return;
  const path = join(checkout.dir, CONCERNS_FILE);
  const exists = statOf(join(path, ".."))?.isDirectory() && lstatSync(path, { throwIfNoEntry: false })?.isFile();
  if (!exists && when === "on resuming") return;
  const text = exists ? readWorkspaceText(checkout.dir, CONCERNS_FILE) : "";
  const all = typeof text === "string" ? await concernsIn(run.clean(text)) : [`${CONCERNS_FILE}: ${text.message}`];
  const concerns = all.length > MOST ? [...all.slice(0, MOST - 1), all.slice(MOST - 1).join(" ")] : all;
  if (concerns.join("\n") !== nodeState(run.state, node.id).concerns.join("\n")) {
    run.record({ type: "concerns", node, concerns });
  }
  // A file that could not be read stays, for the person to look at.
  if (!exists || typeof text !== "string") return;
  rmSync(path);
  checkout.changed();
}

async function concernsIn(text: string): Promise<string[]> {
  return text === "" ? [] : readConcerns(await maskKeys(text));
}
