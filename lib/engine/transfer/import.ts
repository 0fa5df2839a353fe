import { existsSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { loadSettings } from "../../config/load.ts";
import type { Settings } from "../../config/settings.ts";
import { hasSegment } from "../../contracts/glob.ts";
import { describeError, UsageError } from "../../errors.ts";
import { Bundle, MissingBase } from "../../git/bundle.ts";
import { setRef } from "../../git/commits.ts";
import { requireGit } from "../../git/git.ts";
import { originalOf } from "../../git/git_dirs.ts";
import { branchTip, findRepository, type Origin, type Repository, startingPoint } from "../../git/repository.ts";
import { shellTemplate, stepsOf } from "../../run/pipeline.ts";
import type { RunStatus } from "../../run/status.ts";
import { outputsIn, type StoredRun, viewOf } from "../../steps/kinds.ts";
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
import { statusOf } from "../../store/projection.ts";
import { readRun, readState, writePlan } from "../../store/run_files.ts";
import { copyDurably, filesUnder, flushPaths, namesAsBytes, remove } from "../../system/files.ts";
import { gatehouseHome, runsFolder } from "../../system/home.ts";
import { Lock } from "../../system/lock.ts";
import { readSuite } from "../../verify/suite.ts";
import { withoutKeys } from "../lifecycle/create.ts";
import { Run } from "../run.ts";
import { hold, removeAllButState } from "../workspace/refs.ts";
import { checkVault } from "../workspace/verification.ts";
import { checkOutAt } from "../workspace/worktree.ts";
import { type Manifest, staysBehind, takeManifest } from "./manifest.ts";

/** A run that has been imported, the commands that it brought, and the settings of this machine that it will use. */
interface Imported {
  status: RunStatus;
  commands: ListedCommand[];
  settings: Settings;
}

/** An export that has been unpacked and found sound. */
interface Arrival {
  bundle: Bundle;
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
    const arrival = await unpack(file, await Bundle.create(repository, folder, here.base));
    const { branch, review: reviewed } = arrival.stored.state.repository;
    const isMissing = await branchTip(repository, branch) === null;
    // A review keeps its branch, and its uncommitted work is not in this checkout.
    const review = reviewed && { ...reviewed, staged: null, is_new: isMissing, is_own: false };
    return await install(
      arrival,
      { ...repository, branch: isMissing && !review ? here.branch : branch, review },
      config,
    );
  } finally {
    remove(folder);
    turn?.release();
  }
}

async function unpack(file: string, bundle: Bundle): Promise<Arrival> {
  try {
    await bundle.unpack(file);
    const manifest = takeManifest(bundle.dir, file);
    const stored = readRun(bundle.dir);
    const { state } = stored;
    refuseStrayPaths(stored);
    if (!["waiting", "failed", "interrupted"].includes(state.status.is)) throw new Error("its run is not at rest");
    await bundle.checkBase(state.repository.base);
    for (const name of [state.head, manifest.tree]) await bundle.checkTree(name);
    checkVault(stored);
    statusOf(stored, state.created_at);
    return { bundle, manifest, stored, commands: commandsOf(stored) };
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (error instanceof MissingBase) {
      throw new UsageError(
        `Nothing was imported: this repository lacks commit ${error.commit}, which the run starts from. Fetch it, ` +
          "and try again.",
      );
    }
    const cause = describeError(error).split(/\n|\. /)[0].replaceAll(`${bundle.dir}/`, "");
    throw new UsageError(`Nothing was imported: ${file} is damaged, or is not an exported run (${cause}).`);
  }
}

/** The state is stored last. Until then there is no run, and whatever a crash leaves is replaced by the next import. */
async function install(
  { bundle, manifest, stored: { state, pipeline }, commands }: Arrival,
  origin: Omit<Origin, "base" | "merges">,
  config: string | undefined,
): Promise<Imported> {
  const dir = join(runsFolder(origin.git_dir), state.run_id);
  // Agents, limits and the workspace's commands are this machine's, and never the file's.
  const { settings, file } = loadSettings(origin.root, { config });
  const frozen = { pipeline, overrides: { config }, file, settings: withoutKeys(settings) };
  await refuseKnown(dir, origin);
  const lock = Lock.take(lockFolder(dir));
  if (!lock) throw new UsageError(`Run ${state.run_id} is in use. Try again.`);
  const stored = readState(bundle.dir);
  const moved = {
    ...stored,
    state: { ...state, found_commands: undefined, repository: { ...state.repository, ...origin } },
  };
  const run = new Run({ dir, stored: moved, frozen, settings, lock });
  try {
    await removeAllButState(dir, origin);
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    await bundle.handOverWork();
    const paths = filesUnder(bundle.dir, (folder) => folder !== ".git")
      .filter((path) => !staysBehind(path) && path !== basename(statePath(dir)));
    for (const path of paths) {
      copyDurably(join(bundle.dir, path), join(dir, path));
      const time = Object.hasOwn(manifest.written, path) ? manifest.written[path] : null;
      if (time !== null) utimesSync(namesAsBytes(join(dir, path)), time, time);
    }
    flushPaths(homeOf(dir), paths.map((path) => relative(homeOf(dir), join(dir, path))));
    writePlan(dir, frozen);
    run.apply({ type: "imported", retargeted: origin.branch !== state.repository.branch });
    await checkOutAt(run, manifest.tree);
    await run.migrate();
    await hold(run);
    for (const [name, commit] of Object.entries(manifest.kept)) {
      await setRef(origin, `${keptRefs(dir)}/${name}`, commit);
    }
    run.save("imported");
  } catch (error) {
    await removeAllButState(dir, origin);
    for (const folder of [dir, lockFolder(dir)]) remove(folder);
    throw error;
  }
  run.log("info", `Imported into ${origin.root}.`);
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

/** A shell command, and who would run it. */
export interface ListedCommand {
  owner: string;
  command: string;
}

/** The fields of a plan or a state that become part of a path, and those that are given to git. */
const PATHS = ["id", "path", "inputs", "for_each", "original", "items", "artifacts", "reset", "agents", "by"];
const REVISIONS = [
  "base",
  "head",
  "tree",
  "began",
  "from",
  "to",
  "commit",
  "working",
  "theirs",
  "saved",
  "last_seen_tree",
];

/** Throws if a run from elsewhere names a file outside its checkouts, or could pass git an option. */
function refuseStrayPaths({ state, pipeline }: StoredRun): void {
  if (!/^[a-z0-9][a-z0-9-]{0,63}$/.test(state.run_id)) throw new Error(`"${state.run_id}" is not the id of a run`);
  const check = (key: string, value: unknown): void => {
    if (Array.isArray(value)) return value.forEach((entry) => check(key, entry));
    if (typeof value === "object" && value !== null) {
      // What a JSON schema calls `id` or `items` is its own affair.
      for (const [name, part] of Object.entries(value)) if (name !== "schema") check(name, part);
    } else if (typeof value === "string") {
      const leaves = value.startsWith("/") || hasSegment(value, "..") || hasSegment(value, ".git");
      if (PATHS.includes(key) && leaves) throw new Error(`the path ${value} leads outside the run`);
      if (REVISIONS.includes(key) && value.startsWith("-")) throw new Error(`"${value}" is not a commit`);
    }
  };
  check("", [state, pipeline.phases]);
  check("commit", [state.unvalidated_since, state.hooked, state.update?.ours, state.update?.theirs]);
}

/** Every command that the run itself holds: its pipeline's, and those that its agents have chosen. */
function commandsOf(run: StoredRun): ListedCommand[] {
  const { pipeline } = run;
  const written = (owner: string, commands: (string | null)[]): ListedCommand[] =>
    commands.flatMap((command) => command === null ? [] : { owner, command: shellTemplate(command, pipeline.params) });
  return [
    ...pipeline.phases.flatMap(({ id, when }) => written(id, [when])),
    ...stepsOf(pipeline).flatMap(({ id, when, run, contract }) => written(id, [when, run, ...contract.checks])),
    ...outputsIn(run).filter(({ node }, index, all) => !node.task || all[index + 1]?.node.step !== node.step)
      .flatMap(({ node, kind, output }) => kind.checks(viewOf(run, node), output)).flatMap((check) => {
        const suite = check.is === "sealed" ? readSuite(check.files()) : check.is === "tests" ? check : [];
        return Array.isArray(suite) ? [] : { owner: check.owner.step, command: suite.command };
      }),
  ];
}
