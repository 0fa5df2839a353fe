import { existsSync } from "node:fs";
import { isRunDocument } from "../../git/changes.ts";
import { conflictsOf } from "../../git/merging.ts";
import { branchTip, workBase } from "../../git/repository.ts";
import { describeOutlook, type Outlook } from "../../run/outlook.ts";
import type { RunStatus } from "../../run/status.ts";
import { sanitize } from "../../text/sanitize.ts";

/** How a run's accepted work would merge into its branch as that is now. It takes no lock, and moves no ref. */
export async function outlookOf({ repository, head }: Pick<RunStatus, "repository" | "head">): Promise<Outlook> {
  const tip = existsSync(repository.git_dir) ? await branchTip(repository, repository.branch) : null;
  if (tip === null) return { is: "gone", tip, conflicts: [] };
  const base = tip === repository.base ? tip : await workBase(repository, head);
  if (tip === base) return { is: "current", tip, conflicts: [] };
  const paths = await conflictsOf(repository, { base, ours: head, theirs: tip });
  if (paths === null) return { is: "moved", tip, conflicts: [] };
  const conflicts = paths.filter((path) => !isRunDocument(path));
  return { is: conflicts.length > 0 ? "conflicts" : "clean", tip, conflicts };
}

/** The status of a run that waits at Delivery with its outlook added, and on the panel if it is news. Any other as it is. */
export async function withOutlook(status: RunStatus): Promise<RunStatus> {
  const { waiting, delivery, repository } = status;
  if (!waiting?.delivery) return status;
  const outlook = await outlookOf(status);
  const news = describeOutlook(outlook, repository.branch);
  const isKnown = news === null || delivery.obstacle?.startsWith(news) ||
    (outlook.tip !== null && outlook.tip === delivery.checked_on);
  const notes = [...isKnown ? [] : [sanitize(news)], ...waiting.panel.notes];
  return { ...status, delivery: { ...delivery, outlook }, waiting: { ...waiting, panel: { ...waiting.panel, notes } } };
}
