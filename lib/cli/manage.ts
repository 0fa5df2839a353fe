import { basename, resolve } from "node:path";
import type { Settings } from "../config/settings.ts";
import { isRemovable, removeRun } from "../engine/lifecycle/discard.ts";
import { lockRun, stopRun, withLock } from "../engine/lifecycle/lock.ts";
import { rewind } from "../engine/lifecycle/resume.ts";
import { checkTarget, exportRun } from "../engine/transfer/export.ts";
import { importRun, type ListedCommand } from "../engine/transfer/import.ts";
import { EXIT, UsageError } from "../errors.ts";
import { findRepository } from "../git/repository.ts";
import { findRun, runFolders } from "../store/catalog.ts";
import { observeStatus } from "../store/run_files.ts";
import { count, listSome } from "../text/format.ts";
import { oneLine, sanitize } from "../text/sanitize.ts";
import { warn } from "../text/warnings.ts";
import { detectTheme } from "../ui/lines/paint.ts";
import { renderOutcome } from "../ui/plain/summary.ts";
import { type GlobalOptions, print, refuseInsideRun, resolvePaths, type RunOptions } from "./output.ts";
import { selectRun } from "./select.ts";

/** `gatehouse stop`. It returns when the engine and every process that it started are gone. */
export async function stopCommand(options: RunOptions): Promise<number> {
  refuseInsideRun();
  const runDir = await selectRun(options);
  const stopped = await stopRun(runDir);
  const state = observeStatus(runDir);
  print(
    stopped
      ? renderOutcome(state, detectTheme(options))
      : [`Run ${state.run_id} is not running: its status is ${state.status}.`],
  );
  return EXIT.ok;
}

/** `gatehouse rewind`. */
export async function rewindCommand(options: RunOptions & { to: string }): Promise<number> {
  refuseInsideRun();
  await withLock(await selectRun(options), { advancing: false }, async (run) => {
    const refs = await rewind(run, options.to);
    const { run_id, current_phase } = run.status;
    print([
      `Run ${run_id} is back at the start of phase ${current_phase}.`,
      `The abandoned work is kept as ${refs.join(", ")}`,
      `Go on with: gatehouse resume --run ${run_id}`,
    ]);
  });
  return EXIT.ok;
}

/** `gatehouse export`. An agent may not use it, since the file holds the sealed tests. */
export async function exportCommand(name: string, options: RunOptions): Promise<number> {
  refuseInsideRun();
  const file = resolve(name);
  checkTarget(file);
  // Load the current settings: they name the API keys to leave out.
  const run = await lockRun(await selectRun(options), { advancing: true, config: options.config });
  const ignored = await exportRun(run, file).finally(() => run.close());
  const { run_id, repository: { root, base } } = run.state;
  if (ignored.length > 0) warn(`git ignores these files of the run, so they stay behind: ${listSome(ignored, 8)}`);
  if (file.startsWith(`${root}/`)) {
    warn(`${name} is in your checkout, where agents can read it and any sealed tests in it. Move it elsewhere.`);
  }
  print([
    `Exported run ${run_id} to ${file}`,
    `In a clone that has commit ${base.slice(0, 10)}, go on with: gatehouse import ${basename(file)}`,
    `The run is still here too. When you no longer need it: gatehouse clean ${run_id}`,
  ]);
  return EXIT.ok;
}

/** `gatehouse import`. */
export async function importCommand(name: string, options: GlobalOptions): Promise<number> {
  refuseInsideRun();
  const { config } = resolvePaths(options);
  const { status, commands, settings } = await importRun(resolve(name), process.cwd(), config);
  print([
    `Imported run ${status.run_id}, for ${status.repository.branch}: ${oneLine(status.goal, 200)}`,
    "Nothing has been run. When the run goes on, its prompts go to your agents.",
    ...section("It can also run these commands, which came with the file:", commands),
    ...section("Your own configuration adds:", ownCommands(settings)),
    "",
    ...renderOutcome(status, detectTheme(options)),
  ]);
  return EXIT.ok;
}

function ownCommands({ workspace: { setup, test, teardown }, delivery, notify }: Settings): ListedCommand[] {
  return Object.entries({ setup, test, teardown, "delivery.then": delivery?.then, notify: notify?.join(" ") })
    .flatMap(([owner, command]) => command === undefined ? [] : { owner, command });
}

function section(title: string, commands: ListedCommand[]): string[] {
  const lines = commands.map(({ owner, command }) => `  ${oneLine(owner)}: ${inFull(command)}`);
  return lines.length === 0 ? [] : ["", title, ...new Set(lines)];
}

/** The shell would run what a control sequence hides from the terminal, so such characters are spelt out. */
function inFull(command: string): string {
  const spelt = command.trim().replace(
    /[^\P{C}\n\t]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
  return sanitize(spelt).replaceAll("\n", "\n    ");
}

/** `gatehouse clean`. An unfinished run goes only when its id is given. */
export async function cleanCommand(ids: string[], options: RunOptions & { dryRun?: boolean }): Promise<number> {
  refuseInsideRun();
  const named = [...new Set([...ids, ...(options.run === undefined ? [] : [options.run])].map(findNamed))];
  const all = named.length > 0 ? named : runFolders((await findRepository(process.cwd())).git_dir);
  const chosen = named.length > 0 ? named : all.filter(isRemovable);
  for (const runDir of chosen) {
    const commit = options.dryRun ? null : await removeRun(runDir);
    const recovery = commit === null ? "" : `; until git collects it, its work is in commit ${commit}`;
    print([`${options.dryRun ? "Would remove" : "Removed"} ${basename(runDir)}${recovery}`]);
  }
  const kept = all.length - chosen.length;
  if (chosen.length === 0) print(["There is no finished run to remove."]);
  if (kept > 0) print([`Kept ${count(kept, "unfinished run")}. To remove one, give its id: gatehouse clean ID`]);
  return EXIT.ok;
}

/** Other commands take the start of an id. Here a slip would destroy work, so an unfinished run needs all of it. */
function findNamed(id: string): string {
  const runDir = findRun(id);
  if (basename(runDir) === id || isRemovable(runDir)) return runDir;
  throw new UsageError(`That run is unfinished. To remove it, give its whole id: gatehouse clean ${basename(runDir)}`);
}
