import { literalPath } from "../../contracts/glob.ts";
import { describeError, GatehouseError } from "../../errors.ts";
import type { Waiting } from "../../run/panel.ts";
import { type DiffScope, isFinished, type RunStatus } from "../../run/status.ts";
import { diffDocument } from "../reader/diff.ts";
import { type Document, remark, sourceDocument } from "../reader/document.ts";
import { markdownDocument } from "../reader/markdown.ts";
import { openReader, type Reader } from "../reader/reader.ts";
import { readerViewport } from "../reader/reader_view.ts";
import type { RunHandle } from "../status/run_handle.ts";
import { lastPage, type Viewport } from "../widgets/blocks.ts";
import type { Preview, RunModel, Subject } from "./model.ts";
import { resultsDocument } from "./results.ts";

const SCOPES: Record<DiffScope, string> = { since: "Since last look", phase: "This phase", run: "Whole run" };

/** A reader of `subject` for `area`, at the tab with that index. The most useful tab is the first. */
export async function readSubject(
  handle: RunHandle,
  { state, activity }: RunModel,
  { subject, tab = 0 }: { subject: Exclude<Subject, "help">; tab?: number },
  area: Viewport,
): Promise<Reader> {
  if (subject === "findings") {
    return openReader(resultsDocument(state, activity.validation, handle.exhibits()), ["Findings and tests"]);
  }
  if (subject === "activity") {
    const reader = openReader({ blocks: activity.blocks, sections: [] }, ["Activity"]);
    return { ...reader, top: lastPage(activity.blocks, readerViewport(reader, area)) };
  }
  if (subject === "diff") {
    const scopes = diffScopes(state);
    const index = Math.min(tab, scopes.length - 1);
    return openReader(diffDocument(await handle.diff(scopes[index])), scopes.map((scope) => SCOPES[scope]), index);
  }
  const artifacts = listArtifacts(handle, state);
  const index = Math.min(tab, artifacts.length - 1);
  return openReader(artifactDocument(handle, artifacts[index]), artifacts, index);
}

/** What a checkpoint is mostly about: its first artifact or, at Delivery and where it has none, its diff. */
export async function previewOf(
  handle: RunHandle,
  { delivery, panel: { artifacts: [name] } }: Waiting,
): Promise<Preview> {
  if (!delivery && name !== undefined) return { name, key: "v", document: artifactDocument(handle, name) };
  const document = diffDocument(await handle.diff(delivery ? "run" : "phase"));
  return { name: delivery ? "What is merged" : "Changes", key: "d", document };
}

/** The artifacts, of which there is at least one. Those that a finding misses come first: they can be written by hand. */
export function listArtifacts(handle: RunHandle, state: RunStatus): string[] {
  const { failure, waiting } = state;
  const missing = (waiting?.panel.findings ?? failure?.findings ?? [])
    .filter(({ rule, path }) => rule === "missing" && literalPath(path) !== null);
  const artifacts = [...new Set([...missing.map(({ path }) => path), ...handle.artifacts()])];
  if (artifacts.length === 0) throw new GatehouseError(`This run has no artifacts${isFinished(state) ? "" : " yet"}.`);
  return artifacts;
}

/** An artifact as Markdown or as source. One that cannot be read says why, so that the others can still be reached. */
function artifactDocument(handle: RunHandle, artifact: string): Document {
  let text: string;
  try {
    text = handle.read(artifact);
  } catch (error) {
    return remark(describeError(error));
  }
  if (text.trim() === "") return remark("This file is empty.");
  if (text.includes("\0")) return remark("This file is not text.");
  return /\.(md|markdown)$/i.test(artifact) ? markdownDocument(text) : sourceDocument(text);
}

function diffScopes(state: RunStatus): DiffScope[] {
  if (isFinished(state)) return ["run"];
  const { waiting, checkpoints, diff_from } = state;
  const modified = diff_from.since !== null && checkpoints[`${waiting?.checkpoint}`]?.status === "modified";
  return [...(modified ? ["since" as const] : []), ...(waiting?.delivery ? [] : ["phase" as const]), "run"];
}
