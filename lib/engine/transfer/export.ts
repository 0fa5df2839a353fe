import {
  chmodSync,
  closeSync,
  createReadStream,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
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
import { copyDurably, filesUnder, flush, namesAsBytes, remove, statOf, textOf } from "../../system/files.ts";
import { discarded } from "../../system/runtime_hints.ts";
import { listSome } from "../../text/format.ts";
import { refuseWhileMerging } from "../delivery/deliver.ts";
import type { Run } from "../run.ts";
import { unmergedWork } from "../workspace/checkouts.ts";
import { hashesIn } from "../workspace/refs.ts";
import { copiesFolder } from "../workspace/temporary.ts";
import { currentTree, headTree } from "../workspace/worktree.ts";
import { isRecord, staysBehind, writeManifest } from "./manifest.ts";

/** A line of up to this many bytes is searched whole. */
const LONGEST_LINE = 8192;

/**
 * Writes a resting run to `file`, whole or not at all, and leaves the run as it is. Returns the files that someone wrote
 * and that stay behind because git ignores them.
 */
export async function exportRun(run: Run, file: string): Promise<string[]> {
  const { state: { repository, repository: { base } }, worktree } = run;
  refuseWhileMerging(run.state);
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
    const spoilt = await copyFiles(run, state, paths, dir);
    const written = Object.fromEntries(paths.map((path) => [path, (statOf(join(run.dir, path))?.mtimeMs ?? 0) / 1000]));
    const reviewed = paths.filter((path) => path.startsWith("review/")).map((path) => textOf(join(run.dir, path)));
    await bundle.addWork(base, hashesIn(JSON.stringify([state, tree, kept]) + reviewed.join(), base));
    refuseKeys([...spoilt, ...await filesWithKeys(bundle, base, run.secrets)]);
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
async function copyFiles(run: Run, state: State, paths: string[], dir: string): Promise<string[]> {
  const spoilt = new Set<string>();
  for (const path of paths) {
    const [from, to] = [join(run.dir, path), join(dir, path)];
    mkdirSync(namesAsBytes(dirname(to)), { recursive: true });
    const copy = openSync(namesAsBytes(to), "w", statOf(from)?.mode);
    try {
      for await (const { text, hadKey } of maskedPieces(createReadStream(namesAsBytes(from)), run.secrets)) {
        if (hadKey && !isRecord(path)) spoilt.add(path);
        writeFileSync(copy, text, "latin1");
      }
    } finally {
      closeSync(copy);
    }
  }
  const redact = valueMasker(run.secrets);
  const masked = <Value>(value: Value): Value =>
    JSON.parse(JSON.stringify(value), (_key, part: unknown) => typeof part === "string" ? redact(part) : part);
  const { frozen, status: { updated_at } } = run;
  const facts = { ...masked(state), run_id: state.run_id };
  writeFileSync(statePath(dir), JSON.stringify({ version: FORMAT_VERSION, updated_at, state: facts }) + "\n");
  writePlan(dir, masked({ ...frozen, settings: { ...frozen.settings, agents: {} } }));
  return [...spoilt];
}

/** The paths of the files in the work that hold a key, in any version. */
async function filesWithKeys(bundle: Bundle, base: string, secrets: string[]): Promise<string[]> {
  if (secrets.length === 0) return [];
  const [start, key, found] = [crypto.randomUUID(), crypto.randomUUID(), new Set<string>()];
  const marks = new RegExp(`${start}(.*)|${key}`, "g");
  let path = "";
  for await (const { text } of maskedPieces(bundle.readWork(base, start), secrets, key)) {
    for (const [, next] of text.matchAll(marks)) {
      if (next === undefined) found.add(path);
      else path = Buffer.from(next, "latin1").toString();
    }
  }
  return [...found];
}

/**
 * A stream's bytes, as Latin-1 text with `mask` for each key, a piece at a time. The end of each chunk waits for the
 * next, so that a key is found though it spans both. A piece ends with a line, unless that is very long.
 */
export async function* maskedPieces(
  chunks: AsyncIterable<Buffer>,
  secrets: string[],
  mask?: string,
): AsyncGenerator<{ text: string; hadKey: boolean }> {
  const asBytes = secrets.map((secret) => Buffer.from(secret).toString("latin1"));
  const redact = valueMasker(asBytes, mask);
  const overlap = Math.max(0, ...asBytes.map((secret) => JSON.stringify(secret).length)) + LONGEST_LINE;
  const lineStart = (text: string, end: number): number => {
    const start = text.lastIndexOf("\n", end - 1) + 1;
    return end - start < LONGEST_LINE ? Math.min(start, end) : end;
  };
  let rest = "";
  for await (const chunk of chunks) {
    rest += chunk.toString("latin1");
    discarded(4 * chunk.length);
    const end = lineStart(rest, rest.length);
    const masked = redact(rest.slice(0, end));
    const cut = lineStart(masked, Math.max(0, masked.length - overlap));
    yield { text: masked.slice(0, cut), hadKey: masked !== rest.slice(0, end) };
    rest = masked.slice(cut) + rest.slice(end);
  }
  const last = redact(rest);
  yield { text: last, hadKey: last !== rest };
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
