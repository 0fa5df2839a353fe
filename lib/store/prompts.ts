import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../system/files.ts";

const ENDING = ".prompt.md";

/** Stores the prompt of the turn called `name` beside its transcript, in the run's folder or a secret one inside it. */
export function storePrompt(folder: string, name: string, prompt: string): void {
  mkdirSync(join(folder, "transcripts"), { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, "transcripts", name + ENDING), prompt, { mode: 0o600 });
}

/** The prompts that a run has sent, oldest first. Those in a secret folder are for the person's eyes only. */
export function storedPrompts(runDir: string, withSecrets: boolean): { name: string; path: string }[] {
  const below = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  const folders = [runDir, ...withSecrets ? below(runDir).flatMap((folder) => [folder, ...below(folder)]) : []];
  return folders.map((folder) => join(folder, "transcripts")).flatMap((folder) =>
    namesIn(folder).filter((name) => name.endsWith(ENDING)).map((name) => {
      const path = join(folder, name);
      return { name: name.slice(0, -ENDING.length), path, at: statSync(path).mtimeMs };
    })
  ).sort((a, b) => a.at - b.at).map(({ name, path }) => ({ name, path }));
}
