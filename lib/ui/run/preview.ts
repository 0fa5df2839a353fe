import type { Waiting } from "../../run/panel.ts";
import { loadArtifact } from "../review/artifact.ts";
import { composeArtifact, composeDiff, noteList } from "../review/compose.ts";
import { loadDiff } from "../review/diff_loader.ts";
import type { RunHandle } from "../status/run_handle.ts";
import type { Preview, RunModel } from "./model.ts";

/** What a checkpoint is mostly about: its first artifact or, where it has changed code or has no artifact, its diff. */
export async function loadPreview(
  handle: RunHandle,
  { delivery, panel: { artifacts: [name], changed = [] } }: Waiting,
): Promise<Preview> {
  if (!delivery && changed.length === 0 && name !== undefined) {
    const artifact = await loadArtifact(name, (path) => handle.read(path));
    return { name, key: "v", document: composeArtifact(artifact, []) };
  }
  const diff = await loadDiff(await handle.changes(delivery ? "run" : "phase"), { marks: new Map(), since: false });
  return { name: delivery ? "What is merged" : "Changes", key: "d", document: composeDiff(diff, [], false) };
}

/** What stands under the panel: the person's comments if there are any to send or to check, and else the work. */
export function previewOf({ preview, notes, dialog }: RunModel): Preview | null {
  const comments = notes.filter(({ comment }) => comment !== null);
  if (!preview || comments.length === 0 || dialog?.type === "feedback") return preview;
  const unsent = comments.some(({ comment }) => comment?.sent === null);
  const document = { blocks: noteList(comments), sections: [] };
  return {
    name: unsent ? "Your comments · 2 sends them" : "Your comments, and what came of them",
    key: comments.every(({ path }) => path === preview.name) ? preview.key : "d",
    document,
  };
}
