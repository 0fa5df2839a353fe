import { existsSync } from "node:fs";
import type { State } from "../../store/state.ts";
import { sanitize } from "../../text/sanitize.ts";
import type { Theme } from "../../ui/lines/theme.ts";

/** The sealed tests that the builder disputes, while a person is asked to judge them. No agent is shown them. */
export async function disputeLines(state: State, theme: Theme): Promise<string[]> {
  if (!state.waiting || !state.hardening?.dispute || process.env.GATEHOUSE_RUN) return [];
  const [{ disputedSources }, { renderDisputed }] = [
    await import("../../seal/dispute.ts"),
    await import("../../ui/plain/summary.ts"),
  ];
  return [...renderDisputed(disputedSources(state), theme), ""];
}

/** Where a delivered run's artifacts are. Those under `.gatehouse/` are never merged, so this is their only copy. */
export async function archiveLines({ status, run_dir }: State): Promise<string[]> {
  if (status !== "delivered") return [];
  const folder = (await import("../../engine/places.ts")).archiveFolder(run_dir);
  return existsSync(folder) ? [`Its artifacts are in ${sanitize(folder)}`] : [];
}
