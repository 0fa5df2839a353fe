import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { valueMasker } from "../../agents/redactor.ts";
import { UsageError } from "../../errors.ts";
import { Bundle, isBundle, refsUnder } from "../../git/bundle.ts";
import { reduce } from "../../run/reduce.ts";
import type { State } from "../../run/state.ts";
import { FORMAT_VERSION } from "../../run/status.ts";
import { withFailpoint } from "../../store/failpoint.ts";
import { keptRefs, statePath } from "../../store/folders.ts";
import { writePlan } from "../../store/run_files.ts";
import {
  copyDurably,
  filesUnder,
  flush,
  namesAsBytes,
  namesAsText,
  remove,
  statOf,
  textOf,
} from "../../system/files.ts";
import { listSome } from "../../text/format.ts";
import { refuseWhileMerging } from "../delivery/deliver.ts";
import type { Run } from "../run.ts";
import { unmergedWork } from "../workspace/checkouts.ts";
import { hashesIn } from "../workspace/refs.ts";
import { copiesFolder } from "../workspace/temporary.ts";
import { currentTree, headTree } from "../workspace/worktree.ts";
import { isRecord, staysBehind, writeManifest } from "./manifest.ts";

/**
 * Writes a resting run to `file`, whole or not at all, and leaves the run as it is. Returns the files that someone wrote
 * and that stay behind because git ignores them.
 */
export async function exportRun(run: Run, file: string): Promise<string[]> {
  const { state: { repository, repository: { base } }, worktree } = run;
  refuseWhileMerging(run.state);
  const redact = valueMasker(run.secrets);
  const dir = join(copiesFolder(run), "export");
  const draft = `${file}.part`;
  try {
    const bundle = await Bundle.create(repository, dir, base);
    const tree = worktree.exists() ? await currentTree(run) : await headTree(run);
    const { state: _, ...kept } = await refsUnder(repository, keptRefs(run.dir));
    // The lanes' checkouts stay behind, so their files travel as commits.
    const state = (await unmergedWork(run))
      .reduce((state, lane) => reduce(run.plan, state, { type: "saved", ...lane }, state.created_at), run.state);
    const paths = filesUnder(run.dir).filter((path) => !staysBehind(path) && statOf(join(run.dir, path))?.isFile());
    const spoilt = copyFiles(run, state, paths, dir, redact);
    const written = Object.fromEntries(paths.map((path) => [path, (statOf(join(run.dir, path))?.mtimeMs ?? 0) / 1000]));
    const reviewed = paths.filter((path) => path.startsWith("review/")).map((path) => textOf(join(run.dir, path)));
    await bundle.addWork(base, hashesIn(JSON.stringify([state, tree, kept]) + reviewed.join(), base));
    refuseKeys([...spoilt, ...await bundle.searchWork(base, (it) => redact(it) !== it)]);
    writeManifest(dir, { tree, kept, written });
    await bundle.pack(base, `${dir}.bundle`);
    remove(draft);
    chmodSync(`${dir}.bundle`, 0o600);
    copyDurably(`${dir}.bundle`, draft);
    withFailpoint("exported", () => renameSync(draft, file));
    flush(dirname(file));
    return worktree.exists() ? worktree.uncommitted : [];
  } finally {
    for (const path of [copiesFolder(run), draft]) remove(path);
  }
}

/** Throws `UsageError` unless an export can be written to `file`. Only an earlier export is replaced. */
export function checkTarget(file: string): void {
  if (!existsSync(dirname(file))) throw new UsageError(`There is no folder ${dirname(file)}.`);
  if (!existsSync(file)) return;
  const stat = statSync(file);
  if (!stat.isFile()) throw new UsageError(`${file} is not a file. Name one, as in: gatehouse export run.bundle`);
  if (stat.size > 0 && !isBundle(file)) {
    throw new UsageError(`${file} already exists, and is not an exported run. Choose another name.`);
  }
}

/** Copies these files of the run's folder to `dir` with keys masked, and returns the files that hold one which cannot be. */
function copyFiles(run: Run, state: State, paths: string[], dir: string, redact: (text: string) => string): string[] {
  const spoilt: string[] = [];
  for (const path of paths) {
    const text = namesAsText(readFileSync(namesAsBytes(join(run.dir, path))));
    if (!isRecord(path) && redact(text) !== text) spoilt.push(path);
    mkdirSync(namesAsBytes(dirname(join(dir, path))), { recursive: true });
    const content = namesAsBytes(isRecord(path) ? redact(text) : text);
    writeFileSync(namesAsBytes(join(dir, path)), content, { mode: statOf(join(run.dir, path))?.mode });
  }
  const masked = <Value>(value: Value): Value =>
    JSON.parse(JSON.stringify(value), (_key, part: unknown) => typeof part === "string" ? redact(part) : part);
  const { frozen, status: { updated_at } } = run;
  const facts = { ...masked(state), run_id: state.run_id };
  writeFileSync(statePath(dir), JSON.stringify({ version: FORMAT_VERSION, updated_at, state: facts }) + "\n");
  writePlan(dir, masked({ ...frozen, settings: { ...frozen.settings, agents: {} } }));
  return spoilt;
}

function refuseKeys(paths: string[]): void {
  if (paths.length === 0) return;
  throw new UsageError(
    `Nothing was exported: a key from your environment or configuration is in ${
      listSome(paths, 8)
    }, or in an earlier ` +
      "version. If that value is no secret, unset its variable and export again.",
  );
}
