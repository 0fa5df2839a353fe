import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { FORMAT_VERSION } from "../../run/status.ts";
import { parsed, refuseNewer } from "../../store/run_files.ts";

const NAME = "export.json";
const hash = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));

const manifestSchema = z.object({
  /** The files of the worktree as they were, with whatever had not been accepted yet. */
  tree: hash,
  /** The commits of the refs that keep abandoned work, by name. */
  kept: z.record(z.string().check(z.regex(/^\w[\w-]*$/)), hash),
  /** When each file was last written, in seconds. That is the order of a run's prompts, and git does not keep it. */
  written: z.record(z.string(), z.number()),
});

/** What an export says of the run's repository, beside the files of the run's folder. */
export type Manifest = z.infer<typeof manifestSchema>;

/** Puts the manifest among the files in `dir`. */
export function writeManifest(dir: string, manifest: Manifest): void {
  writeFileSync(join(dir, NAME), JSON.stringify({ version: FORMAT_VERSION, ...manifest }) + "\n");
}

/** Takes the manifest out from the files in `dir`, which came from the export `file`. */
export function takeManifest(dir: string, file: string): Manifest {
  const data = JSON.parse(readFileSync(join(dir, NAME), "utf8")) as { version?: unknown } | null;
  refuseNewer(file, data?.version);
  rmSync(join(dir, NAME));
  return parsed(manifestSchema, data);
}

/** Whether a file of a run's folder means nothing elsewhere, or may hold an agent's own keys, and so does not travel. */
export function staysBehind(path: string): boolean {
  return /^(processes|inbox|kept|results)\/|^(engine\.log|running\.json|state\..+\.json|[^/]+\.new)$/.test(path) ||
    withinSecrets(path).startsWith("history/");
}

/** Whether a file of a run's folder only records what happened, so that masking a key in it changes no work. */
export function isRecord(path: string): boolean {
  return /^([^/]+|(review|transcripts)\/.*)$/.test(path) || withinSecrets(path).startsWith("transcripts/");
}

/** A path as seen from a step's secret folder, which has one of its own inside for each of several agents. */
function withinSecrets(path: string): string {
  return path.replace(/^[^/]+\/(by-[^/]+\/)?/, "");
}
