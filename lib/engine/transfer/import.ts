import { existsSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { loadSettings } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { describeError, UsageError } from "../../errors.ts";
import { MissingBase, Parcel } from "../../git/bundle.ts";
import { setRef } from "../../git/commits.ts";
import { requireGit } from "../../git/git.ts";
import { originalOf } from "../../git/linked.ts";
import { branchTip, findRepository, type Repository, startingPoint } from "../../git/repository.ts";
import type { RunStatus } from "../../run/status.ts";
import { outputsIn } from "../../steps/claims.ts";
import { kindOf } from "../../steps/kinds.ts";
import { runFolders } from "../../store/catalog.ts";
import {
  branchOf,
  homeOf,
  importFolder,
  keptRefs,
  lockFolder,
  statePath,
  worktreeFolder,
} from "../../store/folders.ts";
import { writePlan } from "../../store/plan_file.ts";
import { statusOf, type StoredRun } from "../../store/projection.ts";
import { readRun, readState } from "../../store/state_file.ts";
import { copyDurably, filesUnder, flushPaths, namesAsBytes, remove } from "../../system/files.ts";
import { gatehouseHome, runsFolder } from "../../system/home.ts";
import { Lock } from "../../system/lock.ts";
import { removeAllButState } from "../cleanup.ts";
import { withoutKeys } from "../lifecycle/create.ts";
import { Run } from "../run.ts";
import { commandsOf, type ListedCommand, refuseStrayPaths } from "./inspect.ts";
import { type Manifest, staysBehind, takeManifest } from "./manifest.ts";

/** A run that has been imported, the commands that it brought, and the settings of this machine that it will use. */
export interface Imported {
  status: RunStatus;
  commands: ListedCommand[];
  settings: Settings;
}

/** An export that has been unpacked and found sound. */
interface Arrival {
  parcel: Parcel;
  manifest: Manifest;
  stored: StoredRun;
  commands: ListedCommand[];
}

/** Makes the exported run in `file` a run of the repository at `cwd`. It runs nothing, and a refusal changes nothing. */
export async function importRun(file: string, cwd: string, config: string | undefined): Promise<Imported> {
  if (!existsSync(file) || !statSync(file).isFile()) throw new UsageError(`There is no file ${file}.`);
  const [repository] = await Promise.all([findRepository(cwd), requireGit()]);
  const here = await startingPoint(repository);
  // One import at a time uses this folder, so each clears away what a killed one left.
  const folder = importFolder(gatehouseHome());
  const turn = await Lock.await(join(gatehouseHome(), "locks", "import"), () => true);
  try {
    remove(folder);
    const arrival = await unpack(file, await Parcel.create(repository, folder, here.base));
    const { branch } = arrival.stored.state.repository;
    const target = await branchTip(repository, branch) === null ? here.branch : branch;
    return await install(arrival, { ...repository, branch: target }, config);
  } finally {
    remove(folder);
    turn?.release();
  }
}

async function unpack(file: string, parcel: Parcel): Promise<Arrival> {
  try {
    await parcel.unpack(file);
    const manifest = takeManifest(parcel.dir, file);
    const stored = readRun(parcel.dir);
    const { pipeline, plan, state } = stored;
    refuseStrayPaths(stored);
    if (!["waiting", "failed", "interrupted"].includes(state.status.is)) throw new Error("its run is not at rest");
    await parcel.checkBase(state.repository.base);
    for (const name of [state.head, manifest.tree]) await parcel.checkTree(name);
    for (const { step, output } of outputsIn(pipeline, state, plan.phases)) kindOf(step).verify?.(output, parcel.dir);
    statusOf(stored, state.created_at);
    return { parcel, manifest, stored, commands: commandsOf(stored) };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (error instanceof MissingBase) {
      throw new UsageError(
        `Nothing was imported: this repository lacks commit ${error.commit}, which the run starts from. Fetch it, ` +
          "and try again.",
      );
    }
    const cause = describeError(error).split(/\n|\. /)[0].replaceAll(`${parcel.dir}/`, "");
    throw new UsageError(`Nothing was imported: ${file} is damaged, or is not an exported run (${cause}).`);
  }
}

/** The state is stored last. Until then there is no run, and whatever a crash leaves is replaced by the next import. */
async function install(
  { parcel, manifest, stored: { state, pipeline }, commands }: Arrival,
  origin: Repository & { branch: string },
  config: string | undefined,
): Promise<Imported> {
  const dir = join(runsFolder(origin.git_dir), state.run_id);
  // Agents, limits and the workspace's commands are this machine's, and never the file's.
  const { settings, file } = loadSettings(origin.root, { config });
  const frozen = { pipeline, overrides: { config }, file, settings: withoutKeys(settings) };
  await refuseKnown(dir, origin);
  const lock = Lock.take(lockFolder(dir));
  if (!lock) throw new UsageError(`Run ${state.run_id} is in use. Try again.`);
  const stored = readState(parcel.dir);
  const moved = { ...stored, state: { ...state, repository: { ...state.repository, ...origin } } };
  const run = new Run({ dir, stored: moved, frozen, settings, lock });
  try {
    await removeAllButState(dir, origin);
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    await parcel.handOverWork();
    const paths = filesUnder(parcel.dir, (folder) => folder !== ".git")
      .filter((path) => !staysBehind(path) && path !== basename(statePath(dir)));
    for (const path of paths) {
      copyDurably(join(parcel.dir, path), join(dir, path));
      const time = Object.hasOwn(manifest.written, path) ? manifest.written[path] : null;
      if (time !== null) utimesSync(namesAsBytes(join(dir, path)), time, time);
    }
    flushPaths(homeOf(dir), paths.map((path) => relative(homeOf(dir), join(dir, path))));
    writePlan(dir, frozen);
    run.note({ type: "imported", retargeted: origin.branch !== state.repository.branch });
    await run.worktree.create();
    await run.worktree.reset(manifest.tree);
    for (const [name, commit] of Object.entries(manifest.kept)) {
      await setRef(origin, `${keptRefs(dir)}/${name}`, commit);
    }
    run.save("imported");
  } catch (error) {
    await removeAllButState(dir, origin);
    for (const folder of [dir, lockFolder(dir)]) remove(folder);
    throw error;
  }
  run.notice("info", `Imported into ${origin.root}.`);
  run.close();
  return { status: run.status, commands, settings };
}

async function refuseKnown(dir: string, repository: Repository): Promise<void> {
  const id = basename(dir);
  const elsewhere = originalOf(repository, worktreeFolder(dir));
  if (runFolders(null).some((other) => basename(other) === id && existsSync(statePath(other)))) {
    throw new UsageError(
      `Nothing was imported: run ${id} is already here. To replace it, first remove it with: gatehouse clean ${id}`,
    );
  }
  if (elsewhere !== null) {
    throw new UsageError(
      `Nothing was imported: this repository already has run ${id}, with its worktree ${elsewhere}.`,
    );
  }
  if (!existsSync(dir) && await branchTip(repository, branchOf(dir)) !== null) {
    throw new UsageError(`Nothing was imported: the branch ${branchOf(dir)} is in the way. Rename it, or delete it.`);
  }
}
