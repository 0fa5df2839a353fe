import { mkdirSync, readdirSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../errors.ts";
import { ProcessTree } from "./process_tree.ts";

// A record is a file named after a tree's marker, with the identity of a known process on each line.
const RECORD_NAME = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Records a tree. Call it before the first process starts: the marker alone is enough to find most of them. */
export function recordTree(records: string, tree: ProcessTree): void {
  const write = (): void => writeFileSync(join(records, tree.marker), tree.known.join("\n"));
  try {
    write();
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    mkdirSync(records, { recursive: true });
    write();
  }
}

/** Drops the record of a tree that is gone. */
export function forgetTree(records: string, tree: ProcessTree): void {
  try {
    unlinkSync(join(records, tree.marker));
  } catch {
    // A record that stays matches no process, and the next `endSurvivors` removes it.
  }
}

/** Ends whatever a killed engine left running. A reused pid is never taken for a survivor, nor is one after a reboot. */
export async function endSurvivors(records: string): Promise<void> {
  let names: string[];
  try {
    names = readdirSync(records).filter((name) => RECORD_NAME.test(name));
  } catch (error) {
    if (errorCode(error) === "ENOENT") return;
    throw error;
  }
  await Promise.all(names.map(async (marker) => {
    const known = readFileSync(join(records, marker), "utf8").split("\n").filter(Boolean);
    await new ProcessTree(marker, known).end();
    rmSync(join(records, marker), { force: true });
  }));
}
